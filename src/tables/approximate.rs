//! A frame's approximate scores, from its coordinates along the axes of an index.

use std::array::from_fn;

use super::axes::{AXES, Axes, Codes};
use super::facing::{ASIDE, Facing};
use super::kernel::{LANES, Lanes, greatest, nearest};
use super::query::Query;
use super::rounded::{Products, Rounded};
use crate::extract::Search;
use crate::extract::camera::{BANDS, SHIFT_COUNT};
use crate::extract::laser::DIRECTIONS;
use crate::simd::{bytes, vectorised};

/// A frame's coordinates at each alignment.
#[derive(Debug, Clone, Default)]
pub(super) struct Coordinates {
    values: Vec<[f32; AXES]>,
    rounded: Rounded,
}

impl Coordinates {
    pub fn set(&mut self, Axes(axes): &Axes, query: &Query, search: Search) {
        // The kernel takes the alignments in sets of this size.
        let sets = if search == Search::Headings { DIRECTIONS.div_ceil(SHIFT_COUNT) } else { 1 };
        self.values.resize(sets * SHIFT_COUNT, [0.0; AXES]);
        for group in 0..AXES / LANES {
            let mut store = |sums: &[Lanes]| {
                self.values
                    .iter_mut()
                    .zip(sums)
                    .for_each(|(values, sums)| values.as_chunks_mut().0[group] = *sums);
            };
            if search == Search::Headings {
                // The first set is then the headings around 0.
                let mut sums = query.at_each_heading(axes, group);
                sums.rotate_right(ASIDE);
                store(&sums);
            } else {
                let mut sums = [[0.0; LANES]; SHIFT_COUNT];
                (0..BANDS).for_each(|band| query.add_band((axes, group), band, true, &mut sums));
                store(&sums);
            }
        }
        self.rounded.set(self.values.as_flattened());
    }

    /// About the best raw score of each place of a block. It leaves out the cost of a shift and, with no `facing`, of a turn.
    pub fn scores(&self, (codes, block): (&Codes, usize), biases: Lanes, facing: Option<&Facing>) -> Lanes {
        vectorised(
            #[inline(always)]
            || {
                let sums = match facing {
                    Some(facing) => {
                        let squares = facing.squares.iter().map(|&square| [square; LANES]);
                        return nearest(&mut self.sums::<SHIFT_COUNT>(codes, block), biases, squares).0;
                    }
                    None if self.values.len() > SHIFT_COUNT => {
                        greatest(&self.sums::<DIRECTIONS>(codes, block)).0
                    }
                    None => greatest(&self.sums::<SHIFT_COUNT>(codes, block)).0,
                };
                from_fn(|lane| biases[lane] + sums[lane])
            },
        )
    }

    /// About what the frame adds to each place's bias, at each of the first `N` alignments.
    #[inline(always)]
    fn sums<const N: usize>(&self, codes: &Codes, block: usize) -> [Lanes; N] {
        let (rows, scales) = (&codes.entries.as_chunks::<AXES>().0[block], codes.scales[block]);
        let mut out = [[0.0; LANES]; N];
        for (set, out) in out.chunks_mut(SHIFT_COUNT).enumerate() {
            let sums = bytes::dispatch(Products { rows, vectors: &self.rounded, first: set * SHIFT_COUNT });
            out.iter_mut().zip(sums).for_each(|(out, sums)| *out = from_fn(|lane| scales[lane] * sums[lane]));
        }
        out
    }
}
