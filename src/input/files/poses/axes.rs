//! Headings from rotations. No trajectory format says which axis is up or which way the sensor looks.

use crate::input::Pose;

/// A rotation matrix, stored by rows. Its columns are the sensor's axes in world coordinates.
pub(super) type Rotation = [[f64; 3]; 3];

/// How far from unit length rounding may leave a quaternion or an axis.
const ROUNDING: f64 = 0.05;

/// `None` unless it has unit length.
pub(super) fn from_quaternion(quaternion: [f64; 4]) -> Option<Rotation> {
    let length = quaternion.iter().map(|part| part * part).sum::<f64>().sqrt();
    let [x, y, z, w] = quaternion.map(|part| part / length);
    ((length - 1.0).abs() < ROUNDING).then_some([
        [1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y - z * w), 2.0 * (x * z + y * w)],
        [2.0 * (x * y + z * w), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z - x * w)],
        [2.0 * (x * z - y * w), 2.0 * (y * z + x * w), 1.0 - 2.0 * (x * x + y * y)],
    ])
}

pub(super) fn is_rotation(rows: &Rotation) -> bool {
    let dot = |a: usize, b: usize| (0..3).map(|at| rows[a][at] * rows[b][at]).sum::<f64>();
    (0..3).all(|a| (0..3).all(|b| (dot(a, b) - f64::from(a == b)).abs() < 2.0 * ROUNDING))
}

/// The conventions in use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Axes {
    /// ROS and laser odometry.
    Body,
    /// The cameras of TUM RGB-D and the sensor head of EuRoC.
    Camera,
    /// KITTI and visual odometry, where the world is the first camera frame.
    FirstCamera,
}

impl Axes {
    /// Guesses the convention. A vehicle turns about the vertical axis, so the axis whose direction changes
    /// least is the vertical one.
    pub(super) fn of(poses: &[Pose], rotations: &[Rotation]) -> Self {
        let steadiness = |axis: usize| {
            rotations.iter().map(|rotation| rotation[axis][axis]).sum::<f64>() / rotations.len() as f64
        };
        let extent = |axis: usize| {
            let values = poses.iter().map(|pose| pose.position[axis]);
            values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
        };
        let (y, z) = (steadiness(1), steadiness(2).abs());
        // If the vehicle hardly turns, use the positions instead: it moves further horizontally than
        // vertically.
        let y_is_vertical = if (y - z).abs() > 0.05 { y > z } else { extent(2) > extent(1) };
        if y > 0.8 && y_is_vertical { Self::FirstCamera } else { Self::with_z_up(rotations) }
    }

    pub(super) fn with_z_up(rotations: &[Rotation]) -> Self {
        let upright = rotations.iter().map(|rotation| rotation[2][2].abs()).sum::<f64>();
        if upright > 0.9 * rotations.len() as f64 { Self::Body } else { Self::Camera }
    }

    /// Anticlockwise from the world's x axis, seen from above.
    pub(super) fn heading(self, [x, y, z]: &Rotation) -> f64 {
        match self {
            Self::Body => y[0].atan2(x[0]),
            Self::Camera => y[2].atan2(x[2]),
            Self::FirstCamera => z[2].atan2(x[2]),
        }
    }

    pub(super) fn describe(self) -> &'static str {
        match self {
            Self::Body => "z up, looking along x",
            Self::Camera => "z up, looking along z",
            Self::FirstCamera => "y down, looking along z",
        }
    }
}
