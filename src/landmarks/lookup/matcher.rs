//! Sums each place's table under a frame's points, at each alignment of the search.

use std::array::from_fn;
use std::f64::consts::TAU;
use std::sync::OnceLock;

use crate::extract::camera::{BANDS, SHIFT_COUNT, Shifts, band_rows};
use crate::extract::laser::DIRECTIONS;
use crate::extract::{Points, Search, list_occupied};
use crate::landmarks::estimate::Estimate;
use crate::landmarks::map::Map;
use crate::simd::{self, Kernel, Widen};

use super::kernel::{self, LANES, Lanes, Padded, SIDE, TOP};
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
    gains: Vec<f32>,
    pictures: Vec<Padded>,
    points: Vec<Vec<(usize, f32)>>,
}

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
    pub fn look_up(&self, views: &[Points], scratch: &mut Scratch, estimate: &mut Estimate) {
        estimate.raws.clear();
        estimate.alignments.clear();
        (estimate.unfamiliarity, estimate.correlation, estimate.cosine) = (0.0, 0.0, 0.0);
        if !views.iter().all(Points::is_empty) {
            simd::dispatch(Job { matcher: self, views, scratch, estimate });
            estimate.raws.truncate(self.places);
            estimate.alignments.truncate(self.places);
            if self.search != Search::Headings {
                estimate.correlation = self.tables.centring.correlation(views);
                estimate.unfamiliarity = self.tables.centring.unfamiliarity(estimate.correlation);
                let best = estimate.raws.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1));
                estimate.cosine = best.map_or(0.0, |(place, raw)| raw / self.length(place));
            }
        }
    }

    /// For each place, the learner's output at each heading. The search must be [`Search::Headings`].
    pub fn at_each_heading(&self, views: &[Points], scratch: &mut Scratch) -> Vec<[f32; DIRECTIONS]> {
        let mut raws = Vec::new();
        if !views.iter().all(Points::is_empty) {
            simd::dispatch(Headings { matcher: self, views, scratch, raws: &mut raws });
        }
        raws.truncate(self.places);
        raws
    }

    fn length(&self, place: usize) -> f32 {
        let block = place / LANES;
        self.lengths[block].get_or_init(|| self.tables.lengths(block))[place % LANES]
    }

    #[inline(always)]
    fn prepare(&self, views: &[Points], scratch: &mut Scratch) {
        let centring = &self.tables.centring;
        scratch.gains.clear();
        scratch.pictures.resize_with(views.len(), Padded::default);
        scratch.points.resize_with(views.len(), Vec::new);
        for (view, points) in views.iter().enumerate() {
            scratch.gains.push(centring.gain(view, points));
            if matches!(self.search, Search::Shifts { .. }) {
                pad(points, &centring.means[view], &mut scratch.pictures[view]);
            } else {
                list_occupied(points.weights(), &mut scratch.points[view]);
            }
        }
    }

    #[inline(always)]
    fn in_place<S: Widen>(&self, simd: S, block: usize, scratch: &Scratch) -> Lanes {
        let mut raws = self.tables.biases[block];
        for (view, (points, gain)) in scratch.points.iter().zip(&scratch.gains).enumerate() {
            let table = self.tables.block(block, view);
            let (sums, mean) = (
                kernel::gather(simd, table.rows, points),
                self.mean_sums[block * scratch.gains.len() + view],
            );
            raws = from_fn(|lane| raws[lane] + gain * table.scales[lane] * (sums[lane] - mean[lane]));
        }
        raws
    }

    /// The mean of two sums: at the whole picture's best shift, and with each band at its own best shift.
    #[inline(always)]
    fn at_best_shift<S: Widen, const TALL: bool>(&self, simd: S, block: usize, scratch: &Scratch) -> Best {
        let (mut whole, mut by_band) = ([[0.0; LANES]; SHIFT_COUNT], [0.0; LANES]);
        for band in 0..BANDS {
            let sums = self.band::<S, TALL>(simd, block, band, scratch);
            whole = from_fn(|shift| from_fn(|lane| whole[shift][lane] + sums[shift][lane]));
            let (best, _) = greatest(&sums);
            by_band = from_fn(|lane| by_band[lane] + best[lane]);
        }
        let ((whole, shifts), biases) = (greatest(&whole), self.tables.biases[block]);
        (from_fn(|lane| biases[lane] + 0.5 * (whole[lane] + by_band[lane])), shifts)
    }

    /// What one band adds to each place at each shift.
    #[inline(always)]
    fn band<S: Widen, const TALL: bool>(
        &self,
        simd: S,
        block: usize,
        band: usize,
        scratch: &Scratch,
    ) -> [Lanes; SHIFT_COUNT] {
        let shifts = Shifts::of(TALL);
        let mut totals = shifts.steps.map(|shift| [-shifts.cost(shift) / BANDS as f32; LANES]);
        for (view, (picture, gain)) in scratch.pictures.iter().zip(&scratch.gains).enumerate() {
            let (table, length) = (self.tables.block(block, view), picture.row_length);
            let rows = band_rows(band, table.rows.len() / length);
            let sums = kernel::slide::<S, TALL>(
                simd,
                &table.rows[rows.start * length..rows.end * length],
                picture,
                rows.start,
            );
            for (total, sum) in totals.iter_mut().zip(sums) {
                *total = from_fn(|lane| total[lane] + gain * table.scales[lane] * sum[lane]);
            }
        }
        totals
    }

    /// At each heading, the table gives the distance from the place's position if the robot has that heading.
    /// Nearness also counts how far that heading is from the place's own.
    #[inline(always)]
    fn at_best_heading<S: Widen>(&self, simd: S, block: usize, scratch: &Scratch) -> Best {
        let (table, biases) = (self.tables.block(block, 0), self.tables.biases[block]);
        let mut sums = kernel::turn(simd, table.rows, &scratch.points[0]);
        // Each becomes minus the square of the whole distance, so that the greatest is the nearest.
        for (sums, turns) in sums.iter_mut().zip(&self.turns[block]) {
            *sums = from_fn(|lane| {
                let apart =
                    (1.0 - biases[lane] - scratch.gains[0] * table.scales[lane] * sums[lane]).max(0.0);
                -(apart * apart + turns[lane])
            });
        }
        let (nearest, headings) = greatest(&sums);
        (nearest.map(|square| 1.0 - (-square).sqrt()), headings)
    }
}

