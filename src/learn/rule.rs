//! From a weighted sum to a prediction, and from a label to a step. These only ever choose one number
//! for each trial, which is why the virtual weights stay exact under all of them.

use serde::{Deserialize, Serialize};

use super::Config;

/// The most that a normalised EGU step may add to a log-weight. The step is only right to first order.
const MAX_LOG_CHANGE: f64 = 2.0;

/// How a step `g` changes the weight `w` of a box with attribute `x`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Algorithm {
    /// Gradient descent: `w += g x`.
    Gd,
    /// Unnormalised exponentiated gradient: `ln w += g x`.
    Egu,
}

/// How the step `g` follows from the error.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Step {
    /// `g = 2 η error`, for this η.
    Fixed(f64),
    /// Removes this fraction of the error: `g` is divided by `‖x‖²` for GD, and by `Σ w x²` for EGU,
    /// where `|g| max x` is also capped at 2.
    Normalised(f64),
}

/// How the weighted sum `raw` becomes the output whose error is measured.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Transfer {
    /// `raw` for GD and `min(raw, 1)` for EGU, as the loss bounds need. It is reported clamped to `0..=1`.
    Identity,
    /// `clamp(raw - offset, floor, 1)`.
    Clamp {
        /// What is subtracted from `raw`.
        offset: f64,
        /// The lowest output and the lowest label: 0, or below it for a margin.
        floor: f64,
    },
}

/// One output's answer for one frame.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[non_exhaustive]
pub struct Prediction {
    /// The weighted sum of the attributes. It is not finite if too large a step made the weights diverge.
    pub raw: f64,
    /// `raw` after the [`Transfer`].
    pub value: f64,
}

impl Transfer {
    pub(super) fn floor(self) -> f64 {
        match self {
            Self::Identity => 0.0,
            Self::Clamp { floor, .. } => floor,
        }
    }

    pub(super) fn predict(self, raw: f64) -> Prediction {
        let shifted = match self {
            Self::Identity => raw,
            Self::Clamp { offset, .. } => raw - offset,
        };
        Prediction { raw, value: shifted.clamp(self.floor(), 1.0) }
    }
}

/// The step for one output. `response` is how fast `raw` grows with the step, and `peak` the largest attribute.
pub(super) fn step(config: &Config, prediction: Prediction, label: f64, response: f64, peak: f64) -> f64 {
    let error = match (config.transfer, config.algorithm) {
        (Transfer::Identity, Algorithm::Gd) => label - prediction.raw,
        _ => label - prediction.value,
    };
    match (config.step, config.algorithm) {
        _ if error.abs() <= config.dead_zone => 0.0,
        (Step::Fixed(eta), _) => 2.0 * eta * error,
        _ if response <= 0.0 => 0.0,
        (Step::Normalised(rate), Algorithm::Gd) => rate * error / response,
        (Step::Normalised(rate), Algorithm::Egu) => {
            (rate * error.abs() / response).min(MAX_LOG_CHANGE / peak).copysign(error)
        }
    }
}
