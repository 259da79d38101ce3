//! ROS 1 bags and ROS 2 recordings.
//!
//! A recording is read twice: once for its topics and poses, and then frame by frame. Its index is
//! never used, so one that lost its end reads like any other.

mod bag;
mod bytes;
mod frames;
mod mcap;
mod message;
mod poses;
mod recording;
mod rigid;
mod sqlite;
mod survey;
mod tf;

use std::path::Path;

use super::run::Notes;
use super::{Error, PoseOrigin, Record, Run, RunOptions};
use frames::Mounting;
use message::Message;
use recording::Recording;
pub(super) use recording::is_recording;
use survey::Survey;
pub use survey::Topic;

/// What a ROS recording holds, whether or not it can be opened as a [`Run`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RosContents {
    /// The topics that have messages, by name.
    pub topics: Vec<Topic>,
    /// Warnings for the user, such as that the recording is cut short.
    pub notes: Vec<String>,
}

impl RosContents {
    /// Reads the whole recording. `None` if the path's name is not that of a ROS recording.
    pub fn read(path: impl AsRef<Path>) -> Result<Option<Self>, Error> {
        let (path, notes) = (path.as_ref(), Notes::default());
        if !is_recording(path) {
            return Ok(None);
        }
        let survey = Recording::open(path, &notes).and_then(|recording| Survey::of(&recording, &notes));
        let topics = survey.map_err(|error| error.in_file(path))?.topics.into_values().collect();
        Ok(Some(Self { topics, notes: notes.lock().clone() }))
    }
}

pub(super) fn open(path: &Path, options: &RunOptions) -> Result<Run, Error> {
    let notes = Notes::default();
    let recording = Recording::open(path, &notes)?;
    let survey = Survey::of(&recording, &notes)?;
    let topic = survey.frame_topic(options.topic.as_deref())?.clone();
    let body = poses::body_frame(&survey, &topic);
    let mounting = body.and_then(|body| Mounting::find(&survey.tree, body, &topic, &notes));
    let poses = match options.poses {
        Some(_) => None,
        None => poses::choose(&survey, body, options.pose_topic.as_deref(), &notes)?,
    };

    let (path, count, colour) = (path.to_owned(), topic.count, options.colour);
    let records = recording
        .messages(&notes)
        .filter(move |message| message.as_ref().map_or(true, |message| topic.holds(message)))
        .enumerate()
        .map(move |(index, message)| Ok(record(message?, index, mounting, colour, &path)));
    let mut run = Run::new(records, PoseOrigin::None, notes);
    run.frame_count = Some(count);
    Ok(match poses {
        Some((trajectory, origin)) => run.with_trajectory(trajectory, origin, options),
        None => run,
    })
}

fn record(message: Message, index: usize, mounting: Option<Mounting>, colour: bool, path: &Path) -> Record {
    let time = message.header().map_or(message.received, |header| header.time);
    let source = format!("{} message {index}", message.channel.topic);
    let (place, path) = (source.clone(), path.to_owned());
    let mut record = Record::new(source, move || {
        frames::decode(&message, mounting, colour).map_err(|error| error.at(&place).in_file(&path))
    });
    record.time = Some(time);
    record
}
