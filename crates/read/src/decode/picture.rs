//! Image files, to upright frames.

use std::fmt::Display;
use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, GrayImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::{DecoderOptions, JpegScale};
use zune_jpeg::{JpegDecoder, SampleRatios};

use super::pixels::{from_pixels, to_planes};
use crate::error::Error;
use crate::frame::Image;
use crate::options::{Decoding, MAX_BYTES};

/// Decodes an image file held in memory. The bytes decide the format.
pub fn decode(bytes: &[u8], decoding: Decoding) -> Result<Image, Error> {
    let (image, orientation) = if bytes.starts_with(&[0xFF, 0xD8]) {
        decode_jpeg(bytes, decoding)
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
    reader.format().ok_or_else(|| unreadable("it does not begin as an image does"))?;
    reader.limits(limits());
    let mut decoder = reader.into_decoder().map_err(from_library)?;
    let orientation = decoder.orientation().map_err(from_library)?;
    Ok((read(decoder, decoding)?, orientation))
}

/// Reads the pixels that follow a header, unless they are too many.
pub fn read(decoder: impl ImageDecoder, decoding: Decoding) -> Result<Image, Error> {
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

pub fn from_library(error: ImageError) -> Error {
    match error {
        // No command is offered, as `ffmpeg` cannot read all of these either.
        ImageError::Unsupported(cause) => {
            error!("this kind of image is not read ({cause})", "save it as an 8 or 16-bit PNG")
        }
        _ => unreadable(error),
    }
}

/// The least size of a reduced image: seven eighths of a camera's working size. Only the scale of an eighth is
/// used, as the others take longer than decoding in full.
const LEAST_REDUCED: (usize, usize) = (224, 126);

/// Uses `zune_jpeg` directly, as the wrapper in `image` has no strict mode and cannot decode gray alone.
/// Most JPEGs store luma apart from colour, so gray is read without working the colour out.
fn decode_jpeg(
    bytes: &[u8],
    Decoding { colour, is_reduced, .. }: Decoding,
) -> Result<(Image, Orientation), Error> {
    // The headers are read in lenient mode, because strict mode refuses stray bytes between them.
    let options =
        DecoderOptions::default().set_strict_mode(false).set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(unreadable)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    check_size(width, height)?;
    let stored = decoder.input_colorspace();
    // The decoder gives wrong luma-only output for 1 x 2 sampling, which `ffmpeg` writes for 4:4:4.
    let has_tall_blocks = decoder.info().is_some_and(|info| info.sample_ratio == SampleRatios::V);
    let luma_will_do = stored == Some(ColorSpace::Luma)
        || (stored == Some(ColorSpace::YCbCr) && !colour && !has_tall_blocks);
    let wanted = if luma_will_do { ColorSpace::Luma } else { ColorSpace::RGB };
    let orientation = decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif));
    let orientation = orientation.unwrap_or(Orientation::NoTransforms);
    // The last four of Exif's orientations swap the sides.
    let upright = |(width, height)| if orientation.to_exif() > 4 { (height, width) } else { (width, height) };
    let is_enough = |(width, height)| width >= LEAST_REDUCED.0 && height >= LEAST_REDUCED.1;
    let reduced =
        decoder.scaled_dimensions(JpegScale::Eighth).filter(|&size| is_reduced && is_enough(upright(size)));
    let (width, height) = reduced.unwrap_or((width, height));
    // The pixels are read strictly, or the decoder would fill in a damaged image with gray.
    let options = options.set_strict_mode(true).jpeg_set_scale(reduced.map(|_| JpegScale::Eighth));
    decoder.set_options(options.jpeg_set_out_colorspace(wanted));
    let samples = decoder.decode().map_err(unreadable)?;
    let planes = if luma_will_do { samples } else { to_planes(&samples, 3, [0.0, 255.0], colour) };
    Ok((Image::from_planes(width, height, planes)?, orientation))
}

fn check_size(width: usize, height: usize) -> Result<(), Error> {
    Image::check_size(width, height).map_err(|error| Error::new(error).remedy("scale it to fit"))
}

fn unreadable(cause: impl Display) -> Error {
    let cause = cause.to_string();
    let cause = cause.trim();
    error!(
        "the image is cut short, damaged or in an unknown format ({cause})",
        "copy it again, or convert it with `ffmpeg -i FILE frame.png`"
    )
}
