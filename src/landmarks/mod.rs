//! Runs in, a model out; then frames in, scores out.
//!
//! A [`Trainer`] makes a [`Model`], a model's [`Scorer`] gives each frame a score for each landmark, and an
//! [`Evaluation`] measures how good those are. [`Scorer::score`] is the whole pipeline in a few lines, and the
//! place to start reading. A [`Mapper`] learns frames as they come, and closes loops.

// A module uses only those in its own group and in the groups above.
mod config;
mod error;
mod map;
mod walls;

mod estimate;

mod calibration;
mod fine;
mod fix;
mod learner_settings;
mod lookup;
mod training_frame;

mod model;

mod format;
mod measures;
#[cfg(feature = "files")]
mod parallel;
mod passes;
mod pose_measures;
mod ranking;
mod rejection;
mod score;

mod train;

mod edit;
mod mapper;

pub use config::{Config, LearnerConfig};
pub use edit::Edit;
pub use error::Error;
pub use fix::Fix;
pub use map::Truth;
pub use mapper::{Closure, Mapped, Mapper};
pub use measures::{Evaluation, Measures, Threshold};
pub use model::Model;
pub use passes::Passes;
pub use pose_measures::PoseMeasures;
pub use ranking::Match;
pub use score::{Explanation, Scorer};
#[cfg(feature = "files")]
pub use score::{Scored, ScoredRun};
#[cfg(feature = "report")]
pub(crate) use train::TrainingFrames;
pub use train::{Progress, TrainOptions, Trained, Trainer};
