//! One frame of a folder or manifest.

use std::path::PathBuf;

use crate::pose::Pose;

/// A frame's file, and what a folder or manifest says about it.
#[derive(Default)]
pub struct Entry {
    /// Relative to the run's folder.
    pub file: PathBuf,
    pub time: Option<f64>,
    pub pose: Option<Pose>,
    pub labels: Option<Vec<(String, f64)>>,
}

impl Entry {
    pub fn new(file: impl Into<PathBuf>) -> Self {
        Self { file: file.into(), ..Self::default() }
    }
}
