//! Tells the user how to turn a video file into frames.

use std::path::Path;

use super::Error;
use super::paths::extension;

const ENDINGS: &str = "mp4 m4v mkv mov avi webm mpg mpeg wmv flv mts m2ts 3gp ogv h264 h265 mjpeg";

pub(super) fn is_video(path: &Path) -> bool {
    ENDINGS.split(' ').any(|ending| ending == extension(path))
}

pub(super) fn refusal(path: &Path) -> Error {
    let ffmpeg = format!("ffmpeg -loglevel error -i {} -vf fps=5", argument(path));
    Error::new("this is a video, which is not read").in_file(path).remedy(format!(
        "pipe its frames in to score them, or save them in a folder to train on:\n  \
         {ffmpeg} -pix_fmt gray -c:v pgm -f image2pipe - | `Run::live`\n  \
         mkdir frames && {ffmpeg} frames/%06d.png"
    ))
}

/// The path as one word of a POSIX shell.
fn argument(path: &Path) -> String {
    let name = path.display().to_string();
    // `ffmpeg` takes what comes before a colon for a protocol.
    let name = if name.contains(':') || name.starts_with('-') { format!("file:{name}") } else { name };
    if name.chars().all(|c| c.is_ascii_alphanumeric() || "/._-:".contains(c)) {
        return name;
    }
    format!("'{}'", name.replace('\'', r"'\''"))
}
