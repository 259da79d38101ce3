//! The first pass over a recording: its topics, poses and coordinate frames.

use std::collections::{BTreeMap, BTreeSet};

use glam::DAffine3;

use super::fields::{Fields, Header, xcdr2};
use super::storage::Recording;
use super::storage::message::{Kind, Message};
use super::storage::names::{earlier_files, name_of};
use super::tf::Tree;
use super::timeline::Timeline;
use crate::decode::within_limits;
use crate::error::{Error, Notes, counted};

/// The most sensors on one topic.
pub const MAX_SENSORS: usize = 64;

/// What the survey keeps of a topic's messages.
#[derive(Clone, Default)]
pub struct Stream {
    pub name: String,
    pub type_name: String,
    pub kind: Kind,
    pub count: usize,
    /// The coordinate frame in the first header that names one.
    pub frame: String,
    /// The coordinate frames of its scans or clouds.
    pub sensors: BTreeSet<String>,
    /// The coordinate frame that odometry tracks.
    pub child_frame: Option<String>,
    /// The stamps of its frames, in the order of recording.
    pub stamps: Timeline<()>,
    pub poses: Timeline<DAffine3>,
    /// The readings of `Range` messages, by coordinate frame, as several sensors may share a topic.
    pub ranges: BTreeMap<String, Timeline<f32>>,
    /// That of the first `Range` message that could not be read.
    pub range_error: Option<Error>,
}

impl Stream {
    pub fn has_frames(&self) -> bool {
        matches!(self.kind, Kind::Scan | Kind::Image | Kind::CompressedImage | Kind::Cloud)
    }

    pub fn holds(&self, message: &Message) -> bool {
        message.channel.topic == self.name && message.channel.kind == self.kind
    }

    pub fn shares_namespace(&self, other: &Self) -> bool {
        self.name.trim_start_matches('/').split_once('/').is_some_and(|(top, _)| is_within(&other.name, top))
    }

    fn add_pose(&mut self, message: &Message, number: usize) -> Result<(), Error> {
        let mut fields = Fields::of(message)?;
        let time = fields.header()?.time;
        if self.kind == Kind::Odometry {
            self.child_frame = Some(fields.frame_name()?);
        }
        let place = fields.rigid()?.ok_or_else(|| error!("a pose is not finite"))?;
        self.poses.push(number, time, place);
        Ok(())
    }

    fn add_range(&mut self, message: &Message, number: usize) -> Result<(), Error> {
        let mut fields = Fields::of(message)?;
        let (header, _radiation, _cone) = (fields.header()?, fields.byte()?, fields.float()?);
        let (nearest, farthest) = (fields.float()?, fields.float()?);
        let range = match fields.float()? {
            // By REP 117, this is something too near to measure. A sensor that only detects gives that too.
            f32::NEG_INFINITY => nearest.max(f32::MIN_POSITIVE),
            range => within_limits(range, [nearest, farthest]),
        };
        self.ranges.entry(header.frame).or_default().push(number, header.time, range);
        Ok(())
    }

    /// A line of a list of topics, after the option that would choose it.
    pub fn line(&self, option: &str) -> String {
        format!("\n  {option}{}  # {} {}", self.name, self.count, self.type_name)
    }
}

/// `namespace` has no slash at either end.
pub fn is_within(topic: &str, namespace: &str) -> bool {
    let rest = topic.trim_start_matches('/').strip_prefix(namespace);
    namespace.is_empty() || rest.is_some_and(|rest| rest.starts_with('/'))
}

/// The namespace of a message on `tf` or `tf_static`, and whether it is the latter.
fn tf_namespace(message: &Message) -> Option<(&str, bool)> {
    let topic = message.channel.topic.trim_start_matches('/');
    let (namespace, name) = topic.rsplit_once('/').unwrap_or(("", topic));
    (message.channel.kind == Kind::Transforms && matches!(name, "tf" | "tf_static"))
        .then_some((namespace, name != "tf"))
}

#[derive(Default)]
pub struct Survey {
    pub topics: BTreeMap<String, Stream>,
    /// By namespace.
    pub trees: BTreeMap<String, Tree>,
    pub keeps_joints: bool,
}

impl Survey {
    pub fn of(recording: &Recording, keeps_joints: bool, notes: &Notes) -> Result<Self, Error> {
        let (mut survey, mut unreadable) = (Self { keeps_joints, ..Self::default() }, 0);
        for (number, message) in recording.messages(notes).enumerate() {
            match survey.add(&message?, number) {
                Err(error) if error == xcdr2() => notes.add(format!("warning: skipped poses: {error}")),
                added => unreadable += usize::from(added.is_err()),
            }
        }
        if unreadable > 0 {
            let count = counted(unreadable, "message");
            notes.add(format!("warning: skipped poses that are damaged or not finite, in {count}"));
        }
        survey.trees.values_mut().for_each(Tree::sort);
        Ok(survey)
    }

