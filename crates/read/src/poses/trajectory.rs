//! Poses over time, and how the frames of a run find theirs.

use glam::{DVec2, DVec3};

use crate::clock;
use crate::error::Error;
use crate::options::RunOptions;
use crate::pose::{Pose, wrapped};
use crate::run::{PoseMatcher, Record};

/// The lower limit of the default maximum gap, in seconds. It lets frames keep their poses when a fast tracker
/// drops out briefly.
const LEAST_GAP: f64 = 0.5;

/// If the frames span less than this fraction of the time that the poses span, the poses' time unit is probably
/// wrong.
const LEAST_COVER: f64 = 0.02;

/// In seconds.
const SWEEP: f64 = 0.1;

/// A pose, and its time in seconds.
#[derive(Debug, Clone, Copy)]
pub struct Timed {
    pub time: f64,
    pub pose: Pose,
}

/// Poses in order of time, in one stretch or more.
#[derive(Debug, Clone)]
pub struct Trajectory {
    stretches: Vec<Vec<Timed>>,
    /// By a frame's index. `None` if all frames belong to the first stretch.
    stretch_of_frame: Option<Vec<Option<usize>>>,
    default_gap: f64,
}

impl Trajectory {
    /// Takes poses in any order, and leaves out those that are not finite. There are several stretches if the clock
    /// jumps back, so that a time alone does not identify a pose.
    pub fn new(mut stretches: Vec<Vec<Timed>>, stretch_of_frame: Option<Vec<Option<usize>>>) -> Self {
        for poses in &mut stretches {
            poses.retain(|Timed { time, pose }| {
                time.is_finite() && pose.position.iter().chain(&pose.heading).all(|value| value.is_finite())
            });
            poses.sort_by(|a, b| a.time.total_cmp(&b.time));
        }
        let steps = stretches.iter().flat_map(|poses| poses.array_windows().map(|[a, b]| b.time - a.time));
        Self { default_gap: clock::usual_step(steps).max(LEAST_GAP), stretches, stretch_of_frame }
    }

    /// Gives each frame the pose at its time. A frame with no pose near its time is left without one.
    pub fn matcher(self, options: &RunOptions) -> Box<dyn PoseMatcher> {
        let (offset, max_gap) = (options.time_offset.unwrap_or(0.0), options.max_time_gap);
        Box::new(ByTime { trajectory: self, offset, max_gap, frames: None, any_matched: false })
    }

    /// Before a video is decoded: fails if the poses miss its time, and warns if they miss an end of it.
    pub fn check_cover(
        &self,
        (first, last): (f64, f64),
        options: &RunOptions,
    ) -> Result<Option<String>, Error> {
        let Some((start, end)) = self.span() else { return Ok(None) };
        let (offset, gap) =
            (options.time_offset.unwrap_or(0.0), options.max_time_gap.unwrap_or(self.default_gap));
        let (length, covered) =
            (last - first, (last + offset).min(end + gap) - (first + offset).max(start - gap));
        let [from, to, poses_from, poses_to] = [first + offset, last + offset, start, end].map(clock::shown);
        let spans =
            format!("the video runs from {from} to {to}, and the poses from {poses_from} to {poses_to}");
        let remedy = format!(
            "if they belong together, the camera's clock may be wrong, in local time, or read at the video's end; \
             correct it with the option `time_offset`, which is {:.3} if both start together",
            start - first
        );
        if covered < 0.0 {
            return Err(error!("the poses miss the video's time: {spans}").option_remedy(remedy));
        }
        // The last frame lasts a while, and a creation time is rounded to a second.
        Ok((length - covered > 1.0)
            .then(|| format!("warning: the poses cover only {covered:.1} s: {spans}; {remedy}")))
    }

    /// The first and last time.
    fn span(&self) -> Option<(f64, f64)> {
        let times = || self.stretches.iter().flatten().map(|it| it.time);
        times().reduce(f64::min).zip(times().reduce(f64::max))
    }

    /// Ahead, to the left and turning, for each second. It is the mean over the tenth of a second that a sweep takes or,
    /// where the poses end sooner, over their last.
    pub fn velocity_at(&self, frame: usize, time: f64) -> Option<DVec3> {
        let end = self.stretch(frame)?.last()?.time.min(time + SWEEP);
        let (from, to) = (self.pose_at(frame, end - SWEEP, None)?, self.pose_at(frame, end, None)?);
        let step = DVec3::from(to.position) - DVec3::from(from.position);
        let step = DVec2::from_angle(-from.heading?).rotate(step.truncate());
        (end > time - LEAST_GAP).then_some(step.extend(wrapped(to.heading? - from.heading?)) / SWEEP)
    }

    fn stretch(&self, frame: usize) -> Option<&Vec<Timed>> {
        self.stretches
            .get(self.stretch_of_frame.as_ref().map_or(Some(0), |stretches| *stretches.get(frame)?)?)
    }

    /// Interpolates between poses, or repeats the first or last. `None` if none is within `max_gap` seconds. That
    /// defaults to the usual step between poses or half a second, whichever is more.
    pub fn pose_at(&self, frame: usize, time: f64, max_gap: Option<f64>) -> Option<Pose> {
        let poses = self.stretch(frame)?;
        let (earlier, later) = poses.split_at(poses.partition_point(|it| it.time <= time));
        let Timed { time: start, pose: from } = *earlier.last().or(later.first())?;
        let Timed { time: end, pose: to } = *later.first().or(earlier.last())?;
        let gap = (time - start).abs().min((end - time).abs());
        let share = if end > start { (time - start) / (end - start) } else { 0.0 };
        (gap <= max_gap.unwrap_or(self.default_gap)).then(|| from.towards(to, share))
    }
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

    fn check(&self, frames: usize) -> Result<Option<String>, Error> {
        let Some((first, last)) = self.frames else {
            ensure!(
                frames == 0,
                "the frames have no times to find their poses by",
                "list them in a manifest with a `time` column"
            );
            return Ok(None);
        };
        let (start, end) = self.trajectory.span().ok_or_else(|| error!("there is no usable pose"))?;
        if self.any_matched {
            let (frames, poses) = (last - first, end - start);
            // If the times are dates, their unit is known, so a short clip of a long drive needs no warning.
            let is_suspect =
                frames > 0.0 && frames < LEAST_COVER * poses && clock::date_unit(start).is_none();
            let spans = format!("the frames last {frames:.3} s and the poses {poses:.3} s");
            return Ok(
                is_suspect.then(|| format!("warning: {spans}; check that the poses' times are in seconds"))
            );
        }
        let (offset, lag) = (self.offset, start - first);
        let shifted = if offset == 0.0 { String::new() } else { format!(" (offset by {offset} s)") };
        let error = error!(
            "no frame has a pose near its time: the frames run from {first:.3} to {last:.3} s{shifted} \
             and the poses from {start:.3} to {end:.3} s"
        );
        let shift = format!("if both start together, give the option `time_offset` {lag:.3}");
        Err(match first + offset <= end && start <= last + offset {
            true => error.option_remedy("allow more with the option `max_time_gap`"),
            false => error.option_remedy(format!("check the files and their unit; {shift}")),
        })
    }
}
