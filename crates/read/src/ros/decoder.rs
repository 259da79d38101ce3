//! From a message to a frame, in the same way for a recording and for a live topic.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::ops::Range;
use std::path::PathBuf;

use glam::{DAffine3, DVec2, DVec3, Vec3};

use super::fields::{Fields, Header};
use super::images;
use super::mounting::{Mountings, turn_and_tilt};
use super::storage::message::{Kind, Message, POINT_CLOUD};
use super::timeline::Moment;
use crate::decode::points::{Column, Number, find_axes};
use crate::decode::{points, within_limits};
use crate::error::Error;
use crate::frame::{Cloud, Frame, Scan};
use crate::options::Decoding;
use crate::run::Record;

/// What decoding a topic's messages needs.
pub struct Decoder {
    pub mountings: Mountings,

    pub decoding: Decoding,
    pub path: PathBuf,
}

impl Decoder {
    /// `velocity_at` gives the body's at a time, from odometry.
    pub fn record(
        &self,
        message: Message,
        index: usize,
        when: Option<Moment>,
        velocity_at: impl Fn(f64) -> Option<DVec3>,
    ) -> Record {
        let header = Header::of(&message).unwrap_or(Header { time: message.received, frame: String::new() });
        let source = format!("{} message {index}", message.channel.topic);
        let (at, path, decoding) = (source.clone(), self.path.clone(), self.decoding);
        let (place, velocity) =
            (self.mountings.place(&header.frame, when), velocity_at(header.time).unwrap_or_default());
        Record::new(source, Some(header.time), move || {
            let frame = place.clone().and_then(|place| frame(&message, &place, velocity, decoding));
            frame.map_err(|error| error.at(&at).in_file(&path))
        })
    }
}

fn frame(message: &Message, place: &DAffine3, velocity: DVec3, decoding: Decoding) -> Result<Frame, Error> {
    let mut fields = Fields::of(message)?;
    fields.header()?;
    match message.channel.kind {
        Kind::Scan => scan(&mut fields, place, velocity).map(Frame::Scan),
        Kind::Cloud => cloud(&mut fields, &message.channel.type_name, place).map(Frame::Cloud),
        Kind::Image => images::decode_raw(&mut fields, decoding).map(Frame::Image),
        _ => images::decode_compressed(&mut fields, decoding).map(Frame::Image),
    }
}

/// A scan whose plane slopes by this much is projected onto the ground. A smaller slope changes a range by under
/// 0.4%, and a steeper scan shows a vertical section, so both are left as they are.
const SLOPING: Range<f64> = 5_f64.to_radians()..60_f64.to_radians();

/// Reads the fields after the header. The robot moves during a sweep, so each beam is taken back to the first one's time.
fn scan(fields: &mut Fields, place: &DAffine3, velocity: DVec3) -> Result<Scan, Error> {
    let (first, _last, step) = (fields.float()?, fields.float()?, fields.float()?);
    let (beam_time, _scan_time) = (f64::from(fields.float()?), fields.float()?);
    let (nearest, farthest, beams) = (fields.float()?, fields.float()?, fields.count()?);
    let most = Scan::MAX_BEAMS;
    ensure!(beams <= most, "the scan claims {beams} beams; it may have {most}");
    let ranges = (0..beams).map(|_| fields.float().map(|range| within_limits(range, [nearest, farthest])));
    let (first, step, ranges) = (f64::from(first), f64::from(step), ranges.collect::<Result<Vec<_>, _>>()?);
    let (turn, tilt) = turn_and_tilt(place);
    let sense = if tilt > FRAC_PI_2 { -1.0 } else { 1.0 };
    let turned = Scan::new(turn + sense * first, sense * step, ranges.clone())?;
    // Some drivers write another unit there, and no sweep takes a second.
    let each_beam = if (beam_time * beams as f64).abs() < 1.0 { velocity * beam_time } else { DVec3::ZERO };
    if each_beam == DVec3::ZERO
        && place.translation.truncate() == DVec2::ZERO
        && !SLOPING.contains(&tilt.min(PI - tilt))
    {
        return Ok(turned);
    }
    // Each return goes to the beam that is nearest as seen from the origin.
    let (start, width, mut seen) = (turned.first_bearing(), step.abs(), vec![f32::INFINITY; beams]);
    for (at, &range) in ranges.iter().enumerate().filter(|(_, range)| range.is_finite()) {
        let point = DVec2::from_angle(first + step * at as f64) * f64::from(range);
        let (point, moved) = (place.transform_point3(point.extend(0.0)).truncate(), each_beam * at as f64);
        let point = moved.truncate() + DVec2::from_angle(moved.z).rotate(point);
        let beam = (point.to_angle() - start + width / 2.0).rem_euclid(TAU) / width;
        if let Some(nearest) = seen.get_mut(beam as usize) {
            *nearest = nearest.min(point.length() as f32);
        }
    }
    Ok(Scan::new(start, width, seen)?)
}

