//! The ways to turn the memberships of a bag's points into one number.

use serde::{Deserialize, Serialize};

use super::Prediction;
use crate::error::{Error, require};

/// How a box's attribute comes from its points' memberships.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Aggregation {
    /// Their weighted mean.
    Average,
    /// The largest: some point is in the box. A point's weight only matters if it is 0, which leaves it out.
    Max,
    /// The smallest: every point is in the box. Weights are read as for `Max`.
    Min,
    /// The paper's substitute for `Min`: `Max` learns `1 - label`, and the result is 1 minus its prediction.
    MinComplement,
}

impl Aggregation {
    /// Turns a label into what the weights learn, and their output back into a prediction.
    pub(crate) fn orient(self, value: f64) -> f64 {
        if self == Self::MinComplement { 1.0 - value } else { value }
    }

    pub(crate) fn answer(self, prediction: Prediction) -> Prediction {
        Prediction { value: self.orient(prediction.value), ..prediction }
    }

    pub(super) fn check(self, floor: f64) -> Result<(), Error> {
        require(self != Self::MinComplement || floor >= 0.0, "floor", || {
            "must be 0 with \"min_complement\": the complement of a label below 0 is out of reach".into()
        })
    }
}
