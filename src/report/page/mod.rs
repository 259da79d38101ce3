//! One self-contained HTML page on how a model scored some runs.

mod charts;
mod collect;
mod comparison;
mod fleet;
mod html;
mod loops;
mod map;
mod markup;
mod mistakes;
mod plot;
mod poses;
mod thumbnail;
mod timeline;

pub use collect::Report;
pub use loops::LoopReport;
