//! Guesses the role of a coordinate frame from its name.

/// LOAM and its successors call their starting pose `camera_init`.
pub(super) fn is_odometry(frame: &str) -> bool {
    frame.to_lowercase().contains("odom") || frame.ends_with("_init")
}

/// Judged by words, as `aft_mapped` is a body.
pub(super) fn is_map(frame: &str) -> bool {
    let is_map = |word: &str| ["map", "world", "earth", "utm"].iter().any(|name| word.ends_with(name));
    !is_odometry(frame) && frame.to_lowercase().split(|c: char| !c.is_alphabetic()).any(is_map)
}

pub(super) fn is_ground(frame: &str) -> bool {
    is_odometry(frame) || is_map(frame)
}

/// Only a hint: sensors and arms have a base too.
pub(super) fn is_base(frame: &str) -> bool {
    frame.ends_with("base_link") || frame.ends_with("base_footprint")
}
