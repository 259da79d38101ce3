//! Which coordinate frames are fixed to the ground, and which is the robot's body.

use super::survey::Survey;
use super::tf::{Tree, is_base};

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

/// The frame of the robot that carries `sensor`: the highest one that moves over the ground.
pub(super) fn find<'a>(survey: &Survey, tree: &'a Tree, sensor: &'a str) -> Option<&'a str> {
    let carriers: Vec<_> = tree.lineage(sensor).take_while(|frame| !is_ground(frame)).collect();
    let highest = |test: &dyn Fn(&str) -> bool| carriers.iter().copied().rfind(|frame| test(frame));
    let is_tracked = |frame: &str| survey.topics.values().any(|it| it.child_frame.as_deref() == Some(frame));
    let travels = |frame: &str| tree.links.get(frame).is_some_and(|link| link.travels());
    let is_on_ground = |frame: &str| tree.lineage(frame).nth(1).is_some_and(is_ground);
    let is_robot = |it: &&str| *it == "base_link" || (is_base(it) && (travels(it) || is_on_ground(it)));
    let top = highest(&|frame| travels(frame) && is_base(frame))
        .or_else(|| highest(&travels))
        .or_else(|| highest(&is_on_ground))
        // The sensor may not be linked to the robot at all.
        .or_else(|| tree.links.keys().map(String::as_str).find(is_robot))
        .or(carriers.last().copied())?;
    // By REP 105 the body is `base_link`, even if the footprint is what moves.
    let prefix = top.strip_suffix("base_footprint").unwrap_or(top.trim_end_matches(|c| c != '/'));
    let is_standard =
        |frame: &str| !top.ends_with("base_link") && frame.strip_prefix(prefix) == Some("base_link");
    highest(&is_tracked).or_else(|| highest(&is_standard)).or(Some(top))
}
