//! Frames in, a model out. A `trainer` gathers the frames, and `training` has the steps that follow, in order.

mod fine;
mod fit;
mod gathered;
pub(super) mod kept_frames;
pub(super) mod learning;
pub(super) mod mean_frame;
mod measure;
pub(super) mod memory;
pub(super) mod names;
mod notes;
mod one_place;
mod options;
pub(super) mod part;
pub(super) mod placing;
mod progress;
mod rings;
mod room;
#[cfg(feature = "files")]
mod run;
pub(super) mod schedule;
#[cfg(feature = "report")]
mod shown;
mod site;
mod trainer;
mod training;
mod unknown;
pub(super) mod waiting;
pub(super) mod warps;

pub use options::TrainOptions;
pub(super) use progress::Monitor;
pub use progress::Progress;
#[cfg(feature = "report")]
pub(crate) use shown::TrainingFrames;
pub use trainer::Trainer;
pub use training::Trained;
pub(super) use training::{adapt, assemble};
