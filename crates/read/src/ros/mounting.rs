//! Finds the robot's body, and where each reading was taken from in the body's level axes.
//!
//! A recording does not say which coordinate frame is the body. The candidates are the sensor's frame and its
//! ancestors in the tf tree, below the first frame that is fixed to the ground (such as `odom` or `map`). The
//! highest ancestor that an odometry topic tracks is the body. Without one, it is the candidate that travels
//! farthest, or else the one whose parent is fixed to the ground. If a `base_link` rides with that frame, the
//! `base_link` is used instead.

use std::collections::BTreeMap;

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::poses::Robot;
use super::storage::message::Kind;
use super::survey::{MAX_SENSORS, Stream, Survey};
use super::tf::{BASES, Mount, Tree, is_base};
use super::timeline::Moment;
use crate::error::{Error, Notes};
use crate::kind::ErrorKind;

/// A body is level unless it leans by more than this. A base may lean further, as it does on a ramp.
const LEAN: f64 = 5_f64.to_radians();
const LEAN_OF_BASE: f64 = 15_f64.to_radians();
/// A lean is a mounting only if it is this many times the body's sway.
const STEADY: f64 = 3.0;

pub struct Body {
    pub frame: String,
    /// Turns the frame's axes to level ones. `None` if they are level.
    pub level: Option<DQuat>,
}

impl Body {
    /// The body of the robot that took `frames`.
    pub fn find(survey: &Survey, tree: &Tree, frames: &Stream) -> Self {
        let mut sensors = [&frames.frame].into_iter().chain(&frames.sensors);
        let known = sensors.find(|it| tree.links.contains_key(*it) && !tree.is_ground(it));
        let frame = body_frame(survey, tree, known.unwrap_or(&frames.frame)).unwrap_or_default().to_owned();
        let level = Robot { survey, tree, frames, body: &frame }.axes().filter(|axes| {
            let [lean, sway] = [axes.up.normalize().z, axes.up.length()].map(|it| it.clamp(-1.0, 1.0).acos());
            lean > (STEADY * sway).max(if is_base(&frame) { LEAN_OF_BASE } else { LEAN })
        });
        Self { frame, level: level.map(|axes| axes.level) }
    }
}

fn body_frame<'a>(survey: &Survey, tree: &'a Tree, sensor: &'a str) -> Option<&'a str> {
    let robot_frames: Vec<_> = tree.path_to_root(sensor).take_while(|frame| !tree.is_ground(frame)).collect();
    let highest = |test: &dyn Fn(&str) -> bool| robot_frames.iter().copied().rfind(|frame| test(frame));
    let is_tracked = |frame: &str| survey.topics.values().any(|it| it.child_frame.as_deref() == Some(frame));
    let moves_in_world = |frame: &str| tree.moves_in_world(frame);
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
        let all = tree.links.iter().flat_map(|(child, link)| [child.as_str(), link.place.parent.as_str()]);
        all.filter(|it| it.strip_suffix(name).is_some_and(|prefix| top.starts_with(prefix)))
            .filter(|it| tree.mount(top, it).is_some() && tree.mount(it, sensor).is_some())
            .min_by_key(|it| it.len())
    };
    BASES.into_iter().find_map(base).or(Some(top))
}

/// By REP 103, an optical frame has x to the right, y down and z ahead.
const OPTICAL: DMat3 = DMat3::from_cols(DVec3::NEG_Y, DVec3::NEG_Z, DVec3::X);

/// The mountings of the sensors that publish on one topic.
pub struct Mountings {
    /// By coordinate frame: its links to the body, and the turn from there to level axes.
    sensors: BTreeMap<String, Result<(Mount, DMat3), Error>>,
    /// The readings of several sensors need one origin, which is the body's. Those of a lone sensor stay centred
    /// on it, where none hides another, and training finds its offset.
    are_several: bool,
    /// That of the first message that names one.
    first: String,
}

impl Mountings {
    pub fn find(topic: &Stream, tree: &Tree, body: &Body, notes: &Notes) -> Result<Self, Error> {
        let placed = topic.sensors.iter().filter(|sensor| tree.mount(&body.frame, sensor).is_some()).count();
        let find = |sensor: &str| {
            let (name, frame, mount) = (&topic.name, &body.frame, tree.mount(&body.frame, sensor));
            if topic.kind == Kind::Cloud && tree.is_ground(sensor) {
                let error = error!("the clouds of {name} are in {sensor:?}, which is fixed to the ground");
                return Err(
                    error.option_remedy("give the option `topic` the clouds as the sensor measured them")
                );
            }
            ensure!(
                mount.is_some() || placed == 0,
                "several sensors share {name}, and tf does not place {sensor} on {frame}",
                "record /tf_static with them"
            );
            // Without tf, the sensor is taken to be the body.
            let is_body = mount.is_none() || sensor == frame;
            let level = match body.level.filter(|_| mount.is_some()) {
                Some(level) => {
                    notes.add(format!("by its poses {frame} is not level, so readings are levelled"));
                    DMat3::from_quat(level)
                }
                None if is_body && topic.kind == Kind::Cloud && sensor.contains("optical") => {
                    notes.add(format!(
                        "tf does not place {sensor}, so it is taken to look straight ahead along z"
                    ));
                    OPTICAL
                }
                None => DMat3::IDENTITY,
            };
            let mount = mount.unwrap_or_default();
            let (turn, tilt) = turn_and_tilt(&mount.at(None));
            if turn.abs().max(tilt) > 0.0 {
                let (turn, tilt) = (turn.to_degrees(), tilt.to_degrees());
                notes.add(format!(
                    "{sensor} is turned by {turn:.1} degrees and tilted by {tilt:.1}; its readings take the axes of {frame}"
                ));
            }
            Ok((mount, level))
        };
        let sensors: BTreeMap<_, _> = topic.sensors.iter().map(|it| (it.clone(), find(it))).collect();
        let named = [&topic.frame].into_iter().chain(&topic.sensors).find(|it| !it.is_empty());
        let first = named.cloned().unwrap_or_default();
        match sensors.get(&topic.frame) {
            Some(Err(error)) if error.kind() == ErrorKind::Options => Err(error.clone()),
            _ => Ok(Self { sensors, are_several: placed > 1, first }),
        }
    }

    /// A message that names no frame is taken to be from the first sensor.
    pub fn place(&self, sensor: &str, when: Option<Moment>) -> Result<DAffine3, Error> {
        let sensor = if sensor.is_empty() { self.first.as_str() } else { sensor };
        let Some(found) = self.sensors.get(sensor) else {
            let has_all = self.sensors.len() < MAX_SENSORS;
            ensure!(has_all, "more than {MAX_SENSORS} sensors share the topic", "give each its own");
            return Ok(DAffine3::IDENTITY);
        };
        let (mount, level) = found.as_ref().map_err(Error::clone)?;
        let place = DAffine3::from_mat3(*level) * mount.at(when);
        Ok(if self.are_several { place } else { DAffine3::from_mat3(place.matrix3) })
    }
}

/// The angles of a sensor's x axis about the vertical and of its z axis from it. Both are 0 if they are only rounding.
pub fn turn_and_tilt(place: &DAffine3) -> (f64, f64) {
    let DMat3 { x_axis, z_axis, .. } = place.matrix3;
    let (turn, tilt) = (x_axis.y.atan2(x_axis.x), z_axis.z.clamp(-1.0, 1.0).acos());
    if turn.abs().max(tilt) > 1e-4 { (turn, tilt) } else { (0.0, 0.0) }
}
