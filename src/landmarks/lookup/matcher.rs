//! Sums each place's table under a frame's points, at each alignment of the search.

use std::array::from_fn;
use std::f64::consts::TAU;
use std::sync::OnceLock;

use crate::extract::camera::{BANDS, SHIFT_COUNT, Shifts};
use crate::extract::laser::DIRECTIONS;
use crate::extract::{Points, Search};
use crate::landmarks::estimate::Estimate;
use crate::landmarks::map::Map;
use crate::simd::vectorised;

use super::index::Coordinates;
use super::kernel::{self, LANES, Lanes};
use super::query::Query;
use super::tables::Tables;

/// The tables, and what can be worked out from them before any frame comes.
#[derive(Debug, Clone)]
pub(crate) struct Matcher {
    pub tables: Tables,
    pub(super) search: Search,
    pub places: usize,
    /// For each block, the lengths of its tables. Each is found when first needed, so that loading need not read every entry.
    lengths: Vec<OnceLock<Lanes>>,
    /// [`Search::Fixed`]: for each block and view, the mean frame's sum.
    mean_sums: Vec<Lanes>,
    /// [`Search::Headings`]: for each block, the square of each heading's distance from each place's, in radii.
    turns: Vec<[Lanes; DIRECTIONS]>,
}

/// The buffers that a [`Matcher`] reuses from frame to frame.
#[derive(Debug, Clone, Default)]
pub(crate) struct Scratch {
    pub(super) query: Query,
    pub(super) coordinates: Coordinates,
    /// Blocks, each after its greatest approximate score.
    pub(super) ranked: Vec<(f32, usize)>,
}

/// For each lane, the best value and the index of the alignment that gave it.
pub(super) type Best = (Lanes, [u32; LANES]);

impl Matcher {
    pub fn new(tables: Tables, search: Search, map: &Map) -> Self {
        let (mut mean_sums, mut turns) = (Vec::new(), Vec::new());
        for block in 0..tables.biases.len() {
            match search {
                Search::Fixed => {
                    mean_sums.extend(tables.centring.means.iter().enumerate().map(|(view, mean)| {
                        kernel::gather(
                            pulp::Scalar128b,
                            tables.block(block, view).rows,
                            &mean.iter().copied().enumerate().collect::<Vec<_>>(),
                        )
                    }))
                }
                Search::Shifts { .. } => {}
                Search::Headings => turns.push(from_fn(|step| {
                    let heading = Some(step as f64 * TAU / DIRECTIONS as f64);
                    from_fn(|lane| {
                        map.layout.scale.turned(heading, map.facing(block * LANES + lane)).powi(2) as f32
                    })
                })),
            }
        }
        let lengths = vec![OnceLock::new(); tables.biases.len()];
        Self { lengths, tables, search, places: map.places(), mean_sums, turns }
    }

