//! `Image` and `CompressedImage` messages as frames.

use super::fields::Fields;
use crate::decode::picture;
use crate::decode::pixels::{Samples, from_samples};
use crate::error::{Error, quoted};
use crate::frame::Image;
use crate::options::Decoding;

/// Parts of the names of video formats and message types, in lower case.
const VIDEO_NAMES: [&str; 10] = ["264", "265", "h26x", "avc", "hevc", "vp8", "vp9", "av1", "mpeg", "theora"];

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
    /// A plane of luma, then one of colour pairs. A square of pixels with this `side` shares each pair.
    SemiPlanar { side: usize, u_at: usize },
}

impl Layout {
    /// Returns the layout and the number of bytes per sample.
    fn of(encoding: &str) -> Option<(Self, usize)> {
        let encoding = match encoding {
            "yuv422" | "uyvy" => return Some((Self::Yuv422(1), 1)),
            "yuv422_yuy2" | "yuyv" => return Some((Self::Yuv422(0), 1)),
            "nv12" => return Some((Self::SemiPlanar { side: 2, u_at: 0 }, 1)),
            "nv21" => return Some((Self::SemiPlanar { side: 2, u_at: 1 }, 1)),
            "nv24" => return Some((Self::SemiPlanar { side: 1, u_at: 0 }, 1)),
            "32fc1" => return Some((Self::Plain(1), 4)),
            "8uc1" => "mono8",
            "16uc1" => "mono16",
            "8uc3" => "bgr8",
            "8uc4" => "bgra8",
            "16uc3" => "bgr16",
            "16uc4" => "bgra16",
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
            Self::SemiPlanar { side, .. } => Some(width.next_multiple_of(side)),
        }
    }
}

/// Reads the fields of an `Image` after the header.
pub fn decode_raw(fields: &mut Fields, decoding: Decoding) -> Result<Image, Error> {
    let (height, width, encoding) = (fields.count()?, fields.count()?, fields.text()?);
    let (big_endian, step, data) = (fields.flag()?, fields.count()?, fields.bytes()?);
    Image::check_size(width, height)?;
    let (layout, depth) = Layout::of(&encoding.to_lowercase()).ok_or_else(|| {
        Error::new(format!("the image's encoding is {}", quoted(&encoding)))
            .remedy("give a topic in mono, RGB, BGR, Bayer, YUV or 32FC1, or a compressed one")
    })?;
    let (stride, lines) = match layout {
        Layout::SemiPlanar { side, .. } => {
            // Some publishers give a step that counts the colour plane too.
            let stride = if step.checked_mul(height) == Some(data.len()) { width } else { step };
            (stride, height + height.div_ceil(side) * 2 / side)
        }
        _ => (step, height),
    };
    let fits = |&row_size: &usize| row_size <= stride && stride.checked_mul(lines) == Some(data.len());
    let Some(row_size) = layout.row_length(width, height).map(|length| length * depth).filter(fits) else {
        let size = data.len();
        bail!("{size} bytes in rows of {step} do not make a {width} x {height} {encoding} image");
    };
    let bytes =
        data.chunks_exact(stride).take(height).map(|row| &row[..row_size]).collect::<Vec<_>>().concat();
    let samples = match layout {
        Layout::Yuv422(luma) => from_yuv422(&bytes, luma),
        Layout::SemiPlanar { side, u_at } => {
            let pixel = |x: usize, y: usize| {
                let pair = &data[stride * (height + y / side * 2 / side) + x / side * 2..];
                from_yuv(data[stride * y + x], pair[u_at], pair[1 - u_at])
            };
            (0..height).flat_map(|y| (0..width).flat_map(move |x| pixel(x, y))).collect()
        }
        _ if depth == 4 => from_floats(&bytes, big_endian),
        _ if depth == 2 => {
            let number = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
            let samples =
                in_rgb_order(bytes.as_chunks().0.iter().map(|&pair| number(pair)).collect(), layout, width);
            return Ok(from_samples(width, height, Samples::U16(&samples), decoding)?);
        }
        _ => in_rgb_order(bytes, layout, width),
    };
    Ok(match samples.len() == width * height {
        true => Image::gray(width, height, samples)?,
        false => from_samples(width, height, Samples::U8(&samples), decoding)?,
    })
}

