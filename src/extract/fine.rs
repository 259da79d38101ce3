//! Points for a grid that is too fine to store: a short list of the strongest, each at its true position.

use std::f64::consts::TAU;

use rustc_hash::FxHashSet;
use rustfft::num_complex::Complex32;

use super::camera::Camera;
use super::camera::edges::{self, blur, halve};
use super::laser::Laser;
use super::laser::beams::beams_aside;
use super::laser::walls::{KNEE, LONGEST_WALL, compress};
use super::resample::Resampler;
use super::sonar::slopes::{self, SAMPLES_PER_CELL};
use super::sonar::smoothing::{self, REACH};
use super::{AnyDevice, Config, Points, Search, Signal, Stage, Tuning, quantise};

/// One view of a frame: each point's coordinates, counted from 1, and its weight. The strongest is first.
pub(crate) type FinePoints = Vec<(Vec<u64>, f64)>;

/// A sample that may become a point.
struct Candidate {
    /// From 0 to 1 on each axis.
    position: Vec<f64>,
    strength: f32,
}

/// The grid that `extract.steps` asks for.
pub(crate) struct FineGrid<'a> {
    pub steps: u64,
    stage: &'a Stage,
    /// The usual views that it refines. They give the axes, and the cells by which points are spread out.
    pub views: Vec<Points>,
    /// The most points in a view. Boxes that overlap cut each other, so memory grows much faster than this.
    most_points: usize,
    /// The default half-width on each axis, in cells of the usual grid.
    half_widths: &'static [f64],
}

impl Stage {
    pub(crate) fn tuning(&self) -> Tuning {
        let usual = self.usual_tuning();
        match self.fine_grid() {
            Some(grid) => grid.tuning(usual),
            None => usual,
        }
    }

    /// `None` for the usual grid.
    pub(crate) fn fine_grid(&self) -> Option<FineGrid<'_>> {
        let (config, device) = self.parts();
        let (steps, usual) = (config.steps?, self.views());
        let (views, most_points, half_widths): (_, _, &[f64]) = match device {
            // The second view of each channel is smoothed more, which gives steadier angles.
            AnyDevice::Camera(_) => (usual.into_iter().skip(1).step_by(2).collect(), 48, &[0.25; 3]),
            // The first view of each channel has the finer time.
            AnyDevice::Sonar(sonar) => (vec![usual[0].clone(); sonar.channels], 64, &[2.0, 1.0]),
            AnyDevice::Laser(_) => (usual, 24, &[0.5; 3]),
            AnyDevice::Echoes(_) | AnyDevice::Ring(_) | AnyDevice::Lidar(_) => return None,
        };
        Some(FineGrid { steps, stage: self, views, most_points, half_widths })
    }
}

impl FineGrid<'_> {
    /// The points of each view, for a signal that the stage [accepts](Stage::accepts).
    pub fn points(&self, signal: &Signal) -> Vec<FinePoints> {
        let (config, device) = self.stage.parts();
        let (candidates, threshold) = match device {
            AnyDevice::Camera(camera) => (edges(camera, signal), config.threshold()),
            AnyDevice::Sonar(sonar) => {
                let of_channel = |envelope| slopes(envelope, &self.views[0]);
                (sonar.envelopes(signal).map(of_channel).collect(), config.threshold())
            }
            AnyDevice::Laser(laser) => (vec![walls(laser, config, signal)], 0.0),
            AnyDevice::Echoes(_) | AnyDevice::Ring(_) | AnyDevice::Lidar(_) => (Vec::new(), 0.0),
        };
        candidates
            .into_iter()
            .zip(&self.views)
            .map(|(all, view)| self.strongest(all, threshold, view))
            .collect()
    }

    /// At most one for each position of the usual grid, so that a single edge or echo cannot take them all.
    fn strongest(&self, mut candidates: Vec<Candidate>, threshold: f32, view: &Points) -> FinePoints {
        candidates.sort_by(|a, b| b.strength.total_cmp(&a.strength));
        candidates.truncate(candidates.len() - (candidates.len() as f32 * threshold) as usize);
        let step = |share: f64, steps: u64| ((share * steps as f64) as u64).min(steps - 1);
        let (positions, mut taken) = (&view.sizes()[..view.sizes().len() - 1], FxHashSet::default());
        let is_first_there = |candidate: &Candidate| {
            let axes = candidate.position.iter().zip(positions);
            taken.insert(axes.fold(0, |cell, (&share, &size)| cell * size as u64 + step(share, size as u64)))
        };
        let point = |Candidate { position, strength }| {
            // The square root keeps a few strong points from outweighing the rest, as on the usual grid.
            (position.iter().map(|&share| 1 + step(share, self.steps)).collect(), f64::from(strength).sqrt())
        };
        let sound = candidates.into_iter().filter(|candidate| candidate.strength.is_normal());
        sound.filter(is_first_there).take(self.most_points).map(point).collect()
    }

    /// The sensor's tuning on this grid. Nothing is searched or disturbed, as each new example would add cells.
    fn tuning(&self, usual: Tuning) -> Tuning {
        let axes = self.half_widths.iter().zip(self.views[0].sizes());
        let shape =
            axes.map(|(cells, &size)| ((cells / size as f64).min(1.0) * self.steps as f64).round() as u64);
        Tuning {
            search: Search::Fixed,
            shapes: vec![shape.collect()],
            copies: 1,
            disturbed_share: 0.0,
            ..usual
        }
    }
}

