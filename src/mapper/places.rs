//! A map that grows, and the frames that its places keep.

use std::sync::Arc;

use crate::error::{Error, require};
use crate::input::{Landmark, Pose};
use crate::map::{
    Basis, Layout, Location, Map, NEARLY, Names, SPACING, Spread, Track, TrainingFrame, placing,
};
use crate::train::{Memory, Numbered};

/// A track ends where the kept frames are this many radii apart.
const TRACK_GAP: f64 = 1.5;

pub(super) type Kept = Numbered<Arc<TrainingFrame>>;

#[derive(Debug, Clone)]
pub(super) struct Places {
    /// Its places are in the order that they were started, whether they have a name or not.
    pub map: Map,
    /// Each landmark's place.
    pub named: Vec<usize>,
    pub memory: Memory<Arc<TrainingFrame>>,
    /// The poses of the landmarks, if new ones are placed along the run.
    spaced: Option<Spread>,
}

impl Places {
    pub fn new(map: Map, named: Vec<usize>, names: &Names) -> Self {
        let Layout { basis, scale, every, .. } = map.layout;
        let spread =
            |every| Spread::new(scale, NEARLY * every / scale.radius, named.iter().map(|&it| map.poses[it]));
        let spaced = every.filter(|_| basis != Basis::Labels).map(spread);
        let mut places = Self { map, named, memory: Memory::new(), spaced };
        places.add_landmarks(names);
        places
    }

    /// Gives a place to each landmark that has none yet.
    pub fn add_landmarks(&mut self, names: &Names) {
        for landmark in &names.landmarks[self.named.len()..] {
            let place = self.map.push(landmark.pose);
            self.named.push(place);
            self.spaced.iter_mut().zip(landmark.pose).for_each(|(spread, pose)| _ = spread.push(pose));
        }
    }

    /// Starts a place if the frame is on new ground, and offers it to the nearest. Returns whether it is news there.
    pub fn add(&mut self, frame: Kept, names: &mut Names) -> Result<bool, Error> {
        let (location, mut is_new) = (&frame.1.location, false);
        if let Some(pose) = location.pose() {
            let apart = self.map.nearest(location).map_or(1.0, |(_, apart)| apart);
            let wants_landmark = self.wants_landmark(pose, apart);
            is_new = wants_landmark || apart >= SPACING;
            require(!is_new || self.map.places() < Landmark::MAX_COUNT, || {
                format!("the map is full, at {} places; raise the option `radius`", Landmark::MAX_COUNT)
            })?;
            if wants_landmark {
                names.add_numbered(*pose);
                self.add_landmarks(names);
            } else if is_new {
                self.map.push(Some(*pose));
            }
        }
        Ok(self.memory.keep(&self.map, frame) || is_new)
    }

    /// `apart` is from the nearest place. One with no name may be a landmark that was removed, so it counts too.
    fn wants_landmark(&self, pose: &Pose, apart: f64) -> bool {
        let Layout { scale, every, .. } = self.map.layout;
        self.spaced.as_ref().zip(every).is_some_and(|(spread, every)| {
            apart >= NEARLY * SPACING.min(every / scale.radius) && spread.first_near(pose).is_none()
        })
    }

    /// The places in a model's order: the landmarks, and then the rest.
    pub fn in_model_order(&self) -> Vec<usize> {
        let mut is_named = vec![false; self.map.places()];
        self.named.iter().for_each(|&place| is_named[place] = true);
        self.named.iter().copied().chain((0..is_named.len()).filter(|&place| !is_named[place])).collect()
    }

    /// A model's map. `frames` are the kept ones in order, and `numbers` are theirs.
    pub fn finished(&self, names: &Names, numbers: &[u64], frames: &[TrainingFrame]) -> Result<Map, Error> {
        let scale = self.map.layout.scale;
        let follows = |a: &TrainingFrame, b: &TrainingFrame| match (&a.location, &b.location) {
            (Location::At(from), Location::At(to)) => a.run == b.run && scale.apart(from, to) < TRACK_GAP,
            _ => a.run == b.run,
        };
        let (mut tracks, mut start) = (Vec::new(), 0);
        for leg in frames.chunk_by(follows) {
            // The pace counts the frames that were not kept too.
            let driven = (numbers[start + leg.len() - 1] - numbers[start] + 1) as f32;
            let paced = |Track { stops, .. }| Track { pace: (stops.len() as f32 / driven).min(1.0), stops };
            tracks.extend(placing::tracks(leg, scale).into_iter().map(paced));
            start += leg.len();
        }
        let waypoints =
            self.in_model_order()[self.named.len()..].iter().map(|&place| self.map.poses[place]).collect();
        Map::new(Layout { landmarks: names.landmarks.clone(), waypoints, tracks, ..self.map.layout })
    }
}
