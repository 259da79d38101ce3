//! The inner loops of scoring in floating point, with places side by side in SIMD lanes.

use std::array::from_fn;

use crate::extract::camera::{ANGLES, SHIFT_COUNT, shifts};
use crate::extract::laser::DIRECTIONS;
use crate::simd::Widen;

/// Places that are scored together.
pub(crate) const LANES: usize = 16;

/// One cell's table entry for each of those places.
pub(crate) type Row = [i8; LANES];
pub(crate) type Lanes = [f32; LANES];

/// The zeros on each side of a row of the grid that let every shift read inside it.
pub(super) const SIDE: usize = 3 * ANGLES;

/// The rows of zeros above and below the grid.
pub(super) const TOP: usize = 2;

/// Cells taken between checks of the bounds. It divides [`ANGLES`].
const STEP: usize = 4;

/// A picture's cells, with [`TOP`] rows of zeros above and below and [`SIDE`] zeros at each side.
#[derive(Debug, Clone, Default)]
pub(super) struct Padded {
    pub values: Vec<f32>,
    /// Without the padding.
    pub row_length: usize,
}

/// For each shift of format 1, the sum over whole rows of the grid, from `first_row`, of each entry times the
/// picture's cell there.
#[inline(always)]
pub(super) fn slide<S: Widen>(
    simd: S,
    rows: &[Row],
    picture: &Padded,
    first_row: usize,
) -> [Lanes; SHIFT_COUNT] {
    const WINDOW: usize = 2 * SIDE + STEP;
    let stride = picture.row_length + 2 * SIDE;
    let mut out = [[0.0; LANES]; SHIFT_COUNT];
    // One vector of sums for each shift is all that the registers hold, so with narrow vectors the lanes are done in several passes.
    for lane in (0..LANES).step_by(S::F32_LANES) {
        let mut sums = [simd.splat_f32s(0.0); SHIFT_COUNT];
        for (y, entries) in (first_row..).zip(rows.chunks_exact(picture.row_length)) {
            let line = |y: usize| &picture.values[y * stride..][..stride];
            let mut lines = [line(y), line(y + 1), line(y + 2), line(y + 3), line(y + 4)];
            for entries in entries.as_chunks::<STEP>().0 {
                let [a, b, c, d, e] = lines;
                let windows = [&a[..WINDOW], &b[..WINDOW], &c[..WINDOW], &d[..WINDOW], &e[..WINDOW]];
                for (at, row) in entries.iter().enumerate() {
                    let entry = simd.widen(row, lane);
                    for (sum, &(down, across)) in sums.iter_mut().zip(shifts(false)) {
                        let value = windows[(TOP as isize + down) as usize]
                            [at + (SIDE as isize + across * ANGLES as isize) as usize];
                        *sum = simd.multiply_add(entry, simd.splat_f32s(value), *sum);
                    }
                }
                lines = [&a[STEP..], &b[STEP..], &c[STEP..], &d[STEP..], &e[STEP..]];
            }
        }
        for (out, sum) in out.iter_mut().zip(sums) {
            store::<S>(sum, out, lane);
        }
    }
    out
}

/// The sum of each point's weight times its cell's entry.
#[inline(always)]
pub(super) fn gather<S: Widen>(simd: S, rows: &[Row], points: &[(usize, f32)]) -> Lanes {
    let mut out = [0.0; LANES];
    for lane in (0..LANES).step_by(S::F32_LANES) {
        // Several sums, so that one addition need not wait for the last.
        let mut sums = [simd.splat_f32s(0.0); 4];
        let (fours, rest) = points.as_chunks::<4>();
        for four in fours {
            for (sum, &(cell, weight)) in sums.iter_mut().zip(four) {
                *sum = simd.multiply_add(simd.widen(&rows[cell], lane), simd.splat_f32s(weight), *sum);
            }
        }
        let mut sum = simd.add_f32s(simd.add_f32s(sums[0], sums[1]), simd.add_f32s(sums[2], sums[3]));
        for &(cell, weight) in rest {
            sum = simd.multiply_add(simd.widen(&rows[cell], lane), simd.splat_f32s(weight), sum);
        }
        store::<S>(sum, &mut out, lane);
    }
    out
}

