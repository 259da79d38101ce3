//! Which frames the learner sees, in what order, from where, and with what labels.

use std::f64::consts::PI;

use fastrand::Rng;
use rustfft::num_complex::Complex64;

use super::rings::RingSimulator;
use crate::extract::{Search, Stage, Tuning, Variation};
use crate::input::Pose;
use crate::learn::GROUP;
use crate::map::{GroundPlane, Location, Map, TrainingFrame};
use crate::model::LearnerSettings;
use crate::tables::Centring;

/// A scan model sees this many displaced scans for each place in a pass.
pub(super) const SCANS_PER_PLACE: usize = 30;
/// How far a scan is displaced, in radii.
const DISPLACEMENT: f64 = 0.3;
/// Scans are learned turned to heading 0, with an error of up to this many radians. That is a little more than half
/// of the angle between the headings that scoring tries.
const JITTER: f64 = 0.15;
/// The share of scans shown at a wrong heading, so that the tables give a high output only at the right one.
const WRONG_HEADINGS: f64 = 0.3;
/// The error in heading, in radians, at which a scan's label falls to 0.
const HEADING_TOLERANCE: f64 = 0.5;

/// The learner holds places in groups of [`GROUP`], and updating one costs as much as updating its group.
/// Up to this many groups, every frame updates them all. Beyond, it updates those near it and a sample
/// of the rest, so that the time to train grows with the frames and not with frames times places.
const ALL_GROUPS: usize = 32;
const SAMPLED_GROUPS: usize = 12;

/// One trial, before its points are extracted.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Example<'a> {
    pub frame: &'a TrainingFrame,
    pub variation: Variation,
    /// Radians by which the scan is turned away from heading 0.
    heading_error: f64,
    seed: u64,
}

pub(crate) struct Schedule<'a> {
    pub map: &'a Map,
    pub settings: &'a LearnerSettings,
    pub tuning: Tuning,
    pub frames: &'a [&'a TrainingFrame],
    /// The mean frame, if the tables must go with others. Otherwise it comes from `frames`.
    pub centring: Option<&'a Centring>,
    rings: Option<RingSimulator>,
}

