//! The places that a model tells apart, and how near each is to each landmark.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::ground::GroundPlane;
use super::nearness::{Scale, SpatialIndex};
use super::truth::{Basis, Location, Track, is_finite};
use crate::error::{Error, require};
use crate::input::{Landmark, Pose};

/// The distance from a place, in radii, beyond which all frames have the same label: 1 plus the largest margin.
pub(crate) const HORIZON: f64 = 2.0;

/// The most pairs of places close enough to be compared.
const MAX_PAIRS: usize = 1 << 27;

/// The part of a map that is saved. The rest is computed from it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub basis: Basis,
    pub scale: Scale,
    /// The spacing, if landmarks are placed along the runs.
    pub every: Option<f64>,
    pub landmarks: Vec<Landmark>,
    /// Unnamed places on the rest of the runs. They are learned like landmarks and compete with them, but get no
    /// score of their own. They let a score fall with distance, and reach 0, however few landmarks there are.
    pub waypoints: Vec<Pose>,
    /// Whether the training frames had headings.
    pub has_headings: bool,
    /// The training runs, for following a route.
    pub tracks: Vec<Track>,
}

/// The places are the landmarks and then the waypoints. Each is one output of the learner.
#[derive(Debug, Clone)]
pub(crate) struct Map {
    pub layout: Layout,
    /// Of each place; empty if the landmarks are known only from labels.
    pub poses: Vec<Pose>,
    pub ground: GroundPlane,
    index: SpatialIndex,
    /// For each place, the landmarks near it and how near.
    nearby: Vec<Vec<(u32, f32)>>,
}

impl Map {
    pub fn new(layout: Layout) -> Result<Self, Error> {
        layout.check()?;
        let mut map = Self::empty(&layout, GroundPlane::of(&layout.tracks));
        let mut pairs = 0;
        for pose in
            layout.landmarks.iter().map(|it| it.pose).chain(layout.waypoints.iter().copied().map(Some))
        {
            pairs += map.insert(pose, layout.landmarks.len());
            require(pairs <= MAX_PAIRS, || {
                "thousands of landmarks lie within one radius of each other; use fewer, or lower the option `radius`"
                    .into()
            })?;
        }
        Ok(Self { layout, ..map })
    }

    /// Unnamed places, at which heading does not count.
    pub fn of_positions(positions: &[Pose], radius: f64, ground: GroundPlane) -> Result<Self, Error> {
        let landmarks = positions.iter().take(1).map(|&pose| Landmark::new("first", pose)).collect();
        let (scale, waypoints) = (Scale { radius, turn: None }, positions.iter().skip(1).copied().collect());
        let layout =
            Layout { landmarks, waypoints, has_headings: true, ..Layout::empty(Basis::Poses, scale) };
        Ok(Self { ground, ..Self::new(layout)? })
    }

    /// A map with this layout's scale and no places, to [`push`](Self::push) onto.
    pub fn empty(&Layout { basis, scale, every, has_headings, .. }: &Layout, ground: GroundPlane) -> Self {
        let (layout, poses, nearby) =
            (Layout { every, has_headings, ..Layout::empty(basis, scale) }, Vec::new(), Vec::new());
        Self { layout, poses, ground, index: SpatialIndex::new(HORIZON * scale.radius), nearby }
    }

    /// Adds a place as a landmark with no name. The map must have no waypoints.
    pub fn push(&mut self, pose: Option<Pose>) -> usize {
        let place = self.places();
        self.insert(pose, place + 1);
        self.layout.landmarks.push(Landmark { name: String::new(), pose: self.poses.get(place).copied() });
        place
    }

