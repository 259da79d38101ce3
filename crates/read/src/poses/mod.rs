//! Trajectory files, and how one is joined to a run.

pub mod axes;
pub mod file;
mod gpx;
pub mod trajectory;

use self::file::PoseFile;
use self::trajectory::{Timed, Trajectory};
use crate::clock;
use crate::error::{Error, counted};
use crate::geo::degrees_warning;
use crate::options::RunOptions;
use crate::pose::Pose;
use crate::run::{PoseMatcher, PoseOrigin, Record, Run};

/// Poses are matched by time if both sides have times, and otherwise one to a frame.
pub fn attach(mut run: Run, options: &RunOptions) -> Result<Run, Error> {
    let Some(path) = &options.poses else { return Ok(run) };
    let PoseFile { description, times, poses, attitude, geo_origin } = PoseFile::open(path)?;
    (run.attitude, run.pose_origin, run.geo) = (attitude, PoseOrigin::Given, geo_origin);
    // A camera's calendar says nothing of a clock that starts with the run.
    let is_other_clock = run.has_tagged_times
        && options.time_offset.is_none()
        && times.first().is_some_and(|&time| clock::date_unit(time).is_none());
    let by_time = !times.is_empty() && run.has_times() && !is_other_clock;
    let how = if by_time { "matched by time" } else { "one for each frame, in order" };
    run.notes.add(format!("poses from {} ({description}), {how}", path.display()));
    if geo_origin.is_none() {
        degrees_warning(poses.iter().copied()).into_iter().for_each(|warning| run.notes.add(warning));
    }
    if by_time {
        let timed = times.into_iter().zip(poses).map(|(time, pose)| Timed { time, pose }).collect();
        let trajectory = Trajectory::new(vec![timed], None);
        if let Some(span) = run.span {
            trajectory.check_cover(span, options)?.into_iter().for_each(|warning| run.notes.add(warning));
        }
        run.matcher = Some(trajectory.matcher(options));
        return Ok(run);
    }
    let untimed = if times.is_empty() { "poses" } else { "frames" };
    if options.time_offset.or(options.max_time_gap).is_some() {
        run.notes.add(format!(
            "the option `time_offset` and the option `max_time_gap` have no effect, \
             as the {untimed} have no times"
        ));
    }
    run.matcher = Some(Box::new(InOrder { poses, untimed }));
    Ok(run)
}

struct InOrder {
    poses: Vec<Pose>,
    /// Which side has no times.
    untimed: &'static str,
}

impl PoseMatcher for InOrder {
    fn pose_of(&mut self, record: &Record) -> Option<Pose> {
        self.poses.get(record.index).copied()
    }

    fn check(&self, frames: usize) -> Result<Option<String>, Error> {
        let (has, poses, untimed) =
            (counted(frames, "frame"), counted(self.poses.len(), "pose"), self.untimed);
        let error = error!("the run has {has} and {poses}, and the {untimed} have no times");
        let remedy = "give one pose for each frame, or times for both";
        match frames {
            _ if frames == self.poses.len() => Ok(None),
            1 => Err(error.option_remedy(format!(
                "{remedy}; the option `ping_period` splits a long recording into pings"
            ))),
            _ => Err(error.remedy(remedy)),
        }
    }
}
