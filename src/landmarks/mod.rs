//! Runs in, a model out; then frames in, scores out.
//!
//! A [`Trainer`] makes a [`Model`], a model's [`Scorer`] gives each frame a score for each landmark, and an
//! [`Evaluation`] measures how good those are. [`Scorer::score`] is the whole pipeline in a few lines, and the
//! place to start reading.

mod config;
mod error;
mod lookup;
mod map;
mod measures;
mod model;
#[cfg(feature = "files")]
mod parallel;
mod score;
mod train;

pub use config::{Config, LearnerConfig};
pub use error::Error;
pub use map::Truth;
pub use measures::{Evaluation, Measures, Threshold};
pub use model::Model;
pub use score::{Explanation, Scorer};
#[cfg(feature = "files")]
pub use score::{Scored, ScoredRun};
pub use train::{Progress, TrainOptions, Trained, Trainer};
