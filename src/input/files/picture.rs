//! Encoded images and raw pixels, to upright 8-bit gray, and to colour if that is asked for.

use std::fmt::Display;
use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, GrayImage, ImageDecoder, ImageReader, Limits, Primitive};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};

use super::Error;
use crate::input::Image;
use crate::input::frame::LUMA;

/// The most bytes in an image, encoded or decoded.
pub(super) const MAX_BYTES: u64 = 1 << 30;

/// Decodes an image file held in memory. The bytes decide the format.
pub(super) fn decode(bytes: &[u8], colour: bool) -> Result<Image, Error> {
    let (image, orientation) = if bytes.starts_with(&[0xFF, 0xD8]) {
        decode_jpeg(bytes, colour)
    } else {
        decode_other(bytes, colour)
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

/// Most JPEGs store luma apart from colour, so gray is read without working the colour out.
fn decode_jpeg(bytes: &[u8], colour: bool) -> Result<(Image, Orientation), Error> {
    // Unless strict, the decoder fills in a damaged image with gray.
    let options =
        DecoderOptions::default().set_strict_mode(true).set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder =
        JpegDecoder::new_with_options(ZCursor::new(bytes), options.jpeg_set_out_colorspace(ColorSpace::Luma));
    decoder.decode_headers().map_err(unreadable)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    check_size(width, height)?;
    let stored = decoder.input_colorspace();
    let luma_will_do = stored == Some(ColorSpace::Luma) || (stored == Some(ColorSpace::YCbCr) && !colour);
    if !luma_will_do {
        decoder = JpegDecoder::new_with_options(
            ZCursor::new(bytes),
            options.jpeg_set_out_colorspace(ColorSpace::RGB),
        );
    }
    let samples = decoder.decode().map_err(unreadable)?;
    let planes = if luma_will_do { samples } else { to_planes(&samples, 3, 255.0, colour) };
    let orientation = decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif));
    Ok((Image::from_planes(width, height, planes)?, orientation.unwrap_or(Orientation::NoTransforms)))
}

fn decode_other(bytes: &[u8], colour: bool) -> Result<(Image, Orientation), Error> {
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_BYTES);
    reader.limits(limits.clone());
    let mut decoder = reader.into_decoder().map_err(unreadable)?;
    let (width, height) = decoder.dimensions();
    check_size(width as usize, height as usize)?;
    limits
        .reserve(decoder.total_bytes())
        .map_err(|error| Error::new(error).remedy("scale the image down"))?;
    let orientation = decoder.orientation().map_err(unreadable)?;
    Ok((from_pixels(DynamicImage::from_decoder(decoder).map_err(unreadable)?, colour)?, orientation))
}

/// Makes a frame of pixels in any layout and depth.
pub(super) fn from_pixels(image: DynamicImage, colour: bool) -> Result<Image, Error> {
    let (width, height) = (image.width() as usize, image.height() as usize);
    let channels = usize::from(image.color().channel_count());
    let planes = if let Some(deep) = image.as_flat_samples_u16() {
        // Cameras put 10, 12 or 14 bits in the low end of 16, and the file does not say so.
        let brightest = brightest(deep.samples, channels);
        let white = [255.0, 1023.0, 4095.0, 16383.0].into_iter().find(|&white| brightest <= white);
        to_planes(deep.samples, channels, white.unwrap_or(65535.0), colour)
    } else if let Some(float) = image.as_flat_samples_f32() {
        to_planes(float.samples, channels, brightest(float.samples, channels).max(1.0), colour)
    } else if channels == 1 {
        image.into_bytes()
    } else {
        to_planes(image.as_bytes(), channels, 255.0, colour)
    };
    Ok(Image::from_planes(width, height, planes)?)
}

/// The largest finite sample that is not alpha.
fn brightest<T: Copy + Into<f32>>(samples: &[T], channels: usize) -> f32 {
    let colours = if channels < 3 { 1 } else { 3 };
    let values =
        samples.chunks_exact(channels).flat_map(|pixel| &pixel[..colours]).map(|&sample| sample.into());
    values.filter(|value: &f32| value.is_finite()).fold(0.0, f32::max)
}

/// Gray, followed by red, green and blue if they are there and wanted.
fn to_planes<T: Primitive + Into<f32>>(samples: &[T], channels: usize, white: f32, colour: bool) -> Vec<u8> {
    let mut planes = to_gray(samples, channels, white, LUMA);
    if colour && channels >= 3 {
        for shares in [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]] {
            planes.extend(to_gray(samples, channels, white, shares));
        }
    }
    planes
}

/// Mixes these shares of red, green and blue, and lays transparent pixels over black.
fn to_gray<T: Primitive + Into<f32>>(
    samples: &[T],
    channels: usize,
    white: f32,
    shares: [f32; 3],
) -> Vec<u8> {
    let luma = |r: T, g: T, b: T| shares[0] * r.into() + shares[1] * g.into() + shares[2] * b.into();
    let scale = 255.0 / white;
    let byte = |value: f32| (value * scale + 0.5) as u8;
    // Some capture tools leave the alpha channel at 0 throughout, and mean nothing by it.
    let mut alphas = samples.iter().skip(channels - 1).step_by(channels);
    let has_alpha = channels.is_multiple_of(2) && alphas.any(|&alpha| alpha.into() > 0.0);
    let cover = |alpha: T| if has_alpha { alpha.into() / T::DEFAULT_MAX_VALUE.into() } else { 1.0 };
    match channels {
        1 => samples.iter().map(|&gray| byte(gray.into())).collect(),
        2 => samples.as_chunks().0.iter().map(|&[gray, a]| byte(gray.into() * cover(a))).collect(),
        3 => samples.as_chunks().0.iter().map(|&[r, g, b]| byte(luma(r, g, b))).collect(),
        _ => samples.as_chunks().0.iter().map(|&[r, g, b, a]| byte(luma(r, g, b) * cover(a))).collect(),
    }
}

fn check_size(width: usize, height: usize) -> Result<(), Error> {
    Image::check_size(width, height).map_err(|error| Error::new(error).remedy("scale it to fit"))
}

fn unreadable(cause: impl Display) -> Error {
    Error::new(format!(
        "the image is cut short, damaged or in an unknown format ({})",
        cause.to_string().trim()
    ))
    .remedy("copy it again, or convert it with `ffmpeg -i FILE frame.png`")
}
