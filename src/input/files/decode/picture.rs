//! Image files, to upright frames.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, GrayImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};

use super::jpeg;
use super::picture_error::{check_size, unreadable};
pub(in crate::input::files) use super::pixels::from_pixels;
use crate::input::Image;
use crate::input::files::Error;
use crate::input::files::options::Decoding;

/// The most bytes in an image, encoded or decoded.
pub(super) const MAX_BYTES: u64 = 1 << 30;

/// Decodes an image file held in memory. The bytes decide the format.
pub(in crate::input::files) fn decode(bytes: &[u8], decoding: Decoding) -> Result<Image, Error> {
    let (image, orientation) = if bytes.starts_with(&[0xFF, 0xD8]) {
        jpeg::decode(bytes, decoding)
    } else {
        decode_other(bytes, decoding)
    }?;
    if orientation == Orientation::NoTransforms {
        return Ok(image);
    }
    let (mut turned, mut planes) = (DynamicImage::default(), Vec::new());
    for plane in image.planes() {
        let plane = GrayImage::from_raw(image.width() as u32, image.height() as u32, plane.to_vec());
        turned = plane.unwrap_or_default().into();
        turned.apply_orientation(orientation);
        planes.extend(turned.as_bytes());
    }
    Ok(Image::from_planes(turned.width() as usize, turned.height() as usize, planes)?)
}

fn decode_other(bytes: &[u8], decoding: Decoding) -> Result<(Image, Orientation), Error> {
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    if bytes.starts_with(b"II+\0") || bytes.starts_with(b"MM\0+") {
        // BigTIFF, which the library reads but does not recognise.
        reader.set_format(ImageFormat::Tiff);
    }
    if reader.format().is_none() {
        return Err(unreadable("it does not begin as an image does"));
    }
    reader.limits(limits());
    let mut decoder = reader.into_decoder().map_err(from_library)?;
    let orientation = decoder.orientation().map_err(from_library)?;
    Ok((read(decoder, decoding)?, orientation))
}

/// Reads the pixels that follow a header, unless they are too many.
pub(in crate::input::files) fn read(decoder: impl ImageDecoder, decoding: Decoding) -> Result<Image, Error> {
    let (width, height) = decoder.dimensions();
    check_size(width as usize, height as usize)?;
    limits()
        .reserve(decoder.total_bytes())
        .map_err(|error| Error::new(error).remedy("scale the image down"))?;
    from_pixels(DynamicImage::from_decoder(decoder).map_err(from_library)?, decoding)
}

fn limits() -> Limits {
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_BYTES);
    limits
}

pub(in crate::input::files) fn from_library(error: ImageError) -> Error {
    match error {
        // No command is offered, as `ffmpeg` cannot read all of these either.
        ImageError::Unsupported(cause) => Error::new(format!("this kind of image is not read ({cause})"))
            .remedy("save it as an 8 or 16-bit PNG"),
        _ => unreadable(error),
    }
}
