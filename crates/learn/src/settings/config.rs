//! All the settings of a learner, and their checks.

use super::{Aggregation, Algorithm, Loss, Step, Transfer, View};
use crate::error::{Error, require};

/// The settings of a [`Learner`](crate::Learner), which checks them when it is made.
///
/// Start from [`Config::new`] and assign to the fields, or deserialise the keys of a `nearmark learn` config file.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Config {
    /// The grids. A trial has one bag for each.
    pub views: Vec<View>,
    /// How many predictions are learned side by side.
    pub outputs: usize,
    /// How a box's attribute comes from its points' memberships.
    pub aggregation: Aggregation,
    /// The rule that updates the weights.
    pub algorithm: Algorithm,
    /// The loss that the updates reduce.
    pub loss: Loss,
    /// The size of each update.
    pub step: Step,
    /// The initial value of the weights.
    pub initial: Initial,
    /// How the weighted sum becomes a prediction.
    pub transfer: Transfer,
    /// Errors no larger than this change nothing.
    pub dead_zone: f64,
    /// Whether to subtract the mean attributes of the bags given to [`centre_on`](crate::Learner::centre_on). GD only.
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

    pub(crate) fn boxes(&self) -> f64 {
        self.views.iter().map(View::boxes).sum()
    }

    pub(crate) fn initial_weight(&self) -> f64 {
        match self.initial {
            Initial::Reciprocal => self.boxes().recip(),
            Initial::Uniform(weight) => weight,
        }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        require(!self.views.is_empty(), "views", || "needs at least one view".into())?;
        self.views.iter().try_for_each(View::check)?;
        self.aggregation.check(self.transfer.floor())?;
        require(self.outputs > 0, "outputs", || "must be at least 1".into())?;
        let (key, rate) = match self.step {
            Step::Fixed(eta) => ("eta", eta),
            Step::Normalised(step) => ("step", step),
        };
        require(rate.is_finite() && rate > 0.0, key, || format!("must be finite and above 0, not {rate}"))?;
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
