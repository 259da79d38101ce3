//! Counts the strong edges of a gray picture, by cell and angle.

use std::mem::swap;

use crate::extract::{Config, Points, Rule, quantise};

/// The largest working size. Finer detail did not survive a change of light or viewpoint.
pub(super) const MAX_SIZE: (usize, usize) = (256, 144);

/// Rows and columns of the grid. Cells are wide because a robot sways more than it pitches.
const GRID: (usize, usize) = (18, 16);
pub(crate) const ANGLES: usize = 12;

/// Gradients weaker than this, in gray levels a pixel, are rounding error.
pub(crate) const FLAT: f32 = 1e-3;

pub(super) fn views(config: &Config) -> Vec<Points> {
    let sizes = || vec![config.cells(GRID.0), config.cells(GRID.1), ANGLES];
    match config.rule {
        Rule::Tuned => vec![
            Points::new(&["row", "column", "orientation"], sizes(), true),
            Points::new(&["row", "column", "direction"], sizes(), true),
        ],
        Rule::Literal => vec![Points::new(&["row", "column", "derivative"], sizes(), false)],
    }
}

/// What a gradient is reduced to.
#[derive(Clone, Copy)]
enum Coordinate {
    /// Its angle over half a turn, which stays the same when night swaps light and dark.
    Orientation,
    /// Its angle over a whole turn.
    Direction,
    /// Its horizontal part.
    Derivative,
}

/// A column's count at each angle is this many bits of one word, so that SIMD can count a whole row at once.
const COUNT_BITS: usize = 5;
const MOST_COUNTED: usize = (1 << COUNT_BITS) - 1;

/// Pixels looked at to find the threshold.
const SAMPLES: usize = 1024;

/// For each of these that a picture's noise passes, it is blurred three times more. Noise is the size of its weak
/// gradients over that of its strong ones at half the size.
const NOISE_LEVELS: [f32; 3] = [0.10, 0.14, 0.18];

/// Thinning drops many pixels itself, so the threshold's quantile is lowered by this factor.
const THINNED_SHARE: f32 = 0.8;

/// The middle tap of a Gaussian and those on one side, for deviations of 0.8 and 1.1 pixels.
const NARROW: [f32; 3] = [0.499, 0.2285, 0.022];
pub(super) const WIDE: [f32; 3] = [0.33, 0.235, 0.1];

#[derive(Debug, Clone, Default)]
pub(super) struct Scratch {
    line: Vec<f32>,
    half: Vec<f32>,
    /// The picture being counted, and the one at the other size.
    smooth: Vec<f32>,
    other: Vec<f32>,
    spare: Vec<f32>,
    /// The mean strength of the gradients around each pixel.
    around: Vec<f32>,
    strengths: Vec<f32>,
    sample: Vec<u32>,
    counts: Vec<u64>,
}

impl Scratch {
    #[inline(always)]
    pub fn points(
        &mut self,
        config: &Config,
        pixels: &[u8],
        width: usize,
        is_tolerant: bool,
        views: &mut [Points],
    ) {
        let threshold = config.threshold();
        blur(pixels, width, &mut self.line, &mut self.smooth);
        let [fine, coarse] = views else {
            return self.count::<false>(threshold, Coordinate::Derivative, width, &mut views[0]);
        };
        self.shrink(width);
        if is_tolerant {
            self.denoise(width);
            self.measure_surroundings(width);
            self.count::<true>(THINNED_SHARE * threshold, Coordinate::Orientation, width, fine);
        } else {
            self.count::<false>(threshold, Coordinate::Orientation, width, fine);
        }
        swap(&mut self.smooth, &mut self.other);
        self.count::<false>(threshold, Coordinate::Direction, width / 2, coarse);
        swap(&mut self.smooth, &mut self.other);
    }

    #[inline(always)]
    fn shrink(&mut self, width: usize) {
        halve(&self.smooth, width, &mut self.half);
        blur(&self.half, width / 2, &mut self.line, &mut self.other);
    }

    #[inline(always)]
    fn denoise(&mut self, width: usize) {
        let (weak, _) = self.levels(0.2, Coordinate::Direction, width);
        swap(&mut self.smooth, &mut self.other);
        let (strong, _) = self.levels(0.95, Coordinate::Direction, width / 2);
        swap(&mut self.smooth, &mut self.other);
        let passed = NOISE_LEVELS.iter().filter(|&&level| weak > level * level * strong).count();
        for _ in 0..3 * passed {
            blur(&self.smooth, width, &mut self.line, &mut self.spare);
            swap(&mut self.smooth, &mut self.spare);
        }
        if passed > 0 {
            self.shrink(width);
        }
    }

