//! Several range finders as one sparse scan.
//!
//! One sensor sets the pace: each of its readings makes a frame, to which every other sensor gives its reading
//! that is nearest in time. So it does not matter whether they fire together, in turn or at different rates.

mod fan;

use std::cmp::Reverse;

use glam::{DAffine3, DVec3};

use super::body::Body;
use super::mounting::turn_and_tilt;
use super::ranges::Ranges;
use super::survey::Stream;
use super::tf::Tree;
use super::timeline::{StretchTime, Timeline};
use super::{Error, Notes};
use crate::input::Scan;
use crate::words::counted;
use fan::Fan;

const MAX_SENSORS: usize = 256;
/// A reading serves for this many of its sensor's periods, before and after it, which bridges a lost message.
const PERIODS: f64 = 1.5;
/// A sensor is taken to be at most this many times as slow as the pace, so that a rare reading does not last.
const SLOWEST: f64 = 10.0;

struct Sensor {
    topic: String,
    frame: String,
    /// Sorted by time.
    readings: Timeline<f32>,
}

impl Sensor {
    fn count(&self) -> usize {
        self.readings.0.iter().map(|stretch| stretch.samples.len()).sum()
    }

    /// The median time between readings.
    fn period(&self) -> f64 {
        let pairs = self.readings.0.iter().flat_map(|stretch| stretch.samples.array_windows());
        let mut steps: Vec<_> =
            pairs.map(|[from, to]| to.0.1 - from.0.1).filter(|&step| step > 0.0).collect();
        steps.sort_unstable_by(f64::total_cmp);
        steps.get(steps.len().saturating_sub(1) / 2).copied().unwrap_or(0.0)
    }

    /// The reading nearest in time, if it is within `reach` seconds.
    fn range_at(&self, when: StretchTime, reach: f64) -> Option<f32> {
        let samples = &self.readings.0[self.readings.stretch_at(when)?].samples;
        let (earlier, later) = samples.split_at(samples.partition_point(|it| it.0.1 <= when.time));
        let gaps =
            earlier.last().into_iter().chain(later.first()).map(|it| ((it.0.1 - when.time).abs(), it.1));
        gaps.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|(gap, _)| *gap <= reach).map(|(_, range)| range)
    }
}

pub(super) struct Ring {
    sensors: Vec<Sensor>,
    /// The index of the sensor that sets the pace.
    pace: usize,
    /// Stands for the ring where a topic of frames is needed: the stamps and coordinate frame of that sensor.
    pub(super) stream: Stream,
}

impl Ring {
    pub(super) fn new(name: &str, topics: &[&Stream]) -> Result<Self, Error> {
        let mut sensors = Vec::new();
        for topic in topics {
            topic.ranges.error.clone().map_or(Ok(()), Err)?;
            for (frame, readings) in &topic.ranges.sensors {
                let mut readings = readings.clone();
                readings.sort();
                sensors.push(Sensor { topic: topic.name.clone(), frame: frame.clone(), readings });
            }
        }
        if !(2..=MAX_SENSORS).contains(&sensors.len()) {
            let count = counted(sensors.len(), "range finder");
            return Err(Error::new(format!("{name} has {count}, and a ring has 2 to {MAX_SENSORS}"))
                .option_remedy(
                    "give `RunOptions::topic` their topics, with commas between or * for any text",
                ));
        }
        // The median is neither a sensor that failed nor one that is far faster than the rest.
        let mut counts: Vec<_> = sensors.iter().map(Sensor::count).collect();
        counts.sort_unstable_by_key(|&count| Reverse(count));
        let count = counts[(counts.len() - 1) / 2];
        let pace = sensors.iter().position(|sensor| sensor.count() == count).unwrap_or(0);
        let stream = Stream {
            name: name.into(),
            count,
            frame: sensors[pace].frame.clone(),
            sensors: sensors.iter().map(|sensor| sensor.frame.clone()).collect(),
            stamps: sensors[pace].readings.stamps(),
            ranges: Ranges::default(),
            ..topics[0].clone()
        };
        Ok(Self { sensors, pace, stream })
    }

