//! A frame's points to a raw score for each place, by looking them up wherever they fit best.

mod baseline;
mod kernel;
mod tables;
mod tally;
#[cfg(test)]
mod tests;

use std::array::from_fn;
use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use super::map::Map;
use crate::extract::{DIRECTIONS, Points};
use crate::simd::{self, Kernel, Widen};

pub(crate) use baseline::Baseline;
pub(crate) use kernel::{LANES, Row};
use kernel::{Lanes, Padded, SHIFTS, SIDE};
pub(crate) use tables::Tables;
pub(crate) use tally::Vote;

/// An image is also shifted in this many horizontal bands, each on its own. Stepping sideways moves the
/// floor one way and the ceiling the other.
const BANDS: usize = 3;

/// What each cell of shift takes from a raw score, so that of two equal fits the straighter wins.
const SHIFT_COST: f32 = 0.005;

/// The ways that a frame's points are laid on the tables.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Search {
    /// As they are.
    Fixed,
    /// Shifted by a few cells, since a camera never points quite the same way twice.
    Shifts,
    /// At every heading. The tables are then learned with north up.
    Headings,
}

/// What one frame says on its own.
#[derive(Debug, Clone, Default)]
pub(crate) struct Evidence {
    /// For each place, about its nearness on a frame like those trained on. Empty for a flat or silent frame.
    pub raws: Vec<f32>,
    /// From 0 to 1: how unlike the whole site the frame is.
    pub strangeness: f32,
}

/// The tables, and what can be worked out from them before any frame comes.
#[derive(Debug, Clone)]
pub(crate) struct Matcher {
    pub tables: Tables,
    search: Search,
    places: usize,
    /// [`Search::Fixed`]: for each block and view, the mean frame's sum.
    mean_sums: Vec<Lanes>,
    /// [`Search::Headings`]: for each block, the square of each heading's distance from each place's, in radii.
    turns: Vec<[Lanes; DIRECTIONS]>,
}

/// One frame on its way through a [`Matcher`].
#[derive(Debug, Clone, Default)]
pub(crate) struct Query {
    gains: Vec<f32>,
    pictures: Vec<Padded>,
    points: Vec<Vec<(usize, f32)>>,
    raws: Vec<Lanes>,
    pub evidence: Evidence,
}

impl Matcher {
    pub fn new(tables: Tables, search: Search, map: &Map) -> Self {
        let (mut mean_sums, mut turns) = (Vec::new(), Vec::new());
        for block in 0..tables.biases.len() {
            match search {
                Search::Fixed => {
                    mean_sums.extend(tables.baseline.means.iter().enumerate().map(|(view, mean)| {
                        kernel::gather(
                            pulp::Scalar128b,
                            tables.block(block, view).rows,
                            &mean.iter().copied().enumerate().collect::<Vec<_>>(),
                        )
                    }))
                }
                Search::Shifts => {}
                Search::Headings => turns.push(from_fn(|step| {
                    let heading = Some(step as f64 * TAU / DIRECTIONS as f64);
                    from_fn(|lane| {
                        map.plan.scale.turned(heading, map.facing(block * LANES + lane)).powi(2) as f32
                    })
                })),
            }
        }
        Self { tables, search, places: map.places(), mean_sums, turns }
    }

