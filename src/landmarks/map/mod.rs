//! The places that a model tells apart, and how near each is to each landmark.

mod nearness;
mod truth;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::error::{Error, require};
use crate::input::{Landmark, Pose};

pub(crate) use nearness::{Neighbourhoods, Scale};
pub use truth::Truth;
pub(crate) use truth::{Basis, Whereabouts, is_finite};

/// How far from a place, in radii, a frame's distance still matters: 1 and the largest margin.
pub(crate) const HORIZON: f64 = 2.0;

/// The most pairs of places close enough to be compared.
const MAX_PAIRS: usize = 1 << 28;

/// What is saved of a map.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub basis: Basis,
    pub scale: Scale,
    /// The spacing, if landmarks are placed along the runs.
    pub every: Option<f64>,
    pub landmarks: Vec<Landmark>,
    /// Unnamed places on the rest of the runs. They compete with the landmarks, which lets a score
    /// fall with distance, and reach 0, however few landmarks there are.
    pub waypoints: Vec<Pose>,
    /// Whether the training frames had headings.
    pub has_headings: bool,
    /// The training runs, for following a route.
    pub tracks: Vec<Track>,
}

/// One training run, thinned to evenly spaced stops.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Track {
    pub stops: Vec<Whereabouts>,
    /// The stops that the training run passed in a frame.
    pub pace: f32,
}

/// The places are the landmarks and then the waypoints. Each is one output of the learner.
#[derive(Debug, Clone)]
pub(crate) struct Map {
    pub plan: Plan,
    /// Of each place; empty if the landmarks are known only from labels.
    pub poses: Vec<Pose>,
    filed: Neighbourhoods,
    /// For each place, the landmarks near it and how near.
    nearby: Vec<Vec<(u32, f32)>>,
}

impl Map {
    pub fn new(plan: Plan) -> Result<Self, Error> {
        plan.check()?;
        let poses: Vec<Pose> = match plan.basis {
            Basis::Labels => Vec::new(),
            _ => plan
                .landmarks
                .iter()
                .filter_map(|landmark| landmark.pose)
                .chain(plan.waypoints.iter().copied())
                .collect(),
        };
        let filed = Neighbourhoods::of(HORIZON * plan.scale.radius, &poses);
        let mut map = Self { plan, poses, filed, nearby: Vec::new() };
        let (mut pairs, mut near) = (0, Vec::new());
        for place in 0..map.places() {
            let whereabouts = match map.poses.get(place) {
                Some(pose) => Whereabouts::At(*pose),
                None => Whereabouts::Near(vec![(place, 1.0)]),
            };
            near.clear();
            for (other, apart) in map.distances(&whereabouts) {
                pairs += 1;
                if apart < 1.0 && other < map.plan.landmarks.len() {
                    near.push((other as u32, (1.0 - apart) as f32));
                }
            }
            require(pairs <= MAX_PAIRS, || {
                "thousands of landmarks lie within one radius of each other; use fewer, or a smaller --radius"
                    .into()
            })?;
            map.nearby.push(near.clone());
        }
        Ok(map)
    }

    pub fn places(&self) -> usize {
        self.plan.landmarks.len() + self.plan.waypoints.len()
    }

    /// The heading that a place was learned at. Frames without one were all taken to face north.
    pub fn facing(&self, place: usize) -> Option<f64> {
        if self.plan.has_headings { self.poses.get(place)?.heading } else { Some(0.0) }
    }

    pub fn landmarks_near(&self, place: usize) -> &[(u32, f32)] {
        &self.nearby[place]
    }

    /// Places with their distance in radii: all within [`HORIZON`], and some beyond.
    pub fn distances(&self, from: &Whereabouts) -> impl Iterator<Item = (usize, f64)> {
        let labels = if let Whereabouts::Near(labels) = from { &labels[..] } else { &[] };
        let labelled =
            labels.iter().filter(|(_, label)| *label > 0.0).map(|&(place, label)| (place, 1.0 - label));
        let measured = from.pose().into_iter().flat_map(move |pose| {
            self.filed.around(pose).map(move |place| (place, self.plan.scale.apart(pose, &self.poses[place])))
        });
        labelled.chain(measured)
    }

    /// The places whose position is within [`HORIZON`], whatever their heading, and some beyond.
    pub fn around(&self, pose: &Pose) -> impl Iterator<Item = usize> {
        self.filed.around(pose)
    }
}

impl Plan {
    fn check(&self) -> Result<(), Error> {
        let lengths = [Some(self.scale.radius), self.scale.turn, self.every];
        require(lengths.into_iter().flatten().all(is_length), || {
            "a radius, turn or spacing is not above 0".into()
        })?;
        let (count, most) = (self.landmarks.len(), Landmark::MAX_COUNT);
        require((1..=most).contains(&count) && self.waypoints.len() <= 16 * most, || {
            format!("there are {count} landmarks; a model holds 1 to {most}")
        })?;
        let mut names = FxHashSet::default();
        for Landmark { name, pose, .. } in &self.landmarks {
            let reserved = Landmark::RESERVED_NAMES.iter().any(|word| word.eq_ignore_ascii_case(name));
            require(!name.is_empty() && !reserved, || {
                format!("a landmark cannot be named {name:?}; rename it")
            })?;
            require(names.insert(name), || format!("two landmarks are named {name:?}; rename one"))?;
            require(pose.as_ref().map_or(self.basis == Basis::Labels, is_finite), || {
                format!("landmark {name:?} has no position; give it one, or label the frames")
            })?;
        }
        let placed = self.waypoints.iter().all(is_finite)
            && (self.basis != Basis::Labels || self.waypoints.is_empty());
        require(placed, || "a waypoint has no position".into())?;
        let is_sound = |track: &Track| {
            (0.0..=1.0).contains(&track.pace)
                && !track.stops.is_empty()
                && track.stops.iter().all(|stop| self.admits(stop))
        };
        require(self.tracks.iter().all(is_sound), || "a track is not on the map".into())
    }

    /// Whether these whereabouts are of this plan's kind, and within it.
    pub fn admits(&self, whereabouts: &Whereabouts) -> bool {
        let is_label = |&(landmark, label): &(usize, f64)| {
            landmark < self.landmarks.len() && (0.0..=1.0).contains(&label)
        };
        match whereabouts {
            Whereabouts::At(pose) => self.basis != Basis::Labels && is_finite(pose),
            Whereabouts::Near(labels) => self.basis == Basis::Labels && labels.iter().all(is_label),
        }
    }
}

pub(crate) fn is_length(value: f64) -> bool {
    (1e-100..1e100).contains(&value)
}