    #[inline(always)]
    fn measure_surroundings(&mut self, width: usize) {
        let last = self.smooth.len() / width - 1;
        self.spare.resize(self.smooth.len(), 0.0);
        for (y, out) in self.spare.chunks_exact_mut(width).enumerate() {
            if y == 0 || y == last {
                out.fill(0.0);
                continue;
            }
            let row = |y: usize| &self.smooth[y * width..][..width];
            let (above, below) = (&row(y - 1)[1..width - 1], &row(y + 1)[1..width - 1]);
            (out[0], out[width - 1]) = (0.0, 0.0);
            let (left, right, out) = (&row(y)[..width - 2], &row(y)[2..], &mut out[1..width - 1]);
            for x in 0..width - 2 {
                out[x] = Coordinate::Orientation.strength(right[x] - left[x], below[x] - above[x]);
            }
        }
        blur_with(WIDE, &self.spare, width, &mut self.line, &mut self.around);
    }

    /// Counts the strong gradients in each cell of `view`. The outermost pixels have no gradient. With `THIN` only
    /// those stronger than their surroundings count, so that a blurred edge weighs as much as a sharp one.
    #[inline(always)]
    fn count<const THIN: bool>(
        &mut self,
        threshold: f32,
        coordinate: Coordinate,
        width: usize,
        view: &mut Points,
    ) {
        let (weakest, full_scale) = self.levels(threshold, coordinate, width);
        let (height, grid_rows) = (self.smooth.len() / width, view.sizes()[0]);
        let row_length = view.weights.len() / grid_rows;
        view.weights.fill(0.0);
        self.counts.clear();
        self.counts.resize(width, 0);
        let mut counted = 0;
        for y in 1..height - 1 {
            let row = |y: usize| &self.smooth[y * width..][..width];
            let (above, below) = (&row(y - 1)[1..width - 1], &row(y + 1)[1..width - 1]);
            let (left, right, counts) = (&row(y)[..width - 2], &row(y)[2..], &mut self.counts[1..width - 1]);
            let around = if THIN { &self.around[y * width + 1..][..width - 2] } else { left };
            for x in 0..width - 2 {
                let (across, down) = (right[x] - left[x], below[x] - above[x]);
                let strength = coordinate.strength(across, down);
                let is_strong = (strength > weakest) & (!THIN | (strength > around[x]));
                let shift = coordinate.cell(across, down, full_scale).wrapping_mul(COUNT_BITS as u32);
                counts[x] = counts[x].wrapping_add(u64::from(is_strong).wrapping_shl(shift));
            }
            counted += 1;
            let grid_row = y * grid_rows / height;
            if (y + 1) * grid_rows / height != grid_row || y + 2 == height || counted == MOST_COUNTED {
                flush_counts(&mut self.counts, &mut view.weights[grid_row * row_length..][..row_length]);
                counted = 0;
            }
        }
        view.merge();
    }

    /// The strength that a gradient must pass, and the size of nearly the strongest.
    fn levels(&mut self, threshold: f32, coordinate: Coordinate, width: usize) -> (f32, f32) {
        // An odd stride does not fall into step with the rows.
        let (smooth, stride) = (&self.smooth, (self.smooth.len() / SAMPLES) | 1);
        let strength = |at: usize| {
            coordinate.strength(smooth[at + 1] - smooth[at - 1], smooth[at + width] - smooth[at - width])
        };
        self.strengths.clear();
        self.strengths.extend((width + 1..smooth.len() - width - 1).step_by(stride).map(strength));
        let top = if matches!(coordinate, Coordinate::Derivative) { 0.98 } else { threshold };
        let [weakest, strong] = quantise::quantiles(&self.strengths, [threshold, top], &mut self.sample);
        (weakest.max(FLAT * FLAT), strong.sqrt().max(FLAT))
    }
}

impl Coordinate {
    #[inline(always)]
    fn strength(self, across: f32, down: f32) -> f32 {
        across * across + if matches!(self, Self::Derivative) { 0.0 } else { down * down }
    }

    #[inline(always)]
    fn cell(self, across: f32, down: f32, full_scale: f32) -> u32 {
        let periods = match self {
            Self::Orientation => 2.0,
            Self::Direction => 1.0,
            Self::Derivative => return quantise::level_cell(across / full_scale, ANGLES) as u32,
        };
        let cell = quantise::nearest(quantise::turns(across, down) * (periods * ANGLES as f32));
        let wrapped = |cell: u32| cell.min(cell.wrapping_sub(ANGLES as u32));
        wrapped(wrapped(cell))
    }
}

