//! Learning while driving. `Mapping::add` is the work for one frame, and the place to start reading.

mod blocks;
mod closure;
mod drift;
mod driving;
mod graph;
mod mapping;
mod path;
mod places;
#[cfg(feature = "files")]
mod run;
mod saved;
mod start;
mod tracker;

pub use closure::Closure;
pub(crate) use drift::close_loops;
pub use driving::{Mapped, Mapper};
pub use graph::{Edge, PoseGraph};
