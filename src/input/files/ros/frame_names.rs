//! Guesses the role of a coordinate frame from its name.

pub(super) const BASES: [&str; 2] = ["base_link", "base_footprint"];

/// The name without its prefixes, which name a robot or a simulator's world.
fn own_name(frame: &str) -> String {
    frame.rsplit(['/', ':']).next().unwrap_or(frame).to_lowercase()
}

/// LOAM and its successors call their starting pose `camera_init`.
pub(super) fn is_odometry(frame: &str) -> bool {
    !is_base(frame) && (own_name(frame).contains("odom") || frame.ends_with("_init"))
}

/// Compares the ends of words, because a name such as `aft_mapped` contains "map" but is a body frame.
pub(super) fn is_map(frame: &str) -> bool {
    let is_map = |word: &str| ["map", "world", "earth", "utm"].iter().any(|name| word.ends_with(name));
    !is_base(frame) && !is_odometry(frame) && own_name(frame).split(|c: char| !c.is_alphabetic()).any(is_map)
}

pub(super) fn is_ground(frame: &str) -> bool {
    is_odometry(frame) || is_map(frame)
}

/// Whether the name is a usual one for a robot's base. This is only a hint, as sensors and arms use these names
/// too.
pub(super) fn is_base(frame: &str) -> bool {
    BASES.iter().any(|name| frame.ends_with(name))
}
