//! Opens a recording as a run.

use std::path::Path;

use super::fields::{Fields, Header};
use super::message::{Kind, Message};
use super::recording::Recording;
use super::scans::{self, Mounting};
use super::survey::Survey;
use super::{Error, Notes, PoseOrigin, body, images, poses};
use crate::input::files::options::Decoding;
use crate::input::{Frame, Record, Run, RunOptions};

pub(in crate::input::files) fn open(path: &Path, options: &RunOptions) -> Result<Run, Error> {
    let notes = Notes::default();
    let recording = Recording::open(path, &notes)?;
    let mut survey = Survey::of(&recording, &notes)?;
    if survey.topics.is_empty() {
        let warnings: String = notes.lock().iter().map(|note| format!(" ({note})")).collect();
        return Err(Error::new(format!("the recording has no messages{warnings}")));
    }
    let topic = survey.frame_topic(options.topic.as_deref())?.clone();
    survey.add_earlier_parts(&recording, &topic, &notes);
    let tree = survey.tree(&topic, options.pose_topic.as_deref());
    let body = body::find(&survey, &tree, &topic.frame);
    let mounting = body.and_then(|body| Mounting::find(&tree, body, &topic, &notes));
    let poses = match options.poses {
        Some(_) => None,
        None => poses::choose(&survey, &tree, &topic, body, options.pose_topic.as_deref(), &notes)?,
    };
    if let [first, _, ..] = &topic.stamps.0[..] {
        let (name, index) = (&topic.name, first.samples.len());
        notes.add(format!(
            "warning: the clock jumps back at {name} message {index}; odometry may start afresh there, \
             and times in a file given with `RunOptions::poses` cannot be told apart"
        ));
    }

    let (path, count, decoding) = (path.to_owned(), topic.count, options.decoding);
    let records = recording
        .messages(&notes)
        .filter(move |message| message.as_ref().map_or(true, |message| topic.holds(message)))
        .enumerate()
        .map(move |(index, message)| Ok(record(message?, index, mounting, decoding, &path)));
    let mut run = Run::new(records, PoseOrigin::None, notes);
    run.frame_count = Some(count);
    Ok(match poses {
        Some((trajectory, origin)) => run.with_trajectory(trajectory, origin, options),
        None => run,
    })
}

fn record(
    message: Message,
    index: usize,
    mounting: Option<Mounting>,
    decoding: Decoding,
    path: &Path,
) -> Record {
    let time = Header::of(&message).map_or(message.received, |header| header.time);
    let source = format!("{} message {index}", message.channel.topic);
    let (place, path) = (source.clone(), path.to_owned());
    let mut record = Record::new(source, move || {
        frame(&message, mounting, decoding).map_err(|error| error.at(&place).in_file(&path))
    });
    record.time = Some(time);
    record
}

fn frame(message: &Message, mounting: Option<Mounting>, decoding: Decoding) -> Result<Frame, Error> {
    let mut fields = Fields::of(message)?;
    fields.header()?;
    match message.channel.kind {
        Kind::Scan => scans::decode(&mut fields, mounting).map(Frame::Scan),
        Kind::Image => images::decode_raw(&mut fields, decoding).map(Frame::Image),
        Kind::CompressedImage => images::decode_compressed(&mut fields, decoding).map(Frame::Image),
        Kind::Odometry | Kind::Pose | Kind::Transforms | Kind::Other => {
            Err(Error::new("the message is not a frame"))
        }
    }
}
