//! Scores in, pictures and pages out.