    /// Links the next place with those near it. The first `landmarks` places have scores. Returns how many it compared.
    fn insert(&mut self, pose: Option<Pose>, landmarks: usize) -> usize {
        let (place, pose) = (self.nearby.len(), pose.filter(|_| self.layout.basis != Basis::Labels));
        let others = pose.map_or_else(Vec::new, |pose| self.distances(&Location::At(pose)).collect());
        self.nearby.push(Vec::from_iter((place < landmarks).then_some((place as u32, 1.0))));
        for &(other, apart) in others.iter().filter(|(_, apart)| *apart < 1.0) {
            for (from, to) in [(place, other), (other, place)].into_iter().filter(|(_, to)| *to < landmarks) {
                self.nearby[from].push((to as u32, (1.0 - apart) as f32));
            }
        }
        if let Some(pose) = pose {
            self.index.insert(place, &pose);
            self.poses.push(pose);
        }
        others.len()
    }

    /// A map of some of the places, each as a landmark with no name.
    pub fn part(&self, places: impl IntoIterator<Item = usize>) -> Self {
        let mut part = Self::empty(&self.layout, self.ground);
        for place in places {
            part.push(self.poses.get(place).copied());
        }
        part
    }

    /// The closest place, if any is within a radius, and its distance in radii.
    pub fn nearest(&self, from: &Location) -> Option<(usize, f64)> {
        let within = self.distances(from).filter(|(_, apart)| *apart < 1.0);
        within.min_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)))
    }

    pub fn places(&self) -> usize {
        self.layout.landmarks.len() + self.layout.waypoints.len()
    }

    /// The heading that a place was learned at. Frames without one were all taken to have heading 0.
    pub fn facing(&self, place: usize) -> Option<f64> {
        if self.layout.has_headings { self.poses.get(place)?.heading } else { Some(0.0) }
    }

    pub fn landmarks_near(&self, place: usize) -> &[(u32, f32)] {
        &self.nearby[place]
    }

    /// Places with their distance in radii: all within [`HORIZON`], and some beyond.
    pub fn distances(&self, from: &Location) -> impl Iterator<Item = (usize, f64)> {
        let labels = if let Location::Near(labels) = from { &labels[..] } else { &[] };
        let labelled =
            labels.iter().filter(|(_, label)| *label > 0.0).map(|&(place, label)| (place, 1.0 - label));
        let measured = from.pose().into_iter().flat_map(move |pose| {
            self.index
                .around(pose)
                .map(move |place| (place, self.layout.scale.apart(pose, &self.poses[place])))
        });
        labelled.chain(measured)
    }

    /// The places whose position is within [`HORIZON`], whatever their heading, and some beyond.
    pub fn around(&self, pose: &Pose) -> impl Iterator<Item = usize> {
        self.index.around(pose)
    }
}

impl Layout {
    pub fn empty(basis: Basis, scale: Scale) -> Self {
        let (landmarks, waypoints, tracks) = Default::default();
        Self { basis, scale, every: None, landmarks, waypoints, has_headings: false, tracks }
    }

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
            require(names.insert(name), || format!("two landmarks are named {name:?}; rename one"))?;
            require(pose.as_ref().map_or(self.basis == Basis::Labels, is_finite), || {
                format!("landmark {name:?} has no position; give it one, or label the frames")
            })?;
        }
        let placed = self.waypoints.iter().all(is_finite)
            && (self.basis != Basis::Labels || self.waypoints.is_empty());
        require(placed, || "a waypoint has no position".into())?;
        let is_valid = |track: &Track| {
            (0.0..=1.0).contains(&track.pace)
                && !track.stops.is_empty()
                && track.stops.iter().all(|stop| self.accepts(stop))
        };
        require(self.tracks.iter().all(is_valid), || "a track is not on the map".into())
    }

    /// Whether this location is of this layout's kind, and within it.
    pub fn accepts(&self, location: &Location) -> bool {
        let is_label = |&(landmark, label): &(usize, f64)| {
            landmark < self.landmarks.len() && (0.0..=1.0).contains(&label)
        };
        match location {
            Location::At(pose) => self.basis != Basis::Labels && is_finite(pose),
            Location::Near(labels) => self.basis == Basis::Labels && labels.iter().all(is_label),
        }
    }
}

pub(crate) fn is_length(value: f64) -> bool {
    (1e-100..1e100).contains(&value)
}
