//! Choosing where a recording's poses come from.

use std::collections::BTreeMap;

use super::frame_names::{is_ground, is_map, is_odometry};
use super::message::Kind;
use super::rigid::Rigid;
use super::survey::{Stream, Survey, is_within, named};
use super::tf::{self, Link, Placement, Tree};
use super::timeline::{StretchTime, Timeline};
use super::{Error, Notes, PoseOrigin};
use crate::input::Pose;
use crate::input::files::trajectory::Trajectory;

/// Topics with these in their names say where the robot should be, and not where it is.
const GOAL_WORDS: [&str; 5] = ["goal", "initialpose", "setpoint", "target", "waypoint"];

struct Source<'a> {
    topic: &'a str,
    /// The coordinate frame that the poses are in.
    frame: String,
    is_on_map: bool,
    /// For each frame of the run, the index of its stretch of `poses`.
    stretch_of_frame: Vec<Option<usize>>,
    poses: Vec<Vec<(f64, Pose)>>,
}

/// The poses on the topic that the user named, or else the best there are.
pub(super) fn choose(
    survey: &Survey,
    tree: &Tree,
    frames: &Stream,
    body: Option<&str>,
    name: Option<&str>,
    notes: &Notes,
) -> Result<Option<(Trajectory, PoseOrigin)>, Error> {
    let (mut from_tf, left_out) = body.and_then(|body| from_tf(tree, body, frames)).unzip();
    let other_trees = || survey.trees.iter().filter(|(_, other)| other.topic != tree.topic);
    let has_poses = |topic: &&Stream| {
        !topic.poses.0.is_empty()
            || from_tf.as_ref().is_some_and(|source| source.topic == topic.name)
            || other_trees().any(|(_, other)| other.topic.as_ref() == Some(&topic.name))
    };
    let topics: Vec<_> = survey.topics.values().filter(has_poses).collect();
    let source = match name {
        Some(name) => match named(name, "`RunOptions::pose_topic` ", "poses", &topics)? {
            topic if topic.kind == Kind::Transforms => from_tf,
            topic => Some(from_topic(topic, frames)),
        },
        None => {
            // Prefer tf if it reaches the map, because it gives corrected poses at the full rate of the
            // odometry.
            let mapped = from_tf.take_if(|source| source.is_on_map);
            let is_of_another_robot = |topic: &Stream| {
                other_trees()
                    .any(|(space, _)| is_within(&topic.name, space) && !is_within(&frames.name, space))
            };
            let own = topics.iter().filter(|topic| locates_the_robot(topic) && !is_of_another_robot(topic));
            let best = own.max_by_key(|topic| {
                let tracks_the_body = body.is_some() && topic.child_frame.as_deref() == body;
                (is_map(&topic.frame), tracks_the_body, topic.shares_namespace(frames), topic.count)
            });
            mapped.or_else(|| best.map(|topic| from_topic(topic, frames))).or(from_tf)
        }
    };
    let others = topics.iter().map(|topic| topic.name.as_str());
    let others: Vec<_> =
        others.filter(|&other| source.as_ref().is_none_or(|source| source.topic != other)).collect();
    let offer = match name {
        None if !others.is_empty() => {
            format!("; `RunOptions::pose_topic` can choose {}", others.join(" or "))
        }
        _ => String::new(),
    };
    let Some(Source { topic, frame, is_on_map, stretch_of_frame, poses }) = source else {
        notes.add(format!("found no poses of the robot{offer}"));
        return Ok(None);
    };
    let (kind, origin) =
        if is_on_map { ("poses", PoseOrigin::Given) } else { ("odometry", PoseOrigin::Odometry) };
    notes.add(format!("poses come from {topic} ({kind} in the frame {frame:?}){offer}"));
    if let Some(count @ 1..) = left_out.filter(|_| tree.topic.as_deref() == Some(topic)) {
        notes.add(format!("{topic} does not link the robot to {frame:?} at {count} of its stamps"));
    }
    Ok(Some((Trajectory::in_stretches(poses, Some(stretch_of_frame)), origin)))
}

