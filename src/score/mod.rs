//! One frame in, a score for each landmark out. [`FrameScorer::score`] has the steps.

mod competition;
mod estimate;
mod explain;
mod frame;
mod proposals;
mod ranking;

pub(crate) use competition::{standardise, standardise_over_map};
pub(crate) use estimate::Estimate;
pub use explain::Explanation;
pub(crate) use frame::FrameScorer;
pub(crate) use proposals::Proposer;
pub use ranking::Match;
