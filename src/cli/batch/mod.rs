//! What `score`, `locate` and `eval` share: a model is run over each frame of some runs.

mod frames;
pub mod runs;
mod tables;

pub use frames::{Batch, BatchArgs};
pub use tables::{TableArgs, table_paths};
