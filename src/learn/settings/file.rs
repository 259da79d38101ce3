//! The settings as the keys of a JSON or TOML file.

use serde::Deserialize;

use super::{Aggregation, Algorithm, Config, Initial, Loss, Membership, Sample, Step, Transfer, View};
use crate::learn::error::{Error, require};

/// The keys of a config file. If there is only one view, its keys may be at the top level.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table of learner settings")]
pub(super) struct Keys {
    sizes: Option<Vec<u64>>,
    cyclic: Option<Vec<bool>>,
    shapes: Option<Vec<Vec<u64>>>,
    scales: Option<Vec<f64>>,
    memberships: Option<Vec<Membership>>,
    every_box: Option<bool>,
    ranges: Option<Vec<[f64; 2]>>,
    half_widths: Option<Vec<Vec<f64>>>,
    sample: Option<Sample>,
    views: Option<Vec<View>>,
    outputs: Option<usize>,
    aggregation: Option<Aggregation>,
    algorithm: Option<Algorithm>,
    loss: Option<Loss>,
    transfer: Option<TransferName>,
    eta: Option<f64>,
    step: Option<f64>,
    initial: Option<f64>,
    offset: Option<f64>,
    floor: Option<f64>,
    dead_zone: Option<f64>,
    centre: Option<bool>,
    unit_norm: Option<bool>,
    memory_mb: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum TransferName {
    Identity,
    Clamp,
    Sigmoid,
}

/// The transfer that the keys ask for. An offset or a floor alone means a clamp.
fn transfer(name: Option<TransferName>, offset: Option<f64>, floor: Option<f64>) -> Result<Transfer, Error> {
    let refuse = |key, needed| Err(Error::Setting { key, problem: format!("needs the transfer {needed}") });
    match (name, offset, floor) {
        (None | Some(TransferName::Identity), None, None) => Ok(Transfer::Identity),
        (None | Some(TransferName::Clamp), ..) => {
            Ok(Transfer::Clamp { offset: offset.unwrap_or(0.0), floor: floor.unwrap_or(0.0) })
        }
        (_, _, Some(_)) => refuse("floor", "\"clamp\""),
        (Some(TransferName::Sigmoid), ..) => Ok(Transfer::Sigmoid { offset: offset.unwrap_or(0.0) }),
        (Some(TransferName::Identity), ..) => refuse("offset", "\"clamp\" or \"sigmoid\""),
    }
}

impl TryFrom<Keys> for Config {
    type Error = Error;

    fn try_from(keys: Keys) -> Result<Self, Error> {
        let single = View {
            sizes: keys.sizes.unwrap_or_default(),
            cyclic: keys.cyclic.unwrap_or_default(),
            shapes: keys.shapes.unwrap_or_default(),
            scales: keys.scales.unwrap_or_default(),
            memberships: keys.memberships.unwrap_or_default(),
            every_box: keys.every_box.unwrap_or_default(),
            ranges: keys.ranges.unwrap_or_default(),
            half_widths: keys.half_widths.unwrap_or_default(),
            sample: keys.sample,
        };
        require(keys.views.is_none() || single == View::new(Vec::new(), Vec::new()), "views", || {
            "replaces a lone view's keys, such as `sizes`, `shapes` and `ranges`: move them into a view"
                .into()
        })?;
        let mut views = keys.views.unwrap_or_else(|| vec![single]);
        require(keys.eta.is_none() || keys.step.is_none(), "step", || {
            "replaces `eta`: give only one of them".into()
        })?;
        views.iter_mut().try_for_each(View::fill_grid)?;
        let real_gd = keys.algorithm == Some(Algorithm::Gd) && views.iter().any(View::is_real);
        require(!real_gd || keys.eta.or(keys.step).is_some(), "step", || {
            "is needed for GD with `ranges`, where the default `eta` diverges: try 0.5".into()
        })?;
        let default = Self::new(views);
        let config = Self {
            outputs: keys.outputs.unwrap_or(default.outputs),
            aggregation: keys.aggregation.unwrap_or(default.aggregation),
            algorithm: keys.algorithm.unwrap_or(default.algorithm),
            step: keys.eta.map(Step::Fixed).or(keys.step.map(Step::Normalised)).unwrap_or(default.step),
            initial: keys.initial.map_or(default.initial, Initial::Uniform),
            loss: keys.loss.unwrap_or(default.loss),
            transfer: transfer(keys.transfer, keys.offset, keys.floor)?,
            dead_zone: keys.dead_zone.unwrap_or(default.dead_zone),
            centre: keys.centre.unwrap_or(default.centre),
            unit_norm: keys.unit_norm.unwrap_or(default.unit_norm),
            memory_mb: keys.memory_mb.unwrap_or(default.memory_mb),
            views: default.views,
        };
        config.check()?;
        Ok(config)
    }
}
