//! The settings as the keys of a JSON or TOML file.

use serde::{Deserialize, Deserializer, Serialize, de};

use super::{Aggregation, Algorithm, Config, Initial, Loss, Membership, Sample, Step, Transfer, View};
use crate::error::{Error, require};

/// The keys of a config file. If there is only one view, its keys may be at the top level.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table of learner settings")]
pub(crate) struct Keys {
    sizes: Option<Vec<u64>>,
    cyclic: Option<Vec<bool>>,
    shapes: Option<Vec<Vec<u64>>>,
    scales: Option<Vec<f64>>,
    memberships: Option<Vec<Membership>>,
    every_box: Option<bool>,
    ranges: Option<Vec<[f64; 2]>>,
    half_widths: Option<Vec<Vec<f64>>>,
    sample: Option<Sample>,
    pub views: Option<Vec<View>>,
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

#[derive(Serialize, Deserialize)]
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

impl<'de> Deserialize<'de> for Config {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::of_keys(Keys::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

impl Config {
    /// The keys that give these settings. Saved learners hold them.
    pub(crate) fn into_keys(self) -> Keys {
        let Self {
            views,
            outputs,
            aggregation,
            algorithm,
            loss,
            step,
            initial,
            transfer,
            dead_zone,
            centre,
            unit_norm,
            memory_mb,
        } = self;
        let (transfer, offset, floor) = match transfer {
            Transfer::Identity => (None, None, None),
            Transfer::Clamp { offset, floor } => (None, Some(offset), Some(floor)),
            Transfer::Sigmoid { offset } => (Some(TransferName::Sigmoid), Some(offset), None),
        };
        Keys {
            views: Some(views),
            outputs: Some(outputs),
            aggregation: Some(aggregation),
            algorithm: Some(algorithm),
            loss: Some(loss),
            transfer,
            eta: if let Step::Fixed(eta) = step { Some(eta) } else { None },
            step: if let Step::Normalised(step) = step { Some(step) } else { None },
            initial: if let Initial::Uniform(weight) = initial { Some(weight) } else { None },
            offset,
            floor,
            dead_zone: Some(dead_zone),
            centre: Some(centre),
            unit_norm: Some(unit_norm),
            memory_mb: Some(memory_mb),
            ..Keys::default()
        }
    }

    pub(crate) fn of_keys(keys: Keys) -> Result<Self, Error> {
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
