//! Trajectory files, and how one is joined to a run.

mod axes;
mod formats;

use std::path::Path;

use super::table::Table;
use super::trajectory::{Placer, Trajectory};
use super::{Error, PoseOrigin, Record, Run, RunOptions, extension, not_a_file, traces};
use crate::input::Pose;
use crate::words::counted;

/// A TUM, KITTI, EuRoC or CSV trajectory.
#[derive(Debug, Clone)]
pub struct PoseFile {
    description: String,
    times: Vec<f64>,
    poses: Vec<Pose>,
}

impl PoseFile {
    /// Tells the format by the contents. Poses without times take those of `NAME_times.txt` or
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
    }

    /// The format, and which axes were taken to be up and ahead.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// In the file's order and coordinates; never empty.
    pub fn poses(&self) -> &[Pose] {
        &self.poses
    }

    /// Seconds, one for each pose.
    pub fn times(&self) -> Option<&[f64]> {
        (!self.times.is_empty()).then_some(&self.times)
    }
}

/// Poses are matched by time if both sides have times, and otherwise one to a frame.
pub(super) fn attach(mut run: Run, options: &RunOptions) -> Result<Run, Error> {
    let Some(path) = &options.poses else { return Ok(run) };
    let PoseFile { description, times, poses } = PoseFile::open(path)?;
    let by_time = !times.is_empty() && run.has_times();
    let how = if by_time { "matched by time" } else { "one for each frame, in order" };
    run.notes.add(format!("poses from {} ({description}), {how}", path.display()));
    if by_time {
        let trajectory = Trajectory::new(times.into_iter().zip(poses).collect());
        return Ok(run.with_trajectory(trajectory, PoseOrigin::Given, options));
    }
    let untimed = if times.is_empty() { "poses" } else { "frames" };
    if options.time_offset.or(options.max_time_gap).is_some() {
        run.notes
            .add(format!("--time-offset and --max-time-gap have no effect, as the {untimed} have no times"));
    }
    Ok(run.placed_by(InOrder { poses, untimed }, PoseOrigin::Given))
}

struct InOrder {
    poses: Vec<Pose>,
    /// Which side has no times.
    untimed: &'static str,
}

impl Placer for InOrder {
    fn place(&mut self, record: &Record) -> Option<Pose> {
        self.poses.get(record.index).copied()
    }

    fn fault(&self, frames: usize) -> Option<Error> {
        let (poses, untimed) = (self.poses.len(), self.untimed);
        (frames != poses).then(|| {
            let counts = format!("{} and {}", counted(frames, "frame"), counted(poses, "pose"));
            let split = if frames == 1 { "; --ping-period splits a long recording into pings" } else { "" };
            Error::new(format!("the run has {counts}, and the {untimed} have no times"))
                .remedy(format!("give one pose for each frame, or times for both{split}"))
        })
    }
}
