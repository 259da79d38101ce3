//! Makes up what a ring of range finders would read near each place. A few ranges change too much with a small move
//! for the recorded frames alone to show a place, and cannot be redrawn from another pose as a scan can.

use std::f64::consts::{PI, TAU};

use fastrand::Rng;
use rayon::prelude::*;
use rustfft::num_complex::{Complex32, Complex64};

use crate::extract::ring::Ring;
use crate::extract::{AnyDevice, Signal, Stage, turns};
use crate::input::{Pose, wrapped};
use crate::map::{Location, Map, SpatialIndex, TrainingFrame};
use crate::walls::{Cone, walls_on_arcs};

/// A table of the range finder that covers each direction has this many entries.
const DIRECTIONS: usize = 720;
/// Walls are found on a grid with this many squares within reach.
const SQUARES: f64 = 150.0;
/// How far from a place its frames are: in radii, and as a share of the turn.
const FARTHEST: f64 = 0.35;
const WIDEST_TURN: f64 = 0.4;

pub(super) struct RingSimulator {
    ring: Ring,
    walls: Vec<Pose>,
    index: SpatialIndex,
    finders: Vec<Option<usize>>,
}

impl RingSimulator {
    /// Those that are made for each place in a pass.
    pub const FRAMES: usize = 60;

    /// `None` for another sensor, and unless the frames have headings and seem to share their unit with the ranges.
    pub fn new(stage: &Stage, map: &Map, frames: &[&TrainingFrame]) -> Option<Self> {
        let AnyDevice::Ring(ring) = stage.parts().1 else { return None };
        let reach = f64::from(ring.reach);
        let cones = frames.iter().filter_map(|frame| {
            let Pose { position: [x, y, _], heading } = *frame.location.pose()?;
            let heading = heading?;
            Some(ring.bearings.iter().zip(&frame.signal.values).map(move |(bearing, &range)| Cone {
                from: Complex64::new(x, y),
                bearing: heading + bearing,
                width: ring.cone,
                range: f64::from(range).min(reach),
                has_return: range < ring.reach,
            }))
        });
        let cones: Vec<Cone> = cones.flatten().collect();
        if cones.is_empty() || !(0.01 * reach..reach).contains(&map.layout.scale.radius) {
            return None;
        }
        let walls: Vec<_> =
            walls_on_arcs(&cones, reach / SQUARES).iter().map(|it| Pose::at(it.re, it.im, 0.0)).collect();
        let covers = |direction: usize, bearing: &f64| {
            wrapped((direction as f64 + 0.5) / DIRECTIONS as f64 * TAU - bearing).abs() <= ring.cone / 2.0
        };
        let finders = (0..DIRECTIONS)
            .map(|direction| ring.bearings.iter().position(|it| covers(direction, it)))
            .collect();
        Some(Self { ring: ring.clone(), index: SpatialIndex::of(reach, &walls), walls, finders })
    }

    pub fn frames(&self, map: &Map, places: &[usize], rng: &mut Rng) -> Vec<TrainingFrame> {
        let seeded: Vec<_> = places.iter().map(|&place| (&map.poses[place], rng.u64(..))).collect();
        let near_place = |&(place, seed): &(&Pose, u64)| {
            let (mut rng, [x, y, z], scale) = (Rng::with_seed(seed), place.position, map.layout.scale);
            let offset =
                |wall: &Pose| Complex32::new((wall.position[0] - x) as f32, (wall.position[1] - y) as f32);
            let on_floor = Pose::at(x, y, 0.0);
            let walls = self.index.around(&on_floor).map(|wall| offset(&self.walls[wall]));
            let mut walls: Vec<_> =
                walls.map(|wall| (wall.norm(), wall)).filter(|it| it.0 < self.ring.reach).collect();
            walls.sort_by(|a, b| a.0.total_cmp(&b.0));
            let widest = place.heading.and(scale.turn).map_or(PI, |turn| WIDEST_TURN * turn);
            let farthest = FARTHEST * scale.radius;
            let frame = |_| {
                let [dx, dy, turn] = [farthest, farthest, widest].map(|most| most * (2.0 * rng.f64() - 1.0));
                let heading = place.heading.unwrap_or(0.0) + turn;
                let values = self.ranges(&walls, Complex32::new(dx as f32, dy as f32), heading as f32);
                let location = Location::At(Pose::at(x + dx, y + dy, z).facing(heading));
                TrainingFrame { signal: Signal { values, ..Signal::default() }, location, run: 0 }
            };
            (0..Self::FRAMES).map(frame).collect::<Vec<_>>()
        };
        seeded.par_iter().flat_map_iter(near_place).collect()
    }

    /// `walls` are sorted by their distance from the place, and `from` is relative to it too.
    fn ranges(&self, walls: &[(f32, Complex32)], from: Complex32, heading: f32) -> Vec<f32> {
        let mut ranges = vec![f32::INFINITY; self.ring.bearings.len()];
        let (back, aside, mut longest) = (Complex32::cis(-heading), from.norm(), f32::INFINITY);
        for &(distance, wall) in walls {
            if distance - aside > longest {
                break;
            }
            let ray = (wall - from) * back;
            let direction = (turns(ray.re, ray.im) * DIRECTIONS as f32) as usize % DIRECTIONS;
            if let Some(finder) =
                self.finders[direction].filter(|&it| ray.norm_sqr() < ranges[it] * ranges[it])
            {
                ranges[finder] = ray.norm_sqr().sqrt();
                longest = ranges.iter().copied().fold(0.0, f32::max);
            }
        }
        ranges
    }
}
