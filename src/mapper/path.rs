//! What a mapper measured of each frame, and the pose graph of that.

use glam::DMat3;

use super::closure::Closure;
use super::graph::{Edge, PoseGraph, flat, optimise, pose};
use crate::input::Pose;
use crate::track::DRIFT;
use crate::walls::{Pose2, diagonal, lever};

/// Lengths are in the sensor's unit.
#[derive(Debug, Clone, Default)]
pub(super) struct Measured {
    pub run: u32,
    pub odometry: Option<Pose>,
    /// The step by scan matching, from the last frame that has one, with its covariance.
    pub step: Option<(Pose2, DMat3)>,
    /// Whether the tracker saw it. If it did and there is no step, scan matching lost track.
    pub is_followed: bool,
    pub closure: Option<Closure>,
}

/// `is_fixed` says which frames' odometry is their true pose.
pub(super) fn graph(frames: &[Measured], is_fixed: impl Fn(usize) -> bool) -> PoseGraph {
    let wheels = |at: usize| frames[at].odometry.as_ref().map(flat);
    let (mut poses, mut steps, mut followed) = (vec![Pose2::default(); frames.len()], Vec::new(), 0);
    // The stretches between which nothing was measured.
    let mut starts = vec![0];
    for at in 1..frames.len() {
        let rolled = wheels(at)
            .zip(wheels(at - 1))
            .filter(|_| frames[at].run == frames[at - 1].run)
            .map(|(to, from)| to.seen_from(from));
        let by_wheels = rolled.map(|it| {
            (it, diagonal((DRIFT * it.at.norm()).powi(2) + 1e-6, (DRIFT * it.heading).powi(2) + 1e-4))
        });
        let by_scans =
            frames[at].step.map(|(step, error)| (poses[followed].then(step).seen_from(poses[at - 1]), error));
        let is_lost = frames[at].run != frames[at - 1].run || frames[at].is_followed;
        let (step, covariance) = by_scans.or(by_wheels).unwrap_or_else(|| {
            starts.extend(is_lost.then_some(at));
            (Pose2::default(), if is_lost { diagonal(1e6, 1e2) } else { diagonal(1e-6, 1e-6) })
        });
        poses[at] = poses[at - 1].then(step);
        followed = if frames[at].is_followed { at } else { followed };
        steps.push(Edge {
            frames: [at - 1, at],
            pose: pose(step),
            information: covariance.inverse().to_cols_array_2d(),
        });
    }
    let closure = |(at, it): (usize, &Measured)| {
        let Closure { frame, pose, information, .. } = it.closure?;
        Some(Edge { frames: [frame, at], pose: pose?, information: information? })
    };
    let closures = Vec::from_iter(frames.iter().enumerate().filter_map(closure));

    // On a turn, the sensor and the wheels move differently, which shows where the sensor is mounted.
    let mut turns = vec![0];
    for at in 1..frames.len() {
        let last = turns[turns.len() - 1];
        turns.extend((poses[at].minus(poses[last]).z.abs() > 0.5).then_some(at));
    }
    let both = turns.array_windows().filter(|[from, to]| !starts.iter().any(|it| from < it && it <= to));
    let both = both.filter_map(|&[from, to]| {
        Some((poses[to].seen_from(poses[from]), wheels(to)?.seen_from(wheels(from)?)))
    });
    let mount = Pose2 { at: lever(both), heading: 0.0 };

    // Each stretch starts where a closure with an earlier one puts it, or else where its odometry does.
    starts.push(frames.len());
    for &[start, end] in starts.array_windows() {
        let tie = closures.iter().find(|it| it.frames[0] < start && (start..end).contains(&it.frames[1]));
        let tied = tie.map(|it| (it.frames[1], poses[it.frames[0]].then(flat(&it.pose))));
        let rolled = (start..end).find_map(|at| Some((at, wheels(at)?.then(mount))));
        let Some((at, there)) = tied.or(rolled) else { continue };
        let before = poses[at];
        poses[start..].iter_mut().for_each(|it| *it = there.then(it.seen_from(before)));
        if let Some(step) = start.checked_sub(1) {
            steps[step].pose = pose(poses[start].seen_from(poses[step]));
        }
    }
    for at in (0..frames.len()).filter(|&at| is_fixed(at)) {
        poses[at] = wheels(at).map_or(poses[at], |it| it.then(mount));
    }
    optimise(&mut poses, &steps, &closures, |at| at == 0 || is_fixed(at));
    let path = poses.iter().map(|it| pose(it.then(Pose2::default().seen_from(mount)))).collect();
    PoseGraph { vertices: poses.into_iter().map(pose).collect(), path, edges: [steps, closures].concat() }
}
