//! One scan line of a CARMEN log.
//!
//! ```text
//! FLASER n RANGES x y theta odom_x odom_y odom_theta time host logger_time
//! ROBOTLASER1 type start fov step max_range accuracy mode n RANGES m REMISSIONS
//!     x y theta robot_x robot_y robot_theta tv rv forward side turn_axis time host logger_time
//! ```

use std::ops::Range;
use std::str::FromStr;

use crate::error::{Error, counted, quoted};
use crate::frame::Scan;
use crate::pose::Pose;

pub const FRONT: &str = "FLASER";
pub const ROBOT: &str = "ROBOTLASER1";

/// Angles are radians.
pub struct Geometry {
    pub first_bearing: f64,
    pub step: f64,
    pub max_range: f32,
}

/// A scan line with everything parsed except the ranges. Those are slow to parse, so `scan` does it later.
pub struct Message {
    line: Box<[u8]>,
    /// The indices of the fields that hold the ranges.
    ranges: Range<usize>,
    geometry: Geometry,
    pub pose: Pose,
    pub odometry: Option<Pose>,
    pub time: f64,
}

impl Message {
    /// `front` takes the number of beams and returns the geometry, which a `FLASER` line does not state.
    pub fn new(kind: &str, line: &[u8], front: impl FnOnce(usize) -> Geometry) -> Result<Self, Error> {
        let first_range = if kind == FRONT { 2 } else { 9 };
        let beams: usize = number(fields(line).nth(first_range - 1))?;
        let total = fields(line).count();
        let after_ranges = total.saturating_sub(first_range).saturating_sub(beams);
        let pose_at =
            if kind == FRONT { (after_ranges == 9).then_some(9) } else { robot_tail(line, after_ranges) };
        let pose_at = pose_at.ok_or_else(|| {
            let (beams, total) = (counted(beams, "beam"), counted(total, "field"));
            error!(
                "a {kind} line of {beams} cannot have {total}",
                "remove the line if the log was cut off there"
            )
        })?;
        let header = |index| finite(fields(line).nth(index));
        let geometry = match kind {
            FRONT => front(beams),
            _ => Geometry { first_bearing: header(2)?, step: header(4)?, max_range: header(5)? as f32 },
        };
        let from_end = |back: usize| finite(fields(line).nth_back(back - 1));
        let planar =
            |at| Ok::<_, Error>(Pose::at(from_end(at)?, from_end(at - 1)?, 0.0).facing(from_end(at - 2)?));
        let (pose, time, odometry) = (planar(pose_at)?, from_end(3), planar(pose_at - 3).ok());
        // A corrected log repeats its pose on the map there, and a log without odometry has zeros.
        let odometry = odometry.filter(|it| ![pose, Pose::default().facing(0.0)].contains(it));
        let ranges = first_range..first_range + beams;
        Ok(Self { line: line.into(), ranges, geometry, pose, odometry, time: time? })
    }

    pub fn scan(&self) -> Result<Scan, Error> {
        let Geometry { first_bearing, step, max_range } = self.geometry;
        let mut ranges = Vec::with_capacity(self.ranges.len());
        for field in fields(&self.line).take(self.ranges.end).skip(self.ranges.start) {
            let range: f32 = number(Some(field))?;
            // SICK scanners write 81.x or 51.x for no return, whatever maximum the line states.
            let no_return = (max_range > 0.0 && range >= max_range) || matches!(range as u32, 51 | 81);
            ranges.push(if no_return { f32::INFINITY } else { range });
        }
        Ok(Scan::new(first_bearing, step, ranges)?)
    }
}

/// The number of fields from the pose to the end of a `ROBOTLASER1` line. `None` if the line is incomplete.
fn robot_tail(line: &[u8], after_ranges: usize) -> Option<usize> {
    let remissions = number::<usize>(fields(line).nth_back(after_ranges.checked_sub(1)?)).ok();
    let after_remissions = remissions.and_then(|count| (after_ranges - 1).checked_sub(count));
    if after_remissions == Some(14) {
        return Some(14);
    }
    // Older loggers leave out `turn_axis`, and some also the remissions. Such a line differs from a truncated
    // one in that its second-last field is a host name, not a number.
    let ends_with_host = number::<f64>(fields(line).nth_back(1)).is_err();
    (ends_with_host && (after_remissions == Some(13) || after_ranges == 13)).then_some(13)
}

pub fn fields(line: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    line.split(|&byte| byte <= b' ').filter(|field| !field.is_empty())
}

pub fn number<T: FromStr>(field: Option<&[u8]>) -> Result<T, Error> {
    let field = field.ok_or_else(|| error!("the line is cut short", "remove it"))?;
    str::from_utf8(field).ok().and_then(|text| text.parse().ok()).ok_or_else(|| not_a_number(field))
}

fn finite(field: Option<&[u8]>) -> Result<f64, Error> {
    let value: f64 = number(field)?;
    if value.is_finite() { Ok(value) } else { Err(not_a_number(field.unwrap_or_default())) }
}

fn not_a_number(field: &[u8]) -> Error {
    Error::new(format!("{} stands where a number should", quoted(&String::from_utf8_lossy(field))))
        .remedy("correct or remove the line")
}
