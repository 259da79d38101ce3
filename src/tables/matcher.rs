//! Sums each place's table under a frame's points, at each alignment of the search.

use std::array::from_fn;
use std::f64::consts::TAU;
use std::sync::OnceLock;

use super::approximate::Coordinates;
use super::axes::{Axes, Codes};
use super::entries::Tables;
use super::index::{Index, Indexed};
use super::kernel::{self, LANES, Lanes};
use super::lookup::{Lookup, Sample};
use super::query::Query;
use crate::extract::camera::{BANDS, SHIFT_COUNT, band_costs};
use crate::extract::laser::DIRECTIONS;
use crate::extract::{Points, Search};
use crate::map::Map;
use crate::simd::vectorised;

/// With an index, at least this many blocks are looked up, and at least one in so many.
const FEWEST_BLOCKS: usize = 24;
const LEAST_SHARE: usize = 96;
/// More follow until the next would need an error of this many standard deviations to be the best.
const DEVIATIONS: f32 = 4.0;
/// The search ends at one in this many blocks even so, as it does for a frame that fits nowhere.
const MOST: usize = 4;
/// The blocks that stand for all the others, when the frame's scores are compared with its usual one.
const SAMPLED: usize = 32;

/// The tables, and what can be worked out from them before any frame comes.
#[derive(Debug, Clone)]
pub(crate) struct Matcher {
    pub tables: Tables,
    pub index: Option<Index>,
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
    query: Query,
    coordinates: Coordinates,
    ranked: Vec<Ranked>,
}

/// A block of one matcher's places, with its greatest approximate score.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ranked {
    pub score: f32,
    pub matcher: usize,
    block: usize,
}

/// For each lane, the best value and the index of the alignment that gave it.
type Best = (Lanes, [u32; LANES]);

impl Matcher {
    pub fn new(Indexed { tables, index }: Indexed, search: Search, map: &Map) -> Self {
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
        Self { lengths, tables, index, search, places: map.places(), mean_sums, turns }
    }

