//! The inner loops of scoring in whole numbers, for values that are rounded to seven bits.

use std::array::from_fn;

use super::kernel::{LANES, Lanes, Row, SIDE, TOP};
use crate::extract::camera::{ANGLES, SHIFT_COUNT, shifts};
use crate::simd::bytes::{Dot, Kernel, MOST};

/// Values, each as `step · (level - zero)`.
#[derive(Debug, Clone, Default)]
pub(super) struct Rounded {
    pub levels: Vec<u8>,
    pub zero: u8,
    pub step: f32,
}

impl Rounded {
    #[inline(always)]
    pub fn set(&mut self, values: &[f32]) {
        let (mut lows, mut highs) = ([0.0_f32; LANES], [0.0_f32; LANES]);
        let (whole, rest) = values.as_chunks::<LANES>();
        for values in whole.iter().chain([&from_fn(|at| rest.get(at).copied().unwrap_or(0.0))]) {
            lows = from_fn(|at| if values[at] < lows[at] { values[at] } else { lows[at] });
            highs = from_fn(|at| if values[at] > highs[at] { values[at] } else { highs[at] });
        }
        let low = lows.into_iter().fold(0.0, |a, b| if b < a { b } else { a });
        let high = highs.into_iter().fold(1e-30, |a, b| if b > a { b } else { a });
        self.step = (high - low) / f32::from(MOST - 1);
        self.zero = ((-low / self.step).ceil() as u8).min(MOST);
        // Adding 2^23 leaves the nearest whole number in the low bits, which SIMD does faster than a conversion.
        let (scale, offset) = (self.step.recip(), f32::from(self.zero) + 8_388_608.0);
        self.levels.resize(values.len(), 0);
        for (level, value) in self.levels.iter_mut().zip(values) {
            *level = ((value * scale + offset).to_bits() as u8).min(MOST);
        }
    }

    pub fn value(&self, at: usize) -> f32 {
        self.step * (f32::from(self.levels[at]) - f32::from(self.zero))
    }
}

/// A sum for each alignment, and last what the entries give at the level of zero.
type Sums<D> = [<D as Dot>::Vector; SHIFT_COUNT + 1];

/// As [`slide`](super::kernel::slide), for the shifts of format 2. `picture` has the padding.
pub(super) struct Slide<'a> {
    pub rows: &'a [Row],
    pub picture: &'a Rounded,
    pub row_length: usize,
    pub first_row: usize,
}

impl Kernel for Slide<'_> {
    type Output = [Lanes; SHIFT_COUNT];

    #[inline(always)]
    fn run<D: Dot>(self, dot: D) -> Self::Output {
        const { assert!(ANGLES == 12, "a column is read as three fours") };
        const WINDOW: usize = 2 * SIDE + ANGLES;
        let Self { rows, picture, row_length, first_row } = self;
        let (stride, mut out) = (row_length + 2 * SIDE, [[0.0; LANES]; SHIFT_COUNT]);
        for lane in (0..LANES).step_by(D::LANES) {
            let mut sums: Sums<D> = [bytemuck::Zeroable::zeroed(); _];
            for (y, entries) in (first_row..).zip(rows.chunks_exact(row_length)) {
                let line = |y: usize| &picture.levels[y * stride..][..stride];
                let mut lines = [line(y), line(y + 1), line(y + 2), line(y + 3), line(y + 4)];
                for column in entries.as_chunks::<ANGLES>().0 {
                    let [a, b, c, d, e] = lines;
                    let windows = [&a[..WINDOW], &b[..WINDOW], &c[..WINDOW], &d[..WINDOW], &e[..WINDOW]];
                    let fours = column.as_chunks::<4>().0;
                    let bytes = [
                        dot.interleave(&fours[0], lane),
                        dot.interleave(&fours[1], lane),
                        dot.interleave(&fours[2], lane),
                    ];
                    for_each_shift(
                        #[inline(always)]
                        |shift| {
                            let (down, across) = shifts(true)[shift];
                            let start = (SIDE as isize + across * ANGLES as isize) as usize;
                            let levels = windows[(TOP as isize + down) as usize][start..].as_chunks().0;
                            for at in 0..bytes.len() {
                                sums[shift] = dot.add_dot(sums[shift], bytes[at], levels[at]);
                            }
                        },
                    );
                    for bytes in bytes {
                        sums[SHIFT_COUNT] = dot.add_dot(sums[SHIFT_COUNT], bytes, [picture.zero; 4]);
                    }
                    lines = [&a[ANGLES..], &b[ANGLES..], &c[ANGLES..], &d[ANGLES..], &e[ANGLES..]];
                }
            }
            store::<D>(sums, picture.step, &mut out, lane);
        }
        out
    }
}

