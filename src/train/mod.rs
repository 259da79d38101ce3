//! Frames in, a model out. A `trainer` gathers the frames, and `training` has the steps that follow, in order.

mod bare;
pub(crate) mod boxes;
mod check;
mod consistency;
mod descent;
mod drive;
mod edit;
mod fine;
mod fit;
mod floors;
mod gathered;
mod held_back;
mod keep;
pub(crate) mod learning;
pub(crate) mod mean_frame;
mod measure;
mod notes;
mod one_place;
mod options;
pub(crate) mod part;
mod progress;
mod pupil;
mod rings;
mod room;
#[cfg(feature = "files")]
mod run;
pub(crate) mod schedule;
#[cfg(feature = "report")]
mod shown;
#[cfg(test)]
#[cfg(feature = "files")]
mod tests;
mod trainer;
mod training;
mod wall_map;
mod warps;

pub use drive::Drive;
pub use edit::Edit;
pub(crate) use keep::{Memory, Numbered, is_still};
pub use options::TrainOptions;
pub(crate) use part::{Effort, PLACES};
pub(crate) use progress::Monitor;
pub use progress::Progress;
#[cfg(feature = "report")]
pub(crate) use shown::TrainingFrames;
pub use trainer::Trainer;
pub use training::Trained;
pub(crate) use training::{adapt, assemble};