/// Reads the fields after the header.
fn cloud(fields: &mut Fields, type_name: &str, place: &DAffine3) -> Result<Cloud, Error> {
    // Points with no return are dropped first, while they are still at the origin.
    let cloud =
        Cloud::new(if type_name == POINT_CLOUD { cloud_points(fields)? } else { livox_points(fields)? })?;
    if turn_and_tilt(place) == (0.0, 0.0) && place.translation == DVec3::ZERO {
        return Ok(cloud);
    }
    let (place, mut points) = (place.as_affine3(), cloud.into_points());
    points.iter_mut().for_each(|point| *point = place.transform_point3(Vec3::from(*point)).into());
    Ok(Cloud::new(points)?)
}

fn livox_points(fields: &mut Fields) -> Result<Vec<[f32; 3]>, Error> {
    let (_time, _count, _lidar_and_reserved) = (fields.number::<8>()?, fields.count()?, fields.take(4)?);
    let count = fields.count()?;
    Cloud::check_size(count)?;
    let point = |_| {
        let (_time, point) = (fields.count()?, [fields.float()?, fields.float()?, fields.float()?]);
        fields.take(3).map(|_reflectivity_tag_and_line| point)
    };
    (0..count).map(point).collect()
}

fn cloud_points(fields: &mut Fields) -> Result<Vec<[f32; 3]>, Error> {
    let (height, width) = (fields.count()?, fields.count()?);
    let count = height.saturating_mul(width);
    Cloud::check_size(count)?;
    if count == 0 {
        return Ok(Vec::new());
    }
    let (mut names, mut places) = (Vec::new(), Vec::new());
    for _ in 0..fields.count()? {
        names.push(fields.text()?);
        let (offset, datatype, _count) = (fields.count()?, fields.byte()?, fields.count()?);
        places.push((offset, datatype));
    }
    let (big_endian, step, row_step) = (fields.flag()?, fields.count()?, fields.count()?);
    let column = |at: usize| {
        let (name, (start, datatype)) = (&names[at], places[at]);
        let number = number(datatype).filter(|number| start.saturating_add(number.size()) <= step);
        number.map(|number| Column { number, start, step }).ok_or_else(|| {
            error!("`{name}`, of datatype {datatype} at byte {start}, is not in a point of {step} bytes")
        })
    };
    let [x, y, z] = find_axes(&names.iter().map(String::as_str).collect::<Vec<_>>())?;
    let (columns, data) = ([column(x)?, column(y)?, column(z)?], fields.bytes()?);
    // Publishers of rows without padding often leave `row_step` unset.
    let (size, row_size) = (data.len(), width.saturating_mul(step));
    let stride = if row_size.checked_mul(height) == Some(size) { row_size } else { row_step };
    if stride < row_size || stride.checked_mul(height) != Some(size) {
        bail!("{size} bytes in rows of {row_step} do not make {width} x {height} points of {step} bytes");
    }
    let mut points = Vec::with_capacity(count);
    for row in data.chunks_exact(stride) {
        points.extend(points::points(row, width, columns, big_endian));
    }
    Ok(points)
}

fn number(datatype: u8) -> Option<Number> {
    Some(match datatype {
        1 | 3 | 5 => Number::Signed(1 << (datatype / 2)),
        2 | 4 | 6 => Number::Unsigned(1 << (datatype / 2 - 1)),
        7 => Number::Float,
        8 => Number::Double,
        _ => return None,
    })
}