    pub fn add(&mut self, message: &Message, number: usize) -> Result<(), Error> {
        let channel = &message.channel;
        let topic = self.topics.entry(channel.topic.clone()).or_insert_with(|| Stream {
            name: channel.topic.clone(),
            type_name: channel.type_name.clone(),
            kind: channel.kind,
            ..Stream::default()
        });
        if !topic.holds(message) {
            return Ok(());
        }
        topic.count += 1;
        if topic.frame.is_empty() && !matches!(topic.kind, Kind::Transforms | Kind::Other) {
            topic.frame = Header::of(message).map(|header| header.frame).unwrap_or_default();
        }
        if topic.has_frames() {
            let header = Header::of(message).ok();
            topic.stamps.push(number, header.as_ref().map_or(message.received, |it| it.time), ());
            if matches!(topic.kind, Kind::Scan | Kind::Cloud) && topic.sensors.len() < MAX_SENSORS {
                topic.sensors.extend(header.map(|it| it.frame).filter(|frame| !frame.is_empty()));
            }
        } else if topic.kind == Kind::Range {
            if let Err(error) = topic.add_range(message, number) {
                topic.range_error.get_or_insert(error.at(format!(
                    "{} message {}",
                    topic.name,
                    topic.count - 1
                )));
            }
        } else if matches!(topic.kind, Kind::Odometry | Kind::Pose) {
            topic.add_pose(message, number)?;
        } else if let Some((namespace, is_static)) = tf_namespace(message) {
            let tree = self.trees.entry(namespace.into()).or_default();
            tree.keeps_joints = self.keeps_joints;
            tree.add(message, number, is_static)?;
        }
        Ok(())
    }

    /// Reads static transforms from the earlier parts of a split recording. They are published only once, so
    /// later parts lack them.
    pub fn add_earlier_parts(&mut self, recording: &Recording, frames: &Stream, notes: &Notes) {
        let is_linked = |tree: &Tree| tree.path_to_root(&frames.frame).any(|it| tree.is_ground(it));
        let tree = self.tree(frames, None);
        let is_camera = matches!(frames.kind, Kind::Image | Kind::CompressedImage);
        if (tree.has_static && is_linked(&tree)) || (self.trees.is_empty() && is_camera) {
            return;
        }
        let Some((files, mut has_all)) = recording.first_file().and_then(earlier_files) else { return };
        let name = recording.first_file().map(name_of).unwrap_or_default();
        let (mut earlier, ignored_notes) = (Self::default(), Notes::default());
        let mut add = |message: Message| match tf_namespace(&message) {
            Some((_, true)) => earlier.add(&message, 0),
            _ => Ok(()),
        };
        for file in files {
            let read = |part: Recording| part.messages(&ignored_notes).try_for_each(|message| add(message?));
            has_all &= Recording::open(&file, &ignored_notes).and_then(read).is_ok();
        }
        for (namespace, tree) in earlier.trees {
            notes.add(format!("static transforms come from the parts before {name}"));
            self.trees.entry(namespace).or_default().fill_from(&tree);
        }
        let tree = self.tree(frames, None);
        if !has_all && !tree.has_static && !is_linked(&tree) {
            notes.add(format!(
                "warning: {name} is named as a later part of a split recording, and lacks the /tf_static that \
                 says how the sensor is mounted; put the earlier parts beside it"
            ));
        }
    }

    /// The tree of the `tf` topic that the user named, or else of the namespace nearest to the frames.
    pub fn tree(&self, frames: &Stream, name: Option<&str>) -> Tree {
        let is_named = |topic: &String| name.is_some_and(|name| is_same(topic, name));
        let has_own_poses =
            self.topics.values().any(|it| !it.poses.is_empty() && it.shares_namespace(frames));
        // With one namespace of transforms and no sign of a second robot, that namespace is this robot's.
        let is_one_robot = self.trees.keys().filter(|space| !space.is_empty()).count() == 1 && !has_own_poses;
        let fitting = self.trees.iter().filter(|(space, _)| is_within(&frames.name, space) || is_one_robot);
        let nearest = |(space, tree): &(&String, &Tree)| {
            (is_within(&frames.name, space), tree.links.contains_key(&frames.frame), space.len())
        };
        let named = self.trees.values().find(|tree| tree.topic.iter().any(is_named));
        let own = fitting.clone().max_by_key(nearest).map(|(_, tree)| tree);
        let mut tree = named.or(own).cloned().unwrap_or_default();
        // Launch files often move only some of the transforms into the robot's namespace.
        for (_, other) in fitting.rev() {
            let is_other_half =
                other.has_static != tree.has_static && other.topic.is_some() != tree.topic.is_some();
            let is_placed = |frame| tree.is_ground(frame) || tree.moves_in_world(frame);
            if is_other_half || !tree.path_to_root(&frames.frame).any(is_placed) {
                tree.fill_from(other);
            }
        }
        tree
    }
}

/// The leading slash may be left out.
pub fn is_same(topic: &str, name: &str) -> bool {
    topic.trim_start_matches('/') == name.trim_start_matches('/')
}

/// The topic of exactly this name, or else one that differs by the leading slash.
pub fn named<'a>(topics: impl Iterator<Item = &'a Stream>, name: &str) -> Option<&'a Stream> {
    topics.filter(|topic| is_same(&topic.name, name)).min_by_key(|topic| topic.name != name)
}
