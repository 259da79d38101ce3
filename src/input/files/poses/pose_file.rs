//! The contents of a trajectory file.

use crate::input::{Attitude, Pose};

/// A TUM, KITTI, EuRoC or CSV trajectory.
#[derive(Debug, Clone)]
pub struct PoseFile {
    pub(super) description: String,
    pub(super) times: Vec<f64>,
    pub(super) poses: Vec<Pose>,
    pub(super) attitude: Attitude,
}

impl PoseFile {
    /// The format, and which axes were taken to be up and ahead.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// In the file's order and coordinates; never empty.
    pub fn poses(&self) -> &[Pose] {
        &self.poses
    }

    /// Seconds, one for each pose.
    pub fn times(&self) -> Option<&[f64]> {
        (!self.times.is_empty()).then_some(&self.times)
    }
}
