//! One place's raw score again, slowly, keeping what each cell adds.

use std::f64::consts::TAU;

use super::kernel::{LANES, SHIFTS};
use super::{BANDS, Matcher, Search, Tables, band_rows, shift_cost};
use crate::extract::{ANGLES, DIRECTIONS, Points};
use crate::landmarks::map::Map;

/// What one cell of the frame, where it lies before any shift or turn, adds to the raw score.
#[derive(Debug, Clone, Copy)]
#[cfg_attr(not(feature = "report"), allow(dead_code))]
pub(crate) struct Vote {
    pub view: usize,
    pub cell: usize,
    /// If not, the mean training frame has a point here and this frame has none.
    pub is_present: bool,
    pub amount: f32,
}

impl Matcher {
    /// Each cell's vote, and named amounts that add up to the place's raw score.
    pub fn tally(&self, views: &[Points], map: &Map, place: usize) -> (Vec<Vote>, Vec<(&'static str, f32)>) {
        let mut tally = Tally::new(&self.tables, views, place);
        match self.search {
            Search::Fixed => tally.count(1.0, |_, cell| Some(cell)),
            Search::Shifts => tally.count_at_best_shifts(),
            Search::Headings => {
                tally
                    .count_at_best_heading(|heading| map.plan.scale.turned(Some(heading), map.facing(place)));
            }
        }
        let parts = tally.parts();
        (tally.votes, parts)
    }
}

/// The matcher's sums for one place, a cell at a time.
struct Tally<'a> {
    views: &'a [Points],
    means: &'a [Vec<f32>],
    /// For each view, what a unit of weight in each cell of the place's table adds.
    entries: Vec<Vec<f32>>,
    bias: f32,
    votes: Vec<Vote>,
    costs: Vec<(&'static str, f32)>,
}

impl<'a> Tally<'a> {
    fn new(tables: &'a Tables, views: &'a [Points], place: usize) -> Self {
        let (block, lane) = (place / LANES, place % LANES);
        let (means, mut entries, mut votes) = (&tables.baseline.means, Vec::new(), Vec::new());
        for (view, points) in views.iter().enumerate() {
            let table = tables.block(block, view);
            let scale = tables.baseline.gain(view, points) * table.scales[lane];
            entries.push(table.rows.iter().map(|row| scale * f32::from(row[lane])).collect());
            let cells = points.weights().iter().zip(&means[view]).enumerate();
            votes.extend(
                cells.filter(|(_, (weight, mean))| weight != mean).map(|(cell, (&weight, _))| Vote {
                    view,
                    cell,
                    is_present: weight > 0.0,
                    amount: 0.0,
                }),
            );
        }
        Self { views, means, entries, bias: tables.biases[block][lane], votes, costs: Vec::new() }
    }

    /// `lands` takes a view's cell of the frame to a cell of the table, unless it does not count.
    fn amount(&self, &Vote { view, cell, .. }: &Vote, lands: impl Fn(usize, usize) -> Option<usize>) -> f32 {
        let excess = self.views[view].weights()[cell] - self.means[view][cell];
        lands(view, cell).map_or(0.0, |at| excess * self.entries[view][at])
    }

    fn sum(&self, lands: impl Fn(usize, usize) -> Option<usize>) -> f32 {
        self.votes.iter().map(|vote| self.amount(vote, &lands)).sum()
    }

    fn count(&mut self, share: f32, lands: impl Fn(usize, usize) -> Option<usize>) {
        for at in 0..self.votes.len() {
            self.votes[at].amount += share * self.amount(&self.votes[at], &lands);
        }
    }

    /// Each band counts half at the whole picture's best shift, and half at its own.
    fn count_at_best_shifts(&mut self) {
        let views = self.views;
        let shifted = |band: usize, shift: usize| {
            move |view: usize, cell: usize| {
                let ((down, across), sizes) = (SHIFTS[shift], views[view].sizes());
                let row = (cell / ANGLES / sizes[1]).checked_add_signed(-down)?;
                let column = (cell / ANGLES % sizes[1]).checked_add_signed(-across)?;
                (band_rows(band, sizes[0]).contains(&row) && column < sizes[1])
                    .then(|| (row * sizes[1] + column) * ANGLES + cell % ANGLES)
            }
        };
        let cost = |shift: usize| shift_cost(SHIFTS[shift]) / BANDS as f32;
        let fit = |band: usize, shift: usize| self.sum(shifted(band, shift)) - cost(shift);
        let whole = best(SHIFTS.len(), |shift| (0..BANDS).map(|band| fit(band, shift)).sum());
        let own: [usize; BANDS] = std::array::from_fn(|band| best(SHIFTS.len(), |shift| fit(band, shift)));
        let mut paid = 0.0;
        for (band, own) in own.into_iter().enumerate() {
            for shift in [whole, own] {
                self.count(0.5, shifted(band, shift));
                paid -= 0.5 * cost(shift);
            }
        }
        self.costs.push(("shift cost", paid));
    }

    /// `distance` is that of a heading from the place's, in radii.
    fn count_at_best_heading(&mut self, distance: impl Fn(f64) -> f64) {
        let turned = |step: usize| {
            move |_: usize, cell: usize| Some(cell - cell % DIRECTIONS + (cell + step) % DIRECTIONS)
        };
        let nearness = |step: usize| self.bias + self.sum(turned(step));
        let raw = |step: usize| {
            let aside = distance(step as f64 * TAU / DIRECTIONS as f64) as f32;
            1.0 - (1.0 - nearness(step)).max(0.0).hypot(aside)
        };
        let step = best(DIRECTIONS, raw);
        let capped = nearness(step).min(1.0);
        self.costs = vec![("cap at 1", capped - nearness(step)), ("heading distance", raw(step) - capped)];
        self.count(1.0, turned(step));
    }

    fn parts(&self) -> Vec<(&'static str, f32)> {
        let total = |is_present: bool, is_for: bool| {
            let votes =
                self.votes.iter().filter(|it| it.is_present == is_present && (it.amount > 0.0) == is_for);
            votes.fold(0.0, |sum, vote| sum + vote.amount)
        };
        let mut parts = vec![
            ("points for", total(true, true)),
            ("points against", total(true, false)),
            ("absent points for", total(false, true)),
            ("absent points against", total(false, false)),
            ("bias", self.bias),
        ];
        parts.extend(&self.costs);
        parts
    }
}

/// The choice below `count` with the greatest merit.
fn best(count: usize, merit: impl Fn(usize) -> f32) -> usize {
    (0..count).map(|at| (at, merit(at))).max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(at, _)| at)
}
