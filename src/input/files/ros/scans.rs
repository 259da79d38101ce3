//! `LaserScan` messages as frames.

use super::fields::Fields;
use super::tf::Tree;
use super::{Error, Notes, mounting};
use crate::input::Scan;

/// How a scanner sits on the robot.
#[derive(Clone, Copy)]
pub(super) struct Mounting {
    turn: f64,
    upside_down: bool,
}

impl Mounting {
    /// `None` unless the scanner is rotated or upside down relative to `body`.
    pub(super) fn find(tree: &Tree, body: &str, scanner: &str, notes: &Notes) -> Option<Self> {
        let place = mounting::find(tree, body, scanner, "scans", notes)?;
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

/// Reads the fields after the header.
pub(super) fn decode(fields: &mut Fields, mounting: Option<Mounting>) -> Result<Scan, Error> {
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