    /// The costly part of scoring. Frames do not depend on each other in it.
    pub fn look_up<'q>(&self, views: &[Points], query: &'q mut Query) -> &'q Evidence {
        query.evidence.raws.clear();
        query.evidence.strangeness = 0.0;
        if !views.iter().all(Points::is_empty) {
            simd::dispatch(Job { matcher: self, views, query });
            query.evidence.raws.extend(&query.raws.as_flattened()[..self.places]);
            query.evidence.strangeness = self.tables.baseline.strangeness(views);
        }
        &query.evidence
    }

    #[inline(always)]
    fn prepare(&self, views: &[Points], query: &mut Query) {
        let baseline = &self.tables.baseline;
        query.gains.clear();
        query.pictures.resize_with(views.len(), Padded::default);
        query.points.resize_with(views.len(), Vec::new);
        for (view, points) in views.iter().enumerate() {
            query.gains.push(baseline.gain(view, points));
            if self.search == Search::Shifts {
                pad(points, &baseline.means[view], &mut query.pictures[view]);
            } else {
                points.list(&mut query.points[view]);
            }
        }
    }

    #[inline(always)]
    fn in_place<S: Widen>(&self, simd: S, block: usize, query: &Query) -> Lanes {
        let mut raws = self.tables.biases[block];
        for (view, (points, gain)) in query.points.iter().zip(&query.gains).enumerate() {
            let table = self.tables.block(block, view);
            let (sums, mean) =
                (kernel::gather(simd, table.rows, points), self.mean_sums[block * query.gains.len() + view]);
            raws = from_fn(|lane| raws[lane] + gain * table.scales[lane] * (sums[lane] - mean[lane]));
        }
        raws
    }

    /// Halfway between the best shift of the whole picture and the best shifts of its bands.
    #[inline(always)]
    fn at_best_shift<S: Widen>(&self, simd: S, block: usize, query: &Query) -> Lanes {
        let (mut whole, mut apart) = ([[0.0; LANES]; SHIFTS.len()], [0.0; LANES]);
        for band in 0..BANDS {
            let sums = self.band(simd, block, band, query);
            whole = from_fn(|shift| from_fn(|lane| whole[shift][lane] + sums[shift][lane]));
            let best = greatest(&sums);
            apart = from_fn(|lane| apart[lane] + best[lane]);
        }
        let (whole, biases) = (greatest(&whole), self.tables.biases[block]);
        from_fn(|lane| biases[lane] + 0.5 * (whole[lane] + apart[lane]))
    }

    /// What one band adds to each place at each shift.
    #[inline(always)]
    fn band<S: Widen>(&self, simd: S, block: usize, band: usize, query: &Query) -> [Lanes; SHIFTS.len()] {
        let mut totals = SHIFTS.map(|shift| [-shift_cost(shift) / BANDS as f32; LANES]);
        for (view, (picture, gain)) in query.pictures.iter().zip(&query.gains).enumerate() {
            let (table, length) = (self.tables.block(block, view), picture.row_length);
            let rows = band_rows(band, table.rows.len() / length);
            let sums =
                kernel::slide(simd, &table.rows[rows.start * length..rows.end * length], picture, rows.start);
            for (total, sum) in totals.iter_mut().zip(sums) {
                *total = from_fn(|lane| total[lane] + gain * table.scales[lane] * sum[lane]);
            }
        }
        totals
    }

    /// The tables tell how near the position is if the robot has a given heading. That heading's own distance is added.
    #[inline(always)]
    fn at_best_heading<S: Widen>(&self, simd: S, block: usize, query: &Query) -> Lanes {
        let (table, biases) = (self.tables.block(block, 0), self.tables.biases[block]);
        let mut least = [f32::MAX; LANES];
        for (sums, turns) in kernel::turn(simd, table.rows, &query.points[0]).iter().zip(&self.turns[block]) {
            least = from_fn(|lane| {
                let apart = (1.0 - biases[lane] - query.gains[0] * table.scales[lane] * sums[lane]).max(0.0);
                let square = apart * apart + turns[lane];
                // Not `f32::min`, for the reason given in `greatest`.
                if square < least[lane] { square } else { least[lane] }
            });
        }
        least.map(|square| 1.0 - square.sqrt())
    }
}

fn shift_cost((down, across): (isize, isize)) -> f32 {
    SHIFT_COST * (down.abs() + across.abs()) as f32
}

fn band_rows(band: usize, rows: usize) -> std::ops::Range<usize> {
    band * rows / BANDS..(band + 1) * rows / BANDS
}

#[inline(always)]
fn greatest(sums: &[Lanes]) -> Lanes {
    // Not `f32::max`: inlined for AVX-512 in the release profile, Rust 1.95 gives too low a maximum with it.
    let greater = |a: f32, b: f32| if a > b { a } else { b };
    sums.iter().fold([f32::MIN; LANES], |best, sum| from_fn(|lane| greater(best[lane], sum[lane])))
}

/// The mean is taken away before the picture is shifted, so that what is fixed to the camera stays out of it.
#[inline(always)]
fn pad(points: &Points, mean: &[f32], picture: &mut Padded) {
    let length = mean.len() / points.sizes()[0];
    picture.row_length = length;
    picture.values.resize((points.sizes()[0] + 2) * (length + 2 * SIDE), 0.0);
    let rows = points.weights().chunks_exact(length).zip(mean.chunks_exact(length));
    for (padded, (weights, means)) in picture.values.chunks_exact_mut(length + 2 * SIDE).skip(1).zip(rows) {
        for (value, (weight, mean)) in padded[SIDE..].iter_mut().zip(weights.iter().zip(means)) {
            *value = weight - mean;
        }
    }
}

struct Job<'a> {
    matcher: &'a Matcher,
    views: &'a [Points],
    query: &'a mut Query,
}

impl Kernel for Job<'_> {
    #[inline(always)]
    fn run<S: Widen>(self, simd: S) {
        let Self { matcher, views, query } = self;
        matcher.prepare(views, query);
        query.raws.clear();
        for block in 0..matcher.tables.biases.len() {
            let raws = match matcher.search {
                Search::Fixed => matcher.in_place(simd, block, query),
                Search::Shifts => matcher.at_best_shift(simd, block, query),
                Search::Headings => matcher.at_best_heading(simd, block, query),
            };
            query.raws.push(raws);
        }
    }
}
