//! Frames in, a model out. A `trainer` gathers the frames, and `training` has the steps that follow, in order.

mod fine;
mod fit;
mod kept_frames;
pub(super) mod learning;
mod mean_frame;
mod measure;
mod notes;
mod one_place;
mod options;
mod placing;
mod progress;
mod rings;
#[cfg(feature = "files")]
mod run;
pub(super) mod schedule;
mod trainer;
mod training;
mod unknown;
mod waiting;
pub(super) mod warps;

pub use options::TrainOptions;
pub use progress::Progress;
pub use trainer::Trainer;
pub use training::Trained;
