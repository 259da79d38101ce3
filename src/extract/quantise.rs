//! Thresholds, angles and cells, written so that the compiler can vectorise them.
//!
//! Nothing here fuses or reorders arithmetic, so every processor gives the same points.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

/// The most values looked at to find a quantile.
const QUANTILE_SAMPLES: usize = 1024;

/// Two rising quantiles of the absolute values, from an even sample of them.
pub(super) fn quantiles(values: &[f32], shares: [f32; 2], scratch: &mut Vec<u32>) -> [f32; 2] {
    // An odd stride does not fall into step with the rows of a picture.
    let stride = (values.len() / QUANTILE_SAMPLES) | 1;
    scratch.clear();
    // The bits of non-negative floats sort as the floats do, and faster.
    scratch.extend(values.iter().step_by(stride).map(|value| value.abs().to_bits()));
    let [low, high] = shares.map(|share| ((scratch.len() as f32 * share) as usize).min(scratch.len() - 1));
    let high = high.max(low);
    let upper = *scratch.select_nth_unstable(high).1;
    [*scratch[..=high].select_nth_unstable(low).1, upper].map(f32::from_bits)
}

/// The value that this share of the others lie below, or `None` if there are none.
pub(crate) fn quantile(values: impl IntoIterator<Item = f32>, share: f32) -> Option<f32> {
    let mut values: Vec<f32> = values.into_iter().collect();
    let at = ((values.len() as f32 * share) as usize).min(values.len().checked_sub(1)?);
    Some(*values.select_nth_unstable_by(at, f32::total_cmp).1)
}

/// The angle of `(x, y)` in turns, from 0 to 1, within a thousandth of a turn.
#[inline(always)]
pub(crate) fn turns(x: f32, y: f32) -> f32 {
    let (across, up) = (x.abs(), y.abs());
    let steep = up > across;
    let ratio = if steep { across } else { up } / (if steep { up } else { across } + f32::MIN_POSITIVE);
    let octant = ratio * (PI / 4.0 + 0.273 * (1.0 - ratio));
    let quadrant = if steep { FRAC_PI_2 - octant } else { octant };
    let half = if x < 0.0 { PI - quadrant } else { quadrant };
    (if y < 0.0 { TAU - half } else { half }) * (1.0 / TAU)
}

/// The nearest whole number to a value from -0.5 to 2^22. Unlike a cast, this vectorises.
#[inline(always)]
pub(super) fn nearest(value: f32) -> u32 {
    // Floats near 1.5 · 2^23 have no fraction, so the addition rounds and leaves the answer in the low bits.
    (value + 12_582_912.0).to_bits() & 0x3F_FFFF
}

/// The cell of `level`, from -1 to 1, on an axis of `cells`.
#[inline(always)]
pub(super) fn level_cell(level: f32, cells: usize) -> usize {
    nearest((level.clamp(-0.999, 0.999) + 1.0) * 0.5 * cells as f32 - 0.5).min(cells as u32 - 1) as usize
}

#[inline(always)]
pub(super) fn sum(values: &[f32]) -> f32 {
    let (chunks, rest) = values.as_chunks::<32>();
    let mut lanes = [0.0; 32];
    for chunk in chunks {
        lanes.iter_mut().zip(chunk).for_each(|(lane, value)| *lane += value);
    }
    lanes.iter().chain(rest).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn turns_is_close_to_atan2() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..10_000 {
            let (x, y) = (rng.f32() - 0.5, rng.f32() - 0.5);
            let error = (turns(x, y) - y.atan2(x) / TAU).rem_euclid(1.0);
            assert!(error.min(1.0 - error) < 1e-3, "({x}, {y})");
        }
    }

    #[test]
    fn nearest_rounds() {
        assert_eq!([-0.4, 0.49, 0.51, 11.7, 4000.2].map(nearest), [0, 0, 1, 12, 4000]);
    }

    #[test]
    fn levels_fill_their_axis() {
        assert_eq!([-7.0, -1.0, -0.01, 0.01, 0.8, 1.0].map(|level| level_cell(level, 8)), [0, 0, 3, 4, 7, 7]);
    }

    #[test]
    fn quantiles_are_of_absolute_values() {
        let values: Vec<f32> = (0..100).map(|at| -(at as f32)).collect();
        assert_eq!(quantiles(&values, [0.5, 0.98], &mut Vec::new()), [50.0, 98.0]);
    }
}
