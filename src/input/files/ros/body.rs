//! Finds the coordinate frame of the robot's body.
//!
//! Poses and scan bearings are given for the body, but a recording does not say which frame that is. The
//! candidates are the sensor's frame and its ancestors in the tf tree, up to but not including the first frame
//! that is fixed to the ground (such as `odom` or `map`). The highest candidate that an odometry topic tracks
//! is the body. Without one, it is the candidate that travels farthest, or else the one whose parent is fixed to
//! the ground. If a `base_link` belongs to that frame, the `base_link` is used instead.

use super::frame_names::{is_base, is_ground};
use super::survey::Survey;
use super::tf::Tree;

/// The body frame of the robot that carries `sensor`.
pub(super) fn find<'a>(survey: &Survey, tree: &'a Tree, sensor: &'a str) -> Option<&'a str> {
    let robot_frames: Vec<_> = tree.path_to_root(sensor).take_while(|frame| !is_ground(frame)).collect();
    let highest = |test: &dyn Fn(&str) -> bool| robot_frames.iter().copied().rfind(|frame| test(frame));
    let is_tracked = |frame: &str| survey.topics.values().any(|it| it.child_frame.as_deref() == Some(frame));
    let moves_in_world = |frame: &str| tree.links.get(frame).is_some_and(|link| link.moves_in_world());
    let is_on_ground = |frame: &str| tree.path_to_root(frame).nth(1).is_some_and(is_ground);
    let is_robot =
        |it: &&str| *it == "base_link" || (is_base(it) && (moves_in_world(it) || is_on_ground(it)));
    let moving = robot_frames.iter().copied().filter(|frame| moves_in_world(frame));
    let top = highest(&|frame| moves_in_world(frame) && is_base(frame))
        .or_else(|| {
            moving.max_by(|a, b| tree.links[*a].path_length().total_cmp(&tree.links[*b].path_length()))
        })
        .or_else(|| highest(&is_on_ground))
        // The sensor may not be linked to the robot at all.
        .or_else(|| tree.links.keys().map(String::as_str).find(is_robot))
        .or(robot_frames.last().copied())?;
    // By REP 105 the body is `base_link`, even if the footprint is what moves.
    let prefix = top.strip_suffix("base_footprint").unwrap_or(top.trim_end_matches(|c| c != '/'));
    let is_standard =
        |frame: &str| !top.ends_with("base_link") && frame.strip_prefix(prefix) == Some("base_link");
    highest(&is_tracked).or_else(|| highest(&is_standard)).or(Some(top))
}
