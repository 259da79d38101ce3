//! The coordinates of a map whose basis is [`Basis::Tracked`](crate::map::Basis::Tracked).
//!
//! Learning needs only to know which frames are near which, so steps and segments are laid out as coordinates whose
//! distances say that. Only this file knows how. Whatever needs real poses refuses such a map.

use crate::input::Pose;
use crate::map::Map;

/// Segments are this many radii apart, so that nothing in one is near anything in another.
const SEGMENT_GAP: f64 = 10.0;

pub(super) fn at_step(step: u64) -> Pose {
    Pose::at(step as f64, 0.0, 0.0)
}

pub(super) fn step_of(pose: &Pose) -> u64 {
    (pose.position[0] as u32).into()
}

pub(super) fn in_segment(map: &Map, segment: u32, mut pose: Pose) -> Pose {
    pose.position[2] = f64::from(segment) * SEGMENT_GAP * map.layout.scale.radius;
    pose
}

pub(super) fn segment_of(map: &Map, place: usize) -> u32 {
    (map.poses[place].position[2] / map.layout.scale.radius / SEGMENT_GAP).round() as u32
}