impl<'a> Schedule<'a> {
    pub fn new(
        stage: &Stage,
        map: &'a Map,
        settings: &'a LearnerSettings,
        frames: &'a [&'a TrainingFrame],
    ) -> Self {
        Self {
            map,
            settings,
            tuning: stage.tuning(),
            frames,
            centring: None,
            rings: RingSimulator::new(stage, map, frames),
        }
    }

    /// The examples in all passes.
    pub fn length(&self) -> usize {
        let pass = self.recorded_examples() + self.rings.as_ref().map_or(0, |rings| rings.count(self.map));
        pass * self.settings.passes as usize
    }

    fn recorded_examples(&self) -> usize {
        match self.settings.search {
            Search::Headings => self.frames.len().max(SCANS_PER_PLACE * self.map.places()).max(500),
            Search::Fixed | Search::Shifts { .. } => self.frames.len() * self.tuning.copies,
        }
    }

    /// The frames that are made up for one pass.
    pub fn simulated(&self, rng: &mut Rng) -> Vec<TrainingFrame> {
        self.rings.as_ref().map(|rings| rings.frames(self.map, rng)).unwrap_or_default()
    }

    /// One shuffled pass over the recorded frames and the `simulated` ones.
    pub fn pass<'b>(&'b self, simulated: &'b [TrainingFrame], rng: &mut Rng) -> Vec<Example<'b>> {
        let mut order = self.frames.to_vec();
        rng.shuffle(&mut order);
        let frames = order.into_iter().cycle().take(self.recorded_examples()).chain(simulated);
        let mut pass: Vec<_> = frames.map(|frame| self.example(frame, rng)).collect();
        rng.shuffle(&mut pass);
        pass
    }

    /// A scan can be redrawn as it would look from a nearby pose, which gives exact new labels.
    fn example<'b>(&self, frame: &'b TrainingFrame, rng: &mut Rng) -> Example<'b> {
        let seed = rng.u64(..);
        let disturbance = (rng.f64() < self.tuning.disturbed_share).then(|| rng.u64(..));
        if self.settings.search != Search::Headings {
            return Example {
                frame,
                variation: Variation { disturbance, ..Variation::default() },
                heading_error: 0.0,
                seed,
            };
        }
        let heading = frame.location.pose().and_then(|pose| pose.heading);
        let widest = if rng.f64() < WRONG_HEADINGS { PI } else { JITTER };
        let farthest = if heading.is_some() { DISPLACEMENT * self.map.layout.scale.radius } else { 0.0 };
        let [heading_error, ahead, left] =
            [widest, farthest, farthest].map(|most| most * (2.0 * rng.f64() - 1.0));
        let variation = Variation { ahead, left, turn: heading_error - heading.unwrap_or(0.0), disturbance };
        Example { frame, variation, heading_error, seed }
    }

    /// The places that an example updates, each with its label: 1 minus its distance in radii, and at least `-margin`.
    pub fn labels(&self, example: &Example) -> Vec<(usize, f64)> {
        let floor = -self.settings.margin;
        // The user's own labels are learned as they are.
        let sharpness = if self.map.poses.is_empty() { 1.0 } else { self.tuning.sharpness };
        let near = self.distances(example);
        let mut groups: Vec<usize> = near.iter().map(|(place, _)| place / GROUP).collect();
        let count = self.map.places().div_ceil(GROUP);
        let first = Rng::with_seed(example.seed).usize(..count);
        let far = if count <= ALL_GROUPS { count } else { SAMPLED_GROUPS };
        groups.extend((0..far).map(|at| (first + at * count / far) % count));
        groups.sort_unstable();
        groups.dedup();

        let places =
            groups.into_iter().flat_map(|group| group * GROUP..self.map.places().min((group + 1) * GROUP));
        let label = |place: usize| match near.binary_search_by_key(&place, |&(place, _)| place) {
            Ok(at) => near[at].1.map(|apart| (place, (1.0 - sharpness * apart).max(floor))),
            Err(_) => Some((place, floor)),
        };
        places.filter_map(label).collect()
    }

    /// The places whose label is above the lowest, in order, with their distance in radii. `None` means that the
    /// example is not used for that place.
    fn distances(&self, example: &Example) -> Vec<(usize, Option<f64>)> {
        let (map, location) = (self.map, &example.frame.location);
        let turned = example.heading_error / HEADING_TOLERANCE;
        let mut near: Vec<_> = match (self.settings.search, location) {
            (Search::Headings, Location::At(pose)) => {
                let from = displaced(pose, example.variation, map.ground);
                let distance = |place: usize| {
                    let there = &map.poses[place];
                    let apart = (from.distance(there) / map.layout.scale.radius).hypot(turned);
                    // Facing away, the robot is at the place but sees other walls: so the scan is not used for this place.
                    let faces_it = map.layout.scale.turned(pose.heading, there.heading) < 1.0;
                    (apart < 1.0 + self.settings.margin).then_some((place, faces_it.then_some(apart)))
                };
                map.around(&from).filter_map(distance).collect()
            }
            _ => {
                let within = map.distances(location).filter(|(_, apart)| *apart < 1.0 + self.settings.margin);
                within.map(|(place, apart)| (place, Some(apart.hypot(turned)))).collect()
            }
        };
        near.sort_unstable_by_key(|&(place, _)| place);
        near
    }
}

fn displaced(pose: &Pose, Variation { ahead, left, .. }: Variation, ground: GroundPlane) -> Pose {
    ground.moved(
        *pose,
        ground.flat(pose) + Complex64::new(ahead, left) * Complex64::cis(pose.heading.unwrap_or(0.0)),
    )
}
