//! Sums each place's table under a frame's points, at each alignment of the search.

use std::array::from_fn;
use std::f64::consts::TAU;
use std::sync::OnceLock;

use super::axes::{Axes, Codes};
use super::entries::Tables;
use super::facing::{Facing, Turned, turned};
use super::index::{Index, Indexed};
use super::kernel::{self, Best, LANES, Lanes, greatest, nearest};
use super::likely::{Effort, Ranking};

use super::lookup::{Lookup, Sample, Scope};
use super::query::Query;
use crate::extract::camera::{BANDS, SHIFT_COUNT, band_costs};
use crate::extract::laser::DIRECTIONS;
use crate::extract::{Points, Search};
use crate::map::Map;
use crate::simd::vectorised;

/// A search for poses wants the best places of about this many blocks.
const PROPOSED_BLOCKS: usize = 24;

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
    facing: Option<Facing>,
}

/// The buffers that a [`Matcher`] reuses from frame to frame.
#[derive(Debug, Clone, Default)]
pub(crate) struct Scratch {
    query: Query,
    ranking: Ranking,
}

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

        Self {
            facing: Facing::of(search, map),
            lengths,
            tables,
            index,
            search,
            places: map.places(),
            mean_sums,
            turns,
        }
    }

    /// Fills in the raw scores, alignments and measures of fit. This is the costly part of scoring.
    pub fn look_up(&self, views: &[Points], scope: Scope, scratch: &mut Scratch, lookup: &mut Lookup) {
        lookup.clear();
        if views.iter().all(Points::is_empty) {
            return;
        }
        scratch.query.set(views, &self.tables.centring, self.search);
        match (&self.index, scope) {
            (Some(index), Scope::Best(wanted, around)) => {
                self.look_up_some(around, Some((index, wanted)), scratch, lookup)
            }
            (Some(_), Scope::Around(around)) => self.look_up_some(around, None, scratch, lookup),
            _ => {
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
    /// high, at `any_heading` or else near their own. The search must be [`Search::Headings`].
    pub fn at_each_heading(
        &self,
        views: &[Points],
        any_heading: bool,
        scratch: &mut Scratch,
    ) -> (Vec<usize>, Vec<[f32; DIRECTIONS]>) {
        let (mut places, mut raws) = (Vec::new(), Vec::new());
        if views.iter().all(Points::is_empty) {
            return (places, raws);
        }
        scratch.query.set(views, &self.tables.centring, self.search);
        let facing = self.facing.as_ref().filter(|_| !any_heading);
        match &self.index {
            Some(index) => {
                scratch.ranking.propose((index, facing), (&scratch.query, self.search), PROPOSED_BLOCKS)
            }
            None => scratch.ranking.blocks = (0..self.tables.biases.len()).collect(),
        }
        for &block in &scratch.ranking.blocks {
            let (sums, biases) =
                (scratch.query.at_each_heading(&self.tables, block), self.tables.biases[block]);
            places.extend(self.places_of(block));
            raws.extend(
                self.places_of(block).map(|it| from_fn(|at| biases[it % LANES] + sums[at][it % LANES])),
            );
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
                Search::Headings => nearest(
                    &mut query.at_each_heading(&self.tables, block),
                    self.tables.biases[block],
                    self.turns[block].iter().copied(),
                ),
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
}

impl Matcher {
    /// Its places, as an index takes them.
    pub fn turned(&self) -> Vec<Turned<'_>> {
        turned(&self.tables, self.places, self.facing.as_ref())
    }

    /// Fills in the raw scores of the places `around`, of those that an index finds likely, and then of a sample of the rest.
    fn look_up_some(
        &self,
        around: &[usize],
        likely: Option<(&Index, usize)>,
        scratch: &mut Scratch,
        lookup: &mut Lookup,
    ) {
        scratch.ranking.blocks.clear();
        if let Some((index, wanted)) = likely {
            scratch.ranking.propose((index, self.facing.as_ref()), (&scratch.query, self.search), wanted);
        }
        let Scratch { query, ranking: Ranking { blocks, .. } } = scratch;
        let add = |block: usize, lookup: &mut Lookup| {
            self.add_block(block, query, lookup);
            lookup.searched.extend(self.places_of(block));
        };
        blocks.extend(around.iter().map(|place| place / LANES));
        blocks.iter().for_each(|&block| add(block, lookup));

        // A scanner's raw scores are not compared with their mean, and a tracked one has no use for far rivals.
        let count = if likely.is_none() && self.search == Search::Headings {
            0
        } else {
            Effort::of(self.search).sampled
        };
        let (start, sample) =
            (lookup.raws.len(), (0..count).map(|at| (2 * at + 1) * self.tables.biases.len() / (2 * count)));
        sample.filter(|&block| blocks.insert(block)).for_each(|block| add(block, lookup));
        let weight = (self.places - start) as f32 / (lookup.raws.len() - start) as f32;
        lookup.sample = (start < lookup.raws.len()).then_some(Sample { start, weight });
    }
}

impl Scratch {
    /// Of some numbered matchers that share their `axes`, so many with the best approximate scores, which come with them.
    pub fn likeliest<'a>(
        &mut self,
        (views, search): (&[Points], Search),
        axes: &Axes,
        matchers: impl IntoIterator<Item = (usize, &'a Matcher, &'a Codes)>,
        count: usize,
    ) -> &[(f32, usize)] {
        self.query.set(views, &axes.0.centring, search);
        let coded = matchers
            .into_iter()
            .map(|(at, it, codes)| (at, codes, &it.tables.biases[..], it.facing.as_ref()));
        self.ranking.likeliest((&self.query, search), axes, coded, count)
    }
}
