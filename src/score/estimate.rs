//! All that scoring has found out about one frame.

use crate::tables::Lookup;
use crate::walls::{Fit, Outline};

/// Each step of scoring fills in its part, and hands the value on to the next.
#[derive(Debug, Clone, Default)]
pub(crate) struct Estimate {
    pub lookup: Lookup,

    // From the calibration.
    /// For each place, the probability that the frame was taken there. Empty if the places do not compete.
    pub posterior: Vec<f32>,
    /// The probability of any place, whether it was searched or not.
    pub on_map: f32,
    /// For each landmark, the frame's expected nearness. The route filter may revise these.
    pub scores: Vec<f32>,

    // From the search among the walls, if a pose is wanted.
    pub outline: Outline,
    /// The poses at which the outline fits best, each after its floor.
    pub fits: Vec<(usize, Fit)>,
}
