//! Choosing where a recording's poses come from.

use std::collections::BTreeMap;

use glam::{DAffine3, DQuat};

use super::storage::message::Kind;
use super::survey::{Stream, Survey, is_within, named};
use super::tf::{Mount, Tree, is_ground_name, is_map, is_odometry};
use super::timeline::{Moment, Timeline};
use crate::error::Error;
use crate::options::RunOptions;
use crate::pose::{Attitude, Pose};
use crate::poses::axes::Axes;
use crate::poses::trajectory::{Timed, Trajectory};
use crate::run::{PoseOrigin, Run};

/// Topics with these in their names say where the robot should be, and not where it is.
const GOAL_WORDS: [&str; 5] = ["goal", "initialpose", "setpoint", "target", "waypoint"];

struct Source {
    topic: String,
    /// The coordinate frame that the poses are in.
    frame: String,
    is_on_map: bool,
    /// For each frame of the run, the index of its stretch of `poses`.
    stretch_of_frame: Vec<Option<usize>>,
    /// Times in seconds, with where the body is.
    poses: Vec<Vec<(f64, DAffine3)>>,
}

impl Source {
    fn axes(&self) -> Axes {
        Axes::of(
            &self.poses.iter().flatten().map(|(_, place)| DQuat::from_affine3(place)).collect::<Vec<_>>(),
            false,
        )
    }

    /// The last step, after all transforms are composed: keeps only the heading of each rotation.
    fn flatten(self) -> (Trajectory, Attitude) {
        let axes = self.axes();
        let flat = |(time, place): (f64, DAffine3)| {
            let heading = Some(axes.heading(DQuat::from_affine3(&place)));
            Timed { time, pose: Pose { position: place.translation.into(), heading } }
        };
        let poses = self.poses.into_iter().map(|stretch| stretch.into_iter().map(flat).collect()).collect();
        (Trajectory::new(poses, Some(self.stretch_of_frame)), axes.attitude())
    }
}

/// Finds the poses of one robot's body in a recording.
pub struct Robot<'a> {
    pub survey: &'a Survey,
    pub tree: &'a Tree,
    pub frames: &'a Stream,
    pub body: &'a str,
}

