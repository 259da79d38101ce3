//! One frame in, a score for each landmark out. [`FrameScorer::score`] has the steps.

mod competition;
mod estimate;
mod explain;
mod frame;
mod ranking;
mod scan_match;

pub(crate) use competition::{lead, standardise, standardise_over_map};
pub(crate) use estimate::Estimate;
pub use explain::Explanation;
pub(crate) use frame::FrameScorer;
pub use ranking::Match;