/// As [`gather`], for each number of cells by which the points can be turned round the last axis.
#[inline(always)]
pub(super) fn turn<S: Widen>(simd: S, rows: &[Row], points: &[(usize, f32)]) -> [Lanes; DIRECTIONS] {
    const HALF: usize = DIRECTIONS / 2;
    // Each direction twice over, so that a turn needs no division.
    const ROUND: [u8; 2 * DIRECTIONS] = {
        let (mut round, mut at) = ([0; 2 * DIRECTIONS], 0);
        while at < round.len() {
            round[at] = (at % DIRECTIONS) as u8;
            at += 1;
        }
        round
    };
    let (mut out, rings) = ([[0.0; LANES]; DIRECTIONS], rows.as_chunks::<DIRECTIONS>().0);
    for lane in (0..LANES).step_by(S::F32_LANES) {
        // Half of the turns at a time fit in the registers.
        for (first, out) in [0, HALF].into_iter().zip(out.chunks_exact_mut(HALF)) {
            let mut sums = [simd.splat_f32s(0.0); HALF];
            for &(cell, weight) in points {
                let (ring, weight) = (&rings[cell / DIRECTIONS], simd.splat_f32s(weight));
                for (sum, &direction) in sums.iter_mut().zip(&ROUND[cell % DIRECTIONS + first..][..HALF]) {
                    *sum = simd.multiply_add(simd.widen(&ring[usize::from(direction)], lane), weight, *sum);
                }
            }
            for (out, sum) in out.iter_mut().zip(sums) {
                store::<S>(sum, out, lane);
            }
        }
    }
    out
}

#[inline(always)]
fn store<S: Widen>(vector: S::f32s, out: &mut Lanes, lane: usize) {
    out[lane..lane + S::F32_LANES].copy_from_slice(bytemuck::cast_slice(std::slice::from_ref(&vector)));
}

/// The sum of a term for each pair of values.
#[inline(always)]
pub(crate) fn sum_pairs(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<32>(), b.as_chunks::<32>());
    let mut sums = [0.0; 32];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..32 {
            sums[lane] += term(a[lane], b[lane]);
        }
    }
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b)).sum::<f32>()
}

/// For each lane, the best value and the index of the alignment that gave it.
pub(super) type Best = (Lanes, [u32; LANES]);

#[inline(always)]
pub(super) fn greatest(sums: &[Lanes]) -> Best {
    let (mut best, mut indices) = ([f32::MIN; LANES], [0; LANES]);
    for (index, sum) in (0..).zip(sums) {
        // Not `f32::max`: inlined for AVX-512 in the release profile, Rust 1.95 gives too low a maximum with it.
        indices = from_fn(|lane| if sum[lane] > best[lane] { index } else { indices[lane] });
        best = from_fn(|lane| if sum[lane] > best[lane] { sum[lane] } else { best[lane] });
    }
    (best, indices)
}

/// At each heading, a table gives the distance from the place's position if the robot has that heading. Nearness also
/// counts how far that heading is from the place's own, of which `turns` are the squares.
#[inline(always)]
pub(super) fn nearest(sums: &mut [Lanes], biases: Lanes, turns: impl Iterator<Item = Lanes>) -> Best {
    // Each becomes minus the square of the whole distance, so that the greatest is the nearest.
    for (sums, turns) in sums.iter_mut().zip(turns) {
        *sums = from_fn(|lane| {
            let apart = (1.0 - biases[lane] - sums[lane]).max(0.0);
            -(apart * apart + turns[lane])
        });
    }
    let (nearest, headings) = greatest(sums);
    (from_fn(|lane| 1.0 - (-nearest[lane]).sqrt()), headings)
}

#[inline(always)]
pub(super) fn highest(values: &[f32]) -> f32 {
    values.iter().fold(f32::MIN, |most, &value| if value > most { value } else { most })
}
