//! Decodes the file of one image, ping or cloud into a frame.

pub(super) mod audio;
mod audio_error;
pub(super) mod cloud;
mod jpeg;
pub(super) mod picture;
mod picture_error;
mod pixels;
mod wav_header;

use std::path::{Path, PathBuf};

pub use pixels::Samples;

use super::notes::Notes;
use super::paths::{extension, not_a_file};
use super::{Error, Record, RunOptions};
use crate::input::{Frame, Sensor};

const IMAGE_ENDINGS: [&str; 10] = ["png", "jpg", "jpeg", "tif", "tiff", "bmp", "pgm", "ppm", "pbm", "pnm"];
const AUDIO_ENDINGS: [&str; 2] = ["wav", "flac"];
const CLOUD_ENDINGS: [&str; 4] = ["pcd", "ply", "bin", "npy"];

/// Judged by the name alone.
pub(super) fn sensor_of(path: &Path) -> Option<Sensor> {
    match extension(path).as_str() {
        ending if IMAGE_ENDINGS.contains(&ending) => Some(Sensor::Camera),
        ending if AUDIO_ENDINGS.contains(&ending) => Some(Sensor::Sonar),
        ending if CLOUD_ENDINGS.contains(&ending) => Some(Sensor::Lidar),
        _ => None,
    }
}

/// Whether the file is a frame wherever it lies. One with a cloud's ending is often a map or a calibration.
pub(super) fn is_image_or_ping(path: &Path) -> bool {
    matches!(sensor_of(path), Some(Sensor::Camera | Sensor::Sonar))
}

/// The endings that a frame's file may have, for messages.
pub(super) fn endings() -> String {
    format!(".{}", [&IMAGE_ENDINGS[..], &AUDIO_ENDINGS, &CLOUD_ENDINGS].concat().join(", ."))
}

/// Leaves the file unread until the record is decoded.
pub(super) fn record(source: String, path: PathBuf, options: &RunOptions, notes: &Notes) -> Record {
    let (options, notes) = (options.clone(), notes.clone());
    Record::new(source, move || file(&path, &options, &notes).map_err(|error| error.in_file(&path)))
}

/// Reads a file that holds one frame.
pub(super) fn file(path: &Path, options: &RunOptions, notes: &Notes) -> Result<Frame, Error> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(not_a_file(path));
    }
    if metadata.len() == 0 {
        return Err(Error::new("the file is empty").remedy("copy it again, or leave it out"));
    }
    match sensor_of(path) {
        Some(Sensor::Sonar) => return audio::read_ping(path, options, notes).map(Frame::Waveform),
        Some(Sensor::Lidar) => return cloud::read(path, metadata.len(), options, notes).map(Frame::Cloud),
        _ => {}
    }
    if metadata.len() > picture::MAX_BYTES {
        let (size, most) = (metadata.len(), picture::MAX_BYTES);
        return Err(Error::new(format!("the file has {size} bytes; an image may have {most}"))
            .remedy("scale it down"));
    }
    Ok(Frame::Image(picture::decode(&std::fs::read(path)?, options.decoding)?))
}
