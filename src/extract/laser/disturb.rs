//! Makes a training scan look as if it were taken among people, or by a poorer scanner.
//!
//! Lengths are shares of the reach, because ranges may be in any unit.

use std::ops::Range;

use fastrand::Rng;

const MOST_PEOPLE: usize = 6;
const PERSON_DISTANCE: Range<f32> = 0.025..0.2;
const PERSON_RADIUS: Range<f32> = 0.006..0.015;

/// The most that a range is off, as a share of itself.
const NOISE: Range<f32> = 0.0..0.05;
/// The share of beams with no return.
const DROPOUTS: Range<f32> = 0.0..0.2;
const SHORTER_RANGE: Range<f32> = 0.25..0.6;

/// Each kind of disturbance is drawn on its own, so a scan may get several.
pub(super) fn disturb(ranges: &mut [f32], step: f32, reach: f32, seed: u64) {
    let rng = &mut Rng::with_seed(seed);
    let people = if rng.f32() < 0.6 { rng.usize(1..=MOST_PEOPLE) } else { 0 };
    for _ in 0..people {
        let bearing = rng.f32() * step * ranges.len() as f32;
        let [distance, radius] = [PERSON_DISTANCE, PERSON_RADIUS].map(|shares| reach * draw(shares, rng));
        add_person(ranges, step, bearing, distance, radius);
    }
    let [noise, dropouts] = [NOISE, DROPOUTS].map(|shares| if rng.bool() { draw(shares, rng) } else { 0.0 });
    let farthest = if rng.f32() < 0.3 { reach * draw(SHORTER_RANGE, rng) } else { f32::INFINITY };
    for range in ranges {
        *range *= 1.0 + noise * draw(-1.0..1.0, rng);
        if *range > farthest || rng.f32() < dropouts {
            *range = f32::INFINITY;
        }
    }
}

/// `bearing` is counted from the first beam.
fn add_person(ranges: &mut [f32], step: f32, bearing: f32, distance: f32, radius: f32) {
    for (beam, range) in ranges.iter_mut().enumerate() {
        let aside = distance * (beam as f32 * step - bearing);
        if aside.abs() < radius {
            *range = range.min(distance - (radius * radius - aside * aside).sqrt());
        }
    }
}

fn draw(within: Range<f32>, rng: &mut Rng) -> f32 {
    within.start + (within.end - within.start) * rng.f32()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_person_hides_only_what_is_behind() {
        let mut ranges = [9.0, 9.0, 9.0, 1.0, 9.0];
        add_person(&mut ranges, 0.25, 0.5, 3.0, 1.25);
        assert_eq!(ranges, [9.0, 2.0, 1.75, 1.0, 9.0]);
    }

    #[test]
    fn a_seed_gives_one_disturbance_and_ranges_stay_positive() {
        let disturbed = |seed| {
            let mut ranges = [5.0; 90];
            disturb(&mut ranges, 0.035, 20.0, seed);
            ranges
        };
        assert_eq!(disturbed(1), disturbed(1));
        assert!((0..100).filter(|&seed| disturbed(seed) != [5.0; 90]).count() > 75);
        assert!((0..100).flat_map(disturbed).all(|range| range > 0.0));
    }
}
