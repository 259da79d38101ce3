//! How a source of poses is turned, apart from its heading.

use std::f64::consts::FRAC_1_SQRT_2;

use glam::DQuat;
use serde::{Deserialize, Serialize};

/// What a [`Pose`](super::Pose) leaves out of a rotation: which way is up, and how the tracked frame is mounted.
/// The default is a level body, with x ahead and z up.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Attitude {
    /// A unit vector in the poses' coordinates. Headings turn about it.
    pub up: [f64; 3],
    /// The quaternion `[x, y, z, w]` at a heading of 0.
    pub rotation: [f64; 4],
}

impl Attitude {
    /// A level camera in KITTI's coordinates, where y is down and the ground is the x-z plane.
    pub const Y_DOWN: Self =
        Self { up: [0.0, -1.0, 0.0], rotation: [0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2] };

    /// The quaternion `[x, y, z, w]` that the source would give for a heading in radians.
    pub fn quaternion(&self, heading: f64) -> [f64; 4] {
        (DQuat::from_axis_angle(self.up.into(), heading) * DQuat::from_array(self.rotation)).to_array()
    }
}

impl Default for Attitude {
    fn default() -> Self {
        Self { up: [0.0, 0.0, 1.0], rotation: [0.0, 0.0, 0.0, 1.0] }
    }
}
