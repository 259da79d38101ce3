//! Scores in, pictures and pages out.

mod page;
mod picture;

pub use page::Report;
pub use picture::Picture;
