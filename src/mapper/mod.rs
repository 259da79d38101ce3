//! Learning while driving. `Mapping::add` is the work for one frame, and the place to start reading.

mod blocks;
mod closure;
mod driving;
mod mapping;
mod places;
#[cfg(feature = "files")]
mod run;
mod saved;
mod start;
mod tracker;

pub use closure::Closure;
pub use driving::{Mapped, Mapper};
