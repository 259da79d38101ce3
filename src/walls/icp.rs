//! Point-to-line ICP: moves an outline onto the walls.

use glam::{DMat3, DVec3};
use rustfft::num_complex::Complex64;

use super::agreement::Agreement;
use super::field::{NearestWalls, Space};
use super::outline::{Outline, variance};
use super::pose2::{Pose2, diagonal, outer};
use crate::extract::Ranging;

/// The tolerance in each round of refinement, as a multiple of the last one's.
const ROUNDS: [f64; 10] = [3.0, 3.0, 2.0, 2.0, 1.5, 1.5, 1.0, 1.0, 1.0, 1.0];
/// In variances of a hit: how far from a wall a point still pulls on the pose.
const OUTLIER: f64 = 2.0;
/// Along a bare wall, noise in its direction looks like this share of the information that there is across it.
const FALSE_INFORMATION: f64 = 0.02;
/// The error that the walls themselves have in heading, in radians.
const MAP_TURN: f64 = 0.008;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Fit {
    pub pose: Pose2,
    /// What the walls say of the pose, if each point's error were independent. It is 0 along a bare corridor.
    pub information: DMat3,
    pub agreement: Agreement,
}

impl Fit {
    /// Iterates from `pose` by Gauss-Newton steps, with a robust weight that narrows in each round.
    pub fn icp(field: &NearestWalls, outline: &Outline, mut pose: Pose2) -> Self {
        let mut information = DMat3::ZERO;
        for tolerance in ROUNDS {
            let pull;
            (information, pull) = equations(field, outline, pose, tolerance);
            // The damping holds the pose where the walls do not.
            let step = (information + diagonal(0.1, 100.0)).inverse() * pull;
            pose = pose.plus(step);
        }
        Self { pose, information: without_false(information), agreement: Agreement::of(field, outline, pose) }
    }
}

/// Neighbouring points share their errors, so together they say only this share of what they would apart.
pub(crate) fn independence(ranging: Ranging) -> f64 {
    if ranging.is_exact() { 0.4 } else { 0.1 }
}

/// The covariance that the walls themselves have.
pub(crate) fn map_error(ranging: Ranging) -> DMat3 {
    let cells = if ranging.is_exact() { 0.32 } else { 0.6 };
    diagonal(cells * cells, MAP_TURN * MAP_TURN)
}

/// The normal equations that move each point onto the nearest wall. Points far from it weigh little.
fn equations(field: &NearestWalls, outline: &Outline, pose: Pose2, tolerance: f64) -> (DMat3, DVec3) {
    let (mut information, mut pull, place) = (DMat3::ZERO, DVec3::ZERO, pose.placing());
    let narrowness = (OUTLIER * tolerance * tolerance).recip();
    for &point in &outline.points {
        let at = place(point);
        let Space::Near(piece) = field.at(at) else { continue };
        if piece.is_hidden_from(pose.at) {
            continue;
        }
        let (offset, roundness) = (piece.offset(at), (1.0 - piece.straightness).powi(2));
        let (square, variance) = (offset.re * offset.re + roundness * offset.im * offset.im, variance(point));
        let weight = variance / (variance + square * narrowness).powi(2);
        for (way, error, weight) in
            [(piece.normal, offset.re, weight), (piece.normal * Complex64::I, offset.im, weight * roundness)]
        {
            let slope = DVec3::new(way.re, way.im, (way * (at - pose.at).conj()).im);
            information += outer(slope, weight);
            pull -= weight * error * slope;
        }
    }
    (information, pull)
}

/// Takes [`FALSE_INFORMATION`] away from the direction in which the position is least sure.
fn without_false(information: DMat3) -> DMat3 {
    let all = information.to_cols_array_2d();
    let (total, doubled) = (all[0][0] + all[1][1], Complex64::new(all[0][0] - all[1][1], 2.0 * all[0][1]));
    let (weakest, way) = ((total - doubled.norm()) / 2.0, Complex64::cis(doubled.arg() / 2.0) * Complex64::I);
    let kept = (1.0 - FALSE_INFORMATION * total / weakest.max(1e-12)).max(0.0).sqrt();
    // Shrinking that axis on both sides of the matrix keeps it positive.
    let shrink = diagonal(1.0, 1.0) + outer([way.re, way.im, 0.0], kept - 1.0);
    shrink * information * shrink
}
