//! Runs in, a model out; then frames in, scores out.
//!
//! A [`Trainer`] makes a [`Model`], and a model's [`Scorer`] gives each frame a score for each landmark.
//! [`Scorer::score`] is the whole pipeline in a few lines, and the place to start reading.

mod advice;
mod baseline;
mod calibration;
#[cfg(test)]
mod colour_tests;
mod config;
mod error;
mod evidence;
mod explain;
mod file;
mod fit;
mod kernel;
mod lesson;
mod map;
mod matcher;
mod measures;
mod memory;
mod model;
mod nearness;
mod options;
mod placing;
mod recipe;
mod route;
mod scorer;
#[cfg(feature = "files")]
mod stream;
mod syllabus;
mod tables;
mod teach;
mod trainer;
mod training;
mod visits;

pub use config::{Config, LearnerConfig};
pub use error::Error;
pub use explain::Explanation;
pub use lesson::Truth;
pub use measures::{Evaluation, Measures, Threshold};
pub use model::Model;
pub use options::TrainOptions;
pub use scorer::Scorer;
#[cfg(feature = "files")]
pub use stream::{Scored, ScoredRun};
pub use trainer::Trainer;
pub use training::{Progress, Trained};
pub use visits::{Moment, Visit, Visits};
