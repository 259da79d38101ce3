//! A scan's walls for a fine grid: `(along the wall, out to the wall, direction of the wall)`.

use std::f64::consts::TAU;

use rustfft::num_complex::Complex32;

use super::Laser;
use super::walls::{KNEE, LONGEST_WALL, beams_aside, compress};
use crate::extract::fine::{Candidate, Plan};
use crate::extract::{Config, Points, Signal};

pub(in crate::extract) fn plan(usual: Vec<Points>) -> Plan {
    Plan { views: usual, points: 24, half_widths: &[0.5, 0.5, 0.5] }
}

pub(in crate::extract) fn candidates(laser: &Laser, config: &Config, signal: &Signal) -> Vec<Candidate> {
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
