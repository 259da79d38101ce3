//! Tells the ranges of walls from those of the robot's own parts, and from those that stand for no return.

use crate::extract::error::check_range;
use crate::extract::{Error, Signal};

/// The most training scans looked at.
const SAMPLED_SCANS: usize = 256;

/// A beam is on the robot if its range is within this share of its median in nine scans of ten.
const STEADY: f32 = 0.15;
/// The robot's parts are nearer than this share of the median range.
const OWN_SHARE: f32 = 0.25;
/// Room for noise beyond the robot's farthest part, as a factor.
const CLEARANCE: f32 = 1.25;

/// Only ranges strictly between these are taken as walls.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Limits {
    pub nearest: f32,
    pub farthest: f32,
}

impl Limits {
    pub(crate) const OPEN: Self = Self { nearest: 0.0, farthest: f32::MAX };

    pub(super) fn of(scans: &[&Signal]) -> Self {
        let stride = scans.len() / SAMPLED_SCANS + 1;
        let scans: Vec<&[f32]> = scans.iter().step_by(stride).map(|scan| &scan.values[..]).collect();
        let mut ranges = scans.concat();
        let farthest = shared_maximum(&ranges).unwrap_or(f32::MAX);
        ranges.retain(|&range| range < farthest);
        let nearest = median(&mut ranges).map_or(0.0, |usual| own_radius(&scans, OWN_SHARE * usual));
        Self { nearest, farthest }
    }

    pub(crate) fn check(self) -> Result<(), Error> {
        let [nearest, farthest] = [self.nearest, self.farthest].map(f64::from);
        check_range("farthest", Some(farthest), f64::MIN_POSITIVE..=f64::from(f32::MAX))?;
        check_range("nearest", Some(nearest), 0.0..=farthest.next_down())
    }

    pub(crate) fn contain(self, range: f32) -> bool {
        self.nearest < range && range < self.farthest
    }

    /// Copies a scan's ranges, with infinity for those that are not of walls.
    #[inline(always)]
    pub(super) fn apply(self, ranges: &[f32], kept: &mut Vec<f32>) {
        // The scanner may not be the one that training saw.
        let farthest = shared_maximum(ranges).map_or(self.farthest, |shared| shared.min(self.farthest));
        let limits = Self { farthest, ..self };
        kept.clear();
        kept.extend(ranges.iter().map(|&range| if limits.contain(range) { range } else { f32::INFINITY }));
    }
}

/// The greatest range, if many beams have exactly it but not all. Some drivers write that for no return.
#[inline(always)]
fn shared_maximum(ranges: &[f32]) -> Option<f32> {
    // The bits of positive floats sort as the floats do, and their maximum vectorises.
    let bits = ranges.iter().map(|range| if range.is_finite() { range.to_bits() } else { 0 });
    let top = f32::from_bits(bits.fold(0, u32::max));
    let sharing = ranges.iter().filter(|&&range| range == top).count();
    (sharing >= (ranges.len() / 100).max(3) && ranges.iter().any(|&range| range < top)).then_some(top)
}

/// A radius that takes in the beams whose range stays the same and is under `most`, or 0 if there are none.
fn own_radius(scans: &[&[f32]], most: f32) -> f32 {
    let beams = scans.first().map_or(0, |scan| scan.len());
    let steady_range = |beam: usize| {
        let mut ranges: Vec<f32> = scans.iter().filter_map(|scan| scan.get(beam).copied()).collect();
        let usual = median(&mut ranges)?;
        let close = ranges.iter().filter(|&range| (range - usual).abs() < STEADY * usual).count();
        (10 * close >= 9 * ranges.len()).then_some(usual)
    };
    let steady: Vec<f32> = (0..beams).filter_map(steady_range).collect();
    // If most beams are steady, the robot was parked and they are on walls.
    if 2 * steady.len() > beams {
        return 0.0;
    }
    CLEARANCE * steady.into_iter().filter(|&range| range < most).fold(0.0, f32::max)
}

fn median(values: &mut [f32]) -> Option<f32> {
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(values.len() / 2, f32::total_cmp).1)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The limits of 50 scans of 40 beams. `range` is given a beam and a random range from 2 to 8.
    fn limits(range: impl Fn(usize, f32) -> f32) -> Limits {
        let mut rng = fastrand::Rng::with_seed(1);
        let scan = |_| Signal {
            values: (0..40).map(|beam| range(beam, 2.0 + 6.0 * rng.f32())).collect(),
            ..Signal::default()
        };
        let scans: Vec<Signal> = (0..50).map(scan).collect();
        Limits::of(&scans.iter().collect::<Vec<_>>())
    }

    #[test]
    fn a_pillar_and_a_maximum_are_found() {
        let found = limits(|beam, range| if beam < 4 { 0.25 } else { range.min(6.0) });
        assert_eq!(found, Limits { nearest: 0.3125, farthest: 6.0 });
    }

    #[test]
    fn walls_set_no_limits() {
        assert_eq!(limits(|_, range| range), Limits::OPEN);
        assert_eq!(limits(|_, _| 3.0), Limits::OPEN);
        assert_eq!(limits(|_, _| f32::INFINITY), Limits::OPEN);
        assert_eq!(Limits::of(&[]), Limits::OPEN);
        let parked = limits(|beam, _| 0.2 + beam as f32);
        assert_eq!(parked.nearest, 0.0);
    }

    #[test]
    fn a_scan_loses_what_is_too_near_and_its_own_maximum() {
        let (mut kept, none) = (Vec::new(), f32::INFINITY);
        Limits { nearest: 0.3, farthest: 9.0 }.apply(&[0.2, 1.0, 4.0, 4.0, none, 4.0, 3.9], &mut kept);
        assert_eq!(kept, [none, 1.0, none, none, none, none, 3.9]);
    }

    #[test]
    fn limits_out_of_order_or_not_finite_are_refused() {
        assert!(Limits::OPEN.check().is_ok());
        for (nearest, farthest) in
            [(-1.0, 5.0), (5.0, 5.0), (f32::NAN, 5.0), (0.0, f32::NAN), (0.0, f32::INFINITY), (0.0, 0.0)]
        {
            assert!(Limits { nearest, farthest }.check().is_err(), "{nearest} to {farthest}");
        }
    }
}
