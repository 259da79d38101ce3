//! Scores and poses in, measures of their accuracy out.

mod changes;
#[cfg(feature = "files")]
#[cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
pub(crate) mod fleet;
mod measures;
mod passes;
mod pose_measures;

pub use measures::Threshold;
pub use measures::{Evaluation, Measures};
pub use passes::Passes;
pub use pose_measures::PoseMeasures;