    /// Fills in the estimate's raw scores, alignments and measures of fit. This is the costly part of scoring.
    ///
    /// If only so many of the best places are `wanted`, and the tables have an index, most others are left out.
    pub fn look_up(
        &self,
        views: &[Points],
        wanted: Option<usize>,
        scratch: &mut Scratch,
        estimate: &mut Estimate,
    ) {
        estimate.clear_look_up();
        if views.iter().all(Points::is_empty) {
            return;
        }
        scratch.query.set(views, &self.tables.centring, self.search);
        match self.tables.index.as_ref().zip(wanted) {
            Some((index, wanted)) => self.look_up_likely(index, wanted, scratch, estimate),
            None => (0..self.tables.biases.len())
                .for_each(|block| self.add_block(block, &scratch.query, estimate)),
        }
        if self.search != Search::Headings {
            estimate.correlation = self.tables.centring.correlation(views);
            estimate.unfamiliarity = self.tables.centring.unfamiliarity(estimate.correlation);
            let best = estimate.raws.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1));
            estimate.cosine = best.map_or(0.0, |(at, raw)| raw / self.length(estimate.place(at)));
        }
    }

    /// Places, each with the learner's output at each heading. With an index, they are only those where it may be
    /// high. The search must be [`Search::Headings`].
    pub fn at_each_heading(
        &self,
        views: &[Points],
        scratch: &mut Scratch,
    ) -> (Vec<usize>, Vec<[f32; DIRECTIONS]>) {
        let (mut places, mut raws) = (Vec::new(), Vec::new());
        if views.iter().all(Points::is_empty) {
            return (places, raws);
        }
        scratch.query.set(views, &self.tables.centring, self.search);
        let mut add = |block: usize, query: &Query| {
            let (sums, biases) = (query.at_each_heading(&self.tables, block), self.tables.biases[block]);
            let start = raws.len();
            places.extend(self.places_of(block));
            raws.extend(
                self.places_of(block).map(|it| from_fn(|at| biases[it % LANES] + sums[at][it % LANES])),
            );
            highest(raws[start..].as_flattened())
        };
        match &self.tables.index {
            Some(index) => _ = self.search_likely(index, None, scratch, add),
            None => (0..self.tables.biases.len()).for_each(|block| _ = add(block, &scratch.query)),
        }
        (places, raws)
    }

    pub(super) fn places_of(&self, block: usize) -> std::ops::Range<usize> {
        block * LANES..self.places.min((block + 1) * LANES)
    }

    /// Appends the raw scores and the alignments of a block's places.
    pub(super) fn add_block(&self, block: usize, query: &Query, estimate: &mut Estimate) {
        let (raws, alignments) = vectorised(
            #[inline(always)]
            || match self.search {
                Search::Fixed => (self.in_place(block, query), [0; LANES]),
                Search::Shifts { is_tall } => self.at_best_shift(block, is_tall, query),
                Search::Headings => self.at_best_heading(block, query.at_each_heading(&self.tables, block)),
            },
        );
        let count = self.places_of(block).len();
        estimate.raws.extend(&raws[..count]);
        estimate.alignments.extend(&alignments.map(|index| index as u8)[..count]);
    }

    fn length(&self, place: usize) -> f32 {
        let block = place / LANES;
        self.lengths[block].get_or_init(|| self.tables.lengths(block))[place % LANES]
    }

    #[inline(always)]
    fn in_place(&self, block: usize, query: &Query) -> Lanes {
        let mut raws = self.tables.biases[block];
        for (view, gain) in query.gains.iter().enumerate() {
            let table = self.tables.block(block, view);
            let (sums, mean) =
                (query.in_place(view, table.rows), self.mean_sums[block * query.gains.len() + view]);
            raws = from_fn(|lane| raws[lane] + gain * table.scales[lane] * (sums[lane] - mean[lane]));
        }
        raws
    }

    /// The mean of two sums: at the whole picture's best shift, and with each band at its own best shift.
    #[inline(always)]
    fn at_best_shift(&self, block: usize, is_tall: bool, query: &Query) -> Best {
        let (shifts, mut whole, mut by_band) =
            (Shifts::of(is_tall), [[0.0; LANES]; SHIFT_COUNT], [0.0; LANES]);
        for band in 0..BANDS {
            let mut sums = shifts.steps.map(|shift| [-shifts.cost(shift) / BANDS as f32; LANES]);
            query.add_band((&self.tables, block), band, is_tall, &mut sums);
            whole = from_fn(|shift| from_fn(|lane| whole[shift][lane] + sums[shift][lane]));
            let (best, _) = greatest(&sums);
            by_band = from_fn(|lane| by_band[lane] + best[lane]);
        }
        let ((whole, shifts), biases) = (greatest(&whole), self.tables.biases[block]);
        (from_fn(|lane| biases[lane] + 0.5 * (whole[lane] + by_band[lane])), shifts)
    }

    /// At each heading, the table gives the distance from the place's position if the robot has that heading.
    /// Nearness also counts how far that heading is from the place's own.
    #[inline(always)]
    pub(super) fn at_best_heading(&self, block: usize, mut sums: [Lanes; DIRECTIONS]) -> Best {
        let biases = self.tables.biases[block];
        // Each becomes minus the square of the whole distance, so that the greatest is the nearest.
        for (sums, turns) in sums.iter_mut().zip(&self.turns[block]) {
            *sums = from_fn(|lane| {
                let apart = (1.0 - biases[lane] - sums[lane]).max(0.0);
                -(apart * apart + turns[lane])
            });
        }
        let (nearest, headings) = greatest(&sums);
        (nearest.map(|square| 1.0 - (-square).sqrt()), headings)
    }
}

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

#[inline(always)]
pub(super) fn highest(values: &[f32]) -> f32 {
    values.iter().fold(f32::MIN, |most, &value| if value > most { value } else { most })
}
