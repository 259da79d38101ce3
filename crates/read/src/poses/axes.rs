//! Splits rotations into headings and one attitude. No source says which axis is up or which way it looks.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2};

use glam::{DQuat, DVec3};

use crate::pose::Attitude;

/// The axes of a source of poses, as measured from its rotations.
pub struct Axes {
    /// As in KITTI and visual odometry, where the world is the first camera frame. Otherwise z is up.
    y_is_down: bool,
    /// As cameras and the sensor head of EuRoC do. Otherwise x is ahead.
    looks_along_z: bool,
    /// The mean of the world's up in the tracked frame. The more the frame sways, the shorter it is.
    pub up: DVec3,
    /// The mean rotation from the tracked frame to level axes, with x ahead and z up.
    pub level: DQuat,
}

impl Axes {
    /// A vehicle turns about the vertical, so that is the world's axis that it sees most steadily. If it hardly
    /// turns, `travels_along_z` decides.
    pub fn of(rotations: &[DQuat], travels_along_z: bool) -> Self {
        let [y, z] = [DVec3::Y, DVec3::Z].map(|axis| seen(rotations, axis));
        let lead = y.length() - z.length();
        Self::new(rotations, y.y > 0.8 && if lead.abs() > 0.05 { lead > 0.0 } else { travels_along_z })
    }

    pub fn new(rotations: &[DQuat], y_is_down: bool) -> Self {
        let up = seen(rotations, if y_is_down { DVec3::NEG_Y } else { DVec3::Z });
        let DVec3 { x, y, z } = up.normalize_or(DVec3::Z);
        let is_camera_looking_down = y < -x.abs() && (-0.9..0.0).contains(&z);
        let looks_along_z = z.abs() < FRAC_1_SQRT_2 || is_camera_looking_down;
        let axes = Self { y_is_down, looks_along_z, up, level: DQuat::IDENTITY };
        let rests = rotations.iter().map(|&it| DQuat::from_rotation_z(-axes.heading(it)) * axes.z_up() * it);
        // A quaternion and its negative are the same rotation.
        let sum = rests.reduce(|sum, next| if sum.dot(next) < 0.0 { sum - next } else { sum + next });
        Self { level: sum.map_or(axes.level, DQuat::normalize), ..axes }
    }

    /// Turns the world so that z is up.
    fn z_up(&self) -> DQuat {
        if self.y_is_down { DQuat::from_rotation_x(-FRAC_PI_2) } else { DQuat::IDENTITY }
    }

    /// Anticlockwise from the world's x axis, seen from above.
    pub fn heading(&self, rotation: DQuat) -> f64 {
        let ahead = rotation * if self.looks_along_z { DVec3::Z } else { DVec3::X };
        if self.y_is_down { ahead.z } else { ahead.y }.atan2(ahead.x)
    }

    pub fn attitude(&self) -> Attitude {
        let up = if self.y_is_down { DVec3::NEG_Y } else { DVec3::Z };
        Attitude { up: up.into(), rotation: (self.z_up().inverse() * self.level).to_array() }
    }

    pub fn describe(&self) -> String {
        let (up, ahead) =
            (if self.y_is_down { "y down" } else { "z up" }, if self.looks_along_z { 'z' } else { 'x' });
        format!("{up}, looking along {ahead}")
    }
}

/// The mean direction of a world's axis in the tracked frame.
fn seen(rotations: &[DQuat], axis: DVec3) -> DVec3 {
    rotations.iter().map(|rotation| rotation.inverse() * axis).sum::<DVec3>() / rotations.len() as f64
}
