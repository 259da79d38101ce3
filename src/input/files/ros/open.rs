//! Opens a recording as a run.

use std::path::Path;

use super::choice::Choice;
use super::clouds::{self, Axes};
use super::fields::{Fields, Header};
use super::message::{Kind, Message};
use super::recording::Recording;
use super::ring::Ring;
use super::scans::{self, Mounting};
use super::survey::{Stream, Survey};
use super::{Error, Notes, PoseOrigin, body, images, poses};
use crate::input::files::options::Decoding;
use crate::input::{Frame, Record, Run, RunOptions, Scan};

/// What decoding a topic's messages needs.
#[derive(Clone, Copy)]
enum Decoder {
    Scan(Option<Mounting>),
    Cloud(Option<Axes>),
    Image(Decoding),
    CompressedImage(Decoding),
}

pub(in crate::input::files) fn open(path: &Path, options: &RunOptions) -> Result<Run, Error> {
    let notes = Notes::default();
    let recording = Recording::open(path, &notes)?;
    let mut survey = Survey::of(&recording, &notes)?;
    if survey.topics.is_empty() {
        let warnings: String = notes.lock().iter().map(|note| format!(" ({note})")).collect();
        return Err(Error::new(format!("the recording has no messages{warnings}")));
    }
    let choice = Choice::of(&survey, options)?;
    let (topic, ring) = match &choice {
        Choice::Topic(topic) => ((*topic).clone(), None),
        Choice::Ring(topics) => {
            let ring = Ring::new(&choice.name(&survey), topics)?;
            (ring.stream.clone(), Some(ring))
        }
    };
    survey.add_earlier_parts(&recording, &topic, &notes);
    let tree = survey.tree(&topic, options.pose_topic.as_deref());
    let body = body::find(&survey, &tree, ring.as_ref().map_or(&topic.frame, |ring| ring.known_frame(&tree)));
    let messages = |decoder| run_of_messages(&recording, topic.clone(), decoder, path, &notes);
    let mut run = match (&ring, topic.kind) {
        (Some(ring), _) => run_of_scans(ring.scans(&tree, body, &notes)?, &topic.name, &notes),
        (_, Kind::Scan) => {
            messages(Decoder::Scan(body.and_then(|body| Mounting::find(&tree, body, &topic.frame, &notes))))
        }
        (_, Kind::Cloud) => messages(Decoder::Cloud(Axes::find(&tree, body, &topic, &notes)?)),
        (_, Kind::Image) => messages(Decoder::Image(options.decoding)),
        _ => messages(Decoder::CompressedImage(options.decoding)),
    };
    let poses = match options.poses.as_ref().or(options.labels.as_ref()) {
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
    run.odometry = poses::odometry(&survey, &tree, &topic, body).map(|it| Box::new(it) as _);
    (run.frame_count, run.topic) = (Some(topic.count), Some(topic.name));
    Ok(match poses {
        Some((trajectory, origin)) => run.with_trajectory(trajectory, origin, options),
        None => run,
    })
}

fn run_of_scans(scans: Vec<(f64, Scan)>, name: &str, notes: &Notes) -> Run {
    let name = name.to_owned();
    let records = scans.into_iter().enumerate().map(move |(index, (time, scan))| {
        let mut record = Record::new(format!("{name} round {index}"), move || Ok(Frame::Scan(scan.clone())));
        record.time = Some(time);
        Ok(record)
    });
    Run::new(records, PoseOrigin::None, notes.clone())
}

fn run_of_messages(
    recording: &Recording,
    topic: Stream,
    decoder: Decoder,
    path: &Path,
    notes: &Notes,
) -> Run {
    let path = path.to_owned();
    let records = recording
        .messages(notes)
        .filter(move |message| message.as_ref().map_or(true, |message| topic.holds(message)))
        .enumerate()
        .map(move |(index, message)| Ok(record(message?, index, decoder, &path)));
    Run::new(records, PoseOrigin::None, notes.clone())
}

fn record(message: Message, index: usize, decoder: Decoder, path: &Path) -> Record {
    let time = Header::of(&message).map_or(message.received, |header| header.time);
    let source = format!("{} message {index}", message.channel.topic);
    let (place, path) = (source.clone(), path.to_owned());
    let mut record = Record::new(source, move || {
        frame(&message, decoder).map_err(|error| error.at(&place).in_file(&path))
    });
    record.time = Some(time);
    record
}

fn frame(message: &Message, decoder: Decoder) -> Result<Frame, Error> {
    let mut fields = Fields::of(message)?;
    fields.header()?;
    match decoder {
        Decoder::Scan(mounting) => scans::decode(&mut fields, mounting).map(Frame::Scan),
        Decoder::Cloud(axes) => clouds::decode(&mut fields, axes).map(Frame::Cloud),
        Decoder::Image(decoding) => images::decode_raw(&mut fields, decoding).map(Frame::Image),
        Decoder::CompressedImage(decoding) => {
            images::decode_compressed(&mut fields, decoding).map(Frame::Image)
        }
    }
}
