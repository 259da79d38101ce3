//! A spinning lidar, which sees the floor, the ceiling and over the furniture.

use std::f64::consts::TAU;

use fastrand::Rng;

use super::camera::CEILING;
use super::plan::{Cell, Hit};
use super::{Error, World, noise};
use crate::input::{Cloud, Pose};

/// Metres.
const RANGE: f64 = 30.0;
const SENSOR_HEIGHT: f32 = 0.6;
const FURNITURE_HEIGHT: f32 = 0.8;
/// The rings reach this many radians above and below the level.
const ELEVATION: f32 = 0.26;

impl World {
    /// One turn of a lidar with `rings` lasers from 15° down to 15° up, and `beams` shots in each ring, out to 30 m.
    /// The seed gives 1 cm of noise.
    pub fn cloud(&self, pose: Pose, rings: usize, beams: usize, seed: u64) -> Result<Cloud, Error> {
        let (from, heading) = self.sensor_pose(pose)?;
        Cloud::check_size(rings.max(1).saturating_mul(beams))?;
        let (mut rng, mut points) = (Rng::with_seed(seed), Vec::new());
        for bearing in (0..beams).map(|beam| TAU * beam as f64 / beams as f64) {
            let (sin, cos) = (heading + bearing).sin_cos();
            let hits: Vec<Hit> = self.plan.cast(from, [cos, sin], RANGE).take(8).collect();
            let (left, ahead) = (bearing as f32).sin_cos();
            for ring in 0..rings {
                let slope = (ELEVATION * ((2 * ring + 1) as f32 / rings as f32 - 1.0)).tan();
                let range = level_range(&hits, slope) + 0.01 * noise(&mut rng);
                if f64::from(range) < RANGE {
                    points.push([ahead, left, slope].map(|part| part * range));
                }
            }
        }
        Ok(Cloud::new(points)?)
    }
}

/// The distance along the floor at which a ray that climbs at this slope ends.
fn level_range(hits: &[Hit], slope: f32) -> f32 {
    let stops = |hit: &&Hit| {
        hit.cell != Cell::Furniture || SENSOR_HEIGHT + slope * (hit.distance as f32) < FURNITURE_HEIGHT
    };
    let rise = if slope < 0.0 { SENSOR_HEIGHT } else { CEILING - SENSOR_HEIGHT };
    hits.iter().find(stops).map_or(f32::INFINITY, |hit| hit.distance as f32).min(rise / slope.abs())
}
