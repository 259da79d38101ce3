//! ROS 1 bags and ROS 2 recordings.
//!
//! `storage` gives a recording's messages. They are read twice: the `survey` gathers topics, poses and `tf`, and
//! then the `decoder` makes frames. The index of a file is never used, so one that is cut short reads as any other.

mod choice;
pub mod contents;
mod decoder;
pub mod feed;
mod fields;
mod images;
mod mounting;
mod poses;
mod ring;
pub mod storage;
mod survey;
mod tf;
mod timeline;

use std::path::Path;
use std::sync::Arc;

use self::choice::Choice;
use self::decoder::Decoder;
use self::mounting::{Body, Mountings};
use self::poses::Robot;
use self::ring::Ring;
use self::storage::Recording;
use self::survey::Survey;
use crate::error::{Error, Notes};
use crate::options::RunOptions;
use crate::run::{Record, Run};

pub fn open(path: &Path, options: &RunOptions) -> Result<Run, Error> {
    let notes = Notes::default();
    let recording = Recording::open(path, &notes)?;
    let mut survey = Survey::of(&recording, false, &notes)?;
    if survey.topics.is_empty() {
        let warnings: String = notes.lock().iter().map(|note| format!(" ({note})")).collect();
        bail!("the recording has no messages{warnings}");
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
    // The motion of joints is kept only if a sensor or a tracked frame is on one.
    let links = used.flat_map(|frame| tree.path_to_root(frame)).filter_map(|frame| tree.links.get(frame));
    if links.filter(|link| link.is_joint).any(|link| link.moves) {
        survey = Survey::of(&recording, true, &notes)?;
        tree = tree_of(&mut survey);
    }
    let body = Body::find(&survey, &tree, &topic);
    let robot = Robot { survey: &survey, tree: &tree, frames: &topic, body: &body.frame };
    let odometry = Arc::new(robot.odometry());
    let records: Box<dyn Iterator<Item = _> + Send> = match ring {
        Some(ring) => Box::new(ring.records(&tree, &body, &notes)?.into_iter().map(Ok)),
        None => {
            let mountings = Mountings::find(&topic, &tree, &body, &notes)?;
            let decoder = Decoder { mountings, decoding: options.decoding, path: path.to_owned() };
            let (times, topic) = (Vec::from_iter(topic.stamps.moments()), topic.clone());
            let is_wanted = move |it: &Result<_, _>| it.as_ref().map_or(true, |it| topic.holds(it));
            let odometry = Arc::clone(&odometry);
            let record = move |(message, at): (Result<_, _>, _)| {
                message.map(|it| {
                    decoder.record(it, at, times.get(at).copied(), |time| {
                        (*odometry).as_ref()?.velocity_at(at, time)
                    })
                })
            };
            Box::new(recording.messages(&notes).filter(is_wanted).zip(0..).map(record))
        }
    };
    let with_odometry = move |(record, index): (Result<Record, Error>, _)| {
        let mut record = record?;
        record.odometry =
            (*odometry).as_ref().zip(record.time).and_then(|(it, time)| it.pose_at(index, time, None));
        Ok(record)
    };
    let mut run = Run::new(records.zip(0..).map(with_odometry), notes);
    if options.poses.is_none() && options.labels.is_none() {
        robot.attach_poses(&mut run, options)?;
    }
    if let [first, _, ..] = &topic.stamps.stretches[..] {
        let (name, index) = (&topic.name, first.samples.len());
        let jump = format!("the clock jumps back at {name} message {index}");
        ensure!(
            options.poses.is_none(),
            "{jump}, so a pose file's times fit two frames each; split the recording there"
        );
        run.notes.add(format!("warning: {jump}; odometry may start afresh there"));
    }
    (run.frame_count, run.topic) = (Some(topic.count), Some(topic.name));
    Ok(run)
}
