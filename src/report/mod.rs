//! Scores in, pictures and pages out.

mod encode;
mod page;
mod picture;

pub use page::{LoopReport, Report};
pub use picture::Picture;
