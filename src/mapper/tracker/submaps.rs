//! The walls around an old place, drawn from the frames of the places that were started just before and after it.
//! Their poses agree, which those of a later visit need not. Lengths are in cells.

use std::collections::{BTreeMap, VecDeque};
use std::f64::consts::TAU;
use std::sync::Arc;

use super::chart;
use super::sighting::Sighting;
use crate::extract::Ranging;
use crate::extract::laser::DIRECTIONS;
use crate::input::Pose;
use crate::map::SPACING;
use crate::mapper::places::{Kept, Places};
use crate::track::Tracking;
use crate::track::{CARRIED_OFF, DRIFT};
use crate::walls::{OccupancyGrid, Outline, Pose2, Site, Walls};

/// This many places share a submap, which also has the frames of some on each side.
const PLACES: usize = 8;
const MARGIN: usize = 3;
/// A robot on new ground comes onto old ground in about one stride in 25.
const ARRIVING: f64 = 0.04;
/// The submaps that stay drawn, and the latest ones, which are always searched.
const CACHED: usize = 128;
const LATEST: usize = 80;

/// Each is under the numbers of its frames.
pub(super) type Cache = VecDeque<(Vec<u64>, Arc<Walls>)>;

/// From each frame's number on: a chart, and where the origin of the frames' own poses lies on it. Closures set these,
/// so that two visits to one spot, which have other poses, are known to be one.
pub(super) type Anchors = BTreeMap<u64, (usize, Pose2)>;

/// The old places as a site. A region is a place.
pub(super) struct Submaps<'a> {
    pub sighting: &'a Sighting<'a>,
    pub tracking: Tracking<'a>,
    pub drawn: &'a mut Cache,
    pub anchors: &'a Anchors,
    /// The chart and the pose that the trail leads to, and how far it has gone since a closure tied it there.
    pub expected: Option<(usize, Pose2, f64)>,
}

impl Site for Submaps<'_> {
    fn walls(&mut self, place: usize, pose: Pose2) -> (usize, Arc<Walls>) {
        let (sighting, Tracking { ranging, radius, .. }) = (self.sighting, self.tracking);
        let apart = |&other: &usize| planar(&sighting.places.map.poses[other], ranging).apart(pose, radius);
        let old = places(place, sighting).filter(|&other| sighting.is_old(other));
        let place = old.min_by(|a, b| apart(a).total_cmp(&apart(b))).unwrap_or(place);
        let numbers = Vec::from_iter(frames(place, sighting).map(|(kept, _)| kept.0));
        let cached =
            self.drawn.iter().position(|(own, _)| *own == numbers).and_then(|at| self.drawn.remove(at));
        let walls = cached.map(|(_, walls)| walls).unwrap_or_else(|| {
            let outline = |(kept, pose): (&Kept, _)| {
                (planar(pose, ranging), Outline::new(&sighting.stage.hits(&kept.1.signal), ranging))
            };
            let outlines = Vec::from_iter(frames(place, sighting).map(outline));
            Arc::new(Walls::new(
                &OccupancyGrid::of(outlines.iter().map(|(pose, outline)| (*pose, outline))),
                radius,
            ))
        });
        self.drawn.push_front((numbers, Arc::clone(&walls)));
        self.drawn.truncate(CACHED);
        (place, walls)
    }

    fn prior_odds(&self, (chart, pose): (usize, Pose2)) -> f64 {
        let Some((_, expected, driven)) = self.expected.filter(|it| it.0 == chart) else { return ARRIVING };
        // The trail spreads the chance over its own error, where otherwise it is spread over all places.
        let Tracking { radius, places, .. } = self.tracking;
        let variance = (1.0 + DRIFT * driven / radius).powi(2);
        let density = (-(pose.at - expected.at).norm_sqr() / (radius * radius) / variance / 2.0).exp()
            / (TAU * variance);
        (ARRIVING * (density * places as f64 * SPACING * SPACING).max(CARRIED_OFF)).min(1.0)
    }

    fn charted(&self, place: usize, pose: Pose2) -> (usize, Pose2) {
        let Places { map, memory, .. } = self.sighting.places;
        let anchor =
            memory.of_place(place).first().and_then(|kept| self.anchors.range(..=kept.0).next_back());
        let (chart, origin) =
            anchor.map_or((chart::segment_of(map, place) as usize, Pose2::default()), |(_, it)| *it);
        (chart, origin.then(pose))
    }
}

/// Of some places with the learner's outputs, those in the latest submaps, which stay drawn, and in the likeliest earlier
/// one. Drawing every rival would take several times as long as the rest of a frame's work.
pub(super) fn affordable<'a>(
    outputs: impl Iterator<Item = (usize, &'a [f32; DIRECTIONS])> + Clone,
    places: usize,
) -> impl Iterator<Item = (usize, &'a [f32; DIRECTIONS])> {
    let is_late = move |place: usize| place / PLACES + LATEST > places / PLACES;
    let earlier = outputs
        .clone()
        .filter(|it| !is_late(it.0))
        .map(|(place, raws)| (place, raws.iter().copied().fold(f32::MIN, f32::max)));
    let likeliest = earlier.max_by(|a, b| a.1.total_cmp(&b.1)).map(|it| it.0 / PLACES);
    outputs.filter(move |it| is_late(it.0) || Some(it.0 / PLACES) == likeliest)
}

/// The places of the submap around one.
fn places(place: usize, sighting: &Sighting) -> impl Iterator<Item = usize> {
    let (first, map) = (place / PLACES * PLACES, &sighting.places.map);
    let all = first.saturating_sub(MARGIN)..map.places().min(first + PLACES + MARGIN);
    all.filter(move |&other| chart::segment_of(map, other) == chart::segment_of(map, place))
}

pub(super) fn frames<'a>(place: usize, sighting: &'a Sighting) -> impl Iterator<Item = (&'a Kept, &'a Pose)> {
    places(place, sighting).flat_map(|other| sighting.old_frames(other))
}

/// In cells.
pub(super) fn planar(&Pose { position: [x, y, _], heading }: &Pose, ranging: Ranging) -> Pose2 {
    Pose2::default().plus([x / ranging.cell(), y / ranging.cell(), heading.unwrap_or(0.0)])
}

/// The reverse of [`planar`].
pub(super) fn posed(ranging: Ranging, pose: Pose2) -> Pose {
    let at = pose.at * ranging.cell();
    Pose::at(at.re, at.im, 0.0).facing(pose.minus(Pose2::default()).z)
}