/// The body's poses in the odometry frame, from tf or else from a topic.
pub(super) fn odometry(
    survey: &Survey,
    tree: &Tree,
    frames: &Stream,
    body: Option<&str>,
) -> Option<Trajectory> {
    let from_tf = body.and_then(|body| {
        let mut below = tree.clone();
        below.links.remove(tree.path_to_root(body).skip(1).find(|frame| is_odometry(frame))?);
        from_tf(&below, body, frames).map(|(source, _)| (source.poses, source.stretch_of_frame))
    });
    let from_topic = || {
        let is_odometry = |topic: &&Stream| {
            topic.kind == Kind::Odometry && !is_map(&topic.frame) && !topic.poses.0.is_empty()
        };
        let rank = |topic: &&Stream| {
            (
                body.is_some() && topic.child_frame.as_deref() == body,
                topic.shares_namespace(frames),
                topic.count,
            )
        };
        let source = from_topic(survey.topics.values().filter(is_odometry).max_by_key(rank)?, frames);
        Some((source.poses, source.stretch_of_frame))
    };
    from_tf.or_else(from_topic).map(|(poses, stretches)| Trajectory::in_stretches(poses, Some(stretches)))
}

/// Whether the topic gives the robot's own pose. A pose in a frame that is not fixed to the ground belongs to
/// an object that the robot detected.
fn locates_the_robot(topic: &Stream) -> bool {
    let is_goal = GOAL_WORDS.iter().any(|word| topic.name.contains(word));
    topic.kind == Kind::Odometry || (topic.kind == Kind::Pose && is_ground(&topic.frame) && !is_goal)
}

fn stretch_of_frame<T>(poses: &Timeline<T>, frames: &Stream) -> Vec<Option<usize>> {
    frames.stamps.times().flatten().map(|when| poses.stretch_at(when)).collect()
}

fn from_topic<'a>(topic: &'a Stream, frames: &Stream) -> Source<'a> {
    let stretches = topic.poses.0.iter().map(|stretch| &stretch.samples);
    Source {
        topic: &topic.name,
        frame: topic.frame.clone(),
        is_on_map: is_map(&topic.frame),
        stretch_of_frame: stretch_of_frame(&topic.poses, frames),
        poses: stretches.map(|it| it.iter().map(|&((_, time), pose)| (time, pose)).collect()).collect(),
    }
}

/// The body's poses from tf, and the number of stamps at which tf gives no pose.
fn from_tf<'a>(tree: &'a Tree, body: &str, frames: &Stream) -> Option<(Source<'a>, usize)> {
    // The lowest link that moves is the robot's own motion; those above it only correct that.
    let links = || tree.path_to_root(body).filter_map(|frame| tree.links.get(frame));
    let on_ground = links().find(|link| is_ground(&link.place.0));
    let motion = &links().find(|link| link.moves_in_world()).or(on_ground)?.timeline;

    // A change of parent may change the root, and poses in two roots cannot be compared.
    let mut roots = BTreeMap::<_, usize>::new();
    for chain in motion.times().flatten().filter_map(|when| tree.chain_at(body, when)) {
        *roots.entry((is_on_map(&chain), chain.last()?.1.0.clone())).or_default() += 1;
    }
    let ((is_on_map, root), _) =
        roots.into_iter().max_by_key(|((is_on_map, _), count)| (*is_on_map, *count))?;
    let pose = |when: StretchTime| {
        let chain = tree.chain_at(body, when).filter(|it| it.last().is_some_and(|top| top.1.0 == root))?;
        Some((when.time, tf::follow(chain.iter().map(|(_, place)| place.1)).pose()))
    };
    let poses: Vec<Vec<_>> = motion.times().map(|stretch| stretch.filter_map(pose).collect()).collect();
    let left_out = motion.times().flatten().count() - poses.iter().flatten().count();
    let (topic, stretch_of_frame) = (tree.topic.as_deref()?, stretch_of_frame(motion, frames));
    Some((Source { topic, frame: root.to_string(), is_on_map, stretch_of_frame, poses }, left_out))
}

/// Whether the chain gives poses on a map. A map frame that is tied to the odometry frame by a constant
/// identity transform does not count, as it does not correct the drift.
fn is_on_map(chain: &[(&Link, Placement)]) -> bool {
    let corrects = |(link, place): &(&Link, Placement)| link.moves || place.1 != Rigid::IDENTITY;
    let odometry = chain.iter().rposition(|(_, place)| is_odometry(&place.0));
    chain.iter().any(|(_, place)| is_map(&place.0))
        && odometry.is_none_or(|at| chain[at + 1..].iter().any(corrects))
}
