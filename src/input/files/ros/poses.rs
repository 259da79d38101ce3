//! Choosing where a recording's poses come from.

use std::collections::BTreeMap;

use glam::{DAffine3, DQuat};

use super::frame_names::{is_ground, is_map, is_odometry};
use super::message::Kind;
use super::survey::{Stream, Survey, is_within, named};
use super::tf::{self, Link, Mount, Placement, Tree};
use super::timeline::{StretchTime, Timeline};
use super::{Error, Notes, PoseOrigin};
use crate::input::files::axes::Axes;
use crate::input::files::trajectory::Trajectory;
use crate::input::{Attitude, Pose};

/// Topics with these in their names say where the robot should be, and not where it is.
const GOAL_WORDS: [&str; 5] = ["goal", "initialpose", "setpoint", "target", "waypoint"];

struct Source {
    topic: String,
    /// The coordinate frame that the poses are in.
    frame: String,
    is_on_map: bool,
    /// For each frame of the run, the index of its stretch of `poses`.
    stretch_of_frame: Vec<Option<usize>>,
    poses: Vec<Vec<(f64, DAffine3)>>,
}

impl Source {
    fn axes(&self) -> Axes {
        Axes::of(&self.poses.iter().flatten().map(|it| DQuat::from_affine3(&it.1)).collect::<Vec<_>>(), false)
    }

    /// The last step, after all transforms are composed: keeps only the heading of each rotation.
    fn flatten(self) -> (Trajectory, Attitude) {
        let axes = self.axes();
        let flat = |(time, place): (f64, DAffine3)| {
            (
                time,
                Pose {
                    position: place.translation.into(),
                    heading: Some(axes.heading(DQuat::from_affine3(&place))),
                },
            )
        };
        let poses = self.poses.into_iter().map(|stretch| stretch.into_iter().map(flat).collect()).collect();
        (Trajectory::in_stretches(poses, Some(self.stretch_of_frame)), axes.attitude())
    }
}

/// The poses on the topic that the user named, or else the best there are.
pub(super) fn choose(
    survey: &Survey,
    tree: &Tree,
    frames: &Stream,
    body: &str,
    name: Option<&str>,
    notes: &Notes,
) -> Result<Option<(Trajectory, Attitude, PoseOrigin)>, Error> {
    let (mut from_tf, left_out) = from_tf(tree, body, frames).unzip();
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
            topic => Some(from_topic(topic, tree, body, frames)),
        },
        None => {
            // Prefer tf if it reaches the map, because it gives corrected poses at the full rate of the
            // odometry.
            let mapped = from_tf.take_if(|source| source.is_on_map);
            let is_of_another_robot = |topic: &Stream| {
                other_trees()
                    .any(|(space, _)| is_within(&topic.name, space) && !is_within(&frames.name, space))
            };
            let own = topics.iter().filter(|it| locates_the_robot(it, survey) && !is_of_another_robot(it));
            let best = own
                .max_by_key(|it| (is_map(&it.frame), !may_be_a_nodes(it), closeness(it, tree, body, frames)));
            mapped.or_else(|| best.map(|topic| from_topic(topic, tree, body, frames))).or(from_tf)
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
    let Some(source) = source else {
        notes.add(format!("found no poses of the robot{offer}"));
        return Ok(None);
    };
    let (topic, frame) = (&source.topic, &source.frame);
    let (kind, origin) =
        if source.is_on_map { ("poses", PoseOrigin::Given) } else { ("odometry", PoseOrigin::Odometry) };
    notes.add(format!("poses come from {topic} ({kind} in the frame {frame:?}){offer}"));
    if let Some(count @ 1..) = left_out.filter(|_| tree.topic.as_ref() == Some(topic)) {
        notes.add(format!("{topic} does not link the robot to {frame:?} at {count} of its stamps"));
    }
    let (trajectory, attitude) = source.flatten();
    Ok(Some((trajectory, attitude, origin)))
}

/// The body's poses in the odometry frame, from tf or else from a topic.
pub(super) fn odometry(survey: &Survey, tree: &Tree, frames: &Stream, body: &str) -> Option<Trajectory> {
    let from_topic = || from_odometry(survey, tree, body, frames, |topic| !is_map(&topic.frame));
    Some(odometry_from_tf(tree, body, frames).or_else(from_topic)?.flatten().0)
}

/// How the body is turned, by a source that is known to track it. That does not depend on which poses are chosen,
/// so neither do the frames.
pub(super) fn axes_of_body(survey: &Survey, tree: &Tree, frames: &Stream, body: &str) -> Option<Axes> {
    let source = from_tf(tree, body, frames)
        .map(|(source, _)| source)
        .or_else(|| odometry_from_tf(tree, body, frames))
        .or_else(|| from_odometry(survey, tree, body, frames, |topic| tracked(topic, tree, body).is_some()));
    source.map(|source| source.axes())
}

