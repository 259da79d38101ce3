//! Computes one place's raw score again, cell by cell, to show what each cell adds.

use std::f64::consts::TAU;

use super::kernel::LANES;
use super::matcher::Matcher;
use super::rounded::Rounded;
use crate::extract::camera::{ANGLES, BANDS, SHIFT_COUNT, band_costs, band_rows, shifts};
use crate::extract::laser::DIRECTIONS;
use crate::extract::{Points, Search};
use crate::map::Map;

/// What one cell of the frame, where it lies before any shift or turn, adds to the raw score.
#[derive(Debug, Clone, Copy)]
#[cfg_attr(not(feature = "report"), allow(dead_code))]
pub(crate) struct Contribution {
    pub view: usize,
    pub cell: usize,
    /// If not, the mean training frame has a point here and this frame has none.
    pub is_present: bool,
    pub amount: f32,
}

impl Matcher {
    /// Each cell's contribution at the `alignment` that the look-up chose, and named amounts that add up to the raw score.
    pub fn breakdown(
        &self,
        views: &[Points],
        map: &Map,
        place: usize,
        alignment: usize,
    ) -> (Vec<Contribution>, Vec<(&'static str, f32)>) {
        let mut breakdown = Breakdown::new(self, views, place);
        match self.search {
            Search::Fixed => breakdown.count(1.0, |_, cell| Some(cell)),
            Search::Shifts { is_tall, cost } => {
                breakdown.count_shifted(is_tall, band_costs(is_tall, cost), alignment)
            }
            Search::Headings => {
                breakdown.count_turned(alignment, |heading| {
                    map.layout.scale.turned(Some(heading), map.facing(place))
                });
            }
        }
        let parts = breakdown.parts();
        (breakdown.contributions, parts)
    }
}

/// The matcher's sums for one place, a cell at a time.
struct Breakdown<'a> {
    views: &'a [Points],
    /// For each view, each cell's weight less the mean's.
    excess: Vec<Vec<f32>>,
    /// For each view, what a unit of weight in each cell of the place's table adds.
    entries: Vec<Vec<f32>>,
    bias: f32,
    contributions: Vec<Contribution>,
    costs: Vec<(&'static str, f32)>,
}

impl<'a> Breakdown<'a> {
    fn new(Matcher { tables, search, .. }: &Matcher, views: &'a [Points], place: usize) -> Self {
        let (block, lane) = (place / LANES, place % LANES);
        let (means, mut entries, mut contributions) = (&tables.centring.means, Vec::new(), Vec::new());
        let mut excess = Vec::new();
        for (view, points) in views.iter().enumerate() {
            let mut values =
                Vec::from_iter(points.weights().iter().zip(&means[view]).map(|(weight, mean)| weight - mean));
            if matches!(search, Search::Shifts { is_tall: true, .. }) {
                let mut rounded = Rounded::default();
                rounded.set(&values);
                values = (0..values.len()).map(|cell| rounded.value(cell)).collect();
            }
            excess.push(values);
            let table = tables.block(block, view);
            let scale = tables.centring.gain(view, points) * table.scales[lane];
            entries.push(table.rows.iter().map(|row| scale * f32::from(row[lane])).collect());
            let cells = points.weights().iter().zip(&means[view]).enumerate();
            contributions.extend(cells.filter(|(_, (weight, mean))| weight != mean).map(
                |(cell, (&weight, _))| Contribution { view, cell, is_present: weight > 0.0, amount: 0.0 },
            ));
        }
        Self { views, excess, entries, bias: tables.biases[block][lane], contributions, costs: Vec::new() }
    }

    /// `table_cell` takes a view's cell of the frame to a cell of the table, unless it does not count.
    fn amount(
        &self,
        &Contribution { view, cell, .. }: &Contribution,
        table_cell: impl Fn(usize, usize) -> Option<usize>,
    ) -> f32 {
        table_cell(view, cell).map_or(0.0, |at| self.excess[view][cell] * self.entries[view][at])
    }

    fn sum(&self, table_cell: impl Fn(usize, usize) -> Option<usize>) -> f32 {
        self.contributions.iter().map(|contribution| self.amount(contribution, &table_cell)).sum()
    }

    fn count(&mut self, share: f32, table_cell: impl Fn(usize, usize) -> Option<usize>) {
        for at in 0..self.contributions.len() {
            self.contributions[at].amount += share * self.amount(&self.contributions[at], &table_cell);
        }
    }

    /// Each band counts half at the whole picture's best shift, and half at its own.
    fn count_shifted(&mut self, is_tall: bool, costs: [f32; SHIFT_COUNT], whole: usize) {
        let views = self.views;
        let shifted = |band: usize, shift: usize| {
            move |view: usize, cell: usize| {
                let ((down, across), sizes) = (shifts(is_tall)[shift], views[view].sizes());
                let row = (cell / ANGLES / sizes[1]).checked_add_signed(-down)?;
                let column = (cell / ANGLES % sizes[1]).checked_add_signed(-across)?;
                (band_rows(band, sizes[0]).contains(&row) && column < sizes[1])
                    .then(|| (row * sizes[1] + column) * ANGLES + cell % ANGLES)
            }
        };
        let fit = |band: usize, shift: usize| self.sum(shifted(band, shift)) - costs[shift];
        let own: [usize; BANDS] = std::array::from_fn(|band| best(SHIFT_COUNT, |shift| fit(band, shift)));
        let mut paid = 0.0;
        for (band, own) in own.into_iter().enumerate() {
            for shift in [whole, own] {
                self.count(0.5, shifted(band, shift));
                paid -= 0.5 * costs[shift];
            }
        }
        self.costs.push(("shift cost", paid));
    }

    /// `distance` is that of a heading from the place's, in radii.
    fn count_turned(&mut self, step: usize, distance: impl Fn(f64) -> f64) {
        let turned = |_: usize, cell: usize| Some(cell - cell % DIRECTIONS + (cell + step) % DIRECTIONS);
        let nearness = self.bias + self.sum(turned);
        let aside = distance(step as f64 * TAU / DIRECTIONS as f64) as f32;
        let (raw, capped) = (1.0 - (1.0 - nearness).max(0.0).hypot(aside), nearness.min(1.0));
        self.costs = vec![("cap at 1", capped - nearness), ("heading distance", raw - capped)];
        self.count(1.0, turned);
    }

    fn parts(&self) -> Vec<(&'static str, f32)> {
        let total = |is_present: bool, is_for: bool| {
            let contributions = self
                .contributions
                .iter()
                .filter(|it| it.is_present == is_present && (it.amount > 0.0) == is_for);
            contributions.fold(0.0, |sum, contribution| sum + contribution.amount)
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

/// The index below `count` with the greatest value.
fn best(count: usize, value: impl Fn(usize) -> f32) -> usize {
    (0..count).map(|at| (at, value(at))).max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(at, _)| at)
}
