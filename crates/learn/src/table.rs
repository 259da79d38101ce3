//! Converts a trained output to a look-up table. Landmarks are scored with such tables.

use super::attributes::sweep;
use super::error::{Error, accept};
use super::layer::Layer;
use super::weights::{Field, Weights};
use super::{Aggregation, Learner, View};

const MAX_POINTS: usize = 1 << 22;
const MAX_SWEEP_COST: usize = 1 << 31;

impl Learner {
    /// A value for each point of one view's grid, in row-major order. The weighted mean of the values at a
    /// bag's points is that view's contribution to the output's `raw`. It leaves out the bag's gain, and a
    /// constant that centring adds for every bag.
    #[doc(hidden)]
    pub fn table(&self, output: usize, view: usize) -> Result<Vec<f64>, Error> {
        self.check_output(output)?;
        let Self { config, weights, .. } = self;
        let is_sum = |layers: &Vec<Layer>| {
            config.aggregation == Aggregation::Average && layers.iter().all(Layer::is_affine)
        };
        accept(weights.views.get(view).is_some_and(is_sum), || {
            format!(
                "view {view} has no look-up table, which needs a sum over points with the membership \"one_norm\""
            )
        })?;
        let (group, lane) = weights.output(output);
        let (initial, centring) = (config.initial_weight(), &group.centring_sums[view]);
        let mut values = Vec::new();
        for layer in &weights.views[view] {
            accept(layer.volume() <= MAX_POINTS && layer.sweep_cost() <= MAX_SWEEP_COST, || {
                format!("view {view} is too large for a look-up table: use a coarser grid")
            })?;
            let mut boxes = read(weights, layer, &group.field, lane);
            boxes.iter_mut().for_each(|f| *f = group.weight(config, lane, initial, *f));
            if let Some(total) = &weights.mean.total {
                let share = centring.steps[lane] * weights.mean.share();
                boxes
                    .iter_mut()
                    .zip(read(weights, layer, total, 0))
                    .for_each(|(weight, total)| *weight -= share * total);
            }
            values.resize(boxes.len(), 0.0);
            values.iter_mut().zip(sweep(layer, boxes)).for_each(|(value, sum)| *value += sum);
        }
        Ok(values)
    }
}

impl View {
    /// What a step of gradient descent adds to a [table](Learner::table), for a bag that has these weights at the
    /// grid's points: each point's membership in each box, times that box's attribute. The view must have a table.
    #[doc(hidden)]
    pub fn overlap(&self, weights: &[f32]) -> Vec<f32> {
        let mut sums = vec![0.0; weights.len()];
        for layer in (0..self.shapes.len()).map(|shape| Layer::new(0, self, shape)) {
            let attributes = sweep(&layer, weights.iter().copied().map(f64::from).collect());
            sums.iter_mut().zip(sweep(&layer, attributes)).for_each(|(sum, value)| *sum += value as f32);
        }
        sums
    }
}

/// One lane of `field` at every box of `layer`.
fn read(weights: &Weights, layer: &Layer, field: &Field, lane: usize) -> Vec<f64> {
    match layer.block {
        Some(block) => (block..block + layer.volume() as u32).map(|slot| field.get(slot, lane)).collect(),
        None => {
            weights.partition.sources(layer, layer.grid()).map(|source| field.at(&source, lane)).collect()
        }
    }
}
