//! The training runs as chains of stops, joined where they meet.

use std::ops::Range;

use rustfft::num_complex::Complex64;

use super::filter::Leg;
use crate::input::Pose;
use crate::map::{Basis, Location, Map, SPACING, Scale, SpatialIndex, Track};
use crate::numbers::median;

/// Stops within [`SPACING`] are at one junction, unless they are this near in the order of one track.
const NEIGHBOURS: usize = 3;

#[derive(Debug)]
pub(super) struct Stop {
    pub pose: Option<Pose>,
    /// Places in order, with the stop's nearness to each.
    pub near: Vec<(usize, f32)>,
    /// The closest places, with their weights in the stop's likelihood.
    pub closest: Vec<(usize, f32)>,
    /// Other stops at the same spot.
    pub branches: Vec<usize>,
}

#[derive(Debug)]
pub(super) struct Graph {
    pub stops: Vec<Stop>,
    pub legs: Vec<Leg>,
    /// For each place, the stops that it is closest to.
    pub stops_at: Vec<Vec<usize>>,
    /// `None` if the stops are not at real positions.
    pub scale: Option<Scale>,
}

impl Graph {
    pub fn new(map: &Map) -> Self {
        let (all, legs) = first_passes(map);
        let scale = map.layout.scale;
        let index = SpatialIndex::of(SPACING * scale.radius, all.iter().filter_map(|stop| stop.pose()));
        let branches = |own: &Range<usize>, at: usize| {
            let Some(pose) = all[at].pose() else { return Vec::new() };
            let others =
                index.around(pose).filter(|other| !own.contains(other) || other.abs_diff(at) > NEIGHBOURS);
            others
                .filter(|&other| all[other].pose().is_some_and(|it| scale.apart(pose, it) < SPACING))
                .collect()
        };
        let indices = legs.iter().flat_map(|Leg { stops: own, .. }| own.clone().map(move |at| (own, at)));
        let stops = Vec::from_iter(indices.map(|(own, at)| Stop::new(map, all[at], branches(own, at))));
        let mut stops_at = vec![Vec::new(); map.places()];
        stops
            .iter()
            .zip(0..)
            .for_each(|(stop, at)| stop.closest.iter().for_each(|it| stops_at[it.0].push(at)));
        Self { stops, legs, stops_at, scale: (map.layout.basis == Basis::Poses).then_some(scale) }
    }
}

/// The tracks, without the stretches on which the robot had already driven the same way. More laps then add nothing.
fn first_passes(map: &Map) -> (Vec<&Location>, Vec<Leg>) {
    let scale = map.layout.scale;
    let (mut all, mut legs, mut index) = (Vec::new(), Vec::new(), SpatialIndex::new(SPACING * scale.radius));
    // Each new stop's pose, its direction of travel, and its track and index.
    let mut new = Vec::<(Pose, Complex64, [usize; 2])>::new();
    for (track, Track { stops, pace }) in map.layout.tracks.iter().enumerate() {
        let around = |at: usize| at.saturating_sub(1)..=(at + 1).min(stops.len() - 1);
        let mut is_new = |at: usize| {
            let Some(pose) = stops[at].pose() else { return true };
            let [from, to] = [*around(at).start(), *around(at).end()]
                .map(|at| map.ground.flat(stops[at].pose().unwrap_or(pose)));
            let covers = |other: usize| {
                let (there, way, [its_track, its_index]) = new[other];
                (its_track != track || its_index + NEIGHBOURS < at)
                    && scale.apart(pose, &there) < SPACING
                    && (way.conj() * (to - from)).re >= 0.0
            };
            let is_new = !index.around(pose).any(covers);
            if is_new {
                index.insert(new.len(), pose);
                new.push((*pose, to - from, [track, at]));
            }
            is_new
        };
        let is_new: Vec<bool> = (0..stops.len()).map(&mut is_new).collect();
        // A leg also keeps the stop at each of its ends, which joins it to the earlier pass.
        let kept: Vec<usize> = (0..stops.len()).filter(|&at| is_new[around(at)].contains(&true)).collect();
        let gaps = stops.array_windows().filter_map(|[a, b]| Some(scale.apart(a.pose()?, b.pose()?)));
        let spacing = median(gaps).map_or(1.0, |gap| gap.clamp(0.1, 1e6) as f32);
        for leg in kept.chunk_by(|a, b| a + 1 == *b) {
            legs.push(Leg { stops: all.len()..all.len() + leg.len(), pace: *pace, spacing });
            all.extend(leg.iter().map(|&at| &stops[at]));
        }
    }
    (all, legs)
}

impl Stop {
    fn new(map: &Map, location: &Location, branches: Vec<usize>) -> Self {
        let within = map.distances(location).filter(|(_, apart)| *apart < 1.0);
        let mut near: Vec<_> = within.map(|(place, apart)| (place, (1.0 - apart) as f32)).collect();
        near.sort_unstable_by_key(|&(place, _)| place);
        // Shares fall to 0 a quarter of a radius beyond the closest place.
        let floor = near.iter().fold(0.0_f32, |best, it| best.max(it.1)) - 0.25;
        let mut closest: Vec<_> =
            near.iter().map(|&(place, it)| (place, it - floor)).filter(|it| it.1 > 0.0).collect();
        let total: f32 = closest.iter().map(|it| it.1).sum();
        closest.iter_mut().for_each(|it| it.1 /= total);
        Self { pose: location.pose().copied(), near, closest, branches }
    }
}
