//! Opens a recording as a run.

use std::path::Path;

use super::body::Body;
use super::choice::Choice;
use super::decoder::Decoder;
use super::mounting::Mountings;
use super::recording::Recording;
use super::ring::Ring;
use super::survey::{Stream, Survey};
use super::{Error, Notes, PoseOrigin, poses};
use crate::input::{Frame, Record, Run, RunOptions, Scan};

pub(in crate::input::files) fn open(path: &Path, options: &RunOptions) -> Result<Run, Error> {
    let notes = Notes::default();
    let recording = Recording::open(path, &notes)?;
    let mut survey = Survey::of(&recording, false, &notes)?;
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
    let tree_of = |survey: &mut Survey| {
        survey.add_earlier_parts(&recording, &topic, &notes);
        survey.tree(&topic, options.pose_topic.as_deref())
    };
    let mut tree = tree_of(&mut survey);
    let used = topic.sensors.iter().chain(survey.topics.values().filter_map(|it| it.child_frame.as_ref()));
    let links = used.flat_map(|frame| tree.path_to_root(frame)).filter_map(|frame| tree.links.get(frame));
    if links.filter(|link| link.is_joint && link.moves).count() > 0 {
        survey = Survey::of(&recording, true, &notes)?;
        tree = tree_of(&mut survey);
    }
    let body = Body::find(&survey, &tree, &topic);
    let mut run = match &ring {
        Some(ring) => run_of_scans(ring.scans(&tree, &body, &notes)?, &topic.name, &notes),
        None => {
            let mountings = Mountings::find(&topic, &tree, &body, &notes)?;
            let decoder = Decoder { mountings, decoding: options.decoding, path: path.to_owned() };
            run_of_messages(&recording, topic.clone(), decoder, &notes)
        }
    };
    let body = body.frame.as_str();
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
        Some((trajectory, attitude, origin)) => {
            run.attitude = attitude;
            run.with_trajectory(trajectory, origin, options)
        }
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

fn run_of_messages(recording: &Recording, topic: Stream, decoder: Decoder, notes: &Notes) -> Run {
    let times: Vec<_> = topic.stamps.times().flatten().collect();
    let records = recording
        .messages(notes)
        .filter(move |message| message.as_ref().map_or(true, |message| topic.holds(message)))
        .enumerate()
        .map(move |(index, message)| Ok(decoder.record(message?, index, times.get(index).copied())));
    Run::new(records, PoseOrigin::None, notes.clone())
}
