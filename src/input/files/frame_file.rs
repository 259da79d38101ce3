//! Runs in which each frame is a file of its own.

use std::path::{Path, PathBuf};

use super::run::Notes;
use super::{Error, PoseOrigin, Record, Run, RunOptions, audio, extension, not_a_file, picture};
use crate::input::{Frame, Pose, Sensor};

const IMAGE_ENDINGS: [&str; 10] = ["png", "jpg", "jpeg", "tif", "tiff", "bmp", "pgm", "ppm", "pbm", "pnm"];
const AUDIO_ENDINGS: [&str; 2] = ["wav", "flac"];

/// Judged by the name alone.
pub(super) fn sensor_of(path: &Path) -> Option<Sensor> {
    match extension(path).as_str() {
        ending if IMAGE_ENDINGS.contains(&ending) => Some(Sensor::Camera),
        ending if AUDIO_ENDINGS.contains(&ending) => Some(Sensor::Sonar),
        _ => None,
    }
}

/// The endings that a frame's file may have, for messages.
pub(super) fn endings() -> String {
    format!(".{}, .{}", IMAGE_ENDINGS.join(", ."), AUDIO_ENDINGS.join(", ."))
}

/// A frame's file, and what a folder or manifest says about it.
#[derive(Default)]
pub(super) struct Entry {
    /// Relative to the run's folder.
    pub(super) file: PathBuf,
    pub(super) time: Option<f64>,
    pub(super) pose: Option<Pose>,
    pub(super) labels: Option<Vec<(String, f64)>>,
}

impl Entry {
    pub(super) fn new(file: impl Into<PathBuf>) -> Self {
        Self { file: file.into(), ..Self::default() }
    }
}

/// A run of one frame.
pub(super) fn open(path: &Path, options: &RunOptions) -> Result<Run, Error> {
    let entry = Entry::new(path.file_name().unwrap_or_default());
    run_of(path.parent().unwrap_or(path), vec![entry], options, Notes::default())
}

pub(super) fn run_of(
    folder: &Path,
    entries: Vec<Entry>,
    options: &RunOptions,
    notes: Notes,
) -> Result<Run, Error> {
    let first_from =
        |sensor| entries.iter().map(|entry| &entry.file).find(|file| sensor_of(file) == Some(sensor));
    match (first_from(Sensor::Camera), first_from(Sensor::Sonar)) {
        (Some(image), Some(sound)) => {
            let (image, sound) = (image.display(), sound.display());
            return Err(Error::new(format!(
                "the run mixes camera frames ({image}) with sonar frames ({sound})"
            ))
            .remedy("give each sensor its own folder or manifest"));
        }
        (Some(_), None) if options.channel.is_some() => notes.add("--channel has no effect on images".into()),
        // The choice of channel is told before any work starts. A fault comes up again in its turn.
        (None, Some(sound)) => drop(decode(&folder.join(sound), options, &notes)),
        _ => {}
    }
    if options.ping_period.is_some() {
        notes.add("--ping-period has no effect here; it splits a WAV or FLAC file given as a run".into());
    }
    let has_poses = entries.iter().any(|entry| entry.pose.is_some());
    let (folder, options, shared_notes) = (folder.to_owned(), options.clone(), notes.clone());
    let records = entries.into_iter().map(move |entry| {
        let (path, options, notes) = (folder.join(&entry.file), options.clone(), shared_notes.clone());
        let mut record = Record::new(entry.file.display().to_string(), move || {
            decode(&path, &options, &notes).map_err(|error| error.in_file(&path))
        });
        (record.time, record.pose, record.labels) = (entry.time, entry.pose, entry.labels);
        Ok(record)
    });
    Ok(Run::new(records, if has_poses { PoseOrigin::Given } else { PoseOrigin::None }, notes))
}

pub(super) fn decode(path: &Path, options: &RunOptions, notes: &Notes) -> Result<Frame, Error> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(not_a_file(path));
    }
    if metadata.len() == 0 {
        return Err(Error::new("the file is empty").remedy("copy it again, or leave it out"));
    }
    if sensor_of(path) == Some(Sensor::Sonar) {
        return Ok(Frame::Waveform(audio::read_ping(path, options.channel, notes)?));
    }
    if metadata.len() > picture::MAX_BYTES {
        let (size, most) = (metadata.len(), picture::MAX_BYTES);
        return Err(Error::new(format!("the file has {size} bytes; an image may have {most}"))
            .remedy("scale it down"));
    }
    Ok(Frame::Image(picture::decode(&std::fs::read(path)?, options.colour)?))
}