/// Reads the fields of a `CompressedImage` after the header.
pub fn decode_compressed(fields: &mut Fields, decoding: Decoding) -> Result<Image, Error> {
    let (format, data) = (fields.text()?, fields.bytes()?);
    if format.contains("compressedDepth") {
        return Err(
            error!("this is a depth image").option_remedy("give a camera's topic with the option `topic`")
        );
    }
    // A format such as `rgb8; jpeg compressed bgr8` ends in a second encoding if it was converted.
    let lower = format.to_lowercase();
    let (encoding, codec) = lower.split_once(';').unwrap_or(("", &lower));
    // OpenCV assumes that every image it encodes is BGR. Unless the format says BGR, image_transport passed it
    // RGB, so red and blue are swapped.
    // For TIFF, image_transport never converts the image.
    let is_bgr = codec.contains("compressed bgr") || codec.contains("tiff") && encoding.starts_with("bgr");
    let swapped = !is_bgr && (encoding.starts_with("rgb") || encoding.starts_with("bgr"));
    let is_read = codec.is_empty() || ["jpeg", "jpg", "png", "tif"].iter().any(|name| codec.contains(name));
    let shown = quoted(&format);
    let unread =
        || error!("the image's format is {shown}", "give a topic in JPEG, PNG or TIFF, or a raw one");
    let explain = |error| video_refusal(&format).unwrap_or_else(|| if is_read { error } else { unread() });
    let image = picture::decode(data, Decoding { colour: decoding.colour || swapped, ..decoding })
        .map_err(explain)?;
    let (width, height) = (image.width(), image.height());
    let samples = match Layout::of(encoding) {
        Some((layout @ Layout::Bayer(red), _))
            if codec.trim_end().ends_with("compressed") && layout.row_length(width, height).is_some() =>
        {
            from_mosaic(image.pixels(), width, red)
        }
        _ if swapped => {
            let [blue, green, red] = image.channels();
            (0..red.len()).flat_map(|at| [red[at], green[at], blue[at]]).collect()
        }
        _ => return Ok(image),
    };
    Ok(from_samples(width, height, Samples::U8(&samples), decoding)?)
}

/// An error if this format or message type is a video stream.
pub fn video_refusal(name: &str) -> Option<Error> {
    let lower = name.to_lowercase();
    (lower.ends_with("video") || VIDEO_NAMES.iter().any(|part| lower.contains(part))).then(|| {
        Error::new(format!("{} is a video stream, which is not read", quoted(name)))
            .remedy("decode it to an image topic, as with `image_transport republish`, and record that")
    })
}

fn in_rgb_order<T: Copy>(mut samples: Vec<T>, layout: Layout, width: usize) -> Vec<T> {
    match layout {
        Layout::Bayer(red) => return from_mosaic(&samples, width, red),
        Layout::BlueFirst(size) => samples.chunks_exact_mut(size).for_each(|pixel| pixel.swap(0, 2)),
        _ => {}
    }
    samples
}

/// Demosaics a Bayer image. Every 2 x 2 square has all three colours, so each pixel takes its colours from the
/// square whose top left corner it is.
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

fn from_yuv422(bytes: &[u8], luma: usize) -> Vec<u8> {
    let pixels = |pair: &[u8; 4]| [0, 2].map(|at| from_yuv(pair[luma + at], pair[1 - luma], pair[3 - luma]));
    bytes.as_chunks().0.iter().map(pixels).collect::<Vec<_>>().into_flattened().into_flattened()
}

/// By BT.601, where black is 16 and white is 235.
fn from_yuv(y: u8, u: u8, v: u8) -> [u8; 3] {
    let (y, u, v) = (f32::from(y) - 16.0, f32::from(u) - 128.0, f32::from(v) - 128.0);
    [1.596 * v, -0.392 * u - 0.813 * v, 2.017 * u].map(|tint| (1.164 * y + tint + 0.5) as u8)
}

/// The units are the sensor's own, so the frame's range is spread from black to white. NaN is black.
fn from_floats(bytes: &[u8], big_endian: bool) -> Vec<u8> {
    let number = if big_endian { f32::from_be_bytes } else { f32::from_le_bytes };
    let values = bytes.as_chunks().0.iter().map(|&value| f64::from(number(value)));
    let mut finite: Vec<_> = values.clone().filter(|value| value.is_finite()).collect();
    let Some(last) = finite.len().checked_sub(1) else { return vec![0; values.len()] };
    // A thousandth at each end is left out, so that a few faulty pixels do not set the range.
    let [black, white] =
        [last / 1000, last - last / 1000].map(|rank| *finite.select_nth_unstable_by(rank, f64::total_cmp).1);
    values.map(|value| (255.0 * (value - black) / (white - black) + 0.5) as u8).collect()
}
