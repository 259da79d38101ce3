//! `LaserScan` messages as frames.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::ops::Range;

use glam::{DAffine3, DVec2};

use super::Error;
use super::fields::Fields;
use super::mounting::turn_and_tilt;
use crate::input::Scan;

/// A scan whose plane slopes by this much is seen from above. Less changes a range by under 0.4%, and a steeper
/// scan is a profile that has no such view.
const SLOPING: Range<f64> = 5_f64.to_radians()..60_f64.to_radians();

/// Reads the fields after the header.
pub(super) fn decode(fields: &mut Fields, place: &DAffine3) -> Result<Scan, Error> {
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
    let (first, step, ranges) = (f64::from(first), f64::from(step), ranges.collect::<Result<Vec<_>, _>>()?);
    let (turn, tilt) = turn_and_tilt(place);
    let sense = if tilt > FRAC_PI_2 { -1.0 } else { 1.0 };
    let turned = Scan::new(turn + sense * first, sense * step, ranges.clone())?;
    if place.translation.truncate() == DVec2::ZERO && !SLOPING.contains(&tilt.min(PI - tilt)) {
        return Ok(turned);
    }
    // Each return goes to the beam that is nearest as seen from the origin.
    let (start, width, mut seen) = (turned.first_bearing(), step.abs(), vec![f32::INFINITY; beams]);
    for (at, &range) in ranges.iter().enumerate().filter(|(_, range)| range.is_finite() && **range > 0.0) {
        let point = DVec2::from_angle(first + step * at as f64) * f64::from(range);
        let point = place.transform_point3(point.extend(0.0)).truncate();
        let beam = (point.to_angle() - start + width / 2.0).rem_euclid(TAU) / width;
        if let Some(nearest) = seen.get_mut(beam as usize) {
            *nearest = nearest.min(point.length() as f32);
        }
    }
    Ok(Scan::new(start, width, seen)?)
}