    /// Fills in the raw scores, alignments and measures of fit. This is the costly part of scoring.
    ///
    /// If only so many of the best places are `wanted`, and the tables have an index, most others are left out.
    pub fn look_up(
        &self,
        views: &[Points],
        wanted: Option<usize>,
        scratch: &mut Scratch,
        lookup: &mut Lookup,
    ) {
        lookup.clear();
        if views.iter().all(Points::is_empty) {
            return;
        }
        scratch.query.set(views, &self.tables.centring, self.search);
        match self.index.as_ref().zip(wanted) {
            Some((index, wanted)) => self.look_up_likely(index, wanted, scratch, lookup),
            None => {
                (0..self.tables.biases.len()).for_each(|block| self.add_block(block, &scratch.query, lookup))
            }
        }
        if self.search != Search::Headings {
            lookup.correlation = self.tables.centring.correlation(views);
            lookup.unfamiliarity = self.tables.centring.unfamiliarity(lookup.correlation);
            let best = lookup.raws.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1));
            lookup.cosine = best.map_or(0.0, |(at, raw)| raw / self.length(lookup.place(at)));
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
        match &self.index {
            Some(index) => _ = self.search_likely(index, None, scratch, add),
            None => (0..self.tables.biases.len()).for_each(|block| _ = add(block, &scratch.query)),
        }
        (places, raws)
    }

    fn places_of(&self, block: usize) -> std::ops::Range<usize> {
        block * LANES..self.places.min((block + 1) * LANES)
    }

    /// Appends the raw scores and the alignments of a block's places.
    fn add_block(&self, block: usize, query: &Query, lookup: &mut Lookup) {
        let (raws, alignments) = vectorised(
            #[inline(always)]
            || match self.search {
                Search::Fixed => (self.in_place(block, query), [0; LANES]),
                Search::Shifts { is_tall, cost } => self.at_best_shift(block, is_tall, cost, query),
                Search::Headings => self.at_best_heading(block, query.at_each_heading(&self.tables, block)),
            },
        );
        let count = self.places_of(block).len();
        lookup.raws.extend(&raws[..count]);
        lookup.alignments.extend(&alignments.map(|index| index as u8)[..count]);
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
    fn at_best_shift(&self, block: usize, is_tall: bool, cost: f32, query: &Query) -> Best {
        let (costs, mut whole, mut by_band) =
            (band_costs(is_tall, cost), [[0.0; LANES]; SHIFT_COUNT], [0.0; LANES]);
        for band in 0..BANDS {
            let mut sums = costs.map(|cost| [-cost; LANES]);
            query.add_band((&self.tables, block), band, is_tall, &mut sums);
            whole = from_fn(|shift| from_fn(|lane| whole[shift][lane] + sums[shift][lane]));
            let (best, _) = greatest(&sums);
            by_band = from_fn(|lane| by_band[lane] + best[lane]);
        }
        let ((whole, chosen), biases) = (greatest(&whole), self.tables.biases[block]);
        (from_fn(|lane| biases[lane] + 0.5 * (whole[lane] + by_band[lane])), chosen)
    }

    /// At each heading, the table gives the distance from the place's position if the robot has that heading.
    /// Nearness also counts how far that heading is from the place's own.
    #[inline(always)]
    fn at_best_heading(&self, block: usize, mut sums: [Lanes; DIRECTIONS]) -> Best {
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

impl Matcher {
    /// Fills in the raw scores of the likely places, and then those of a sample of the rest.
    fn look_up_likely(&self, index: &Index, wanted: usize, scratch: &mut Scratch, lookup: &mut Lookup) {
        let add = |block: usize, query: &Query, lookup: &mut Lookup| {
            let start = lookup.raws.len();
            self.add_block(block, query, lookup);
            lookup.searched.extend(self.places_of(block));
            highest(&lookup.raws[start..])
        };
        let searched =
            self.search_likely(index, Some(wanted), scratch, |block, query| add(block, query, lookup));
        let (rest, start) = (&scratch.ranked[searched..], lookup.raws.len());
        let count = SAMPLED.min(rest.len());
        for at in 0..count {
            add(rest[(2 * at + 1) * rest.len() / (2 * count)].block, &scratch.query, lookup);
        }
        let weight = (self.places - start) as f32 / (lookup.raws.len() - start) as f32;
        lookup.sample = (count > 0).then_some(Sample { start, weight });
    }

    /// Calls `exact`, which gives a block's best score, for the blocks in order of rank. Returns how many it took.
    ///
    /// If so many places are `wanted` the scores are raw scores. Otherwise they are outputs at any heading.
    fn search_likely(
        &self,
        Index { axes, codes }: &Index,
        wanted: Option<usize>,
        scratch: &mut Scratch,
        mut exact: impl FnMut(usize, &Query) -> f32,
    ) -> usize {
        scratch.rank(axes, self.search, wanted.is_some(), [(0, self, codes)]);
        let (Scratch { query, ranked, .. }, blocks) = (scratch, codes.scales.len());
        let fewest = FEWEST_BLOCKS.max(blocks / LEAST_SHARE).saturating_add(wanted.unwrap_or(0));
        let (mut best, mut sum, mut squares) = (f32::MIN, 0.0, 0.0);
        for (count, &Ranked { score: approximate, block, .. }) in ranked.iter().enumerate() {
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

impl Scratch {
    /// The blocks of some numbered matchers that share their `axes`, likeliest first.
    pub fn rank_for<'a>(
        &mut self,
        (views, search): (&[Points], Search),
        axes: &Axes,
        matchers: impl IntoIterator<Item = (usize, &'a Matcher, &'a Codes)>,
    ) -> &[Ranked] {
        self.query.set(views, &axes.0.centring, search);
        self.rank(axes, search, false, matchers);
        &self.ranked
    }

    fn rank<'a>(
        &mut self,
        axes: &Axes,
        search: Search,
        own_heading: bool,
        matchers: impl IntoIterator<Item = (usize, &'a Matcher, &'a Codes)>,
    ) {
        self.coordinates.set(axes, &self.query, search);
        self.ranked.clear();
        for (matcher, it, codes) in matchers {
            let score = |block| it.approximate(codes, block, own_heading, &self.coordinates);
            self.ranked.extend((0..codes.scales.len()).map(|block| Ranked {
                score: score(block),
                matcher,
                block,
            }));
        }
        self.ranked.sort_unstable_by(|a, b| b.score.total_cmp(&a.score));
    }
}

#[inline(always)]
fn greatest(sums: &[Lanes]) -> Best {
    let (mut best, mut indices) = ([f32::MIN; LANES], [0; LANES]);
    for (index, sum) in (0..).zip(sums) {
        // Not `f32::max`: inlined for AVX-512 in the release profile, Rust 1.95 gives too low a maximum with it.
        indices = from_fn(|lane| if sum[lane] > best[lane] { index } else { indices[lane] });
        best = from_fn(|lane| if sum[lane] > best[lane] { sum[lane] } else { best[lane] });
    }
    (best, indices)
}

#[inline(always)]
fn highest(values: &[f32]) -> f32 {
    values.iter().fold(f32::MIN, |most, &value| if value > most { value } else { most })
}
