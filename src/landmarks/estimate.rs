//! All that scoring has found out about one frame.

use super::walls::{Fit, Outline};

/// Each step of [`Scorer::score`](super::Scorer::score) fills in its part, and hands the value on to the next.
#[derive(Debug, Clone, Default)]
pub(crate) struct Estimate {
    // From the look-up.
    /// For each place, the learner's output: about the frame's nearness to it. Empty for a flat or silent frame.
    pub raws: Vec<f32>,
    /// The place that each raw score is for, if only some were searched. Otherwise it is empty.
    pub searched: Vec<usize>,
    /// For each place, the index of the shift or heading at which the frame matched it best. 0 without a search.
    pub alignments: Vec<u8>,
    /// From 0 to 1: how unlike the site as a whole the frame is.
    pub unfamiliarity: f32,
    /// The frame's correlation with the mean training frame.
    pub correlation: f32,
    /// The cosine of the angle between the frame and the best place's table.
    pub cosine: f32,

    // From the calibration.
    /// For each place, the probability that the frame was taken there. What is missing from a total of 1 is the
    /// probability of somewhere else. Empty if the places do not compete.
    pub posterior: Vec<f32>,
    /// Whether the frame seems to be from none of the places.
    pub fits_nowhere: bool,
    /// For each landmark, the frame's expected nearness. The route filter may revise these.
    pub scores: Vec<f32>,

    // From the search among the walls, if a pose is wanted.
    pub outline: Outline,
    /// The poses at which the outline fits best.
    pub fits: Vec<Fit>,
}
