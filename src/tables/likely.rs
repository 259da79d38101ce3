//! Ranks a large map's lists and places by their approximate scores, to find the blocks that are worth looking up.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::approximate::Coordinates;
use super::axes::{Axes, Codes};
use super::facing::Facing;
use super::index::Index;
use super::kernel::{LANES, Lanes, highest};
use super::lists::{Coded, LENGTH};
use super::query::Query;

use crate::extract::Search;
use crate::numbers::keep_first;

/// How hard an index is searched. These were chosen in simulated cities, as a trade of time against misses.
pub(super) struct Effort {
    /// The lists that are opened, and the blocks that are then looked up beyond the fewest. Both are multiples of the square
    /// root of the number of lists.
    lists: f32,
    blocks: f32,
    fewest_blocks: usize,
    /// The blocks that stand for all the others, when the frame's scores are compared with its usual one.
    pub sampled: usize,
}

impl Effort {
    pub fn of(search: Search) -> Self {
        match search {
            Search::Headings => Self { lists: 6.0, blocks: 0.1, fewest_blocks: 16, sampled: 8 },
            // Boxes may choose a place that the tables rank far below their best.
            _ => Self { lists: 18.0, blocks: 3.6, fewest_blocks: 48, sampled: 16 },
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

impl Ranking {
    /// Finds the blocks that are likely to hold so many best places.
    pub fn propose(
        &mut self,
        (Index { axes, lists: all }, facing): (&Index, Option<&Facing>),
        (query, search): (&Query, Search),
        wanted: usize,
    ) {
        let Self { coordinates, lists, places, blocks } = self;
        coordinates.set(axes, query, search);
        let scores = |Coded { codes, biases }: &Coded, block: usize| {
            coordinates.scores((codes, block), biases[block], facing).into_iter().zip(block * LANES..)
        };
        let (effort, count) = (Effort::of(search), all.order.len().div_ceil(LENGTH));
        let scaled = |share: f32| ((share * (count as f32).sqrt()) as usize).saturating_add(wanted);

        lists.clear();
        lists.extend((0..all.means.biases.len()).flat_map(|block| scores(&all.means, block)).take(count));
        keep_first(lists, scaled(effort.lists), best_first);
        places.clear();
        for &(_, list) in &*lists {
            let own = list * LENGTH / LANES..all.places.biases.len().min((list + 1) * LENGTH / LANES);
            own.for_each(|block| {
                places.extend(scores(&all.places, block).take(all.order.len() - block * LANES))
            });
        }
        // The neighbours of a likely place are likely too, and share its block.
        let most = scaled(effort.blocks).saturating_add(effort.fewest_blocks);
        keep_first(places, most.saturating_mul(2), best_first);
        places.sort_unstable_by(best_first);
        blocks.clear();
        for &(_, at) in &*places {
            blocks.extend((blocks.len() < most).then(|| all.order[at] / LANES));
        }
    }

    /// Of some numbered tables that share their `axes`, so many with the best approximate scores, which come with them.
    pub fn likeliest<'a>(
        &mut self,
        (query, search): (&Query, Search),
        axes: &Axes,
        coded: impl Iterator<Item = (usize, &'a Codes, &'a [Lanes], Option<&'a Facing>)>,
        count: usize,
    ) -> &[(f32, usize)] {
        let Self { coordinates, lists: ranked, .. } = self;
        coordinates.set(axes, query, search);
        ranked.clear();
        for (number, codes, biases, facing) in coded {
            let best = |(&biases, block)| highest(&coordinates.scores((codes, block), biases, facing));
            ranked.push((biases.iter().zip(0..).map(best).fold(f32::MIN, f32::max), number));
        }
        keep_first(ranked, count, best_first);
        ranked
    }
}

fn best_first(a: &(f32, usize), b: &(f32, usize)) -> Ordering {
    b.0.total_cmp(&a.0)
}