/// A loop that is written out. For AVX2 the compiler keeps it as a loop, and the kernel then takes half as long again.
#[inline(always)]
fn for_each_shift(mut work: impl FnMut(usize)) {
    const _: () = assert!(SHIFT_COUNT == 13);
    macro_rules! each {
        ($($shift:literal)*) => { $(work($shift);)* };
    }
    each!(0 1 2 3 4 5 6 7 8 9 10 11 12);
}

/// The dot products of each lane's entries with each of [`SHIFT_COUNT`] vectors, which are `N` values long. The
/// vectors are those of `vectors` from the `first`.
pub(super) struct Products<'a, const N: usize> {
    pub rows: &'a [Row; N],
    pub vectors: &'a Rounded,
    pub first: usize,
}

impl<const N: usize> Kernel for Products<'_, N> {
    type Output = [Lanes; SHIFT_COUNT];

    #[inline(always)]
    fn run<D: Dot>(self, dot: D) -> Self::Output {
        let Self { rows, vectors, first } = self;
        let levels = &vectors.levels.as_chunks::<N>().0[first..][..SHIFT_COUNT];
        let mut out = [[0.0; LANES]; SHIFT_COUNT];
        for lane in (0..LANES).step_by(D::LANES) {
            let mut sums: Sums<D> = [bytemuck::Zeroable::zeroed(); _];
            for (at, four) in rows.as_chunks::<4>().0.iter().enumerate() {
                let bytes = dot.interleave(four, lane);
                for (sum, levels) in sums.iter_mut().zip(levels) {
                    *sum = dot.add_dot(*sum, bytes, levels.as_chunks::<4>().0[at]);
                }
                sums[SHIFT_COUNT] = dot.add_dot(sums[SHIFT_COUNT], bytes, [vectors.zero; 4]);
            }
            store::<D>(sums, vectors.step, &mut out, lane);
        }
        out
    }
}

#[inline(always)]
fn store<D: Dot>(sums: Sums<D>, step: f32, out: &mut [Lanes; SHIFT_COUNT], lane: usize) {
    let (sums, at_zero) = bytemuck::cast_slice::<_, i32>(&sums).split_at(SHIFT_COUNT * D::LANES);
    for (out, sums) in out.iter_mut().zip(sums.chunks_exact(D::LANES)) {
        for (out, (sum, at_zero)) in out[lane..].iter_mut().zip(sums.iter().zip(at_zero)) {
            *out = step * sum.wrapping_sub(*at_zero) as f32;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::{self, bytes::dispatch};

    #[test]
    fn products_match_a_plain_sum_even_at_the_greatest_values() {
        let mut rng = fastrand::Rng::with_seed(1);
        for is_extreme in [false, true].repeat(10) {
            let entry =
                |rng: &mut fastrand::Rng| if is_extreme { [-128, 127][rng.usize(..2)] } else { rng.i8(..) };
            let rows: [Row; 32] = from_fn(|_| from_fn(|_| entry(&mut rng)));
            let levels = (0..32 * (SHIFT_COUNT + 2))
                .map(|_| if is_extreme { MOST } else { rng.u8(..=MOST) })
                .collect();
            let vectors = Rounded { levels, zero: rng.u8(..=MOST), step: 0.5 };
            let term = |vector: usize, lane: usize, at: usize| {
                vectors.value(32 * (2 + vector) + at) * f32::from(rows[at][lane])
            };
            let plain: [Lanes; SHIFT_COUNT] =
                from_fn(|vector| from_fn(|lane| (0..32).map(|at| term(vector, lane, at)).sum()));
            for fast in
                simd::with_each_set(|| dispatch(Products { rows: &rows, vectors: &vectors, first: 2 }))
            {
                assert_eq!(fast, plain);
            }
        }
    }

    #[test]
    fn rounding_is_within_half_a_step_and_keeps_zero() {
        let (mut rng, mut rounded) = (fastrand::Rng::with_seed(2), Rounded::default());
        for _ in 0..200 {
            let (scale, offset) = ([0.0, 1e-6, 1.0][rng.usize(..3)], 3.0 * rng.f32() - 2.0);
            let mut values = Vec::from_iter((0..rng.usize(..70)).map(|_| scale * (rng.f32() + offset)));
            values.push(0.0);
            for rounded in simd::with_each_set(|| {
                let mut rounded = rounded.clone();
                simd::vectorised(
                    #[inline(always)]
                    || rounded.set(&values),
                );
                rounded
            }) {
                assert!(
                    values
                        .iter()
                        .zip(0..)
                        .all(|(it, at)| (rounded.value(at) - it).abs() <= 0.501 * rounded.step)
                );
                assert!(rounded.value(values.len() - 1) == 0.0 && rounded.step <= (scale + 1e-9) / 60.0);
            }
            rounded.set(&values);
        }
    }
}
