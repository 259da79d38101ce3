//! A frame in, a score for each landmark out.

mod explain;
mod locate;
mod route;
#[cfg(feature = "files")]
mod run;
mod scorer;

pub use explain::Explanation;
#[cfg(feature = "files")]
pub use run::{Scored, ScoredRun};
pub use scorer::Scorer;
