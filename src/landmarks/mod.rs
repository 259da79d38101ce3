//! Runs in, a model out; then frames in, scores out.
//!
//! A [`Trainer`] makes a [`Model`], a model's [`Scorer`] gives each frame a score for each landmark, and an
//! [`Evaluation`] measures how good those are. A [`Mapper`] learns frames as they come, and closes loops.

#[cfg(feature = "files")]
mod run;
mod scorer;
mod training;

#[cfg(feature = "files")]
pub use run::{Scored, ScoredRun};
pub use scorer::Scorer;

pub use crate::error::Error;
pub use crate::eval::{Evaluation, Measures, Passes, PoseMeasures, Threshold};
pub use crate::map::Truth;
pub use crate::mapper::{Closure, Edge, Mapped, Mapper, PoseGraph};
pub use crate::model::{BoxUse, Config, LearnerConfig, Model};
pub use crate::score::{Explanation, Match};
pub use crate::track::Fix;
pub use crate::train::{Edit, Progress, TrainOptions, Trained, Trainer};

#[doc(hidden)]
pub use crate::train::Drive;
