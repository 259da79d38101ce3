//! Several range finders as one sparse scan.
//!
//! One sensor sets the pace: each of its readings makes a frame, to which every other sensor gives its reading
//! that is nearest in time. So it does not matter whether they fire together, in turn or at different rates.

use std::cmp::Reverse;
use std::f64::consts::TAU;

use glam::{DAffine3, DVec3};

use super::mounting::{Body, turn_and_tilt};
use super::storage::message::Kind;
use super::survey::Stream;
use super::tf::Tree;
use super::timeline::{Moment, Sample, Timeline};
use crate::clock;
use crate::error::{Error, Notes, counted};
use crate::frame::{Frame, Scan};
use crate::run::Record;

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
    /// The median time between readings.
    fn period(&self) -> f64 {
        clock::usual_step(self.readings.steps().map(|[from, to]| to.time - from.time))
    }

    /// The reading nearest in time, if it is within `reach` seconds.
    fn range_at(&self, when: Moment, reach: f64) -> Option<f32> {
        let gap = |reading: &Sample<f32>| (reading.time - when.time).abs();
        let nearest =
            self.readings.around(when).into_iter().flatten().min_by(|a, b| gap(a).total_cmp(&gap(b)))?;
        (gap(nearest) <= reach).then_some(nearest.value)
    }
}

pub struct Ring {
    sensors: Vec<Sensor>,
    /// The index of the sensor that sets the pace.
    pace: usize,
    /// Stands for the ring where a topic of frames is needed: the stamps and coordinate frame of that sensor.
    pub stream: Stream,
}

impl Ring {
    pub fn new(name: &str, topics: &[&Stream]) -> Result<Self, Error> {
        let mut sensors = Vec::new();
        for topic in topics {
            topic.range_error.clone().map_or(Ok(()), Err)?;
            for (frame, readings) in &topic.ranges {
                let mut readings = readings.clone();
                readings.sort();
                sensors.push(Sensor { topic: topic.name.clone(), frame: frame.clone(), readings });
            }
        }
        if !(2..=MAX_SENSORS).contains(&sensors.len()) {
            let count = counted(sensors.len(), "range finder");
            let remedy = "give the option `topic` their topics, with commas between or * for any text";
            return Err(error!("{name} has {count}, and a ring has 2 to {MAX_SENSORS}").option_remedy(remedy));
        }
        // The median is neither a sensor that failed nor one that is far faster than the rest.
        let mut counts: Vec<_> = sensors.iter().map(|it| it.readings.moments().count()).collect();
        counts.sort_unstable_by_key(|&count| Reverse(count));
        let count = counts[(counts.len() - 1) / 2];
        let pace = sensors.iter().position(|sensor| sensor.readings.moments().count() == count).unwrap_or(0);
        let stream = Stream {
            name: name.into(),
            count,
            frame: sensors[pace].frame.clone(),
            sensors: sensors.iter().map(|sensor| sensor.frame.clone()).collect(),
            stamps: sensors[pace].readings.stamps(),
            kind: Kind::Range,
            ..Stream::default()
        };
        Ok(Self { sensors, pace, stream })
    }

