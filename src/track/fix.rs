//! A pose, with how sure it is.

use crate::input::Pose;

/// Where the robot is, in the coordinates of the training poses.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Fix {
    /// It has a heading if the training frames had.
    pub pose: Pose,
    /// The probability that the pose is within one radius of the truth and, for scans and clouds, within 20°.
    pub confidence: f64,
    /// Of the position, on the model's [axes](crate::landmarks::Model::axes). It is 0 on an axis that the model does not have.
    pub covariance: [[f64; 2]; 2],
    /// In radians squared.
    pub heading_variance: Option<f64>,
}

impl Fix {
    /// The confidence that a pose needs unless another is asked for.
    pub const DEFAULT_MIN_CONFIDENCE: f64 = 0.9;
}
