//! Choosing where a recording's poses come from.

use std::borrow::Cow;

use super::message::Kind;
use super::rigid::Rigid;
use super::survey::{Stream, Survey, named};
use super::{Error, Notes, PoseOrigin, tf};
use crate::input::Pose;
use crate::input::files::trajectory::Trajectory;

/// Topics with these in their names say where the robot should be, and not where it is.
const WISHES: [&str; 5] = ["goal", "initialpose", "setpoint", "target", "waypoint"];

struct Source<'a> {
    topic: &'a str,
    /// The coordinate frame that the poses are in.
    frame: &'a str,
    origin: PoseOrigin,
    poses: Cow<'a, [(f64, Pose)]>,
}

fn is_odometry(frame: &str) -> bool {
    frame.to_lowercase().contains("odom")
}

fn is_map(frame: &str) -> bool {
    !is_odometry(frame)
        && ["map", "world", "earth", "utm"].iter().any(|name| frame.to_lowercase().contains(name))
}

/// The coordinate frame of the robot that carries the sensor.
pub(super) fn body_frame<'a>(survey: &'a Survey, frames: &'a Stream) -> Option<&'a str> {
    let sensor = frames.first.as_ref().map_or("", |(_, frame)| frame);
    let is_base = |frame: &&str| tf::is_base(frame);
    let is_tracked =
        |frame: &&str| survey.topics.values().any(|topic| topic.child_frame.as_deref() == Some(frame));
    let parents = survey.tree.chain(sensor).into_iter().map(|link| link.parent.as_str());
    let lineage: Vec<_> = std::iter::once(sensor).chain(parents).collect();
    let on_the_ground = lineage.array_windows().find(|[_, parent]| is_odometry(parent) || is_map(parent));
    (lineage.iter().copied().find(is_tracked))
        .or_else(|| lineage.iter().copied().find(is_base))
        .or(on_the_ground.map(|[frame, _]| *frame))
        .or_else(|| survey.tree.frames().find(is_base))
}

/// The poses on the topic that the user named, or else the best there are.
pub(super) fn choose(
    survey: &Survey,
    body: Option<&str>,
    name: Option<&str>,
    notes: &Notes,
) -> Result<Option<(Trajectory, PoseOrigin)>, Error> {
    let mut from_tf = body.and_then(|body| from_tf(survey, body));
    let has_poses = |topic: &&Stream| {
        !topic.poses.is_empty()
            || (topic.kind == Kind::Transforms && topic.name.ends_with("tf") && from_tf.is_some())
    };
    let topics: Vec<_> = survey.topics.values().filter(has_poses).collect();
    let source = match name {
        Some(name) => match named(name, "--pose-topic ", "poses", &topics)? {
            topic if topic.kind == Kind::Transforms => from_tf,
            topic => Some(from_topic(topic)),
        },
        None => {
            // tf has the map's corrections at the rate of the odometry, so nothing is better.
            let mapped = from_tf.take_if(|source| source.origin == PoseOrigin::Given);
            // Of several robots' odometry, one tracks the body that carries the sensor.
            let best = topics.iter().filter(|topic| locates_the_robot(topic)).max_by_key(|topic| {
                let tracks_the_body = body.is_some() && topic.child_frame.as_deref() == body;
                (from_topic(topic).origin == PoseOrigin::Given, tracks_the_body, topic.poses.len())
            });
            mapped.or(best.map(|topic| from_topic(topic))).or(from_tf)
        }
    };
    let others = topics.iter().map(|topic| topic.name.as_str());
    let others: Vec<_> =
        others.filter(|&other| source.as_ref().is_none_or(|source| source.topic != other)).collect();
    let offer = match name {
        None if !others.is_empty() => format!("; --pose-topic can choose {}", others.join(" or ")),
        _ => String::new(),
    };
    let Some(Source { topic, frame, origin, poses }) = source else {
        notes.add(format!("found no poses of the robot{offer}"));
        return Ok(None);
    };
    let kind = if origin == PoseOrigin::Odometry { "odometry" } else { "poses" };
    notes.add(format!("poses come from {topic} ({kind} in the frame {frame:?}){offer}"));
    Ok(Some((Trajectory::new(poses.into_owned()), origin)))
}

/// A pose in a frame that is not fixed to the ground is of something that the robot saw.
fn locates_the_robot(topic: &Stream) -> bool {
    let is_grounded = topic.first.as_ref().is_some_and(|(_, frame)| is_map(frame) || is_odometry(frame));
    let is_wish = WISHES.iter().any(|wish| topic.name.contains(wish));
    topic.kind == Kind::Odometry || (topic.kind == Kind::Pose && is_grounded && !is_wish)
}

fn from_topic(topic: &Stream) -> Source<'_> {
    let frame = topic.first.as_ref().map_or("", |(_, frame)| frame);
    let drifts = is_odometry(frame) || (topic.kind == Kind::Odometry && !is_map(frame));
    let origin = if drifts { PoseOrigin::Odometry } else { PoseOrigin::Given };
    Source { topic: &topic.name, frame, origin, poses: Cow::from(&topic.poses) }
}

fn from_tf<'a>(survey: &'a Survey, body: &str) -> Option<Source<'a>> {
    let topic =
        survey.topics.values().find(|topic| topic.kind == Kind::Transforms && topic.name.ends_with("tf"))?;
    let chain = survey.tree.chain(body);
    let frame = &chain.last()?.parent;
    // The lowest link that moves is the robot's own motion; those above it only correct that.
    let grounded = chain.iter().position(|link| is_odometry(&link.parent) || is_map(&link.parent));
    let moving = chain[grounded.unwrap_or(0)..].iter().find(|link| link.moves);
    let motion = moving.or(grounded.map(|at| &chain[at]))?;
    // A map that is merely pinned to the odometry's origin corrects nothing.
    let odometry = chain.iter().rposition(|link| is_odometry(&link.parent));
    let drifts = odometry
        .is_some_and(|at| chain[at + 1..].iter().all(|link| !link.moves && link.at(0.0) == Rigid::IDENTITY));
    let poses = motion.places.iter().map(|&(time, _)| (time, tf::follow(&chain, time).pose())).collect();
    Some(Source {
        topic: &topic.name,
        frame,
        origin: if drifts { PoseOrigin::Odometry } else { PoseOrigin::Given },
        poses,
    })
}
