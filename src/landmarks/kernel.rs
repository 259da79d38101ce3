//! The inner loops of scoring, with places side by side in SIMD lanes.

use pulp::Simd;

use crate::extract::{ANGLES, DIRECTIONS};

/// Places that are scored together.
pub(crate) const LANES: usize = 16;

/// One cell's table entry for each of those places.
pub(crate) type Row = [i8; LANES];
pub(crate) type Lanes = [f32; LANES];

/// The rows and columns by which an image is shifted, no shift first.
pub(crate) const SHIFTS: [(isize, isize); 13] = [
    (0, 0),
    (0, -1),
    (0, 1),
    (0, -2),
    (0, 2),
    (0, -3),
    (0, 3),
    (-1, 0),
    (-1, -1),
    (-1, 1),
    (1, 0),
    (1, -1),
    (1, 1),
];

/// The zeros on each side of a row of the grid that let every shift read inside it.
pub(super) const SIDE: usize = 3 * ANGLES;

/// A picture's cells, with a row of zeros above and below and [`SIDE`] zeros at each side.
#[derive(Debug, Clone, Default)]
pub(super) struct Padded {
    pub values: Vec<f32>,
    /// Without the padding.
    pub row_length: usize,
}

/// For each shift, the sum over whole rows of the grid, from `first_row`, of each entry times the picture's cell there.
#[inline(always)]
pub(super) fn slide<S: Simd>(
    simd: S,
    rows: &[Row],
    picture: &Padded,
    first_row: usize,
) -> [Lanes; SHIFTS.len()] {
    let (width, stride) = (S::F32_LANES.min(LANES), picture.row_length + 2 * SIDE);
    let mut out = [[0.0; LANES]; SHIFTS.len()];
    // One vector of sums for each shift is all that the registers hold, so narrow vectors take several turns.
    for lane in (0..LANES).step_by(width) {
        let mut sums = [simd.splat_f32s(0.0); SHIFTS.len()];
        for (y, entries) in (first_row..).zip(rows.chunks_exact(picture.row_length)) {
            let line = |y: usize| picture.values[y * stride..][..stride].windows(2 * SIDE + 1);
            for (row, ((above, level), below)) in
                entries.iter().zip(line(y).zip(line(y + 1)).zip(line(y + 2)))
            {
                let mut entry = simd.splat_f32s(0.0);
                let slots: &mut [f32] = bytemuck::cast_slice_mut(std::slice::from_mut(&mut entry));
                for (slot, &byte) in slots.iter_mut().zip(&row[lane..lane + width]) {
                    *slot = f32::from(byte);
                }
                for (sum, (down, across)) in sums.iter_mut().zip(SHIFTS) {
                    let value = [above, level, below][(1 + down) as usize]
                        [(SIDE as isize + across * ANGLES as isize) as usize];
                    *sum = simd.mul_add_e_f32s(entry, simd.splat_f32s(value), *sum);
                }
            }
        }
        for (out, sum) in out.iter_mut().zip(&sums) {
            out[lane..lane + width]
                .copy_from_slice(&bytemuck::cast_slice(std::slice::from_ref(sum))[..width]);
        }
    }
    out
}

/// The sum of each point's weight times its cell's entry.
#[inline(always)]
pub(super) fn gather(rows: &[Row], points: &[(usize, f32)]) -> Lanes {
    // Several sums, so that one addition need not wait for the last.
    let mut sums = [[0.0; LANES]; 4];
    let (fours, rest) = points.as_chunks::<4>();
    for four in fours {
        for (sum, &(cell, weight)) in sums.iter_mut().zip(four) {
            add_scaled(sum, &rows[cell], weight);
        }
    }
    for &(cell, weight) in rest {
        add_scaled(&mut sums[0], &rows[cell], weight);
    }
    std::array::from_fn(|lane| (sums[0][lane] + sums[1][lane]) + (sums[2][lane] + sums[3][lane]))
}

/// As [`gather`], for each number of cells by which the points can be turned round the last axis.
#[inline(always)]
pub(super) fn turn(rows: &[Row], points: &[(usize, f32)]) -> [Lanes; DIRECTIONS] {
    let mut sums = [[0.0; LANES]; DIRECTIONS];
    let rings = rows.as_chunks::<DIRECTIONS>().0;
    for &(cell, weight) in points {
        let (ring, direction) = (&rings[cell / DIRECTIONS], cell % DIRECTIONS);
        let (before, after) = sums.split_at_mut(DIRECTIONS - direction);
        before.iter_mut().zip(&ring[direction..]).for_each(|(sum, row)| add_scaled(sum, row, weight));
        after.iter_mut().zip(ring).for_each(|(sum, row)| add_scaled(sum, row, weight));
    }
    sums
}

#[inline(always)]
fn add_scaled(sum: &mut Lanes, row: &Row, weight: f32) {
    let (old, row) = (*sum, *row);
    *sum = std::array::from_fn(|lane| old[lane] + weight * f32::from(row[lane]));
}

/// The sum of a term for each pair of values.
#[inline(always)]
pub(super) fn sum_pairs(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<32>(), b.as_chunks::<32>());
    let mut sums = [0.0; 32];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..32 {
            sums[lane] += term(a[lane], b[lane]);
        }
    }
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b)).sum::<f32>()
}
