//! Errors that the audio decoder and the WAV header reader share.

use std::fmt::Display;
use std::io::ErrorKind;

use symphonia::core::errors::Error as AudioError;

use crate::input::files::Error;

pub(super) const CONVERT: &str = "`ffmpeg -i FILE -c:a pcm_f32le -rf64 auto plain.wav`";

pub(super) fn is_end_of_file(error: &AudioError) -> bool {
    matches!(error, AudioError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof)
}

pub(super) fn from_library(error: AudioError) -> Error {
    if is_end_of_file(&error) {
        Error::new("the file is cut short").remedy("copy it again")
    } else {
        unreadable(error)
    }
}

pub(super) fn unreadable(cause: impl Display) -> Error {
    Error::new(format!("the audio cannot be read: {cause}")).remedy(format!("convert it with {CONVERT}"))
}
