//! Errors that the image decoders share.

use std::fmt::Display;

use crate::input::Image;
use crate::input::files::Error;

pub(super) fn check_size(width: usize, height: usize) -> Result<(), Error> {
    Image::check_size(width, height).map_err(|error| Error::new(error).remedy("scale it to fit"))
}

pub(super) fn unreadable(cause: impl Display) -> Error {
    Error::new(format!(
        "the image is cut short, damaged or in an unknown format ({})",
        cause.to_string().trim()
    ))
    .remedy("copy it again, or convert it with `ffmpeg -i FILE frame.png`")
}
