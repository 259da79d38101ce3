//! A finished output as a look-up table.

use super::error::{Error, accept};
use super::field::Field;
use super::layer::Layer;
use super::weights::Weights;
use super::{Aggregation, Algorithm, Config, dense};

const MAX_POINTS: usize = 1 << 22;
const MAX_SWEEP_COST: usize = 1 << 31;

/// What one view adds to one output's `raw`: the bag's weighted mean of `values`, plus `constant`.
///
/// With [`Config::unit_norm`], multiply that by the view's [gain](super::Learner::gains).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Table {
    /// One for each grid point, last axis fastest.
    pub values: Vec<f64>,
    /// What centring adds, whatever the bag. It is 0 without centring.
    pub constant: f64,
}

impl Table {
    pub(super) fn new(config: &Config, weights: &Weights, output: usize, view: usize) -> Result<Self, Error> {
        accept(config.aggregation == Aggregation::Average, || {
            "a look-up table needs the aggregation \"average\", as no other is a sum over points: use `predict`".into()
        })?;
        let (group, lane) = (&weights.groups[output / weights.width], output % weights.width);
        let (initial, drift) = (config.initial_weight(), &group.drifts[view]);
        let mut values = Vec::new();
        for layer in &weights.views[view] {
            accept(layer.is_affine(), || {
                "look-up tables are made only for listed `shapes` with the membership \"one_norm\": use `predict`".into()
            })?;
            accept(layer.volume() <= MAX_POINTS && layer.sweep_cost() <= MAX_SWEEP_COST, || {
                format!(
                    "view {view} is too large for a look-up table: use `predict`, or smaller `sizes` and `shapes`"
                )
            })?;
            let mut boxes = read(weights, layer, &group.field, lane);
            match config.algorithm {
                Algorithm::Gd => boxes.iter_mut().for_each(|f| *f += initial),
                Algorithm::Egu => boxes.iter_mut().for_each(|f| *f = initial * f.exp()),
                Algorithm::Eg | Algorithm::EgPlusMinus => {
                    boxes.iter_mut().for_each(|f| *f = initial * group.totals[lane].weight(config, *f));
                }
            }
            if let Some(total) = &weights.mean.total {
                let share = drift.steps[lane] * weights.mean.share();
                boxes
                    .iter_mut()
                    .zip(read(weights, layer, total, 0))
                    .for_each(|(weight, total)| *weight -= share * total);
            }
            values.resize(boxes.len(), 0.0);
            values.iter_mut().zip(dense::sweep(layer, boxes)).for_each(|(value, sum)| *value += sum);
        }
        let (mean_sum, mean_square) = weights.mean.moments(view);
        Ok(Self {
            values,
            constant: drift.steps[lane] * mean_square - drift.mean_product[lane] - initial * mean_sum,
        })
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
