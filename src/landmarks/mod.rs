//! Runs in, a model out; then frames in, scores out.
//!
//! A [`Trainer`] makes a [`Model`], a model's [`Scorer`] gives each frame a score for each landmark, and an
//! [`Evaluation`] measures how good those are. [`Scorer::score`] is the whole pipeline in a few lines, and the
//! place to start reading.

// A module uses only those in its own group and in the groups above.
mod config;
mod error;
mod estimate;
mod map;

mod calibration;
mod fine;
mod learner_settings;
mod lookup;
mod training_frame;

mod model;

mod format;
mod measures;
#[cfg(feature = "files")]
mod parallel;
mod ranking;
mod rejection;
mod score;

mod train;

pub use config::{Config, LearnerConfig};
pub use error::Error;
pub use map::Truth;
pub use measures::{Evaluation, Measures, Threshold};
pub use model::Model;
pub use ranking::Match;
pub use score::{Explanation, Scorer};
#[cfg(feature = "files")]
pub use score::{Scored, ScoredRun};
pub use train::{Progress, TrainOptions, Trained, Trainer};
