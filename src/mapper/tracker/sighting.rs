//! What a tracker is told of a frame, and what it says of it.

use crate::extract::{Points, Signal, Stage};
use crate::input::Pose;
use crate::mapper::places::{Kept, Places};
use crate::tables::Lookup;

pub(crate) struct Sighting<'a> {
    pub stage: &'a Stage,
    pub signal: &'a Signal,
    pub views: &'a [Points],
    pub odometry: Option<Pose>,
    pub lookup: &'a Lookup,
    pub places: &'a Places,
    /// The number of the latest frame that is old enough to close a loop with.
    pub newest: Option<u64>,
}

impl Sighting<'_> {
    /// Those of a place's frames that are old enough, with their poses.
    pub(super) fn old_frames(&self, place: usize) -> impl Iterator<Item = (&Kept, &Pose)> {
        let old = self.places.memory.of_place(place).iter().take_while(|kept| Some(kept.0) <= self.newest);
        old.filter_map(|kept| Some((kept, kept.1.location.pose()?)))
    }

    pub(super) fn is_old(&self, place: usize) -> bool {
        self.old_frames(place).next().is_some()
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Placement {
    /// The robot has hardly moved.
    Same,
    /// It is at a place.
    Known,
    New(Pose),
}
