//! One scan line of a CARMEN log.
//!
//! ```text
//! FLASER n RANGES x y theta odom_x odom_y odom_theta time host logger_time
//! ROBOTLASER1 type start fov step max_range accuracy mode n RANGES m REMISSIONS
//!     x y theta robot_x robot_y robot_theta tv rv forward side turn_axis time host logger_time
//! ```

use std::f64::consts::PI;
use std::str::FromStr;

use crate::input::files::error::{Error, quoted};
use crate::input::{Pose, Scan};
use crate::words::counted;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Front,
    Robot,
}

impl Kind {
    pub(super) fn of(line: &[u8]) -> Option<Self> {
        let name = fields(line).next()?;
        [Self::Front, Self::Robot].into_iter().find(|kind| kind.name().as_bytes() == name)
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Front => "FLASER",
            Self::Robot => "ROBOTLASER1",
        }
    }

    /// The last of them is the number of beams.
    fn fields_before_ranges(self) -> usize {
        match self {
            Self::Front => 2,
            Self::Robot => 9,
        }
    }
}

/// A line whose ends have been read. The ranges between them are the slow part, and wait.
pub(super) struct Message {
    kind: Kind,
    line: Box<[u8]>,
    beams: usize,
    pub(super) pose: Pose,
    pub(super) time: f64,
}

impl Message {
    /// `line` is trimmed, and of this kind.
    pub(super) fn new(kind: Kind, line: &[u8]) -> Result<Self, Error> {
        let beams: usize = number(fields(line).nth(kind.fields_before_ranges() - 1))?;
        let total = count_fields(line);
        let after_ranges = total.saturating_sub(kind.fields_before_ranges()).saturating_sub(beams);
        let from_end = |n: usize| fields(line).nth_back(n - 1);
        let pose_at = match kind {
            Kind::Front => Some(9).filter(|&tail| tail == after_ranges),
            Kind::Robot => robot_tail(line, after_ranges),
        };
        let pose_at = pose_at.ok_or_else(|| {
            Error::new(format!(
                "a {} line of {} cannot have {}",
                kind.name(),
                counted(beams, "beam"),
                counted(total, "field")
            ))
            .remedy("remove the line if the log was cut off there")
        })?;
        let [x, y, heading, time] = [pose_at, pose_at - 1, pose_at - 2, 3].map(|n| finite(from_end(n)));
        Ok(Self { kind, line: line.into(), beams, pose: Pose::at(x?, y?, 0.0).facing(heading?), time: time? })
    }

    pub(super) fn scan(&self) -> Result<Scan, Error> {
        let header = |index| finite(fields(&self.line).nth(index));
        let (first_bearing, step, max_range) = match self.kind {
            Kind::Front => {
                let (first_bearing, step) = front_bearings(self.beams);
                (first_bearing, step, 80.0)
            }
            Kind::Robot => (header(2)?, header(4)?, header(5)? as f32),
        };
        let mut ranges = Vec::with_capacity(self.beams);
        for field in fields(&self.line).skip(self.kind.fields_before_ranges()).take(self.beams) {
            let range = short_decimal(field).map_or_else(|| number(Some(field)), Ok)?;
            // SICK scanners write 81.x or 51.x for no return, whatever maximum the line states.
            let no_return = (max_range > 0.0 && range >= max_range) || matches!(range as u32, 51 | 81);
            ranges.push(if no_return { f32::INFINITY } else { range });
        }
        Ok(Scan::new(first_bearing, step, ranges)?)
    }
}

/// The first bearing and the step of a `FLASER` line, which CARMEN tells from the modes of a SICK scanner.
fn front_bearings(beams: usize) -> (f64, f64) {
    match beams {
        400 | 401 => (-50_f64.to_radians(), 0.25_f64.to_radians()),
        // These leave out the last beam.
        180 | 360 => (-PI / 2.0, PI / beams as f64),
        _ => (-PI / 2.0, PI / (beams as f64 - 1.0)),
    }
}

/// How many fields a `ROBOTLASER1` line has from its pose on, if it is whole.
fn robot_tail(line: &[u8], after_ranges: usize) -> Option<usize> {
    let remissions = number::<usize>(fields(line).nth_back(after_ranges.checked_sub(1)?)).ok();
    let after_remissions = remissions.and_then(|count| (after_ranges - 1).checked_sub(count));
    if after_remissions == Some(14) {
        return Some(14);
    }
    // Older loggers leave out `turn_axis`, or the remissions too. The host tells that from a cut line.
    let ends_with_host = number::<f64>(fields(line).nth_back(1)).is_err();
    (ends_with_host && (after_remissions == Some(13) || after_ranges == 13)).then_some(13)
}

fn is_space(byte: u8) -> bool {
    byte <= b' '
}

fn fields(line: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    line.split(|&byte| is_space(byte)).filter(|field| !field.is_empty())
}

/// As `fields(line).count()` for a line that starts with a field, in a form that vectorises.
fn count_fields(line: &[u8]) -> usize {
    let pairs = line.iter().zip(line.get(1..).unwrap_or_default());
    let later_fields: u32 = pairs.map(|(&a, &b)| u32::from(is_space(a) & !is_space(b))).sum();
    1 + later_fields as usize
}

/// Reads the likes of `12.34`. So few digits are exact in an `f32`, so one division rounds right.
fn short_decimal(field: &[u8]) -> Option<f32> {
    const POWERS_OF_TEN: [f32; 7] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6];
    if field.len() > POWERS_OF_TEN.len() {
        return None;
    }
    let (mut digits, mut decimals) = (0, None);
    for (at, &byte) in field.iter().enumerate() {
        match byte {
            b'0'..=b'9' => digits = digits * 10 + u32::from(byte - b'0'),
            b'.' if at > 0 && decimals.is_none() => decimals = Some(field.len() - at - 1),
            _ => return None,
        }
    }
    Some(digits as f32 / POWERS_OF_TEN[decimals.unwrap_or(0)])
}

fn number<T: FromStr>(field: Option<&[u8]>) -> Result<T, Error> {
    let field = field.ok_or_else(|| Error::new("the line is cut short").remedy("remove it"))?;
    str::from_utf8(field).ok().and_then(|text| text.parse().ok()).ok_or_else(|| not_a_number(field))
}

fn finite(field: Option<&[u8]>) -> Result<f64, Error> {
    Some(number::<f64>(field)?)
        .filter(|value| value.is_finite())
        .ok_or_else(|| not_a_number(field.unwrap_or_default()))
}

fn not_a_number(field: &[u8]) -> Error {
    Error::new(format!("{} stands where a number should", quoted(&String::from_utf8_lossy(field))))
        .remedy("correct or remove the line")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fast_paths_match_the_plain_ones() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut fast_numbers = 0;
        for _ in 0..20_000 {
            let text: String = (0..rng.usize(1..10))
                .map(|_| char::from(rng.choice(*b"0123456789..- \t").unwrap()))
                .collect();
            if let Some(value) = short_decimal(text.as_bytes()) {
                assert_eq!(Ok(value), text.parse(), "{text}");
                fast_numbers += 1;
            }
            let line = format!("FLASER{text}");
            assert_eq!(count_fields(line.as_bytes()), line.split_whitespace().count(), "{line}");
        }
        assert!(fast_numbers > 2_000);
    }
}
