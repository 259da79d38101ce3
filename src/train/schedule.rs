//! Which frames the learner sees, in what order, from where, and with what labels.

use std::f64::consts::PI;
use std::sync::Arc;

use fastrand::Rng;
use rustfft::num_complex::Complex64;

use super::rings::RingSimulator;
use crate::extract::{Search, Stage, Tuning, Variation};
use crate::input::Pose;

use crate::map::{GroundPlane, Location, Map, TrainingFrame};
use crate::model::LearnerSettings;
use crate::tables::Centring;

/// A scan model sees this many displaced scans for each place in a pass.
pub(super) const SCANS_PER_PLACE: usize = 20;
/// How far a scan is displaced, in radii.
const DISPLACEMENT: f64 = 0.3;
/// Scans are learned turned to heading 0, with an error of up to this many radians. That is a little more than half
/// of the angle between the headings that scoring tries.
const JITTER: f64 = 0.15;
/// The share of scans shown at a wrong heading, so that the tables give a high output only at the right one.
const WRONG_HEADINGS: f64 = 0.3;
/// The error in heading, in radians, at which a scan's label falls to 0.
const HEADING_TOLERANCE: f64 = 0.5;

/// The most places that are learned together, which bounds the memory that their weights take.
pub(super) const NEIGHBOURHOOD: usize = 512;
/// A frame is around a place within this many radii.
pub(super) const AROUND: f64 = 1.5;
/// A neighbourhood gets one frame from the rest of the site for so many of its own.
const OWN_FRAMES: usize = 8;

/// One trial, before its points are extracted.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Example<'a> {
    pub frame: &'a TrainingFrame,
    pub variation: Variation,
    /// The frame's index, if it is shown as it was recorded.
    pub plain: Option<usize>,
    /// Radians by which the scan is turned away from heading 0.
    heading_error: f64,
    seed: u64,
}

#[derive(Clone)]
pub(crate) struct Schedule<'a> {
    pub map: &'a Map,
    /// Those of the map's places that are learned, in order. Each is the output of its index here.
    pub places: Vec<usize>,
    pub settings: &'a LearnerSettings,
    pub tuning: Tuning,
    pub frames: Vec<&'a TrainingFrame>,
    /// The examples that are made from those in a pass.
    pub examples: usize,
    /// The mean frame, if the tables must go with others. Otherwise it comes from `frames`.
    pub centring: Option<&'a Centring>,
    rings: Option<Arc<RingSimulator>>,
}

