//! A model's places as a graph, for the way from one to another. Distances are in radii.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::map::{HORIZON, Location, Map};

pub(super) struct Places<'a> {
    pub map: &'a Map,
    /// For each place, those within the horizon, itself among them.
    links: Vec<Vec<(usize, f64)>>,
}

impl<'a> Places<'a> {
    pub fn new(map: &'a Map) -> Self {
        let links = |place: usize| match map.poses.get(place) {
            Some(&pose) => map.distances(&Location::At(pose)).filter(|it| it.1 <= HORIZON).collect(),
            None => vec![(place, 0.0)],
        };
        Self { map, links: (0..map.places()).map(links).collect() }
    }

    /// Places that are known only from labels have no distance between them.
    pub fn apart(&self, a: usize, b: usize) -> f64 {
        let poses = self.map.poses.get(a).zip(self.map.poses.get(b));
        poses.map_or(0.0, |(a, b)| self.map.layout.scale.apart(a, b))
    }

    pub fn within(&self, place: usize, reach: f64) -> impl Iterator<Item = usize> {
        self.links[place].iter().filter(move |link| link.1 < reach).map(|link| link.0)
    }

    /// For each place, the length of the shortest way to `goal` and the next place on it. Where no way is known, that
    /// is the straight line.
    pub fn ways_to(&self, goal: usize) -> Vec<(f64, usize)> {
        let mut ways = vec![None; self.links.len()];
        // The bits of positive numbers sort as the numbers do.
        let mut queue = BinaryHeap::from([Reverse((0, goal, goal))]);
        while let Some(Reverse((length, place, next))) = queue.pop() {
            if ways[place].is_none() {
                let length = f64::from_bits(length);
                ways[place] = Some((length, next));
                // A link of over a radius costs more than its length, so that the way does not cut corners.
                let onward = self.links[place].iter().filter(|link| ways[link.0].is_none());
                queue.extend(
                    onward.map(|&(to, it)| Reverse(((length + it * it.max(1.0)).to_bits(), to, place))),
                );
            }
        }
        (0..).zip(ways).map(|(place, way)| way.unwrap_or_else(|| (self.apart(place, goal), goal))).collect()
    }
}
