//! Poses over time, and how the frames of a run find theirs.

use std::f64::consts::TAU;

use super::run::PoseMatcher;
use super::{Error, PoseOrigin, Record, Run, RunOptions, clock};
use crate::input::{Pose, wrapped};

/// The lower limit of the default maximum gap, in seconds. It lets frames keep their poses when a fast tracker
/// drops out briefly.
const LEAST_GAP: f64 = 0.5;

/// If the frames span less than this fraction of the time that the poses span, the poses' time unit is probably
/// wrong.
const LEAST_COVER: f64 = 0.02;

/// Poses in order of time, in one stretch or more.
#[derive(Debug, Clone)]
pub(super) struct Trajectory {
    stretches: Vec<Vec<(f64, Pose)>>,
    /// By a frame's index. `None` if all frames belong to the first stretch.
    stretch_of_frame: Option<Vec<Option<usize>>>,
    default_gap: f64,
}

impl Trajectory {
    /// Takes seconds and poses in any order, and leaves out those that are not finite.
    pub(super) fn new(poses: Vec<(f64, Pose)>) -> Self {
        Self::in_stretches(vec![poses], None)
    }

    /// For a clock that jumps back, so that a time alone does not identify a pose.
    pub(super) fn in_stretches(
        mut stretches: Vec<Vec<(f64, Pose)>>,
        stretch_of_frame: Option<Vec<Option<usize>>>,
    ) -> Self {
        let mut steps = Vec::new();
        for poses in &mut stretches {
            poses.retain(|(time, pose)| {
                time.is_finite() && pose.position.iter().chain(&pose.heading).all(|value| value.is_finite())
            });
            poses.sort_by(|a, b| a.0.total_cmp(&b.0));
            steps.extend(poses.windows(2).map(|pair| pair[1].0 - pair[0].0).filter(|&step| step > 0.0));
        }
        steps.sort_unstable_by(f64::total_cmp);
        let usual_step = steps.get(steps.len().saturating_sub(1) / 2).copied().unwrap_or(0.0);
        Self { stretches, stretch_of_frame, default_gap: usual_step.max(LEAST_GAP) }
    }

    /// The first and last time.
    fn span(&self) -> Option<(f64, f64)> {
        let times = || self.stretches.iter().flatten().map(|pose| pose.0);
        times().reduce(f64::min).zip(times().reduce(f64::max))
    }

    /// Interpolates between poses, or repeats the first or last. `None` if none is within `max_gap` seconds,
    /// which
    /// defaults to the usual step between poses or half a second, whichever is more.
    fn pose_at(&self, frame: usize, time: f64, max_gap: Option<f64>) -> Option<Pose> {
        let stretch = self.stretch_of_frame.as_ref().map_or(Some(0), |stretches| *stretches.get(frame)?);
        let poses = self.stretches.get(stretch?)?;
        let (earlier, later) = poses.split_at(poses.partition_point(|&(at, _)| at <= time));
        let (start, from) = *earlier.last().or(later.first())?;
        let (end, to) = *later.first().or(earlier.last())?;
        let gap = (time - start).abs().min((end - time).abs());
        let share = if end > start { (time - start) / (end - start) } else { 0.0 };
        (gap <= max_gap.unwrap_or(self.default_gap)).then(|| between(from, to, share))
    }

    fn mismatch(&self, frames: Option<(f64, f64)>, offset: f64) -> Error {
        let Some((first, last)) = frames else {
            return Error::new("the frames have no times to find their poses by")
                .remedy("list them in a manifest with a `time` column");
        };
        let Some((start, end)) = self.span() else { return Error::new("there is no usable pose") };
        let shifted = if offset == 0.0 { String::new() } else { format!(" (offset by {offset} s)") };
        let remedy = if first + offset <= end && start <= last + offset {
            "allow more with `RunOptions::max_time_gap`".into()
        } else {
            format!(
                "check the files and their unit; if both start together, \
                 give `RunOptions::time_offset` {:.3}",
                start - first
            )
        };
        Error::new(format!(
            "no frame has a pose near its time: the frames run from {first:.3} to {last:.3} s{shifted} \
             and the poses from {start:.3} to {end:.3} s"
        ))
        .option_remedy(remedy)
    }
}

/// Interpolates two poses. The heading turns the shorter way and stays between -2π and 2π, so that it can be
/// written to a table and read back.
fn between(from: Pose, to: Pose, share: f64) -> Pose {
    let position = [0, 1, 2].map(|axis| from.position[axis] * (1.0 - share) + to.position[axis] * share);
    let heading = match (from.heading, to.heading) {
        (Some(from), Some(to)) => Some((from + share * wrapped(to - from)) % TAU),
        (nearer, _) if share < 0.5 => nearer,
        (_, nearer) => nearer,
    };
    Pose { position, heading }
}

struct ByTime {
    trajectory: Trajectory,
    offset: f64,
    max_gap: Option<f64>,
    frames: Option<(f64, f64)>,
    any_matched: bool,
}

impl PoseMatcher for ByTime {
    fn pose_of(&mut self, record: &Record) -> Option<Pose> {
        let time = clock::seconds(record.time?);
        let (first, last) = self.frames.unwrap_or((time, time));
        self.frames = Some((first.min(time), last.max(time)));
        let pose = self.trajectory.pose_at(record.index, time + self.offset, self.max_gap);
        self.any_matched |= pose.is_some();
        pose
    }

    fn error(&self, frames: usize) -> Option<Error> {
        (frames > 0 && !self.any_matched).then(|| self.trajectory.mismatch(self.frames, self.offset))
    }

    fn warning(&self) -> Option<String> {
        let ((first, last), (start, end)) = self.frames.zip(self.trajectory.span())?;
        let (frames, poses) = (last - first, end - start);
        // If the times are dates, their unit is known, so a short clip of a long drive needs no warning.
        let is_suspect = self.any_matched
            && frames > 0.0
            && frames < LEAST_COVER * poses
            && clock::date_unit(start).is_none();
        let spans = format!("the frames last {frames:.3} s and the poses {poses:.3} s");
        is_suspect.then(|| format!("warning: {spans}; check that the poses' times are in seconds"))
    }
}

/// A recording's own odometry is on the same clock as its frames.
impl PoseMatcher for Trajectory {
    fn pose_of(&mut self, record: &Record) -> Option<Pose> {
        self.pose_at(record.index, clock::seconds(record.time?), None)
    }

    fn error(&self, _: usize) -> Option<Error> {
        None
    }
}

impl Run {
    /// Replaces each frame's pose with the one at its time. A frame with no pose near its time is still given,
    /// without a pose.
    pub(super) fn with_trajectory(
        self,
        trajectory: Trajectory,
        origin: PoseOrigin,
        options: &RunOptions,
    ) -> Self {
        let (offset, max_gap) = (options.time_offset.unwrap_or(0.0), options.max_time_gap);
        self.with_matcher(ByTime { trajectory, offset, max_gap, frames: None, any_matched: false }, origin)
    }
}
