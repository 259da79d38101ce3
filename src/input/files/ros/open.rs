//! Opens a recording as a run.

use std::path::Path;

use super::choice::Choice;
use super::decoder::{Decoder, record};
use super::recording::Recording;
use super::ring::Ring;
use super::survey::{Stream, Survey};
use super::{Error, Notes, PoseOrigin, body, poses};
use crate::input::{Frame, Record, Run, RunOptions, Scan};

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
    let mut run = match &ring {
        Some(ring) => run_of_scans(ring.scans(&tree, body, &notes)?, &topic.name, &notes),
        None => {
            let decoder = Decoder::find(&topic, &tree, body, options.decoding, &notes)?;
            run_of_messages(&recording, topic.clone(), decoder, path, &notes)
        }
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
