//! Finds the coordinate frame of the robot's body.
//!
//! Poses and readings are given for the body, but a recording does not say which frame that is. The
//! candidates are the sensor's frame and its ancestors in the tf tree, up to but not including the first frame
//! that is fixed to the ground (such as `odom` or `map`). The highest ancestor that an odometry topic tracks
//! is the body. Without one, it is the candidate that travels farthest, or else the one whose parent is fixed to
//! the ground. If a `base_link` rides with that frame, the `base_link` is used instead.

use glam::DQuat;

use super::frame_names::{BASES, is_base};
use super::poses;
use super::survey::{Stream, Survey};
use super::tf::Tree;

/// A body is level unless it leans by more than this. A base may lean further, as it does on a ramp.
const LEAN: f64 = 5_f64.to_radians();
const LEAN_OF_BASE: f64 = 15_f64.to_radians();
/// A lean is a mounting only if it is this many times the body's sway.
const STEADY: f64 = 3.0;

pub(super) struct Body {
    pub(super) frame: String,
    /// Turns the frame's axes to level ones. `None` if they are level.
    pub(super) level: Option<DQuat>,
}

impl Body {
    /// The body of the robot that took `frames`.
    pub(super) fn find(survey: &Survey, tree: &Tree, frames: &Stream) -> Self {
        let mut sensors = [&frames.frame].into_iter().chain(&frames.sensors);
        let known = sensors.find(|it| tree.links.contains_key(*it) && !tree.is_ground(it));
        let frame = frame(survey, tree, known.unwrap_or(&frames.frame)).unwrap_or_default().to_owned();
        let level = poses::axes_of_body(survey, tree, frames, &frame).filter(|axes| {
            let [lean, sway] = [axes.up.normalize().z, axes.up.length()].map(|it| it.clamp(-1.0, 1.0).acos());
            lean > (STEADY * sway).max(if is_base(&frame) { LEAN_OF_BASE } else { LEAN })
        });
        Self { frame, level: level.map(|axes| axes.level) }
    }
}

fn frame<'a>(survey: &Survey, tree: &'a Tree, sensor: &'a str) -> Option<&'a str> {
    let robot_frames: Vec<_> = tree.path_to_root(sensor).take_while(|frame| !tree.is_ground(frame)).collect();
    let highest = |test: &dyn Fn(&str) -> bool| robot_frames.iter().copied().rfind(|frame| test(frame));
    let is_tracked = |frame: &str| survey.topics.values().any(|it| it.child_frame.as_deref() == Some(frame));
    let moves_in_world = |frame: &str| tree.links.get(frame).is_some_and(|link| link.moves_in_world());
    let is_on_ground = |frame: &str| tree.path_to_root(frame).nth(1).is_some_and(|it| tree.is_ground(it));
    let is_robot =
        |it: &&str| *it == "base_link" || (is_base(it) && (moves_in_world(it) || is_on_ground(it)));
    let moving = robot_frames.iter().copied().filter(|frame| moves_in_world(frame));
    let top = highest(&|frame| frame != sensor && is_tracked(frame))
        .or_else(|| highest(&|frame| moves_in_world(frame) && is_base(frame)))
        .or_else(|| {
            moving.max_by(|a, b| tree.links[*a].path_length().total_cmp(&tree.links[*b].path_length()))
        })
        .or_else(|| highest(&is_on_ground))
        // The sensor may not be linked to the robot at all.
        .or_else(|| tree.links.keys().map(String::as_str).find(is_robot).filter(|_| !is_tracked(sensor)))
        .or(robot_frames.last().copied())?;
    // By REP 105 the body is `base_link`, whatever is tracked. One with another prefix is a sensor's or an arm's.
    let base = |name: &str| {
        let all = tree.links.iter().flat_map(|(child, link)| [child.as_str(), link.place.0.as_str()]);
        all.filter(|it| it.strip_suffix(name).is_some_and(|prefix| top.starts_with(prefix)))
            .filter(|it| tree.mount(top, it).is_some() && tree.mount(it, sensor).is_some())
            .min_by_key(|it| it.len())
    };
    BASES.into_iter().find_map(base).or(Some(top))
}
