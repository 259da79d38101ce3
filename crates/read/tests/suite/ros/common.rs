//! Reading recordings back.

use nearmark_read::{Error, Frame, Pose, PoseOrigin, Record, RunOptions, Scan};

use super::write::{Message, bag, mcap, sqlite};
use crate::common::{Site, defaults};

#[derive(Debug, PartialEq)]
pub struct Reading {
    pub time: f64,
    pub pose: Option<Pose>,
    pub frame: Frame,
}

pub struct Opened {
    pub frames: Vec<Reading>,
    pub notes: String,
    pub origin: PoseOrigin,
}

pub fn open(site: &Site, name: &str, options: &RunOptions) -> Result<Opened, Error> {
    let mut run = site.open(name, options)?;
    let reading = |it: Record| Ok(Reading { time: it.time().unwrap(), pose: it.pose(), frame: it.decode()? });
    let frames = run.by_ref().map(|record| reading(record?)).collect::<Result<_, Error>>()?;
    Ok(Opened { frames, notes: run.notes().join("\n"), origin: run.pose_origin() })
}

pub fn read(name: &str, bytes: &[u8]) -> Result<Opened, Error> {
    open(&Site::with(name, bytes), name, &defaults())
}

pub fn run_with(messages: &[Message], options: &RunOptions) -> Result<Opened, Error> {
    open(&Site::with("a.mcap", mcap(messages, None)), "a.mcap", options)
}

pub fn run(messages: &[Message]) -> Opened {
    run_with(messages, &defaults()).unwrap()
}

/// The first frame, which ROS 1 and ROS 2 must agree on.
pub fn only_frame(messages: &[Message]) -> Result<Frame, Error> {
    let frame = read("a.bag", &bag(messages, "none"))?.frames.remove(0).frame;
    assert_eq!(frame, run_with(messages, &defaults())?.frames[0].frame);
    Ok(frame)
}

pub fn driven(seconds: u8) -> Vec<Reading> {
    let reading = |at: u8| {
        let scan = Scan::new(-1.0, 1.0, vec![1.0, 2.0, 3.0 + f32::from(at) / 64.0]).unwrap();
        let pose = Pose::at(f64::from(at) + 0.5, 0.0, 0.0).facing(0.0);
        Reading { time: 100.5 + f64::from(at), pose: Some(pose), frame: Frame::Scan(scan) }
    };
    (0..seconds).map(reading).collect()
}

pub fn containers(messages: &[Message]) -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("plain.bag", bag(messages, "none")),
        ("lz4.bag", bag(messages, "lz4")),
        ("bz2.BAG", bag(messages, "bz2")),
        ("bare.mcap", mcap(messages, None)),
        ("plain.mcap", mcap(messages, Some(""))),
        ("lz4.mcap", mcap(messages, Some("lz4"))),
        ("zstd.mcap", mcap(messages, Some("zstd"))),
        ("100% plain #1.db3", sqlite(messages, "")),
        ("each-message.db3", sqlite(messages, "zstd")),
    ]
}
