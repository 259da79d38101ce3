//! How near two poses are, and finding the poses near one.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use crate::input::Pose;

/// The distances at which nearness falls to 0.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scale {
    pub radius: f64,
    /// Radians. Without one, heading does not count.
    pub turn: Option<f64>,
}

impl Scale {
    /// The distance in radii. Nearness is 1 minus this, and no less than 0.
    pub fn apart(&self, a: &Pose, b: &Pose) -> f64 {
        let (distance, turned) = (a.distance(b) / self.radius, self.turned(a.heading, b.heading));
        (distance * distance + turned * turned).sqrt()
    }

    /// The part of [`apart`](Self::apart) that is due to heading.
    pub fn turned(&self, a: Option<f64>, b: Option<f64>) -> f64 {
        match (a, b, self.turn) {
            (Some(a), Some(b), Some(turn)) => (a - b - TAU * ((a - b) / TAU).round()).abs() / turn,
            _ => 0.0,
        }
    }
}

/// Indices of poses, hashed by the cube that each lies in.
#[derive(Debug, Clone)]
pub(crate) struct SpatialIndex {
    reach: f64,
    cubes: rustc_hash::FxHashMap<[i64; 3], Vec<usize>>,
}

impl SpatialIndex {
    pub fn new(reach: f64) -> Self {
        Self { reach, cubes: rustc_hash::FxHashMap::default() }
    }

    /// Stores each pose under its index.
    pub fn of<'a>(reach: f64, poses: impl IntoIterator<Item = &'a Pose>) -> Self {
        let mut index = Self::new(reach);
        poses.into_iter().enumerate().for_each(|(at, pose)| index.insert(at, pose));
        index
    }

    pub fn insert(&mut self, index: usize, pose: &Pose) {
        self.cubes.entry(self.cube(pose, 0.0)).or_default().push(index);
    }

    /// Everything within reach of `pose`, and some beyond.
    pub fn around(&self, pose: &Pose) -> impl Iterator<Item = usize> {
        let corner = self.cube(pose, -self.reach);
        let cube = move |octant: i64| [0, 1, 2].map(|axis| corner[axis].wrapping_add(octant >> axis & 1));
        (0..8).filter_map(move |octant| self.cubes.get(&cube(octant))).flatten().copied()
    }

    fn cube(&self, pose: &Pose, offset: f64) -> [i64; 3] {
        pose.position.map(|x| ((x + offset) / (2.0 * self.reach)).floor() as i64)
    }
}

/// Poses that keep a distance from each other. It is the one rule for where a new place starts.
#[derive(Debug, Clone)]
pub(crate) struct Spread {
    pub poses: Vec<Pose>,
    scale: Scale,
    /// In radii.
    spacing: f64,
    index: SpatialIndex,
}

impl Spread {
    /// The `taken` poses may be closer.
    pub fn new(scale: Scale, spacing: f64, taken: impl IntoIterator<Item = Pose>) -> Self {
        let poses = Vec::from_iter(taken);
        Self { index: SpatialIndex::of(spacing * scale.radius, &poses), poses, scale, spacing }
    }

    /// The first of the poses that is within the spacing of this one.
    pub fn first_near(&self, pose: &Pose) -> Option<usize> {
        let is_near =
            |&other: &usize| self.scale.apart(pose, &self.poses[other]) <= self.spacing * (1.0 - 1e-9);
        self.index.around(pose).filter(is_near).min()
    }

    pub fn push(&mut self, pose: Pose) -> usize {
        self.index.insert(self.poses.len(), &pose);
        self.poses.push(pose);
        self.poses.len() - 1
    }

    /// Adds the pose if no other is near it, and says whether it did.
    pub fn offer(&mut self, pose: &Pose) -> bool {
        self.first_near(pose).is_none().then(|| self.push(*pose)).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn heading_counts_the_short_way_round_and_only_when_both_have_one() {
        let scale = Scale { radius: 5.0, turn: Some(1.0) };
        let (here, there) = (Pose::at(0.0, 0.0, 0.0).facing(TAU - 0.4), Pose::at(3.0, 0.0, 0.0));
        assert!((scale.apart(&here, &there) - 0.6).abs() < 1e-12);
        assert!((scale.apart(&here, &there.facing(0.4)) - 1.0).abs() < 1e-12);
    }

    #[test]
    fn neighbourhoods_miss_nothing_within_reach() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut coordinate = || rng.f64() * 8.0 - 4.0;
        let poses: Vec<Pose> = (0..400).map(|_| Pose::at(coordinate(), coordinate(), coordinate())).collect();
        let index = SpatialIndex::of(1.3, &poses);
        for pose in &poses {
            let near = |at: &usize| poses[*at].distance(pose) <= 1.3;
            let mut found: Vec<_> = index.around(pose).filter(near).collect();
            found.sort_unstable();
            assert_eq!(found, (0..400).filter(near).collect::<Vec<_>>());
        }
    }
}