    /// Each frame with its time.
    pub(super) fn scans(&self, tree: &Tree, body: &Body, notes: &Notes) -> Result<Vec<(f64, Scan)>, Error> {
        let placed = self.placed(tree, body, notes)?;
        let fan = Fan::of(&placed.iter().map(|(_, place)| turn_and_tilt(place).0).collect::<Vec<_>>())
            .ok_or_else(|| {
                Error::new(format!(
                    "by tf, the range finders of {} do not face two level directions",
                    self.stream.name
                ))
                .remedy("give each its own coordinate frame, with x along its beam")
            })?;
        notes.add(format!(
            "read the {} range finders of {} as {} beams, {:.1} degrees apart",
            placed.len(),
            self.stream.name,
            fan.count,
            fan.step.to_degrees()
        ));
        let times: Vec<_> = self.stream.stamps.times().flatten().collect();
        let (mut frames, pace) =
            (vec![vec![f32::INFINITY; fan.count]; times.len()], self.sensors[self.pace].period());
        for (at, ((sensor, place), &beam)) in placed.iter().zip(&fan.beams).enumerate() {
            if fan.beams[..at].contains(&beam) {
                notes.add(format!(
                    "{} shares a beam with another range finder, and the nearer return is kept",
                    sensor.frame
                ));
            }
            let (reach, mut missed) = (PERIODS * sensor.period().max(pace).min(SLOWEST * pace), 0);
            for (ranges, &when) in frames.iter_mut().zip(&times) {
                match sensor.range_at(when, reach) {
                    Some(f32::INFINITY) => {}
                    Some(range) => {
                        let DVec3 { x, y, .. } = place.transform_point3(DVec3::X * f64::from(range));
                        ranges[beam] = ranges[beam].min(x.hypot(y) as f32);
                    }
                    None => missed += 1,
                }
            }
            if missed > 0 {
                let (frame, count) = (&sensor.frame, counted(missed, "frame"));
                notes.add(format!(
                    "warning: {frame} is silent in {count}, where it counts as having no return"
                ));
            }
        }
        let scan =
            |(when, ranges): (&StretchTime, _)| Ok((when.time, Scan::new(fan.first, fan.step, ranges)?));
        times.iter().zip(frames).map(scan).collect()
    }

    /// The sensors that look sideways, with their places on the body.
    fn placed(&self, tree: &Tree, body: &Body, notes: &Notes) -> Result<Vec<(&Sensor, DAffine3)>, Error> {
        let (mut placed, mut missing) = (Vec::new(), Vec::new());
        for sensor in &self.sensors {
            let Sensor { topic, frame, .. } = sensor;
            // Without tf, a sensor passes for the body.
            let is_known = tree.links.iter().any(|(child, link)| child == frame || *link.place.0 == *frame);
            let mount = tree.mount(&body.frame, frame).filter(|_| is_known);
            if mount.as_ref().is_some_and(|mount| mount.moves()) {
                notes.add(format!(
                    "warning: {frame} moves on {}, but a ring's beams keep their first bearings",
                    body.frame
                ));
            }
            match mount.map(|mount| DAffine3::from_quat(body.level.unwrap_or_default()) * mount.at(None)) {
                None => missing.push(format!("{frame:?} of {topic}")),
                Some(place) if place.matrix3.x_axis.z.abs() > 0.5_f64.sqrt() => {
                    notes.add(format!("left out {frame} of {topic}, which looks up or down"));
                }
                Some(place) => placed.push((sensor, place)),
            }
        }
        if missing.is_empty() {
            return Ok(placed);
        }
        Err(Error::new(format!("tf does not place these range finders on the robot: {}", missing.join(", ")))
            .remedy("record /tf_static with them, or name only the others with `RunOptions::topic`"))
    }
}
