//! What the user chooses: the boxes, how a bag gives them attributes, and how weights change.

mod aggregation;
mod config;
mod file;
mod membership;
mod real;
mod sample;
mod update;
mod view;

pub use aggregation::Aggregation;
pub use config::{Config, Initial};
pub(crate) use file::Keys;
pub use membership::Membership;
pub use update::{Algorithm, Loss, Prediction, Step, Transfer};
pub(crate) use view::Sample;
pub use view::View;
