//! Looks a frame up in only some of a large map's tables: those around the robot, and those that its index proposes.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::approximate::Coordinates;
use super::axes::{Axes, Codes};
use super::facing::{Facing, Turned, turned};
use super::index::Index;
use super::kernel::{LANES, highest};
use super::lists::{Coded, LENGTH};
use super::lookup::{Lookup, Sample};
use super::matcher::{Matcher, Scratch};

use crate::extract::{Points, Search};
use crate::numbers::keep_first;

/// How hard an index is searched. These were chosen in simulated cities, for the best place to be found on .99 of frames.
struct Effort {
    /// The lists that are opened, and the blocks that are then looked up beyond [`FEWEST_BLOCKS`]. Both are multiples of
    /// the square root of the number of lists.
    lists: f32,
    blocks: f32,
    /// The blocks that stand for all the others, when the frame's scores are compared with its usual one.
    sampled: usize,
}

const FEWEST_BLOCKS: usize = 8;

impl Effort {
    fn of(search: Search) -> Self {
        match search {
            Search::Headings => Self { lists: 6.0, blocks: 0.2, sampled: 4 },
            // Boxes may choose a place that the tables rank far below their best.
            _ => Self { lists: 18.0, blocks: 4.2, sampled: 16 },
        }
    }
}

/// The buffers of a search.
#[derive(Debug, Clone, Default)]
pub(super) struct Ranking {
    coordinates: Coordinates,
    /// Approximate scores, each with the index of its list or place.
    lists: Vec<(f32, usize)>,
    places: Vec<(f32, usize)>,
    /// Those that are to be looked up.
    pub blocks: BTreeSet<usize>,
}

impl Matcher {
    /// Its places, as an index takes them.
    pub fn turned(&self) -> Vec<Turned<'_>> {
        turned(&self.tables, self.places, self.facing.as_ref())
    }

    /// Fills in the raw scores of the places `around`, of those that an index finds likely, and then of a sample of the rest.
    pub(super) fn look_up_some(
        &self,
        around: &[usize],
        likely: Option<(&Index, usize)>,
        scratch: &mut Scratch,
        lookup: &mut Lookup,
    ) {
        scratch.ranking.blocks.clear();
        if let Some((index, wanted)) = likely {
            self.propose((index, self.facing.as_ref()), wanted, scratch);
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

    /// Finds the blocks that are likely to hold so many best places.
    pub(super) fn propose(
        &self,
        (Index { axes, lists: all }, facing): (&Index, Option<&Facing>),
        wanted: usize,
        Scratch { query, ranking }: &mut Scratch,
    ) {
        let Ranking { coordinates, lists, places, blocks } = ranking;
        coordinates.set(axes, query, self.search);
        let scores = |Coded { codes, biases }: &Coded, block: usize| {
            coordinates.scores((codes, block), biases[block], facing).into_iter().zip(block * LANES..)
        };
        let (effort, count) = (Effort::of(self.search), self.places.div_ceil(LENGTH));
        let scaled = |share: f32| ((share * (count as f32).sqrt()) as usize).saturating_add(wanted);

        lists.clear();
        lists.extend((0..all.means.biases.len()).flat_map(|block| scores(&all.means, block)).take(count));
        keep_first(lists, scaled(effort.lists), best_first);
        places.clear();
        for &(_, list) in &*lists {
            let own = list * LENGTH / LANES..all.places.biases.len().min((list + 1) * LENGTH / LANES);
            own.for_each(|block| places.extend(scores(&all.places, block).take(self.places - block * LANES)));
        }
        // The neighbours of a likely place are likely too, and share its block.
        let most = scaled(effort.blocks).saturating_add(FEWEST_BLOCKS);
        keep_first(places, most.saturating_mul(2), best_first);
        places.sort_unstable_by(best_first);
        blocks.clear();
        for &(_, at) in &*places {
            blocks.extend((blocks.len() < most).then(|| all.order[at] / LANES));
        }
    }
}

fn best_first(a: &(f32, usize), b: &(f32, usize)) -> Ordering {
    b.0.total_cmp(&a.0)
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
        let Ranking { coordinates, lists: ranked, .. } = &mut self.ranking;
        self.query.set(views, &axes.0.centring, search);
        coordinates.set(axes, &self.query, search);
        ranked.clear();
        for (number, Matcher { tables, facing, .. }, codes) in matchers {
            let best =
                |(&biases, block)| highest(&coordinates.scores((codes, block), biases, facing.as_ref()));
            ranked.push((tables.biases.iter().zip(0..).map(best).fold(f32::MIN, f32::max), number));
        }
        keep_first(ranked, count, best_first);
        ranked
    }
}
