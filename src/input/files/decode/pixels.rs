//! Pixels in any layout and depth, to 8-bit gray, and to colour if that is asked for.

use image::{DynamicImage, Primitive};

use crate::input::Image;
use crate::input::files::Error;
use crate::input::files::options::Decoding;
use crate::input::frame::LUMA;

/// The most samples looked at to find an image's range.
const SAMPLES: usize = 4096;
/// One sample in this many at each end is let go to black or white, so that a small hot spot does not set the range.
const CLIPPED: usize = 100;

pub(in crate::input::files) fn from_pixels(image: DynamicImage, decoding: Decoding) -> Result<Image, Error> {
    let colour = decoding.colour;
    let (width, height) = (image.width() as usize, image.height() as usize);
    let channels = usize::from(image.color().channel_count());
    let planes = if let Some(deep) = image.as_flat_samples_u16() {
        // Cameras put 10, 12 or 14 bits in the low end of 16, and the file does not say so.
        let brightest = brightest(deep.samples, channels);
        let white = [255.0, 1023.0, 4095.0, 16383.0].into_iter().find(|&white| brightest <= white);
        to_planes(
            deep.samples,
            channels,
            range(deep.samples, channels, white.unwrap_or(65535.0), decoding),
            colour,
        )
    } else if let Some(float) = image.as_flat_samples_f32() {
        let white = brightest(float.samples, channels).max(1.0);
        to_planes(float.samples, channels, range(float.samples, channels, white, decoding), colour)
    } else if channels == 1 {
        image.into_bytes()
    } else {
        to_planes(image.as_bytes(), channels, [0.0, 255.0], colour)
    };
    Ok(Image::from_planes(width, height, planes)?)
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
