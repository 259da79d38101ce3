//! Scores and poses in, measures of their accuracy out.

mod measures;
mod passes;
mod pose_measures;

pub use measures::Threshold;
pub use measures::{Evaluation, Measures};
pub use passes::Passes;
pub use pose_measures::PoseMeasures;
