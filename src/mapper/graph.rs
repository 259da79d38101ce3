//! A planar pose graph, and its optimisation by Gauss-Newton steps with a robust loss.

use std::collections::BTreeMap;

use glam::{DMat3, DVec3};
use rsparse::data::Trpl;

use crate::input::Pose;
use crate::walls::{Pose2, diagonal};

/// Of Gauss-Newton. The scale of the loss halves in each of the first half.
const ROUNDS: i32 = 20;
/// Its last scale, in standard deviations.
const OUTLIER: f64 = 4.0;

/// A scanner's path, with the measurements that it was optimised from. Made by
/// [`Mapper::graph`](crate::landmarks::Mapper::graph).
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct PoseGraph {
    /// The sensor's pose at each frame.
    pub vertices: Vec<Pose>,
    /// The robot's, as far as its odometry shows where the sensor is mounted. The first is its first odometry.
    pub path: Vec<Pose>,
    /// The step to each frame from the one before, and then the closures.
    pub edges: Vec<Edge>,
}

/// One frame's pose as seen from an earlier one's.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Edge {
    /// The numbers of the earlier frame and the later.
    pub frames: [usize; 2],
    /// As for a [`Closure`](crate::landmarks::Closure).
    pub pose: Pose,
    /// Likewise.
    pub information: [[f64; 3]; 3],
}

pub(super) fn flat(&Pose { position: [x, y, _], heading }: &Pose) -> Pose2 {
    [x, y, heading.unwrap_or(0.0)].into()
}

pub(super) fn pose(it: Pose2) -> Pose {
    Pose::at(it.at.re, it.at.im, 0.0).facing(it.minus(Pose2::default()).z)
}

/// Moves the `poses` that are not fixed. A drifted path misses even its true closures by far, so the loss on those starts
/// as the square, and narrows to Cauchy's.
pub(super) fn optimise(
    poses: &mut [Pose2],
    steps: &[Edge],
    closures: &[Edge],
    is_fixed: impl Fn(usize) -> bool,
) {
    for round in 0..ROUNDS {
        let scale = OUTLIER * 2_f64.powi((ROUNDS / 2 - round).max(0));
        let own = |at: usize| ([at, at], diagonal(1e-9, 1e-9) + DMat3::IDENTITY * f64::from(is_fixed(at)));
        let (mut blocks, mut pull) =
            (BTreeMap::from_iter((0..poses.len()).map(own)), vec![DVec3::ZERO; poses.len()]);
        for (edge, scale) in
            steps.iter().map(|it| (it, f64::INFINITY)).chain(closures.iter().map(|it| (it, scale)))
        {
            let ([from, to], measured) = (edge.frames.map(|at| poses[at]), flat(&edge.pose));
            let error = to.seen_from(from.then(measured)).minus(Pose2::default());
            let information = DMat3::from_cols_array_2d(&edge.information);
            let information = information * (1.0 + error.dot(information * error) / (scale * scale)).recip();
            let (by_to, lever) = (DMat3::from_rotation_z(-from.heading - measured.heading), to.at - from.at);
            let by_from = -by_to * DMat3::from_cols(DVec3::X, DVec3::Y, DVec3::new(-lever.im, lever.re, 1.0));
            let free = || edge.frames.into_iter().zip([by_from, by_to]).filter(|it| !is_fixed(it.0));
            for (row, slope) in free() {
                pull[row] -= slope.transpose() * information * error;
                for (column, other) in free() {
                    *blocks.entry([row, column]).or_insert(DMat3::ZERO) +=
                        slope.transpose() * information * other;
                }
            }
        }
        let (mut matrix, mut moves) = (Trpl::new(), Vec::from_iter(pull.iter().flat_map(DVec3::to_array)));
        for ([row, column], block) in blocks {
            (0..9)
                .zip(block.to_cols_array())
                .for_each(|(at, it)| matrix.append(3 * row + at % 3, 3 * column + at / 3, it));
        }
        if poses.len() < 2
            || rsparse::cholsol(&matrix.to_sprs(), &mut moves, 0).is_err()
            || !moves.iter().all(|it| it.is_finite())
        {
            return;
        }
        poses.iter_mut().zip(moves.as_chunks::<3>().0).for_each(|(pose, by)| *pose = pose.plus(*by));
    }
}

#[test]
fn a_drifted_circle_is_closed_and_a_false_closure_is_ignored() {
    let truth = |at: usize| Pose2::from([0.0, 0.0, 0.1 * at as f64]).then([0.0, -10.0, 0.0].into());
    let edge = |frames: [usize; 2], seen: Pose2| Edge {
        frames,
        pose: pose(seen),
        information: diagonal(1e3, 1e4).to_cols_array_2d(),
    };
    let step = truth(1).seen_from(truth(0)).plus([0.0, 0.0, 0.01]);
    let steps = Vec::from_iter((1..130).map(|at| edge([at - 1, at], step)));
    let mut closures = Vec::from_iter(
        (63..130).step_by(3).map(|at| edge([at - 63, at], truth(at).seen_from(truth(at - 63)))),
    );
    closures.push(edge([10, 100], Pose2::default()));
    let mut poses = Vec::from_iter(std::iter::successors(Some(truth(0)), |it| Some(it.then(step))).take(130));
    let worst = |poses: &[Pose2]| (0..130).map(|at| (poses[at].at - truth(at).at).norm()).fold(0.0, f64::max);
    assert!(worst(&poses) > 10.0);
    optimise(&mut poses, &steps, &closures, |at| at == 0);
    assert!(worst(&poses) < 0.3, "{}", worst(&poses));
}
