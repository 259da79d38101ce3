//! Ranks the blocks of places by their approximate scores, and looks up the first few in full.

use std::array::from_fn;

use super::{AXES, Axes, Codes, Index};
use crate::extract::camera::{BANDS, SHIFT_COUNT};
use crate::extract::laser::DIRECTIONS;
use crate::extract::{Points, Search};
use crate::landmarks::estimate::{Estimate, Sample};
use crate::landmarks::lookup::kernel::{LANES, Lanes};
use crate::landmarks::lookup::matcher::{Matcher, Scratch, greatest, highest};
use crate::landmarks::lookup::query::Query;
use crate::landmarks::lookup::rounded::{Products, Rounded};
use crate::simd::{bytes, vectorised};

/// At least this many blocks are looked up, and at least one in so many.
const FEWEST: (usize, usize) = (24, 96);
/// More follow until the next would need an error of this many standard deviations to be the best.
const DEVIATIONS: f32 = 4.0;
/// The search ends at one in this many blocks even so, as it does for a frame that fits nowhere.
const MOST: usize = 4;
/// The blocks that stand for all the others, when the frame's scores are compared with its usual one.
const SAMPLED: usize = 32;

/// A frame's coordinates at each alignment.
#[derive(Debug, Clone, Default)]
pub(in crate::landmarks::lookup) struct Coordinates {
    values: Vec<[f32; AXES]>,
    rounded: Rounded,
}

impl Coordinates {
    fn set(&mut self, Axes(axes): &Axes, query: &Query, search: Search) {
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
                store(&query.at_each_heading(axes, group));
            } else {
                let mut sums = [[0.0; LANES]; SHIFT_COUNT];
                (0..BANDS).for_each(|band| query.add_band((axes, group), band, true, &mut sums));
                store(&sums);
            }
        }
        self.rounded.set(self.values.as_flattened());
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

impl Scratch {
    /// Takes a frame, for [`Matcher::approximate_best`].
    pub fn project(&mut self, views: &[Points], axes: &Axes, search: Search) {
        self.query.set(views, &axes.0.centring, search);
        self.coordinates.set(axes, &self.query, search);
    }
}

impl Matcher {
    /// About the greatest output of any place, at any alignment, for the frame that the scratch took last.
    pub fn approximate_best(&self, codes: &Codes, scratch: &Scratch) -> f32 {
        let of_block = |block| self.approximate(codes, block, false, &scratch.coordinates);
        (0..codes.scales.len()).map(of_block).fold(f32::MIN, f32::max)
    }

    /// Fills in the raw scores of the likely places, and then those of a sample of the rest.
    pub(in crate::landmarks::lookup) fn look_up_likely(
        &self,
        index: &Index,
        wanted: usize,
        scratch: &mut Scratch,
        estimate: &mut Estimate,
    ) {
        let add = |block: usize, query: &Query, estimate: &mut Estimate| {
            let start = estimate.raws.len();
            self.add_block(block, query, estimate);
            estimate.searched.extend(self.places_of(block));
            highest(&estimate.raws[start..])
        };
        let searched =
            self.search_likely(index, Some(wanted), scratch, |block, query| add(block, query, estimate));
        let (rest, start) = (&scratch.ranked[searched..], estimate.raws.len());
        let count = SAMPLED.min(rest.len());
        for at in 0..count {
            add(rest[(2 * at + 1) * rest.len() / (2 * count)].1, &scratch.query, estimate);
        }
        let weight = (self.places - start) as f32 / (estimate.raws.len() - start) as f32;
        estimate.sample = (count > 0).then_some(Sample { start, weight });
    }

    /// Calls `exact`, which gives a block's best score, for the blocks in order of rank. Returns how many it took.
    ///
    /// If so many places are `wanted` the scores are raw scores. Otherwise they are outputs at any heading.
    pub(in crate::landmarks::lookup) fn search_likely(
        &self,
        Index { axes, codes }: &Index,
        wanted: Option<usize>,
        Scratch { query, coordinates, ranked }: &mut Scratch,
        mut exact: impl FnMut(usize, &Query) -> f32,
    ) -> usize {
        coordinates.set(axes, query, self.search);
        let blocks = codes.scales.len();
        ranked.clear();
        ranked.extend(
            (0..blocks).map(|block| (self.approximate(codes, block, wanted.is_some(), coordinates), block)),
        );
        ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));

        let fewest = FEWEST.0.max(blocks / FEWEST.1).saturating_add(wanted.unwrap_or(0));
        let (mut best, mut sum, mut squares) = (f32::MIN, 0.0, 0.0);
        for (count, &(approximate, block)) in ranked.iter().enumerate() {
            let mean = sum / count as f32;
            let deviation = (squares / count as f32 - mean * mean).max(0.0).sqrt();
            if count >= fewest
                && (count >= blocks / MOST || best > approximate + mean + DEVIATIONS * deviation)
            {
                return count;
            }
            let score = exact(block, query);
            best = best.max(score);
            (sum, squares) = (sum + score - approximate, squares + (score - approximate).powi(2));
        }
        blocks
    }

    /// With `own_heading`, the distance from each place's heading counts, as it does in a raw score.
    fn approximate(&self, codes: &Codes, block: usize, own_heading: bool, frame: &Coordinates) -> f32 {
        let biases = self.tables.biases[block];
        vectorised(
            #[inline(always)]
            || {
                let sums = match self.search {
                    Search::Headings if own_heading => {
                        return highest(&self.at_best_heading(block, frame.sums(codes, block)).0);
                    }
                    Search::Headings => greatest(&frame.sums::<DIRECTIONS>(codes, block)).0,
                    _ => greatest(&frame.sums::<SHIFT_COUNT>(codes, block)).0,
                };
                highest(&from_fn::<_, LANES, _>(|lane| biases[lane] + sums[lane]))
            },
        )
    }
}