/// Adds each column's counts to its cell in one row of the grid, and clears them.
#[inline(always)]
fn flush_counts(counts: &mut [u64], row: &mut [f32]) {
    // Masks every second count, which gives each 10 bits: enough for the sum of 32 columns.
    const SPACED: u64 = 0x007C_1F07_C1F0_7C1F;
    let (width, cells) = (counts.len(), row.as_chunks_mut::<ANGLES>().0);
    let (count, mut start) = (cells.len(), 0);
    for (at, cell) in cells.iter_mut().enumerate() {
        let end = ((at + 1) * width).div_ceil(count);
        for columns in counts[start..end].chunks(32) {
            let (mut even, mut odd) = (0_u64, 0_u64);
            for count in columns {
                (even, odd) =
                    (even.wrapping_add(count & SPACED), odd.wrapping_add(count >> COUNT_BITS & SPACED));
            }
            for (angle, weight) in cell.iter_mut().enumerate() {
                *weight += (([even, odd][angle % 2] >> (angle / 2 * 2 * COUNT_BITS)) as i32 & 0x3FF) as f32;
            }
        }
        start = end;
    }
    counts.fill(0);
}

/// A Gaussian with a deviation of 0.8 pixels.
#[inline(always)]
pub(crate) fn blur<T: Copy + Into<f32>>(
    gray: &[T],
    width: usize,
    line: &mut Vec<f32>,
    smooth: &mut Vec<f32>,
) {
    blur_with(NARROW, gray, width, line, smooth);
}

#[inline(always)]
pub(super) fn blur_with<T: Copy + Into<f32>>(
    taps: [f32; 3],
    gray: &[T],
    width: usize,
    line: &mut Vec<f32>,
    smooth: &mut Vec<f32>,
) {
    let blend = |a: f32, b: f32, c: f32, d: f32, e: f32| taps[0] * c + taps[1] * (b + d) + taps[2] * (a + e);
    let last = gray.len() / width - 1;
    line.resize(width + 4, 0.0);
    smooth.resize(gray.len(), 0.0);
    for (y, out) in smooth.chunks_exact_mut(width).enumerate() {
        let row = |at: usize| &gray[(y + at).saturating_sub(2).min(last) * width..][..width];
        let (a, b, c, d, e, middle) = (row(0), row(1), row(2), row(3), row(4), &mut line[2..][..width]);
        for x in 0..width {
            middle[x] = blend(a[x].into(), b[x].into(), c[x].into(), d[x].into(), e[x].into());
        }
        (line[0], line[1], line[width + 2], line[width + 3]) =
            (line[2], line[2], line[width + 1], line[width + 1]);
        let from = |at: usize| &line[at..][..width];
        let (a, b, c, d, e, out) = (from(0), from(1), from(2), from(3), from(4), &mut out[..width]);
        for x in 0..width {
            out[x] = blend(a[x], b[x], c[x], d[x], e[x]);
        }
    }
}

#[inline(always)]
pub(crate) fn halve(gray: &[f32], width: usize, half: &mut Vec<f32>) {
    half.resize(gray.len() / width / 2 * (width / 2), 0.0);
    for (pair, out) in gray.chunks_exact(2 * width).zip(half.chunks_exact_mut(width / 2)) {
        let (upper, lower) = pair.split_at(width);
        for (out, ([a, b], [c, d])) in
            out.iter_mut().zip(upper.as_chunks::<2>().0.iter().zip(lower.as_chunks::<2>().0))
        {
            *out = 0.25 * (a + b + c + d);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packed_counts_match_counting_one_by_one() {
        let (mut rng, mut scratch) = (fastrand::Rng::with_seed(1), Scratch::default());
        for coordinate in [Coordinate::Orientation, Coordinate::Direction, Coordinate::Derivative].repeat(10)
        {
            let (width, height) = (rng.usize(8..=MAX_SIZE.0), rng.usize(8..=MAX_SIZE.1));
            let (rows, columns, noise) = (rng.usize(2..20), rng.usize(2..20), [0.1, 30.0][rng.usize(..2)]);
            // With little noise the ramp puts every pixel at one angle, which fills the counts.
            scratch.smooth = (0..width * height).map(|at| (at % width) as f32 + noise * rng.f32()).collect();
            let mut fast = Points::new(&[], vec![rows, columns, ANGLES], true);
            let mut naive = fast.clone();
            let is_thin = noise > 1.0 && rng.bool();
            scratch.measure_surroundings(width);
            match is_thin {
                true => scratch.count::<true>(0.1, coordinate, width, &mut fast),
                false => scratch.count::<false>(0.1, coordinate, width, &mut fast),
            }
            let (weakest, full_scale) = scratch.levels(0.1, coordinate, width);
            for (y, x) in (1..height - 1).flat_map(|y| (1..width - 1).map(move |x| (y, x))) {
                let at = |y: usize, x: usize| scratch.smooth[y * width + x];
                let (across, down) = (at(y, x + 1) - at(y, x - 1), at(y + 1, x) - at(y - 1, x));
                let cell = (y * rows / height * columns + x * columns / width) * ANGLES;
                naive.weights[cell + coordinate.cell(across, down, full_scale) as usize] += f32::from(
                    coordinate.strength(across, down)
                        > weakest.max(f32::from(is_thin) * scratch.around[y * width + x]),
                );
            }
            naive.merge();
            assert!(fast == naive && !fast.is_empty());
        }
    }
}
