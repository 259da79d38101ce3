//! What a user may choose about a model.

use serde::{Deserialize, Serialize};

use crate::extract;
use crate::learn::Algorithm;

/// A config file. What is left out is chosen from the sensor and the training data.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    /// How a frame becomes points.
    pub extract: extract::Config,
    /// How points become scores.
    pub learner: LearnerConfig,
}

/// The `[learner]` table of a config.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct LearnerConfig {
    /// How weights change.
    pub algorithm: Option<Algorithm>,
    /// Each box shape's half-width on each axis of the grid.
    pub shapes: Option<Vec<Vec<u64>>>,
    /// The share of its error that a trial corrects.
    pub step: Option<f64>,
    /// How many times to go through the training frames.
    pub passes: Option<u32>,
    /// How far below 0 the target falls for a frame far from a place.
    pub margin: Option<f64>,
    /// Whether scoring tries an image at several shifts, and a scan at every heading.
    pub search: Option<bool>,
    /// How a camera's boxes over patches are used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub boxes: Option<BoxUse>,
    /// Whether to try other settings, and calibrate the scores, on frames that are held back.
    pub fit: Option<bool>,
    /// The most memory that the weights may take in training, in megabytes.
    pub memory_mb: Option<u64>,
}

/// A value of `learner.boxes`. All but the default are there to measure what each part is worth.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum BoxUse {
    /// They have room to move, and the learner weighs them. This is the default.
    Learned,
    /// They have room to move, and equal weights.
    Equal,
    /// They all move together, and have equal weights.
    Rigid,
    /// The tables decide alone, which is faster.
    None,
}
