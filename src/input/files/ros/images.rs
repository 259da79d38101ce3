//! `Image` and `CompressedImage` messages as frames.

use image::{DynamicImage, ImageBuffer};

use super::Error;
use super::fields::Fields;
use crate::input::Image;
use crate::input::files::decode::picture;
use crate::input::files::error::quoted;

/// How the samples of a row make pixels.
#[derive(Clone, Copy)]
enum Layout {
    /// Gray, RGB or RGBA, by this many samples.
    Plain(usize),
    /// BGR or BGRA, by this many samples.
    BlueFirst(usize),
    /// A mosaic of one colour to a pixel, with the first red one at this column and row.
    Bayer([usize; 2]),
    /// Two pixels in four bytes, which share their colour. The first luma is at this byte.
    Yuv422(usize),
}

impl Layout {
    /// With the bytes in a sample.
    fn of(encoding: &str) -> Option<(Self, usize)> {
        let encoding = match encoding {
            "yuv422" | "uyvy" => return Some((Self::Yuv422(1), 1)),
            "yuv422_yuy2" | "yuyv" => return Some((Self::Yuv422(0), 1)),
            "8uc1" => "mono8",
            "16uc1" => "mono16",
            "8uc3" => "bgr8",
            "8uc4" => "bgra8",
            named => named,
        };
        let deep = || Some((encoding.strip_suffix("16")?, 2));
        let (name, depth) = encoding.strip_suffix('8').map(|name| (name, 1)).or_else(deep)?;
        let layout = match name {
            "mono" => Self::Plain(1),
            "rgb" | "rgba" => Self::Plain(name.len()),
            "bgr" | "bgra" => Self::BlueFirst(name.len()),
            "bayer_rggb" => Self::Bayer([0, 0]),
            "bayer_grbg" => Self::Bayer([1, 0]),
            "bayer_gbrg" => Self::Bayer([0, 1]),
            "bayer_bggr" => Self::Bayer([1, 1]),
            _ => return None,
        };
        Some((layout, depth))
    }

    /// The samples in a row of an image of this size, if there can be one.
    fn row_length(self, width: usize, height: usize) -> Option<usize> {
        match self {
            Self::Plain(samples) | Self::BlueFirst(samples) => Some(samples * width),
            Self::Bayer(_) => (width.min(height) >= 2).then_some(width),
            Self::Yuv422(_) => width.is_multiple_of(2).then_some(2 * width),
        }
    }
}

/// Reads the fields of an `Image` after the header.
pub(super) fn decode_raw(fields: &mut Fields, colour: bool) -> Result<Image, Error> {
    let (height, width, encoding) = (fields.count()?, fields.count()?, fields.text()?);
    let (big_endian, step, data) = (fields.flag()?, fields.count()?, fields.bytes()?);
    Image::check_size(width, height)?;
    let (layout, depth) = Layout::of(&encoding.to_lowercase()).ok_or_else(|| {
        Error::new(format!("the image's encoding is {}", quoted(&encoding)))
            .remedy("give a topic in mono, RGB, BGR, Bayer or YUV 4:2:2, or a compressed one")
    })?;
    let fits = |&row_size: &usize| row_size <= step && step.checked_mul(height) == Some(data.len());
    let Some(row_size) = layout.row_length(width, height).map(|length| length * depth).filter(fits) else {
        let size = data.len();
        return Err(Error::new(format!(
            "{size} bytes in rows of {step} do not make a {width} x {height} {encoding} image"
        )));
    };
    let bytes = data.chunks_exact(step).map(|row| &row[..row_size]).collect::<Vec<_>>().concat();
    let (columns, rows) = (width as u32, height as u32);
    let pixels = if depth == 2 {
        let number = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
        let samples = bytes.as_chunks().0.iter().map(|&pair| number(pair)).collect();
        let samples = in_rgb_order(samples, layout, width);
        match samples.len() / (width * height) {
            1 => ImageBuffer::from_raw(columns, rows, samples).map(DynamicImage::ImageLuma16),
            3 => ImageBuffer::from_raw(columns, rows, samples).map(DynamicImage::ImageRgb16),
            _ => ImageBuffer::from_raw(columns, rows, samples).map(DynamicImage::ImageRgba16),
        }
    } else {
        let samples = match layout {
            Layout::Yuv422(luma) => from_yuv422(&bytes, luma),
            _ => in_rgb_order(bytes, layout, width),
        };
        match samples.len() / (width * height) {
            1 => ImageBuffer::from_raw(columns, rows, samples).map(DynamicImage::ImageLuma8),
            3 => ImageBuffer::from_raw(columns, rows, samples).map(DynamicImage::ImageRgb8),
            _ => ImageBuffer::from_raw(columns, rows, samples).map(DynamicImage::ImageRgba8),
        }
    };
    picture::from_pixels(pixels.unwrap_or_default(), colour)
}

