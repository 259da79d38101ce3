//! `LaserScan`, `Image` and `CompressedImage` messages as frames.

use image::{DynamicImage, ImageBuffer};

use super::message::{Fields, Kind, Message};
use super::tf::Tree;
use super::{Error, Notes, Topic};
use crate::input::files::error::quoted;
use crate::input::files::picture;
use crate::input::{Frame, Image, Scan};

/// How a scanner sits on the robot.
#[derive(Clone, Copy)]
pub(super) struct Mounting {
    turn: f64,
    upside_down: bool,
}

impl Mounting {
    /// `None` unless `topic` is of a scanner that is turned or upside down on `body`.
    pub(super) fn find(tree: &Tree, body: &str, topic: &Topic, notes: &Notes) -> Option<Self> {
        let (time, frame) = topic.first.as_ref().filter(|_| topic.kind == Kind::Scan)?;
        let place = tree.between(body, frame, *time)?;
        let (turn, upside_down) = (place.heading(), place.rotate([0.0, 0.0, 1.0])[2] < 0.0);
        (upside_down || turn.abs() > 1e-4).then(|| {
            let (degrees, way_up) = (turn.to_degrees(), if upside_down { " and upside down" } else { "" });
            notes.add(format!(
                "the scanner is turned by {degrees:.1} degrees{way_up}; bearings are taken from {body}"
            ));
            Self { turn, upside_down }
        })
    }
}

pub(super) fn decode(message: &Message, mounting: Option<Mounting>, colour: bool) -> Result<Frame, Error> {
    let mut fields = message.fields()?;
    fields.header()?;
    match message.channel.kind {
        Kind::Scan => scan(&mut fields, mounting).map(Frame::Scan),
        Kind::Image => image(&mut fields, colour).map(Frame::Image),
        _ => {
            let format = fields.text()?;
            if format.contains("compressedDepth") {
                return Err(Error::new("this is a depth image").remedy("give a camera's topic with --topic"));
            }
            picture::decode(fields.bytes()?, colour).map(Frame::Image)
        }
    }
}

fn scan(fields: &mut Fields, mounting: Option<Mounting>) -> Result<Scan, Error> {
    let (first, _last, step) = (fields.float()?, fields.float()?, fields.float()?);
    let (_beam_time, _scan_time) = (fields.float()?, fields.float()?);
    let (nearest, farthest, beams) = (fields.float()?, fields.float()?, fields.count()?);
    if beams > Scan::MAX_BEAMS {
        return Err(Error::new(format!("the scan claims {beams} beams; it may have {}", Scan::MAX_BEAMS)));
    }
    // Some drivers leave the limits at 0, and many report no return as the upper one.
    let is_lost = |range| range < nearest || (farthest > nearest && range >= farthest);
    let ranges =
        (0..beams).map(|_| fields.float().map(|range| if is_lost(range) { f32::INFINITY } else { range }));
    let Mounting { turn, upside_down } = mounting.unwrap_or(Mounting { turn: 0.0, upside_down: false });
    let sense = if upside_down { -1.0 } else { 1.0 };
    Ok(Scan::new(
        turn + sense * f64::from(first),
        sense * f64::from(step),
        ranges.collect::<Result<_, _>>()?,
    )?)
}

fn image(fields: &mut Fields, colour: bool) -> Result<Image, Error> {
    let (height, width, encoding) = (fields.count()?, fields.count()?, fields.text()?.to_lowercase());
    let (big_endian, step, data) = (fields.flag()?, fields.count()?, fields.bytes()?);
    Image::check_size(width, height)?;
    let pixel_size = match encoding.as_str() {
        "mono8" | "8uc1" => 1,
        "mono16" => 2,
        "rgb8" | "bgr8" | "8uc3" => 3,
        "rgba8" | "bgra8" => 4,
        _ => {
            return Err(Error::new(format!("the image's encoding is {}", quoted(&encoding)))
                .remedy("give a topic in mono8, mono16, rgb8, bgr8, rgba8 or bgra8, or a compressed one"));
        }
    };
    let row_size = width * pixel_size;
    if step < row_size || step.checked_mul(height) != Some(data.len()) {
        let size = data.len();
        return Err(Error::new(format!(
            "{size} bytes in rows of {step} do not make a {width} x {height} {encoding} image"
        )));
    }
    let mut samples = data.chunks_exact(step).map(|row| &row[..row_size]).collect::<Vec<_>>().concat();
    if pixel_size >= 3 && !encoding.starts_with("rgb") {
        samples.chunks_exact_mut(pixel_size).for_each(|pixel| pixel.swap(0, 2));
    }
    let (width, height) = (width as u32, height as u32);
    let pixels = match pixel_size {
        1 => ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageLuma8),
        2 => {
            let number = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
            let deep = samples.as_chunks().0.iter().map(|&pair| number(pair)).collect();
            ImageBuffer::from_raw(width, height, deep).map(DynamicImage::ImageLuma16)
        }
        3 => ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageRgb8),
        _ => ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageRgba8),
    };
    picture::from_pixels(pixels.unwrap_or_default(), colour)
}
