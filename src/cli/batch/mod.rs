//! What `score`, `locate` and `eval` share: a model is run over each frame of some runs.

mod frames;
mod tables;

pub use frames::{Batch, BatchArgs};
pub use tables::{TableArgs, table_paths};
