//! Scores in, pictures and pages out.

mod picture;

pub use picture::Picture;
