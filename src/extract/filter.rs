//! Smoothing, thresholds and angles, written so that the compiler can vectorise them.
//!
//! Nothing here fuses or reorders arithmetic, so every processor gives the same points.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

/// Taps on each side of a smoothing kernel's centre.
pub(super) const REACH: usize = 3;

/// One half of a symmetric kernel, from the centre outwards.
pub(super) type Kernel = [f32; REACH + 1];

/// The most values looked at to find a quantile.
const QUANTILE_SAMPLES: usize = 1024;

/// Close to a Gaussian for a `sigma` up to about 1.5.
pub(super) fn gaussian(sigma: f32) -> Kernel {
    let kernel: Kernel = std::array::from_fn(|at| (-0.5 * (at as f32 / sigma).powi(2)).exp());
    let total = 2.0 * kernel.iter().sum::<f32>() - kernel[0];
    kernel.map(|tap| tap / total)
}

/// Writes the weighted sum of lines that lie side by side, the middle one at index [`REACH`].
#[inline(always)]
pub(super) fn blend(kernel: &Kernel, lines: [&[f32]; 2 * REACH + 1], out: &mut [f32]) {
    let length = out.len();
    let [a, b, c, d, e, f, g] = lines;
    let (a, b, c, d) = (&a[..length], &b[..length], &c[..length], &d[..length]);
    let (e, f, g) = (&e[..length], &f[..length], &g[..length]);
    for at in 0..length {
        out[at] = kernel[0] * d[at]
            + kernel[1] * (c[at] + e[at])
            + kernel[2] * (b[at] + f[at])
            + kernel[3] * (a[at] + g[at]);
    }
}

/// Smooths a line that has [`REACH`] spare places at each end, which are set to repeat its ends.
#[inline(always)]
pub(super) fn smooth(kernel: &Kernel, padded: &mut [f32], out: &mut [f32]) {
    let (first, last) = (padded[REACH], padded[REACH + out.len() - 1]);
    padded[..REACH].fill(first);
    padded[REACH + out.len()..].fill(last);
    blend(kernel, std::array::from_fn(|at| &padded[at..]), out);
}

/// Central differences, one-sided at the ends. Needs at least two values.
#[inline(always)]
pub(super) fn differentiate(values: &[f32], out: &mut [f32]) {
    let last = values.len() - 1;
    for (slope, (before, after)) in out[1..last].iter_mut().zip(values.iter().zip(&values[2..])) {
        *slope = 0.5 * (after - before);
    }
    (out[0], out[last]) = (values[1] - values[0], values[last] - values[last - 1]);
}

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

/// The angle of `(x, y)` in turns, from 0 to 1, within a thousandth of a turn.
#[inline(always)]
pub(super) fn turns(x: f32, y: f32) -> f32 {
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
    fn smoothing_matches_a_plain_convolution() {
        let mut rng = fastrand::Rng::with_seed(2);
        let (kernel, values) = (gaussian(1.2), (0..40).map(|_| rng.f32()).collect::<Vec<_>>());
        let (mut padded, mut out) = ([&[0.0; REACH], &values[..], &[0.0; REACH]].concat(), vec![0.0; 40]);
        smooth(&kernel, &mut padded, &mut out);
        for (at, got) in (0_i32..).zip(out) {
            let tap = |by: i32| kernel[by.unsigned_abs() as usize] * values[(at + by).clamp(0, 39) as usize];
            assert!((got - (-3..=3).map(tap).sum::<f32>()).abs() < 1e-6);
        }
    }

    #[test]
    fn quantiles_are_of_absolute_values() {
        let values: Vec<f32> = (0..100).map(|at| -(at as f32)).collect();
        assert_eq!(quantiles(&values, [0.5, 0.98], &mut Vec::new()), [50.0, 98.0]);
    }
}
