//! Trajectory files, and how one is joined to a run.

mod formats;
mod pose_file;

use std::path::Path;

use super::paths::{extension, not_a_file};
use super::run::PoseMatcher;
use super::table::Table;
use super::trajectory::Trajectory;
use super::{Error, PoseOrigin, Record, Run, RunOptions, manifest, traces};
use crate::input::Pose;
use crate::words::counted;
pub use pose_file::PoseFile;

impl PoseFile {
    /// Detects the format from the contents. Poses without times take those of `NAME_times.txt` or
    /// `times.txt` beside them, if there is one.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let file = if path.is_file() { formats::read(path) } else { Err(not_a_file(path)) };
        let mut file = file.map_err(|error| error.in_file(path))?;
        let own = format!("{}_times.txt", path.file_stem().unwrap_or_default().to_string_lossy());
        let beside = [&own, "times.txt"].map(|name| path.with_file_name(name));
        if let Some(times) = beside.iter().find(|times| file.times.is_empty() && times.is_file()) {
            file.times =
                formats::read_times(times, file.poses.len()).map_err(|error| error.in_file(times))?;
            file.description += &format!(", timed by {}", times.display());
        }
        Ok(file)
    }

    /// Whether a file is to be taken for poses, since with these options it cannot be a run.
    pub fn recognises(path: impl AsRef<Path>, options: &RunOptions) -> bool {
        let path = path.as_ref();
        ["txt", "tum", "kitti", "csv", "tsv"].contains(&extension(path).as_str())
            && path.is_file()
            && !traces::are_asked_for(options)
            && !Table::has_column(path, "file")
            && !manifest::is_euroc(path)
    }
}

/// Poses are matched by time if both sides have times, and otherwise one to a frame.
pub(super) fn attach(mut run: Run, options: &RunOptions) -> Result<Run, Error> {
    let Some(path) = &options.poses else { return Ok(run) };
    let PoseFile { description, times, poses, attitude } = PoseFile::open(path)?;
    run.attitude = attitude;
    let by_time = !times.is_empty() && run.has_times();
    let how = if by_time { "matched by time" } else { "one for each frame, in order" };
    run.notes.add(format!("poses from {} ({description}), {how}", path.display()));
    if by_time {
        let trajectory = Trajectory::new(times.into_iter().zip(poses).collect());
        return Ok(run.with_trajectory(trajectory, PoseOrigin::Given, options));
    }
    let untimed = if times.is_empty() { "poses" } else { "frames" };
    if options.time_offset.or(options.max_time_gap).is_some() {
        run.notes.add(format!(
            "`RunOptions::time_offset` and `RunOptions::max_time_gap` have no effect, \
             as the {untimed} have no times"
        ));
    }
    Ok(run.with_matcher(InOrder { poses, untimed }, PoseOrigin::Given))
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

    fn error(&self, frames: usize) -> Option<Error> {
        let (poses, untimed) = (self.poses.len(), self.untimed);
        (frames != poses).then(|| {
            let counts = format!("{} and {}", counted(frames, "frame"), counted(poses, "pose"));
            let error = Error::new(format!("the run has {counts}, and the {untimed} have no times"));
            let remedy = "give one pose for each frame, or times for both";
            match frames {
                1 => error.option_remedy(format!(
                    "{remedy}; `RunOptions::ping_period` splits a long recording into pings"
                )),
                _ => error.remedy(remedy),
            }
        })
    }
}