fn odometry_from_tf(tree: &Tree, body: &str, frames: &Stream) -> Option<Source> {
    let mut below = tree.clone();
    below.links.remove(tree.path_to_root(body).skip(1).find(|it| is_odometry(it) && tree.is_ground(it))?);
    Some(from_tf(&below, body, frames)?.0)
}

fn from_odometry(
    survey: &Survey,
    tree: &Tree,
    body: &str,
    frames: &Stream,
    fits: impl Fn(&Stream) -> bool,
) -> Option<Source> {
    let topics =
        survey.topics.values().filter(|it| it.kind == Kind::Odometry && !it.poses.0.is_empty() && fits(it));
    Some(from_topic(topics.max_by_key(|it| closeness(it, tree, body, frames))?, tree, body, frames))
}

/// How the frame that a topic tracks is mounted on the body, if it names one that is.
fn tracked(topic: &Stream, tree: &Tree, body: &str) -> Option<Mount> {
    tree.mount(body, topic.child_frame.as_ref().filter(|child| !child.is_empty())?)
}

/// Orders topics by how surely they are about this body.
fn closeness(topic: &Stream, tree: &Tree, body: &str, frames: &Stream) -> impl Ord + use<> {
    let is_body = topic.child_frame.as_deref() == Some(body);
    (tracked(topic, tree, body).is_some(), is_body, topic.shares_namespace(frames), topic.count)
}

/// Whether the topic gives the robot's own pose. A pose in a frame that is not fixed to the ground belongs to
/// an object that the robot detected, and what nearmark's node answered is no truth to measure it by.
fn locates_the_robot(topic: &Stream, survey: &Survey) -> bool {
    let is_goal = GOAL_WORDS.iter().any(|word| topic.name.contains(word));
    let node = topic.name.strip_suffix("/pose").unwrap_or(&topic.name);
    let landmarks = survey.topics.get(&format!("{node}/landmarks"));
    let is_answer = node.rsplit('/').next().is_some_and(|name| name.contains("nearmark"))
        || landmarks.is_some_and(|it| it.type_name == "diagnostic_msgs/DiagnosticArray");
    topic.kind == Kind::Odometry
        || (topic.kind == Kind::Pose && is_ground(&topic.frame) && !is_goal && !is_answer)
}

/// Whether the name and type are those of a renamed node's answers. Other localisers use them too.
fn may_be_a_nodes(topic: &Stream) -> bool {
    topic.type_name.ends_with("/PoseWithCovarianceStamped")
        && topic.name.strip_suffix("/pose").is_some_and(|node| !node.is_empty())
}

fn stretch_of_frame<T>(poses: &Timeline<T>, frames: &Stream) -> Vec<Option<usize>> {
    frames.stamps.times().flatten().map(|when| poses.stretch_at(when)).collect()
}

/// The body's poses from a topic, which may track another part of the robot.
fn from_topic(topic: &Stream, tree: &Tree, body: &str, frames: &Stream) -> Source {
    let mount = tracked(topic, tree, body).unwrap_or_default();
    let stretches = topic.poses.times().zip(&topic.poses.0).map(|(times, stretch)| {
        let places = times.zip(&stretch.samples);
        places.map(|(when, (_, place))| (when.time, *place * mount.at(Some(when)).inverse())).collect()
    });
    Source {
        topic: topic.name.clone(),
        frame: topic.frame.clone(),
        is_on_map: is_map(&topic.frame),
        stretch_of_frame: stretch_of_frame(&topic.poses, frames),
        poses: stretches.collect(),
    }
}

/// The body's poses from tf, and the number of stamps at which tf gives no pose.
fn from_tf(tree: &Tree, body: &str, frames: &Stream) -> Option<(Source, usize)> {
    // The lowest link that moves is the robot's own motion; those above it only correct that.
    let links = || tree.path_to_root(body).filter_map(|frame| tree.links.get(frame));
    let on_ground = links().find(|link| tree.is_ground(&link.place.0));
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
        Some((when.time, tf::follow(chain.iter().map(|(_, place)| place.1))))
    };
    let poses: Vec<Vec<_>> = motion.times().map(|stretch| stretch.filter_map(pose).collect()).collect();
    let left_out = motion.times().flatten().count() - poses.iter().flatten().count();
    let (topic, stretch_of_frame) = (tree.topic.clone()?, stretch_of_frame(motion, frames));
    Some((Source { topic, frame: root.to_string(), is_on_map, stretch_of_frame, poses }, left_out))
}

/// Whether the chain gives poses on a map. A map frame that is tied to the odometry frame by a constant
/// identity transform does not count, as it does not correct the drift.
fn is_on_map(chain: &[(&Link, Placement)]) -> bool {
    let corrects = |(link, place): &(&Link, Placement)| link.moves || place.1 != DAffine3::IDENTITY;
    let odometry = chain.iter().rposition(|(_, place)| is_odometry(&place.0));
    chain.iter().any(|(_, place)| is_map(&place.0))
        && odometry.is_none_or(|at| chain[at + 1..].iter().any(corrects))
}
