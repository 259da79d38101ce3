//! The laser and the sonar. Both sit low enough to see furniture.

use std::f64::consts::{PI, TAU};

use fastrand::Rng;

use super::plan::dot;
use super::{Error, World, gain, noise};
use crate::input::{Pose, Scan, Waveform};

/// Metres.
const LASER_RANGE: f64 = 16.0;
/// Metres a second.
const SPEED_OF_SOUND: f64 = 343.0;
/// Hertz.
const SAMPLE_RATE: f64 = 48_000.0;
const TONE: f64 = 10_000.0;
/// The samples in a ping, and in its tone burst.
const SAMPLES: usize = 4096;
const BURST: usize = 32;
/// The width of the sonar's beam in radians, and the number of rays that simulate it.
const BEAM: f64 = 2.4;
const RAYS: u32 = 720;

impl World {
    /// A laser scan over `field_of_view` radians, centred on the heading, out to 16 m. The seed gives 1 cm of noise.
    pub fn scan(&self, pose: Pose, beams: usize, field_of_view: f64, seed: u64) -> Result<Scan, Error> {
        let (from, heading) = self.sensor_pose(pose)?;
        if beams > Scan::MAX_BEAMS {
            return Err(Error(format!(
                "the scan has {beams} beams; it must have at most {}",
                Scan::MAX_BEAMS
            )));
        }
        // In a full turn the last beam stops one step short of the first.
        let steps = if field_of_view > TAU - 1e-6 { beams } else { beams.saturating_sub(1) };
        let step = field_of_view / steps as f64;
        let first = -field_of_view / 2.0;
        // Refuses an impossible field of view before any ray is cast.
        Scan::new(first, step, vec![0.0; beams])?;
        let mut rng = Rng::with_seed(seed);
        let range = |beam: usize| {
            let (sin, cos) = (heading + first + step * beam as f64).sin_cos();
            let hit = self.plan.cast(from, [cos, sin], LASER_RANGE).next();
            hit.map_or(f32::INFINITY, |hit| hit.distance as f32 + 0.01 * noise(&mut rng))
        };
        Ok(Scan::new(first, step, (0..beams).map(range).collect())?)
    }

    /// One ping of a wide-beam sonar in air: a 10 kHz burst and its echoes, as 4,096 samples from -1 to 1 at 48 kHz.
    /// The seed gives its noise and gain.
    pub fn echo(&self, pose: Pose, seed: u64) -> Result<Waveform, Error> {
        let (from, heading) = self.sensor_pose(pose)?;
        let burst: [f64; BURST] = std::array::from_fn(|i| (PI * i as f64 / BURST as f64).sin().powi(2));
        // Rough surfaces scatter with random phase, so echoes add in power.
        let mut power = vec![0.0; SAMPLES + BURST];
        let mut add_echo = |delay: usize, strength: f64| {
            power.iter_mut().skip(delay).zip(burst).for_each(|(sum, shape)| *sum += strength * shape);
        };
        add_echo(0, 0.5);
        let metres_a_sample = SPEED_OF_SOUND / SAMPLE_RATE / 2.0;
        for ray in 0..RAYS {
            let off_axis = (f64::from(ray) + 0.5) / f64::from(RAYS) - 0.5;
            let (sin, cos) = (heading + BEAM * off_axis).sin_cos();
            if let Some(hit) = self.plan.cast(from, [cos, sin], SAMPLES as f64 * metres_a_sample).next() {
                let reflected = 0.15 + dot(hit.normal, [cos, sin]).powi(8);
                let strength = 0.01 * (PI * off_axis).cos() * reflected / hit.distance.powi(2).max(1.0);
                add_echo((hit.distance / metres_a_sample).round() as usize, strength);
            }
        }
        let mut rng = Rng::with_seed(seed);
        let gain = gain(&mut rng);
        let sample = |i: usize| {
            let clean = power[i].sqrt() * (TAU * TONE / SAMPLE_RATE * i as f64).sin();
            (gain * clean as f32 + 0.002 * noise(&mut rng)).clamp(-1.0, 1.0)
        };
        Ok(Waveform::new(SAMPLE_RATE, (0..SAMPLES).map(sample).collect())?)
    }
}
