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
#[cfg(feature = "report")]
mod shown;
mod site;
mod trainer;
mod training;
mod unknown;
mod waiting;
pub(super) mod warps;

pub use options::TrainOptions;
pub use progress::Progress;
#[cfg(feature = "report")]
pub(crate) use shown::TrainingFrames;
pub use trainer::Trainer;
pub use training::Trained;
