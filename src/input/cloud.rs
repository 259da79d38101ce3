//! A point cloud.

use std::fmt;

use super::frame::{FrameError, require};

/// Points around a lidar, a depth camera or an imaging sonar.
#[derive(Clone, PartialEq)]
pub struct Cloud {
    points: Vec<[f32; 3]>,
}

impl Cloud {
    /// The most points in a cloud.
    pub(crate) const MAX_POINTS: usize = 1 << 23;

    /// Takes points measured from the sensor, with `x` ahead, `y` to the left and `z` up. A flat sensor gives 0 for `z`.
    /// A point that is not finite, or is at the sensor itself, means that there was no return, and is dropped.
    pub fn new(mut points: Vec<[f32; 3]>) -> Result<Self, FrameError> {
        Self::check_size(points.len())?;
        points.retain(|point| point.iter().all(|axis| axis.is_finite()) && *point != [0.0; 3]);
        Ok(Self { points })
    }

    pub(crate) fn check_size(points: usize) -> Result<(), FrameError> {
        require(points <= Self::MAX_POINTS, || {
            format!("the cloud has {points} points; it may have {}, so thin it", Self::MAX_POINTS)
        })
    }

    /// All finite. There may be none.
    pub fn points(&self) -> &[[f32; 3]] {
        &self.points
    }

    /// Gives the points' buffer back, to fill with the next cloud.
    pub fn into_points(self) -> Vec<[f32; 3]> {
        self.points
    }
}

impl fmt::Debug for Cloud {
    /// Leaves out the points, which may be millions.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cloud").field("points", &self.points.len()).finish_non_exhaustive()
    }
}
