//! Turns a label into a step. The loss, transfer and step rule affect only this one number in each trial, so
//! the compressed (virtual) weights stay exact with all of them.

use crate::{Algorithm, Config, Loss, Prediction, Step, Transfer};

/// The most that a normalised step may add to a log-weight. The step is only right to first order.
const MAX_LOG_CHANGE: f64 = 2.0;

/// The step for one output. `response` is how fast `raw` grows with the step, and `peak` the largest attribute.
pub(super) fn step(config: &Config, prediction: Prediction, label: f64, response: f64, peak: f64) -> f64 {
    let error = match (config.transfer, config.algorithm) {
        (Transfer::Identity, Algorithm::Gd | Algorithm::Eg | Algorithm::EgPlusMinus) => {
            label - prediction.raw
        }
        _ => label - prediction.value,
    };
    if error.abs() <= config.dead_zone {
        return 0.0;
    }
    // A clamp is treated as having slope 1 everywhere. With its true slope of 0, a clamped output would never
    // be updated again.
    let slope = match config.transfer {
        Transfer::Sigmoid { .. } => prediction.value * (1.0 - prediction.value),
        Transfer::Identity | Transfer::Clamp { .. } => 1.0,
    };
    let error = match config.loss {
        Loss::Square => error * slope,
        Loss::Absolute => error.signum() * slope / 2.0,
        // The sigmoid's derivative, `p (1 - p)`, cancels the denominator of the log loss's derivative.
        Loss::Log => error / 2.0,
    };
    match (config.step, config.algorithm) {
        (Step::Fixed(eta), _) => 2.0 * eta * error,
        _ if response <= 0.0 => 0.0,
        (Step::Normalised(rate), Algorithm::Gd) => rate * error / response,
        (Step::Normalised(rate), _) => {
            (rate * error.abs() / response).min(MAX_LOG_CHANGE / peak).copysign(error)
        }
    }
}
