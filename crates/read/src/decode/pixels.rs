//! Pixels in any layout and depth, to 8-bit gray, and to colour if that is asked for.

use image::{DynamicImage, Primitive};

use crate::error::Error;
use crate::frame::{FrameError, Image, LUMA};
use crate::options::{Decoding, RunOptions};

/// The most samples looked at to find an image's range.
const SAMPLES: usize = 4096;
/// One sample in this many at each end is clipped to black or white, so that a small hot spot does not set the range.
const CLIPPED: usize = 100;

/// An image's samples, row by row from the top left. A pixel is gray, gray and alpha, RGB or RGBA.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Samples<'a> {
    /// From 0 to 255.
    U8(&'a [u8]),
    /// Of 10 to 16 bits.
    U16(&'a [u16]),
    /// On any scale.
    F32(&'a [f32]),
}

impl Image {
    /// The image that a file of these samples would give under these options.
    pub fn from_samples(
        width: usize,
        height: usize,
        samples: Samples,
        options: &RunOptions,
    ) -> Result<Self, FrameError> {
        from_samples(width, height, samples, options.decoding)
    }
}

pub(crate) fn from_samples(
    width: usize,
    height: usize,
    samples: Samples,
    decoding: Decoding,
) -> Result<Image, FrameError> {
    Image::check_size(width, height)?;
    let count = match samples {
        Samples::U8(samples) => samples.len(),
        Samples::U16(samples) => samples.len(),
        Samples::F32(samples) => samples.len(),
    };
    let channels = count / (width * height);
    if !(1..=4).contains(&channels) || count != channels * width * height {
        return Err(FrameError(format!(
            "{count} samples do not make a {width} x {height} image of 1 to 4 channels"
        )));
    }
    let planes = match samples {
        Samples::U8(samples) => to_planes(samples, channels, [0.0, 255.0], decoding.colour),
        Samples::U16(samples) => {
            // Cameras put 10, 12 or 14 bits in the low end of 16, and the file does not say so.
            let brightest = brightest(samples, channels);
            let white = [255.0, 1023.0, 4095.0, 16383.0].into_iter().find(|&white| brightest <= white);
            let range = range(samples, channels, white.unwrap_or(65535.0), decoding);
            to_planes(samples, channels, range, decoding.colour)
        }
        Samples::F32(samples) => {
            let white = brightest(samples, channels).max(1.0);
            to_planes(samples, channels, range(samples, channels, white, decoding), decoding.colour)
        }
    };
    Image::from_planes(width, height, planes)
}

pub fn from_pixels(image: DynamicImage, decoding: Decoding) -> Result<Image, Error> {
    let (width, height) = (image.width() as usize, image.height() as usize);
    let samples = if let Some(deep) = image.as_flat_samples_u16() {
        Samples::U16(deep.samples)
    } else if let Some(float) = image.as_flat_samples_f32() {
        Samples::F32(float.samples)
    } else if image.color().channel_count() == 1 {
        return Ok(Image::gray(width, height, image.into_bytes())?);
    } else {
        Samples::U8(image.as_bytes())
    };
    Ok(from_samples(width, height, samples, decoding)?)
}

/// The values that become black and white. An image that fills half of the range up to `white` keeps that range.
fn range<T: Copy + Into<f32>>(samples: &[T], channels: usize, white: f32, decoding: Decoding) -> [f32; 2] {
    if !decoding.own_contrast {
        return [0.0, white];
    }
    // An odd stride does not fall into step with the rows.
    let pixels = samples.chunks_exact(channels).step_by((samples.len() / channels / SAMPLES) | 1);
    let mut values: Vec<_> = finite_colours(pixels).collect();
    values.sort_unstable_by(f32::total_cmp);
    match values[values.len() / CLIPPED..values.len() - values.len() / CLIPPED] {
        [low, .., high] if low < high && (low < 0.0 || high - low < white / 2.0) => [low, high],
        _ => [0.0, white],
    }
}

fn brightest<T: Copy + Into<f32>>(samples: &[T], channels: usize) -> f32 {
    finite_colours(samples.chunks_exact(channels)).fold(0.0, f32::max)
}

/// The finite samples that are not alpha.
fn finite_colours<'a, T: Copy + Into<f32> + 'a>(
    pixels: impl Iterator<Item = &'a [T]>,
) -> impl Iterator<Item = f32> {
    let colours = pixels.flat_map(|pixel| &pixel[..if pixel.len() < 3 { 1 } else { 3 }]);
    colours.map(|&sample| sample.into()).filter(|value: &f32| value.is_finite())
}

/// Gray, followed by red, green and blue if they are there and wanted.
pub fn to_planes<T: Primitive + Into<f32>>(
    samples: &[T],
    channels: usize,
    range: [f32; 2],
    colour: bool,
) -> Vec<u8> {
    let mut planes = to_gray(samples, channels, range, LUMA);
    if colour && channels >= 3 {
        for shares in [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]] {
            planes.extend(to_gray(samples, channels, range, shares));
        }
    }
    planes
}

/// Mixes these shares of red, green and blue, and lays transparent pixels over black.
fn to_gray<T: Primitive + Into<f32>>(
    samples: &[T],
    channels: usize,
    [black, white]: [f32; 2],
    shares: [f32; 3],
) -> Vec<u8> {
    let luma = |r: T, g: T, b: T| shares[0] * r.into() + shares[1] * g.into() + shares[2] * b.into();
    let scale = 255.0 / (white - black);
    let byte = |value: f32| ((value - black) * scale + 0.5) as u8;
    // Some capture tools write 0 to the whole alpha channel although the image is opaque, so such a channel is
    // ignored.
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
