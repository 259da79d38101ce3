//! What a path is, by its name or its kind.

use std::path::Path;

use crate::error::Error;
use crate::frame::Sensor;

/// The extension in lower case, or an empty string if there is none.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// The size of an ordinary file. A pipe or a device is refused, as it cannot be read twice and may never end.
pub fn file_size(path: &Path) -> Result<u64, Error> {
    let about = path.metadata()?;
    ensure!(about.is_file(), "this is not an ordinary file", "save the data to a file and give that");
    Ok(about.len())
}

const IMAGE_ENDINGS: [&str; 10] = ["png", "jpg", "jpeg", "tif", "tiff", "bmp", "pgm", "ppm", "pbm", "pnm"];
const AUDIO_ENDINGS: [&str; 2] = ["wav", "flac"];
const CLOUD_ENDINGS: [&str; 4] = ["pcd", "ply", "bin", "npy"];

/// Judged by the name alone.
pub fn sensor_of(path: &Path) -> Option<Sensor> {
    match extension(path).as_str() {
        ending if IMAGE_ENDINGS.contains(&ending) => Some(Sensor::Camera),
        ending if AUDIO_ENDINGS.contains(&ending) => Some(Sensor::Sonar),
        ending if CLOUD_ENDINGS.contains(&ending) => Some(Sensor::Lidar),
        _ => None,
    }
}

/// Whether the file is a frame wherever it lies. One with a cloud's ending is often a map or a calibration.
pub fn is_image_or_ping(path: &Path) -> bool {
    matches!(sensor_of(path), Some(Sensor::Camera | Sensor::Sonar))
}

/// The endings that a frame's file may have, for messages.
pub fn endings() -> String {
    format!(".{}", [&IMAGE_ENDINGS[..], &AUDIO_ENDINGS, &CLOUD_ENDINGS].concat().join(", ."))
}

const VIDEO_ENDINGS: &str = "mp4 m4v mkv mov avi webm mpg mpeg wmv flv mts m2ts 3gp ogv h264 h265 mjpeg";

pub fn is_video(path: &Path) -> bool {
    VIDEO_ENDINGS.split(' ').any(|ending| ending == extension(path))
}
