//! The settings as the keys of a JSON or TOML file.

use serde::{Deserialize, Serialize};

use super::{Aggregation, Algorithm, Config, Initial, Loss, Membership, Step, Transfer, View};
use crate::learn::error::{Error, require};

/// A config as it is written: flat, with a lone view's keys at the top.
#[derive(Default, Serialize, Deserialize)]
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

impl Config {
    /// The text of a config file that gives exactly these settings.
    pub(crate) fn to_json(&self) -> Result<String, Error> {
        let mut keys = Keys {
            views: Some(self.views.clone()),
            outputs: Some(self.outputs),
            aggregation: Some(self.aggregation),
            algorithm: Some(self.algorithm),
            loss: Some(self.loss),
            dead_zone: Some(self.dead_zone),
            centre: Some(self.centre),
            unit_norm: Some(self.unit_norm),
            memory_mb: Some(self.memory_mb),
            ..Keys::default()
        };
        match self.step {
            Step::Fixed(eta) => keys.eta = Some(eta),
            Step::Normalised(step) => keys.step = Some(step),
        }
        if let Initial::Uniform(weight) = self.initial {
            keys.initial = Some(weight);
        }
        match self.transfer {
            Transfer::Identity => {}
            Transfer::Sigmoid { offset } => {
                (keys.transfer, keys.offset) = (Some(TransferName::Sigmoid), Some(offset))
            }
            Transfer::Clamp { offset, floor } => (keys.offset, keys.floor) = (Some(offset), Some(floor)),
        }
        let json = serde_json::to_value(keys).ok().and_then(|mut json| {
            json.as_object_mut()?.retain(|_, value| !value.is_null());
            Some(json.to_string())
        });
        json.filter(|json| serde_json::from_str::<Self>(json).is_ok_and(|read| read == *self)).ok_or_else(
            || Error::Input("the learner cannot be saved, as no config file can hold its settings".into()),
        )
    }
}

impl TryFrom<Keys> for Config {
    type Error = Error;

    fn try_from(keys: Keys) -> Result<Self, Error> {
        let lone = View {
            sizes: keys.sizes.unwrap_or_default(),
            cyclic: keys.cyclic.unwrap_or_default(),
            shapes: keys.shapes.unwrap_or_default(),
            scales: keys.scales.unwrap_or_default(),
            memberships: keys.memberships.unwrap_or_default(),
            every_box: keys.every_box.unwrap_or_default(),
            ranges: keys.ranges.unwrap_or_default(),
            half_widths: keys.half_widths.unwrap_or_default(),
        };
        require(keys.views.is_none() || lone == View::new(Vec::new(), Vec::new()), "views", || {
            "replaces a lone view's keys, such as `sizes`, `shapes` and `ranges`: move them into a view"
                .into()
        })?;
        let mut views = keys.views.unwrap_or_else(|| vec![lone]);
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
