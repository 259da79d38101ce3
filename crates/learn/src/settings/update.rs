//! The choices of how weights change, and of how a weighted sum becomes a prediction.

use serde::{Deserialize, Serialize};

/// How a step `g` changes the weight `w` of a box with attribute `x`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Algorithm {
    /// Gradient descent: `w += g x`. Give it a [`Step::Normalised`], as the default step diverges on all but tiny boxes.
    Gd,
    /// Unnormalised exponentiated gradient: `ln w += g x`.
    Egu,
    /// Normalised exponentiated gradient: EGU's update, then all weights are scaled back to their first total.
    Eg,
    /// EG±: EG on the attributes `x` and `-x`, which start with half of the weight each. A box can then count against a bag.
    EgPlusMinus,
}

/// The cost of a wrong prediction. Each update follows its negative gradient.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Loss {
    /// `(y - p)²`, for the label `y` and the prediction `p`.
    Square,
    /// `|y - p|`
    Absolute,
    /// `-y ln p - (1 - y) ln(1 - p)`. It needs [`Transfer::Sigmoid`].
    Log,
}

/// How the step `g` follows from the error.
///
/// With a [`Loss`] other than the square, or with a sigmoid, `error` means minus half the derivative of the
/// loss with respect to `raw`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Step {
    /// `g = 2 η error`, for this η.
    Fixed(f64),
    /// Removes this fraction of the error: `g` is divided by `‖x‖²` for GD, and by `Σ w x²` for the others,
    /// where `|g| max x` is also capped at 2.
    Normalised(f64),
}

/// How the weighted sum `raw` becomes the output whose error is measured.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Transfer {
    /// `raw`, but `min(raw, 1)` for EGU, as the loss bounds need. It is reported clamped to `0..=1`.
    Identity,
    /// `clamp(raw - offset, floor, 1)`.
    Clamp {
        /// What is subtracted from `raw`.
        offset: f64,
        /// The lowest output and the lowest label: 0, or below it for a margin.
        floor: f64,
    },
    /// `1 / (1 + exp(offset - raw))`.
    Sigmoid {
        /// The `raw` that gives one half.
        offset: f64,
    },
}

/// One output's prediction for one trial.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[non_exhaustive]
pub struct Prediction {
    /// The weighted sum of the attributes.
    pub raw: f64,
    /// The predicted label: `raw` after the [`Transfer`].
    pub value: f64,
}

impl Algorithm {
    pub(crate) fn keeps_total(self) -> bool {
        matches!(self, Self::Eg | Self::EgPlusMinus)
    }

    /// The sign of each of a box's weights.
    pub(crate) fn signs(self) -> &'static [f64] {
        if self == Self::EgPlusMinus { &[1.0, -1.0] } else { &[1.0] }
    }
}

impl Loss {
    /// The loss of a prediction's [`value`](Prediction::value). Log loss is capped near 36, so that it stays
    /// finite when a sigmoid rounds to 0 or 1.
    pub fn of(self, label: f64, prediction: f64) -> f64 {
        let negative_log = |chance: f64| -chance.clamp(f64::EPSILON, 1.0).ln();
        match self {
            Self::Square => (label - prediction).powi(2),
            Self::Absolute => (label - prediction).abs(),
            Self::Log => label * negative_log(prediction) + (1.0 - label) * negative_log(1.0 - prediction),
        }
    }
}

impl Transfer {
    pub(crate) fn floor(self) -> f64 {
        match self {
            Self::Identity | Self::Sigmoid { .. } => 0.0,
            Self::Clamp { floor, .. } => floor,
        }
    }

    pub(crate) fn predict(self, raw: f64) -> Prediction {
        let shifted = match self {
            Self::Identity => raw,
            Self::Clamp { offset, .. } => raw - offset,
            Self::Sigmoid { offset } => (1.0 + (offset - raw).exp()).recip(),
        };
        Prediction { raw, value: shifted.clamp(self.floor(), 1.0) }
    }
}