/// Each channel's `(row, column, direction)`, at half of the working size.
fn edges(camera: &Camera, signal: &Signal) -> Vec<Vec<Candidate>> {
    let (mut line, mut smooth, mut half) = Default::default();
    let of_plane = |plane: &[u8]| {
        blur(plane, camera.width, &mut line, &mut smooth);
        halve(&smooth, camera.width, &mut half);
        blur(&half, camera.width / 2, &mut line, &mut smooth);
        gradients(&smooth, camera.width / 2)
    };
    signal.bytes.chunks_exact(camera.width * camera.height).map(of_plane).collect()
}

fn gradients(smooth: &[f32], width: usize) -> Vec<Candidate> {
    let height = smooth.len() / width;
    let gradient = |(y, x): (usize, usize)| {
        let at = y * width + x;
        let (across, down) = (smooth[at + 1] - smooth[at - 1], smooth[at + width] - smooth[at - width]);
        let strength = (across * across + down * down).sqrt();
        let middle = |pixel: usize, pixels: usize| (pixel as f64 + 0.5) / pixels as f64;
        let direction = (f64::from(down).atan2(across.into()) / TAU).rem_euclid(1.0);
        Candidate {
            position: vec![middle(y, height), middle(x, width), direction],
            strength: if strength > edges::FLAT { strength } else { 0.0 },
        }
    };
    (1..height - 1).flat_map(|y| (1..width - 1).map(move |x| (y, x))).map(gradient).collect()
}

/// `(along the wall, out to the wall, direction of the wall)`
fn walls(laser: &Laser, config: &Config, signal: &Signal) -> Vec<Candidate> {
    let hit = |(beam, range): (usize, &f32)| {
        Complex32::cis((signal.start + signal.step * beam as f64) as f32) * range
    };
    let hits: Vec<Complex32> = signal.values.iter().enumerate().map(hit).collect();
    let (reach, edge) = (config.reach.unwrap_or(laser.reach) as f32, compress(KNEE.recip()));
    let side = beams_aside(signal.step).min(hits.len());
    let candidate = |window: &[Complex32]| {
        let hit = window[side];
        let wall = if side == 0 { hit * Complex32::I } else { window[2 * side] - window[0] };
        let length = wall.norm_sqr().sqrt();
        let local = hit * wall.conj() / (length * KNEE * reach);
        let (along, out) = (compress(local.re) / edge, compress(local.im.abs()) / edge);
        let direction = (f64::from(wall.im).atan2(wall.re.into()) / TAU).rem_euclid(1.0);
        // A beam with no return has made these NaN.
        (along.abs() < 1.0 && out < 1.0).then(|| Candidate {
            position: vec![(f64::from(along) + 1.0) / 2.0, out.into(), direction],
            strength: (length / reach).min(LONGEST_WALL),
        })
    };
    hits.windows(2 * side + 1).filter_map(candidate).collect()
}

/// `(time, slope)`
fn slopes(envelope: &[f32], view: &Points) -> Vec<Candidate> {
    let (length, mut resampler) = (view.sizes()[0] * SAMPLES_PER_CELL, Resampler::default());
    let [mut padded, mut smooth, mut slopes] = [length + 2 * REACH, length, length].map(|it| vec![0.0; it]);
    resampler.prepare(envelope.len(), length);
    resampler.apply(envelope, &mut padded[REACH..REACH + length]);
    smoothing::smooth(&smoothing::gaussian(1.5), &mut padded, &mut smooth);
    smoothing::differentiate(&smooth, &mut slopes);

    let floor = slopes::FLAT * smooth.iter().fold(f32::MIN_POSITIVE, |peak, &level| peak.max(level));
    let full_scale = quantise::quantiles(&slopes, [0.98; 2], &mut Vec::new())[0].max(floor);
    let candidate = |(at, &slope): (usize, &f32)| {
        let size = slope / full_scale;
        let level = f64::from(size.abs().sqrt().min(1.0).copysign(size));
        Candidate {
            position: vec![(at as f64 + 0.5) / length as f64, (level + 1.0) / 2.0],
            strength: if slope.abs() > floor { size.abs() } else { 0.0 },
        }
    };
    slopes.iter().enumerate().map(candidate).collect()
}