/// Reads the fields of a `CompressedImage` after the header.
pub(super) fn decode_compressed(fields: &mut Fields, colour: bool) -> Result<Image, Error> {
    let format = fields.text()?;
    if format.contains("compressedDepth") {
        return Err(Error::new("this is a depth image").remedy("give a camera's topic with --topic"));
    }
    let image = picture::decode(fields.bytes()?, colour)?;
    let (width, height) = (image.width(), image.height());
    // A format such as `bayer_rggb8; jpeg compressed` ends in a second encoding if it was converted.
    let unconverted = format.split_once(';').filter(|(_, codec)| codec.trim_end().ends_with("compressed"));
    match unconverted.and_then(|(encoding, _)| Layout::of(encoding)) {
        Some((layout @ Layout::Bayer(red), _)) if layout.row_length(width, height).is_some() => {
            let samples = from_mosaic(image.pixels(), width, red);
            let pixels = ImageBuffer::from_raw(width as u32, height as u32, samples).unwrap_or_default();
            picture::from_pixels(DynamicImage::ImageRgb8(pixels), colour)
        }
        _ => Ok(image),
    }
}

fn in_rgb_order<T: Copy>(mut samples: Vec<T>, layout: Layout, width: usize) -> Vec<T> {
    match layout {
        Layout::Bayer(red) => return from_mosaic(&samples, width, red),
        Layout::BlueFirst(size) => samples.chunks_exact_mut(size).for_each(|pixel| pixel.swap(0, 2)),
        Layout::Plain(_) | Layout::Yuv422(_) => {}
    }
    samples
}

/// Any square of four pixels has every colour, so each pixel takes those of the square that it begins.
fn from_mosaic<T: Copy>(mosaic: &[T], width: usize, [red_x, red_y]: [usize; 2]) -> Vec<T> {
    let height = mosaic.len() / width;
    let red_first = |at: usize, size: usize, red: usize| {
        let at = at.min(size - 2);
        if at % 2 == red { (at, at + 1) } else { (at + 1, at) }
    };
    let mut samples = Vec::with_capacity(3 * mosaic.len());
    for (red_row, blue_row) in (0..height).map(|y| red_first(y, height, red_y)) {
        let (reds, blues) = (&mosaic[red_row * width..], &mosaic[blue_row * width..]);
        for (red, blue) in (0..width).map(|x| red_first(x, width, red_x)) {
            samples.extend([reds[red], reds[blue], blues[blue]]);
        }
    }
    samples
}

/// By BT.601, where black is 16 and white is 235.
fn from_yuv422(bytes: &[u8], luma: usize) -> Vec<u8> {
    let mut samples = Vec::with_capacity(bytes.len() / 2 * 3);
    for pair in bytes.as_chunks::<4>().0 {
        let [u, v] = [1 - luma, 3 - luma].map(|at| f32::from(pair[at]) - 128.0);
        let tint = [1.596 * v, -0.392 * u - 0.813 * v, 2.017 * u];
        for y in [pair[luma], pair[luma + 2]] {
            samples.extend(tint.map(|tint| (1.164 * (f32::from(y) - 16.0) + tint + 0.5) as u8));
        }
    }
    samples
}