impl<'a> Schedule<'a> {
    /// For all of the map's places.
    pub fn new(
        stage: &Stage,
        map: &'a Map,
        settings: &'a LearnerSettings,
        frames: &[&'a TrainingFrame],
    ) -> Self {
        Self::for_places(stage, (map, Vec::from_iter(0..map.places())), settings, frames)
    }

    pub fn for_places(
        stage: &Stage,
        (map, places): (&'a Map, Vec<usize>),
        settings: &'a LearnerSettings,
        frames: &[&'a TrainingFrame],
    ) -> Self {
        let (tuning, rings) = (stage.tuning(), RingSimulator::new(stage, map, frames).map(Arc::new));
        let examples = match settings.search {
            Search::Headings => frames.len().max(SCANS_PER_PLACE * places.len()).max(500),
            Search::Fixed | Search::Shifts { .. } => frames.len() * tuning.copies,
        };
        Self { map, places, settings, tuning, frames: frames.to_vec(), examples, centring: None, rings }
    }

    /// The places in the order that the runs first pass them, cut into parts that are learned one after another. Each
    /// has the frames around its places, and a sample of the rest.
    pub fn neighbourhoods(&self) -> Vec<Self> {
        let count = self.places.len().div_ceil(NEIGHBOURHOOD);
        if count <= 1 {
            return vec![self.clone()];
        }
        let mut around = vec![Vec::new(); self.map.places()];
        for (at, frame) in self.frames.iter().enumerate() {
            let near = self.map.distances(&frame.location).filter(|(_, apart)| *apart < AROUND);
            near.for_each(|(place, _)| around[place].push(at));
        }
        let mut order = self.places.clone();
        order.sort_by_key(|&place| around[place].first());
        let part = |(index, places): (usize, &[usize])| {
            let mut own = Vec::from_iter(places.iter().flat_map(|&place| &around[place]).copied());
            own.sort_unstable();
            own.dedup();
            let stride = self.frames.len().div_ceil(own.len() / OWN_FRAMES + 1);
            let far = (index % stride..self.frames.len())
                .step_by(stride)
                .filter(|at| own.binary_search(at).is_err());
            let frames = Vec::from_iter(far.chain(own.iter().copied()).map(|at| self.frames[at]));
            let (mut places, examples) =
                (places.to_vec(), frames.len().max(self.examples * own.len() / self.frames.len()));
            places.sort_unstable();
            Self { places, frames, examples, tuning: self.tuning.clone(), rings: self.rings.clone(), ..*self }
        };
        order.chunks(order.len().div_ceil(count)).enumerate().map(part).collect()
    }

    /// The examples in all passes.
    pub fn length(&self) -> usize {
        let pass = |it: Self| it.examples + it.rings.map_or(0, |_| RingSimulator::FRAMES * it.places.len());
        self.neighbourhoods().into_iter().map(pass).sum::<usize>() * self.settings.passes as usize
    }

    /// The frames that are made up for one pass.
    pub fn simulated(&self, rng: &mut Rng) -> Vec<TrainingFrame> {
        self.rings.as_ref().map(|rings| rings.frames(self.map, &self.places, rng)).unwrap_or_default()
    }

    /// One shuffled pass over the recorded frames and the `simulated` ones.
    pub fn pass<'b>(&'b self, simulated: &'b [TrainingFrame], rng: &mut Rng) -> Vec<Example<'b>> {
        let mut order = Vec::from_iter(self.frames.iter().copied().zip((0..).map(Some)));
        rng.shuffle(&mut order);
        let frames =
            order.into_iter().cycle().take(self.examples).chain(simulated.iter().map(|it| (it, None)));
        let mut pass: Vec<_> = frames.map(|frame| self.example(frame, rng)).collect();
        rng.shuffle(&mut pass);
        pass
    }

    /// A scan can be redrawn as it would look from a nearby pose, which gives exact new labels.
    fn example<'b>(&self, (frame, index): (&'b TrainingFrame, Option<usize>), rng: &mut Rng) -> Example<'b> {
        let seed = rng.u64(..);
        let disturbance = (rng.f64() < self.tuning.disturbed_share).then(|| rng.u64(..));
        if self.settings.search != Search::Headings {
            return Example {
                frame,
                variation: Variation { disturbance, ..Variation::default() },
                plain: index.filter(|_| disturbance.is_none()),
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
        Example { frame, variation, plain: None, heading_error, seed }
    }

    /// The outputs that an example updates, each with its label: 1 minus its distance in radii, and at least `-margin`.
    pub fn labels(&self, example: &Example) -> Vec<(usize, f64)> {
        let floor = -self.settings.margin;
        // The user's own labels are learned as they are.
        let sharpness = if self.map.poses.is_empty() { 1.0 } else { self.tuning.sharpness };
        let near = self.distances(example);
        let near = Vec::from_iter(
            near.into_iter().filter_map(|(place, it)| Some((self.places.binary_search(&place).ok()?, it))),
        );
        let (count, first) = (self.places.len(), Rng::with_seed(example.seed).usize(..self.places.len()));
        let (shown, mut far) = (count.min(self.tuning.far_places), Vec::new());
        // Evenly spaced, in steps of a 65,536th.
        far.extend(((first << 16) / shown..).step_by((count << 16) / shown).take(shown).map(|at| at >> 16));
        for (output, _) in &near {
            _ = far.binary_search(output).map(|at| far.remove(at));
        }
        let label =
            |&(output, apart): &(usize, Option<f64>)| Some((output, (1.0 - sharpness * apart?).max(floor)));
        near.iter().filter_map(label).chain(far.into_iter().map(|output| (output, floor))).collect()
    }

    /// The places whose label is above the lowest, with their distance in radii. `None` means that the
    /// example is not used for that place.
    fn distances(&self, example: &Example) -> Vec<(usize, Option<f64>)> {
        let (map, location) = (self.map, &example.frame.location);
        let turned = example.heading_error / HEADING_TOLERANCE;
        match (self.settings.search, location) {
            (Search::Headings, Location::At(pose)) => {
                let from = displaced(pose, example.variation, map.ground);
                let distance = |place: usize| {
                    let there = &map.poses[place];
                    let apart =
                        ((from.distance(there) / map.layout.scale.radius).powi(2) + turned * turned).sqrt();
                    // Facing away, the robot is at the place but sees other walls: so the scan is not used for this place.
                    let faces_it = || map.layout.scale.turned(pose.heading, there.heading) < 1.0;
                    (apart < 1.0 + self.settings.margin).then(|| (place, faces_it().then_some(apart)))
                };
                map.around(&from).filter_map(distance).collect()
            }
            _ => {
                let within = map.distances(location).filter(|(_, apart)| *apart < 1.0 + self.settings.margin);
                within.map(|(place, apart)| (place, Some(apart.hypot(turned)))).collect()
            }
        }
    }
}

fn displaced(pose: &Pose, Variation { ahead, left, .. }: Variation, ground: GroundPlane) -> Pose {
    ground.moved(
        *pose,
        ground.flat(pose) + Complex64::new(ahead, left) * Complex64::cis(pose.heading.unwrap_or(0.0)),
    )
}

#[test]
fn each_place_is_in_one_neighbourhood_with_the_frames_around_it() {
    use crate::input::{Frame, Image};
    let at = |x: usize| Pose::at(x as f64, 0.0, 0.0);
    // The places are listed in another order than they are passed.
    let map = Map::of_positions(&Vec::from_iter((0..1201).map(|it| at(it * 7 % 1201))), 2.0, GroundPlane::XY)
        .unwrap();
    let frames = Vec::from_iter((0..1201).map(|x| TrainingFrame {
        signal: Default::default(),
        location: Location::At(at(x)),
        run: 0,
    }));
    let stage = Stage::for_frame(&Default::default(), &Frame::Image(Image::gray(8, 8, vec![0; 64]).unwrap()))
        .unwrap();
    let settings = LearnerSettings::new(&stage, &Default::default()).unwrap();
    let parts = Schedule::new(&stage, &map, &settings, &Vec::from_iter(&frames)).neighbourhoods();

    let mut all = Vec::from_iter(parts.iter().flat_map(|part| part.places.clone()));
    all.sort_unstable();
    assert_eq!((all, parts.len()), (Vec::from_iter(0..1201), 3));
    for part in &parts {
        let mut nearness = vec![0.0; part.places.len()];
        for example in part.pass(&[], &mut Rng::with_seed(1)) {
            let labels = part.labels(&example);
            assert!((96..100).contains(&labels.len()));
            labels.into_iter().for_each(|(output, label)| nearness[output] += label);
        }
        assert!(
            nearness.iter().all(|&sum| sum == 2.0 || sum == 1.5) && (420..460).contains(&part.frames.len())
        );
    }
}
