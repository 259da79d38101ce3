//! The walls around an old place, drawn from the frames of the places that were started just before and after it.
//! Their poses agree, which those of a later visit need not.

use std::collections::VecDeque;
use std::sync::Arc;

use super::chart;
use super::sighting::Sighting;
use crate::extract::{Ranging, Signal, Stage};
use crate::input::Pose;
use crate::mapper::places::Kept;
use crate::walls::{OccupancyGrid, Outline, Pose2, Walls};

/// This many places share a submap, which also has the frames of some on each side.
const PLACES: usize = 8;
const MARGIN: usize = 3;
/// The submaps that stay drawn.
const CACHED: usize = 96;

/// Each is under the numbers of its frames.
#[derive(Debug, Clone, Default)]
pub(super) struct Submaps(VecDeque<(Vec<u64>, Arc<Walls>)>);

impl Submaps {
    pub fn around(
        &mut self,
        place: usize,
        sighting: &Sighting,
        (ranging, radius): (Ranging, f64),
    ) -> Arc<Walls> {
        let numbers: Vec<u64> = frames(place, sighting).map(|(kept, _)| kept.0).collect();
        let cached = self
            .0
            .iter()
            .position(|(own, _)| own.first() == numbers.first())
            .and_then(|at| self.0.remove(at));
        let walls = cached.filter(|(own, _)| *own == numbers).map(|(_, walls)| walls).unwrap_or_else(|| {
            let frames = frames(place, sighting).map(|(kept, pose)| (planar(pose, ranging), &kept.1.signal));
            Arc::new(walls_of(frames, sighting.stage, ranging, radius))
        });
        self.0.push_front((numbers, Arc::clone(&walls)));
        self.0.truncate(CACHED);
        walls
    }
}

/// The places of the submap around one.
pub(super) fn places(place: usize, sighting: &Sighting) -> impl Iterator<Item = usize> {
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

pub(super) fn walls_of<'a>(
    frames: impl Iterator<Item = (Pose2, &'a Signal)>,
    stage: &Stage,
    ranging: Ranging,
    radius: f64,
) -> Walls {
    let outlines: Vec<_> =
        frames.map(|(pose, signal)| (pose, Outline::new(&stage.hits(signal), ranging))).collect();
    Walls::new(&OccupancyGrid::of(&outlines), radius)
}
