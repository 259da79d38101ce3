//! A picture's edges for a fine grid: `(row, column, direction)`, at half of the working size.

use std::f64::consts::TAU;

use super::Camera;
use super::edges::{FLAT, blur, halve};
use crate::extract::fine::{Candidate, Plan};
use crate::extract::{Points, Signal};

/// It refines the second view of each channel, whose stronger smoothing gives steadier angles.
pub(in crate::extract) fn plan(usual: Vec<Points>) -> Plan {
    Plan {
        views: usual.into_iter().skip(1).step_by(2).collect(),
        points: 48,
        half_widths: &[0.25, 0.25, 0.25],
    }
}

/// The gradients of each channel.
pub(in crate::extract) fn candidates(camera: &Camera, signal: &Signal) -> Vec<Vec<Candidate>> {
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
            strength: if strength > FLAT { strength } else { 0.0 },
        }
    };
    (1..height - 1).flat_map(|y| (1..width - 1).map(move |x| (y, x))).map(gradient).collect()
}
