//! Decodes the file of one image, ping or cloud into a frame.

pub mod audio;
pub mod cloud;
pub mod npy;
mod pcd;
pub mod picture;
pub mod pixels;
mod ply;
pub mod points;

use std::path::{Path, PathBuf};

use crate::error::{Error, Notes, Placed};
use crate::frame::{Frame, Sensor};
use crate::options::{MAX_BYTES, RunOptions};
use crate::paths::{file_size, sensor_of};
use crate::run::Record;

/// Leaves the file unread until the record is decoded.
pub fn record(source: String, path: PathBuf, options: &RunOptions, notes: &Notes) -> Record {
    let (options, notes) = (options.clone(), notes.clone());
    Record::new(source, None, move || file(&path, &options, &notes).in_file(&path))
}

/// Reads a file that holds one frame.
pub fn file(path: &Path, options: &RunOptions, notes: &Notes) -> Result<Frame, Error> {
    let size = file_size(path)?;
    ensure!(size > 0, "the file is empty", "copy it again, or leave it out");
    let (name, remedy) = match sensor_of(path) {
        Some(Sensor::Sonar) => return audio::read_ping(path, options, notes).map(Frame::Waveform),
        Some(Sensor::Lidar) => ("a cloud", "thin it"),
        _ => ("an image", "scale it down"),
    };
    ensure!(size <= MAX_BYTES, "the file has {size} bytes; {name} may have {MAX_BYTES}", "{remedy}");
    match sensor_of(path) {
        Some(Sensor::Lidar) => cloud::read(path, size, options, notes).map(Frame::Cloud),
        _ => picture::decode(&std::fs::read(path)?, options.decoding).map(Frame::Image),
    }
}

/// Infinity for a range that means no return. Some drivers leave the limits at 0, and many report no return as 0
/// or as the upper limit.
pub fn within_limits(range: f32, [nearest, farthest]: [f32; 2]) -> f32 {
    let is_lost = range < nearest || (farthest > nearest && range >= farthest);
    if range > 0.0 && !is_lost { range } else { f32::INFINITY }
}
