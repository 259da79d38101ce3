//! Pixels in any layout and depth, to 8-bit gray, and to colour if that is asked for.

use image::{DynamicImage, Primitive};

use crate::input::files::Error;
use crate::input::files::options::Decoding;
use crate::input::frame::{LUMA, require};
use crate::input::{FrameError, Image, RunOptions};

/// The most samples looked at to find an image's range.
const SAMPLES: usize = 4096;
/// One sample in this many at each end is let go to black or white, so that a small hot spot does not set the range.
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
        Self::check_size(width, height)?;
        let count = match samples {
            Samples::U8(samples) => samples.len(),
            Samples::U16(samples) => samples.len(),
            Samples::F32(samples) => samples.len(),
        };
        let channels = count / (width * height);
        require((1..=4).contains(&channels) && count == channels * width * height, || {
            format!("{count} samples do not make a {width} x {height} image of 1 to 4 channels")
        })?;
        Self::from_planes(width, height, planes(samples, channels, options.decoding))
    }
}

pub(in crate::input::files) fn from_pixels(image: DynamicImage, decoding: Decoding) -> Result<Image, Error> {
    let (width, height) = (image.width() as usize, image.height() as usize);
    let channels = usize::from(image.color().channel_count());
    let samples = if let Some(deep) = image.as_flat_samples_u16() {
        Samples::U16(deep.samples)
    } else if let Some(float) = image.as_flat_samples_f32() {
        Samples::F32(float.samples)
    } else if channels == 1 {
        return Ok(Image::gray(width, height, image.into_bytes())?);
    } else {
        Samples::U8(image.as_bytes())
    };
    Ok(Image::from_planes(width, height, planes(samples, channels, decoding))?)
}

fn planes(samples: Samples, channels: usize, decoding: Decoding) -> Vec<u8> {
    match samples {
        Samples::U8(samples) => to_planes(samples, channels, [0.0, 255.0], decoding.colour),
        Samples::U16(samples) => {
            // Cameras put 10, 12 or 14 bits in the low end of 16, and the file does not say so.
            let brightest = brightest(samples, channels);
            let white = [255.0, 1023.0, 4095.0, 16383.0].into_iter().find(|&white| brightest <= white);
            to_planes(
                samples,
                channels,
                range(samples, channels, white.unwrap_or(65535.0), decoding),
                decoding.colour,
            )
        }
        Samples::F32(samples) => {
            let white = brightest(samples, channels).max(1.0);
            to_planes(samples, channels, range(samples, channels, white, decoding), decoding.colour)
        }
    }
}

/// The values that become black and white. An image that fills half of the range up to `white` keeps that range.
fn range<T: Copy + Into<f32>>(samples: &[T], channels: usize, white: f32, decoding: Decoding) -> [f32; 2] {
    if !decoding.own_contrast {
        return [0.0, white];
    }
    // An odd stride does not fall into step with the rows.
    let pixels = samples.chunks_exact(channels).step_by((samples.len() / channels / SAMPLES) | 1);
    let values =
        pixels.flat_map(|pixel| &pixel[..if channels < 3 { 1 } else { 3 }]).map(|&sample| sample.into());
    let mut values: Vec<f32> = values.filter(|value: &f32| value.is_finite()).collect();
    values.sort_unstable_by(f32::total_cmp);
    match values[values.len() / CLIPPED..values.len() - values.len() / CLIPPED] {
        [low, .., high] if low < high && (low < 0.0 || high - low < white / 2.0) => [low, high],
        _ => [0.0, white],
    }
}

/// The largest finite sample that is not alpha.
fn brightest<T: Copy + Into<f32>>(samples: &[T], channels: usize) -> f32 {
    let colours = if channels < 3 { 1 } else { 3 };
    let values =
        samples.chunks_exact(channels).flat_map(|pixel| &pixel[..colours]).map(|&sample| sample.into());
    values.filter(|value: &f32| value.is_finite()).fold(0.0, f32::max)
}

/// Gray, followed by red, green and blue if they are there and wanted.
pub(super) fn to_planes<T: Primitive + Into<f32>>(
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
