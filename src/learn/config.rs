//! A learner's settings, and their form in a file.

use serde::{Deserialize, Serialize};

use super::error::{Error, require};
use super::{Aggregation, Algorithm, Loss, Membership, Step, Transfer, View};

/// The settings of a [`Learner`](super::Learner), which checks them when it is made.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(try_from = "Keys")]
#[non_exhaustive]
pub struct Config {
    /// The grids. A trial has one bag for each.
    pub views: Vec<View>,
    /// How many predictions are learned side by side.
    pub outputs: usize,
    /// How a box's attribute comes from its points' memberships.
    pub aggregation: Aggregation,
    /// How weights change.
    pub algorithm: Algorithm,
    /// What they change to lessen.
    pub loss: Loss,
    /// How far they change.
    pub step: Step,
    /// Where they start.
    pub initial: Initial,
    /// How the weighted sum becomes a prediction.
    pub transfer: Transfer,
    /// Errors no larger than this change nothing.
    pub dead_zone: f64,
    /// Whether to subtract the mean attributes of the bags given to [`centre_on`](super::Learner::centre_on). GD only.
    pub centre: bool,
    /// Whether to scale the attributes to length 1, with an equal share for each view.
    pub unit_norm: bool,
    /// The most memory that the weights may take, in megabytes.
    pub memory_mb: u64,
}

/// The value at which every weight starts.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Initial {
    /// One over the number of boxes, as in the paper.
    Reciprocal,
    /// This value. All algorithms but GD need it above 0.
    Uniform(f64),
}

impl Config {
    /// The paper's learner on these views: one output, EGU with η = 1/3, and weights that start at 1/N.
    pub fn new(views: Vec<View>) -> Self {
        Self {
            views,
            outputs: 1,
            aggregation: Aggregation::Average,
            algorithm: Algorithm::Egu,
            loss: Loss::Square,
            step: Step::Fixed(1.0 / 3.0),
            initial: Initial::Reciprocal,
            transfer: Transfer::Identity,
            dead_zone: 0.0,
            centre: false,
            unit_norm: false,
            memory_mb: 4000,
        }
    }

    pub(super) fn boxes(&self) -> f64 {
        self.views.iter().map(View::boxes).sum()
    }

    pub(super) fn initial_weight(&self) -> f64 {
        match self.initial {
            Initial::Reciprocal => self.boxes().recip(),
            Initial::Uniform(weight) => weight,
        }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        require(!self.views.is_empty(), "views", || "needs at least one view".into())?;
        self.views.iter().try_for_each(View::check)?;
        self.aggregation.check(self.transfer.floor())?;
        require(self.outputs > 0, "outputs", || "must be at least 1".into())?;
        let (key, rate) = match self.step {
            Step::Fixed(eta) => ("eta", eta),
            Step::Normalised(step) => ("step", step),
        };
        require(is_positive(rate), key, || format!("must be finite and above 0, not {rate}"))?;
        let (initial, additive) = (self.initial_weight(), self.algorithm == Algorithm::Gd);
        require(initial.is_finite() && (additive || initial > 0.0), "initial", || {
            format!(
                "must be finite, and above 0 for every algorithm but GD, as they multiply it; not {initial}"
            )
        })?;
        if let Transfer::Clamp { offset, .. } | Transfer::Sigmoid { offset } = self.transfer {
            require(offset.is_finite(), "offset", || format!("must be finite, not {offset}"))?;
        }
        let floor = self.transfer.floor();
        require(floor.is_finite() && floor <= 0.0, "floor", || {
            format!("must be finite and at most 0, not {floor}")
        })?;
        require(self.loss != Loss::Log || matches!(self.transfer, Transfer::Sigmoid { .. }), "loss", || {
            "\"log\" needs the transfer \"sigmoid\": the others reach 0 and 1, where its step is infinite"
                .into()
        })?;
        require(self.dead_zone >= 0.0, "dead_zone", || format!("must be 0 or more, not {}", self.dead_zone))?;
        require(additive || !self.centre, "centre", || {
            "needs the algorithm \"gd\": the mean cannot be taken out of exponentials exactly".into()
        })
    }
}

fn is_positive(value: f64) -> bool {
    value.is_finite() && value > 0.0
}

/// A config as it is written: flat, with a lone view's keys at the top.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table of learner settings")]
struct Keys {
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
    pub(super) fn to_json(&self) -> Result<String, Error> {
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
        require(
            keys.views.is_none() || (keys.memberships.is_none() && keys.every_box.is_none()),
            "views",
            || "replaces `memberships` and `every_box`: move them into a view".into(),
        )?;
        require(
            keys.views.is_none() || (keys.ranges.is_none() && keys.half_widths.is_none()),
            "views",
            || "replaces `ranges` and `half_widths`: move them into a view".into(),
        )?;
        let mut views = match (keys.views, keys.sizes, keys.cyclic, keys.shapes, keys.scales) {
            (Some(views), None, None, None, None) => views,
            (Some(_), ..) => {
                let problem =
                    "replaces `sizes`, `cyclic`, `shapes` and `scales`: move them into a view".into();
                return Err(Error::Setting { key: "views", problem });
            }
            (None, sizes, cyclic, shapes, scales) => vec![View {
                sizes: sizes.unwrap_or_default(),
                cyclic: cyclic.unwrap_or_default(),
                shapes: shapes.unwrap_or_default(),
                scales: scales.unwrap_or_default(),
                memberships: keys.memberships.unwrap_or_default(),
                every_box: keys.every_box.unwrap_or_default(),
                ranges: keys.ranges.unwrap_or_default(),
                half_widths: keys.half_widths.unwrap_or_default(),
            }],
        };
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
