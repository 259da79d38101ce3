//! A return to an earlier frame.

use crate::input::Pose;

/// A loop closure: the robot is again where it was at an earlier frame.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Closure {
    /// The earlier frame's number, counting all that the mapper was given from 0.
    pub frame: usize,
    /// From 0 to 1: how sure it is.
    pub score: f64,
    /// For scans and clouds, the sensor's pose as seen from its pose at the earlier frame.
    pub pose: Option<Pose>,
    /// The inverse of that pose's covariance over x, y and heading, on the axes of the later frame, as g2o takes it.
    pub information: Option<[[f64; 3]; 3]>,
}

impl Closure {
    /// The score that a closure needs unless another is asked for.
    pub const DEFAULT_MIN_SCORE: f64 = 0.5;
}
