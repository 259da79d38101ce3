//! The first pass over a recording: its topics, poses and coordinate frames.

use std::collections::BTreeMap;

use super::fields::{Fields, Header, xcdr2};
use super::images::video_refusal;
use super::message::{Kind, Message};
use super::recording::Recording;
use super::tf::Tree;
use super::{Error, Notes};
use crate::input::Pose;
use crate::words::counted;

/// What the survey keeps of a topic's messages.
#[derive(Clone)]
pub(super) struct Stream {
    pub(super) name: String,
    pub(super) type_name: String,
    pub(super) kind: Kind,
    pub(super) count: usize,
    /// The time and coordinate frame in the first header.
    pub(super) first: Option<(f64, String)>,
    /// The coordinate frame that odometry tracks.
    pub(super) child_frame: Option<String>,
    pub(super) poses: Vec<(f64, Pose)>,
}

impl Stream {
    pub(super) fn has_frames(&self) -> bool {
        matches!(self.kind, Kind::Scan | Kind::Image | Kind::CompressedImage)
    }

    pub(super) fn holds(&self, message: &Message) -> bool {
        message.channel.topic == self.name && message.channel.kind == self.kind
    }

    fn add_pose(&mut self, message: &Message) -> Result<(), Error> {
        let mut fields = Fields::of(message)?;
        let header = fields.header()?;
        if self.kind == Kind::Odometry {
            self.child_frame = Some(fields.frame_name()?);
        }
        self.poses
            .push((header.time, fields.rigid()?.ok_or_else(|| Error::new("a pose is not finite"))?.pose()));
        Ok(())
    }
}

#[derive(Default)]
pub(super) struct Survey {
    pub(super) topics: BTreeMap<String, Stream>,
    pub(super) tree: Tree,
}

impl Survey {
    pub(super) fn of(recording: &Recording, notes: &Notes) -> Result<Self, Error> {
        let (mut survey, mut unreadable) = (Self::default(), 0);
        for message in recording.messages(notes) {
            match survey.add(&message?) {
                Err(error) if error == xcdr2() => notes.add(format!("warning: skipped poses: {error}")),
                added => unreadable += usize::from(added.is_err()),
            }
        }
        if unreadable > 0 {
            notes.add(format!(
                "warning: skipped poses that are damaged or not finite, in {}",
                counted(unreadable, "message")
            ));
        }
        survey.tree.sort();
        Ok(survey)
    }

    fn add(&mut self, message: &Message) -> Result<(), Error> {
        let channel = &message.channel;
        let topic = self.topics.entry(channel.topic.clone()).or_insert_with(|| Stream {
            name: channel.topic.clone(),
            type_name: channel.type_name.clone(),
            kind: channel.kind,
            count: 0,
            first: None,
            child_frame: None,
            poses: Vec::new(),
        });
        if !topic.holds(message) {
            return Ok(());
        }
        topic.count += 1;
        if topic.first.is_none() && !matches!(topic.kind, Kind::Transforms | Kind::Other) {
            topic.first = Header::of(message).ok().map(|header| (header.time, header.frame));
        }
        match topic.kind {
            Kind::Odometry | Kind::Pose => topic.add_pose(message),
            Kind::Transforms if matches!(topic.name.rsplit('/').next(), Some("tf" | "tf_static")) => {
                self.tree.add(message)
            }
            _ => Ok(()),
        }
    }

    /// The topic that the user named, or the only one with frames.
    pub(super) fn frame_topic(&self, name: Option<&str>) -> Result<&Stream, Error> {
        let candidates: Vec<_> = self.topics.values().filter(|topic| topic.has_frames()).collect();
        let bare = name.map(|name| name.trim_start_matches('/'));
        let asked = |topic: &&Stream| {
            bare.map_or(candidates.is_empty(), |bare| topic.name.trim_start_matches('/') == bare)
        };
        if let Some(error) =
            self.topics.values().filter(asked).find_map(|topic| video_refusal(&topic.type_name))
        {
            return Err(error);
        }
        match (name, candidates.as_slice()) {
            (_, []) => {
                let all: String = self.topics.values().map(|topic| line("", topic)).collect();
                Err(Error::new(format!(
                    "no topic holds a LaserScan, Image or CompressedImage; the recording has{all}"
                )))
            }
            (Some(name), _) => named(name, "--topic ", "frames", &candidates),
            (None, [only]) => Ok(only),
            (None, _) => {
                Err(Error::new("several topics hold frames").remedy(choices("--topic ", &candidates)))
            }
        }
    }
}

/// The leading slash may be left out.
pub(super) fn named<'a>(
    name: &str,
    option: &str,
    content: &str,
    candidates: &[&'a Stream],
) -> Result<&'a Stream, Error> {
    let exact = candidates.iter().find(|topic| topic.name == name);
    let bare =
        || candidates.iter().find(|topic| topic.name.trim_start_matches('/') == name.trim_start_matches('/'));
    exact.or_else(bare).copied().ok_or_else(|| {
        let remedy =
            if candidates.is_empty() { "no topic has any".into() } else { choices(option, candidates) };
        Error::new(format!("there are no {content} on a topic named {name}")).remedy(remedy)
    })
}

fn choices(option: &str, topics: &[&Stream]) -> String {
    format!("choose one:{}", topics.iter().map(|topic| line(option, topic)).collect::<String>())
}

fn line(option: &str, topic: &Stream) -> String {
    format!("\n  {option}{}  # {} {}", topic.name, topic.count, topic.type_name)
}