/// For each lane, the best value and the index of the alignment that gave it.
type Best = (Lanes, [u32; LANES]);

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

/// The mean is taken away before the picture is shifted, so that what is fixed to the camera, such as a lens border, is not shifted.
#[inline(always)]
fn pad(points: &Points, mean: &[f32], picture: &mut Padded) {
    let length = mean.len() / points.sizes()[0];
    picture.row_length = length;
    picture.values.resize((points.sizes()[0] + 2 * TOP) * (length + 2 * SIDE), 0.0);
    let rows = points.weights().chunks_exact(length).zip(mean.chunks_exact(length));
    for (padded, (weights, means)) in picture.values.chunks_exact_mut(length + 2 * SIDE).skip(TOP).zip(rows) {
        for (value, (weight, mean)) in padded[SIDE..].iter_mut().zip(weights.iter().zip(means)) {
            *value = weight - mean;
        }
    }
}

struct Headings<'a> {
    matcher: &'a Matcher,
    views: &'a [Points],
    scratch: &'a mut Scratch,
    raws: &'a mut Vec<[f32; DIRECTIONS]>,
}

impl Kernel for Headings<'_> {
    #[inline(always)]
    fn run<S: Widen>(self, simd: S) {
        let Self { matcher, views, scratch, raws } = self;
        matcher.prepare(views, scratch);
        for (block, biases) in matcher.tables.biases.iter().enumerate() {
            let table = matcher.tables.block(block, 0);
            let sums = kernel::turn(simd, table.rows, &scratch.points[0]);
            let of_lane = |lane: usize| {
                from_fn(|at| biases[lane] + scratch.gains[0] * table.scales[lane] * sums[at][lane])
            };
            raws.extend((0..LANES).map(of_lane));
        }
    }
}

struct Job<'a> {
    matcher: &'a Matcher,
    views: &'a [Points],
    scratch: &'a mut Scratch,
    estimate: &'a mut Estimate,
}

impl Kernel for Job<'_> {
    #[inline(always)]
    fn run<S: Widen>(self, simd: S) {
        let Self { matcher, views, scratch, estimate } = self;
        matcher.prepare(views, scratch);
        for block in 0..matcher.tables.biases.len() {
            let (raws, alignments) = match matcher.search {
                Search::Fixed => (matcher.in_place(simd, block, scratch), [0; LANES]),
                Search::Shifts { is_tall: true } => matcher.at_best_shift::<S, true>(simd, block, scratch),
                Search::Shifts { is_tall: false } => matcher.at_best_shift::<S, false>(simd, block, scratch),
                Search::Headings => matcher.at_best_heading(simd, block, scratch),
            };
            estimate.raws.extend(raws);
            estimate.alignments.extend(alignments.map(|index| index as u8));
        }
    }
}
