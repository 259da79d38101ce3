//! The training runs as chains of stops, joined where they meet.

use std::ops::Range;

use crate::landmarks::map::{Location, Map, SpatialIndex};

/// Stops within this many radii are at one junction, unless they are neighbours on a track.
const JUNCTION: f64 = 0.5;
const NEIGHBOURS: usize = 3;
const MOST_BRANCHES: usize = 8;

/// The most stops looked at for branches, where a robot has passed hundreds of times.
const MOST_CANDIDATES: usize = 2048;

#[derive(Debug)]
pub(super) struct Stop {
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
    /// Each track's stops and pace.
    pub tracks: Vec<(Range<usize>, f32)>,
}

impl Graph {
    pub fn new(map: &Map) -> Self {
        let (mut all, mut tracks) = (Vec::new(), Vec::new());
        for track in &map.layout.tracks {
            tracks.push((all.len()..all.len() + track.stops.len(), track.pace));
            all.extend(&track.stops);
        }
        let scale = map.layout.scale;
        let index = SpatialIndex::of(JUNCTION * scale.radius, all.iter().filter_map(|stop| stop.pose()));
        let branches = |own: &Range<usize>, at: usize| {
            let Some(pose) = all[at].pose() else { return Vec::new() };
            let others =
                index.around(pose).filter(|other| !own.contains(other) || other.abs_diff(at) > NEIGHBOURS);
            let apart = |other: usize| Some((scale.apart(pose, all[other].pose()?), other));
            let mut near: Vec<_> =
                others.take(MOST_CANDIDATES).filter_map(apart).filter(|it| it.0 < JUNCTION).collect();
            near.sort_by(|a, b| a.0.total_cmp(&b.0));
            near.into_iter().take(MOST_BRANCHES).map(|(_, other)| other).collect()
        };
        let indices = tracks.iter().flat_map(|(own, _)| own.clone().map(move |at| (own, at)));
        let stops = indices.map(|(own, at)| Stop::new(map, all[at], branches(own, at))).collect();
        Self { stops, tracks }
    }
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
        Self { near, closest, branches }
    }
}
