//! Point-to-line ICP: moves an outline onto the walls, and measures how well it then agrees with them and with the
//! free space.

use glam::{DMat3, DVec3};
use rustfft::num_complex::Complex64;

use super::field::{NearestWalls, Piece, Space};
use super::outline::{Outline, sample};
use super::pose2::{Pose2, diagonal, outer};
use crate::extract::Ranging;

/// The tolerance in each round of refinement, as a multiple of the last one's.
const ROUNDS: [f64; 10] = [3.0, 3.0, 2.0, 2.0, 1.5, 1.5, 1.0, 1.0, 1.0, 1.0];
/// A hit's error in cells, and what each cell of its range adds to that.
const NOISE: f64 = 1.0;
const NOISE_PER_CELL: f64 = 0.01;
/// In variances of a hit: how far from a wall a point still counts as on it, and still pulls on the pose.
const ON_WALL: f64 = 3.0;
const OUTLIER: f64 = 2.0;
/// What a point counts on a wall that was only ever seen from the other side.
const FROM_BEHIND: f64 = 0.3;
/// A beam has gone through a wall if it ends this many cells behind it.
const BEHIND: f64 = 6.0;
/// A frame with fewer points than this fits more places by chance.
const USUAL_POINTS: usize = 64;
/// The most beams that are followed.
const MOST_BEAMS: usize = 60;
/// Along a bare wall, noise in its direction looks like this share of the information that there is across it.
const FALSE_INFORMATION: f64 = 0.02;
/// The error that the walls themselves have in heading, in radians.
const MAP_TURN: f64 = 0.008;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Fit {
    pub pose: Pose2,
    /// What the walls say of the pose, if each point's error were independent. It is 0 along a bare corridor.
    pub information: DMat3,
    /// The shares of the points that are on a wall and in free space, and of the beams that pass through a wall.
    pub on_wall: f64,
    pub in_free: f64,
    pub through: f64,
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
        let (mut on_wall, mut in_free, place) = (0.0, 0.0, pose.placing());
        for &point in &outline.points {
            match field.at(place(point)) {
                Space::Unseen => {}
                Space::Free => in_free += 1.0,
                Space::Near(piece) => {
                    let offset = piece.offset(place(point));
                    let square = offset.re.powi(2) + (offset.im.abs() - 1.5).max(0.0).powi(2);
                    let share = if sees_back(piece, pose) { FROM_BEHIND } else { 1.0 };
                    on_wall += share * (-square / variance(point) / ON_WALL).exp();
                }
            }
        }
        let beams: Vec<_> = outline.beams().collect();
        let beams = sample(&beams, MOST_BEAMS);
        let through = beams.clone().filter(|&end| passes_wall(field, pose.at, place(end))).count();
        let count = outline.points.len().max(1) as f64;
        Self {
            pose,
            information: without_false(information),
            on_wall: on_wall / count,
            in_free: in_free / count,
            through: through as f64 / beams.len().max(1) as f64,
        }
    }

    /// Against the frame being from somewhere else. The weights are logistic regressions on right and wrong fits.
    pub fn log_odds(&self, outline: &Outline, ranging: Ranging) -> f64 {
        let size = (outline.points.len().clamp(1, 2 * USUAL_POINTS) as f64 / USUAL_POINTS as f64).ln();
        if ranging.is_exact() {
            18.0 * (self.on_wall - 2.7 * self.in_free - 2.7 * self.through - 0.515) + 7.5 * size
        } else {
            // A cloud sees over and through many things, so a beam that passes one says little.
            42.0 * (self.on_wall - self.in_free - 0.07 * self.through - 0.77) + size
        }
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

fn variance(point: Complex64) -> f64 {
    NOISE * NOISE + NOISE_PER_CELL * NOISE_PER_CELL * point.norm_sqr()
}

fn sees_back(piece: &Piece, pose: Pose2) -> bool {
    piece.has_back && piece.offset(pose.at).re < -2.0
}

/// The normal equations that move each point onto the nearest wall. Points far from it weigh little.
fn equations(field: &NearestWalls, outline: &Outline, pose: Pose2, tolerance: f64) -> (DMat3, DVec3) {
    let (mut information, mut pull, place) = (DMat3::ZERO, DVec3::ZERO, pose.placing());
    for &point in &outline.points {
        let at = place(point);
        let Space::Near(piece) = field.at(at) else { continue };
        if sees_back(piece, pose) {
            continue;
        }
        let (offset, roundness) = (piece.offset(at), (1.0 - piece.straightness).powi(2));
        let square = offset.re * offset.re + roundness * offset.im * offset.im;
        let weight =
            (1.0 + square / variance(point) / (OUTLIER * tolerance * tolerance)).powi(-2) / variance(point);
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

fn passes_wall(field: &NearestWalls, from: Complex64, end: Complex64) -> bool {
    let length = (end - from).norm_sqr().sqrt();
    let (direction, mut along) = ((end - from) / length, 0.0);
    while along < length - BEHIND {
        let point = from + direction * along;
        along += match field.at(point) {
            Space::Near(piece) => {
                let [before, after] = [from, end].map(|it| piece.offset(it).re);
                let crosses = before * after < 0.0 && after.abs() > BEHIND && before.abs() > 2.0;
                if crosses && piece.straightness > 0.8 && (piece.at - point).norm_sqr() < 1.0 {
                    return true;
                }
                1.0
            }
            Space::Free | Space::Unseen => 3.0,
        };
    }
    false
}