    /// A record for each reading of the sensor that sets the pace.
    pub fn records(&self, tree: &Tree, body: &Body, notes: &Notes) -> Result<Vec<Record>, Error> {
        let (name, placed) = (&self.stream.name, self.placed(tree, body, notes)?);
        let bearings: Vec<_> = placed.iter().map(|(_, place)| turn_and_tilt(place).0).collect();
        let Some(Fan { first, step, count, beams }) = Fan::of(&bearings) else {
            bail!(
                "by tf, the range finders of {name} do not face two level directions",
                "give each its own coordinate frame, with x along its beam"
            );
        };
        let (sensors, degrees) = (placed.len(), step.to_degrees());
        notes.add(format!(
            "read the {sensors} range finders of {name} as {count} beams, {degrees:.1} degrees apart"
        ));
        let times: Vec<_> = self.stream.stamps.moments().collect();
        let (mut frames, pace) =
            (vec![vec![f32::INFINITY; count]; times.len()], self.sensors[self.pace].period());
        for (at, ((sensor, place), &beam)) in placed.iter().zip(&beams).enumerate() {
            let frame = &sensor.frame;
            if beams[..at].contains(&beam) {
                notes.add(format!(
                    "{frame} shares a beam with another range finder, and the nearer return is kept"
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
                let missed = counted(missed, "frame");
                notes.add(format!(
                    "warning: {frame} is silent in {missed}, where it counts as having no return"
                ));
            }
        }
        let record = |(index, ranges): (usize, _)| {
            let scan = Frame::Scan(Scan::new(first, step, ranges)?);
            Ok(Record::holding(format!("{name} round {index}"), Some(times[index].time), scan))
        };
        frames.into_iter().enumerate().map(record).collect()
    }

    /// The sensors that look sideways, with their places on the body.
    fn placed(&self, tree: &Tree, body: &Body, notes: &Notes) -> Result<Vec<(&Sensor, DAffine3)>, Error> {
        let (mut placed, mut missing) = (Vec::new(), Vec::new());
        for sensor in &self.sensors {
            let Sensor { topic, frame, .. } = sensor;
            // A frame is mounted on itself even if tf does not know it.
            let is_known =
                tree.links.iter().any(|(child, link)| child == frame || *link.place.parent == *frame);
            let mount = tree.mount(&body.frame, frame).filter(|_| is_known);
            if mount.as_ref().is_some_and(|mount| mount.moves()) {
                let body = &body.frame;
                notes.add(format!(
                    "warning: {frame} moves on {body}, but a ring's beams keep their first bearings"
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
        let missing = missing.join(", ");
        ensure!(
            missing.is_empty(),
            "tf does not place these range finders on the robot: {missing}",
            "record /tf_static with them, or name only the others with the option `topic`"
        );
        Ok(placed)
    }
}

/// Bearings this near count as equal. Descriptions of robots round their angles.
const TOLERANCE: f64 = 1_f64.to_radians();
/// A scan with no wider step than this would be taken for a laser's.
const DENSE_STEP: f64 = 8_f64.to_radians();
/// The step between the beams of a ring that is not evenly spaced.
const SLOT: f64 = 10_f64.to_radians();
/// An uneven ring goes all the way round if it has no wider gap than this.
const WIDEST_GAP: f64 = 90_f64.to_radians() + TOLERANCE;

/// Gives each range finder a beam of a scan.
struct Fan {
    first: f64,
    step: f64,
    count: usize,
    /// For each sensor.
    beams: Vec<usize>,
}

impl Fan {
    /// `None` if the bearings do not fill two beams.
    fn of(bearings: &[f64]) -> Option<Self> {
        let (first, gaps) = arc(bearings)?;
        let (count, sweep) = (gaps.len(), gaps[..gaps.len() - 1].iter().sum::<f64>());
        let is_even = |step: f64, gaps: &[f64]| {
            step > DENSE_STEP + 1e-6 && gaps.iter().all(|gap| (gap - step).abs() < TOLERANCE)
        };
        if is_even(TAU / count as f64, &gaps) {
            // As in a table of traces, a whole ring starts ahead.
            let off_ahead = |bearing: &f64| (bearing - TOLERANCE).abs();
            let ahead = bearings.iter().copied().min_by(|a, b| off_ahead(a).total_cmp(&off_ahead(b)))?;
            return Some(Self::new(ahead, TAU / count as f64, count, bearings));
        }
        if is_even(sweep / (count - 1) as f64, &gaps[..count - 1]) {
            return Some(Self::new(first, sweep / (count - 1) as f64, count, bearings));
        }
        // A bearing halfway between two slots goes outwards, however it was rounded.
        let slots: Vec<_> =
            bearings.iter().map(|it| (it / SLOT + 0.02 * it.signum()).round() * SLOT).collect();
        let (first, gaps) = arc(&slots)?;
        let widest = *gaps.last()?;
        let (first, sweep) = if widest <= WIDEST_GAP { (0.0, TAU - SLOT) } else { (first, TAU - widest) };
        Some(Self::new(first, SLOT, (sweep / SLOT).round() as usize + 1, &slots))
    }

    fn new(first: f64, step: f64, count: usize, bearings: &[f64]) -> Self {
        let beam = |bearing: &f64| ((bearing - first + step / 2.0).rem_euclid(TAU) / step) as usize;
        Self { first, step, count, beams: bearings.iter().map(|it| beam(it).min(count - 1)).collect() }
    }
}

/// The bearing after the widest gap, and the gaps from there on, so that the widest is last. `None` for fewer than
/// two different bearings.
fn arc(bearings: &[f64]) -> Option<(f64, Vec<f64>)> {
    let mut sorted = bearings.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.push(sorted.first()? + TAU);
    sorted.dedup_by(|later, earlier| *later - *earlier < TOLERANCE);
    let mut gaps: Vec<_> = sorted.array_windows().map(|[from, to]| to - from).collect();
    let widest = (0..gaps.len()).max_by(|&a, &b| gaps[a].total_cmp(&gaps[b]))?;
    let start = (widest + 1) % gaps.len();
    gaps.rotate_left(start);
    (gaps.len() > 1).then_some((sorted[start], gaps))
}