impl Robot<'_> {
    /// Gives `run` the poses on the topic that the user named, or else the best there are.
    pub fn attach_poses(&self, run: &mut Run, options: &RunOptions) -> Result<(), Error> {
        let (mut in_tf, left_out) = self.in_tf(self.tree).unzip();
        let other_trees = || self.survey.trees.iter().filter(|(_, other)| other.topic != self.tree.topic);
        let has_poses = |topic: &&Stream| {
            !topic.poses.is_empty()
                || in_tf.as_ref().is_some_and(|source| source.topic == topic.name)
                || other_trees().any(|(_, other)| other.topic.as_ref() == Some(&topic.name))
        };
        let topics: Vec<_> = self.survey.topics.values().filter(has_poses).collect();
        let source = match &options.pose_topic {
            Some(name) => match named(topics.iter().copied(), name) {
                Some(topic) if topic.kind == Kind::Transforms => in_tf,
                Some(topic) => Some(self.on_topic(topic)),
                None => {
                    let lines: String = topics.iter().map(|it| it.line("the option `pose_topic` ")).collect();
                    let remedy = if lines.is_empty() {
                        "no topic has any".into()
                    } else {
                        format!("choose one:{lines}")
                    };
                    return Err(error!("there are no poses on a topic named {name}").option_remedy(remedy));
                }
            },
            None => {
                // If tf reaches the map, it gives corrected poses at the full rate of the odometry.
                let mapped = in_tf.take_if(|source| source.is_on_map);
                let is_of_another_robot = |topic: &Stream| {
                    other_trees().any(|(space, _)| {
                        is_within(&topic.name, space) && !is_within(&self.frames.name, space)
                    })
                };
                let own =
                    topics.iter().filter(|it| locates_the_robot(it, self.survey) && !is_of_another_robot(it));
                let best =
                    own.max_by_key(|it| (is_map(&it.frame), !may_be_from_our_node(it), self.closeness(it)));
                mapped.or_else(|| best.map(|topic| self.on_topic(topic))).or(in_tf)
            }
        };
        let is_unused = |name: &&str| source.as_ref().is_none_or(|source| source.topic != *name);
        let others: Vec<_> = topics.iter().map(|topic| topic.name.as_str()).filter(is_unused).collect();
        let offer = match options.pose_topic {
            None if !others.is_empty() => {
                format!("; the option `pose_topic` can choose {}", others.join(" or "))
            }
            _ => String::new(),
        };
        let Some(source) = source else {
            run.notes.add(format!("found no poses of the robot{offer}"));
            return Ok(());
        };
        let (topic, frame) = (&source.topic, &source.frame);
        let (kind, origin) =
            if source.is_on_map { ("poses", PoseOrigin::Given) } else { ("odometry", PoseOrigin::Odometry) };
        run.notes.add(format!("poses come from {topic} ({kind} in the frame {frame:?}){offer}"));
        if let Some(count @ 1..) = left_out.filter(|_| self.tree.topic.as_ref() == Some(topic)) {
            run.notes.add(format!("{topic} does not link the robot to {frame:?} at {count} of its stamps"));
        }
        let (trajectory, attitude) = source.flatten();
        (run.matcher, run.attitude, run.pose_origin) = (Some(trajectory.matcher(options)), attitude, origin);
        Ok(())
    }

    /// The body's poses in the odometry frame, from tf or else from a topic.
    pub fn odometry(&self) -> Option<Trajectory> {
        let source = self.odometry_in_tf().or_else(|| self.odometry_on_topic(|topic| !is_map(&topic.frame)));
        source.map(Source::flatten).map(|(trajectory, _)| trajectory)
    }

    /// How the body is turned, by a source that is known to track it. That does not depend on which poses are chosen,
    /// so neither do the frames.
    pub fn axes(&self) -> Option<Axes> {
        let in_tf = self.in_tf(self.tree).map(|(source, _)| source).or_else(|| self.odometry_in_tf());
        Some(in_tf.or_else(|| self.odometry_on_topic(|topic| self.tracked(topic).is_some()))?.axes())
    }

    fn odometry_in_tf(&self) -> Option<Source> {
        let (tree, mut below) = (self.tree, self.tree.clone());
        below
            .links
            .remove(tree.path_to_root(self.body).skip(1).find(|it| is_odometry(it) && tree.is_ground(it))?);
        self.in_tf(&below).map(|(source, _)| source)
    }

    fn odometry_on_topic(&self, fits: impl Fn(&Stream) -> bool) -> Option<Source> {
        let topics =
            self.survey.topics.values().filter(|it| it.kind == Kind::Odometry && !it.poses.is_empty());
        Some(self.on_topic(topics.filter(|it| fits(it)).max_by_key(|it| self.closeness(it))?))
    }

    /// How the frame that a topic tracks is mounted on the body, if it names one that is.
    fn tracked(&self, topic: &Stream) -> Option<Mount> {
        self.tree.mount(self.body, topic.child_frame.as_ref().filter(|child| !child.is_empty())?)
    }

    /// Orders topics by how surely they are about this body.
    fn closeness(&self, topic: &Stream) -> impl Ord + use<> {
        let is_body = topic.child_frame.as_deref() == Some(self.body);
        (self.tracked(topic).is_some(), is_body, topic.shares_namespace(self.frames), topic.count)
    }

    fn stretch_of_frame<T>(&self, poses: &Timeline<T>) -> Vec<Option<usize>> {
        self.frames.stamps.moments().map(|when| poses.stretch_at(when)).collect()
    }

    /// The body's poses from a topic, which may track another part of the robot.
    fn on_topic(&self, topic: &Stream) -> Source {
        let mount = self.tracked(topic).unwrap_or_default();
        let of_body =
            |(when, place): (Moment, &DAffine3)| (when.time, *place * mount.at(Some(when)).inverse());
        Source {
            topic: topic.name.clone(),
            frame: topic.frame.clone(),
            is_on_map: is_map(&topic.frame),
            stretch_of_frame: self.stretch_of_frame(&topic.poses),
            poses: topic.poses.by_stretch().map(|stretch| stretch.map(of_body).collect()).collect(),
        }
    }

    /// The body's poses from tf, and the number of stamps at which tf gives no pose.
    fn in_tf(&self, tree: &Tree) -> Option<(Source, usize)> {
        // The lowest link that moves is the robot's own motion; those above it only correct that.
        let links = || tree.path_to_root(self.body).filter_map(|frame| tree.links.get(frame));
        let on_ground = links().find(|link| tree.is_ground(&link.place.parent));
        let motion = &links().find(|link| link.moves_in_world()).or(on_ground)?.timeline;

        // A change of parent may change the root, and poses in two roots cannot be compared.
        let mut roots = BTreeMap::<_, usize>::new();
        for place in motion.moments().filter_map(|when| tree.locate(self.body, when)) {
            *roots.entry((place.is_on_map, place.root)).or_default() += 1;
        }
        let ((is_on_map, root), _) =
            roots.into_iter().max_by_key(|((is_on_map, _), count)| (*is_on_map, *count))?;
        let pose = |(when, _): (Moment, _)| {
            Some((when.time, tree.locate(self.body, when).filter(|it| it.root == root)?.transform))
        };
        let poses: Vec<Vec<_>> =
            motion.by_stretch().map(|stretch| stretch.filter_map(pose).collect()).collect();
        let left_out = motion.moments().count() - poses.iter().flatten().count();
        let (topic, stretch_of_frame) = (tree.topic.clone()?, self.stretch_of_frame(motion));
        Some((Source { topic, frame: root.to_string(), is_on_map, stretch_of_frame, poses }, left_out))
    }
}

/// Whether the topic gives the robot's own pose. A pose in a frame that is not fixed to the ground belongs to
/// an object that the robot detected, and the answers of nearmark's own node must not be taken for the truth.
fn locates_the_robot(topic: &Stream, survey: &Survey) -> bool {
    let is_goal = GOAL_WORDS.iter().any(|word| topic.name.contains(word));
    let node = topic.name.strip_suffix("/pose").unwrap_or(&topic.name);
    let landmarks = survey.topics.get(&format!("{node}/landmarks"));
    let is_answer = node.rsplit('/').next().is_some_and(|name| name.contains("nearmark"))
        || landmarks.is_some_and(|it| it.type_name == "diagnostic_msgs/DiagnosticArray");
    topic.kind == Kind::Odometry
        || (topic.kind == Kind::Pose && is_ground_name(&topic.frame) && !is_goal && !is_answer)
}

/// Whether the name and type are those that nearmark's node has under any name. Other localisers use them too.
fn may_be_from_our_node(topic: &Stream) -> bool {
    topic.type_name.ends_with("/PoseWithCovarianceStamped")
        && topic.name.strip_suffix("/pose").is_some_and(|node| !node.is_empty())
}
