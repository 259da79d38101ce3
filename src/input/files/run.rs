//! A stream of frames, whatever kind of file they come from.

use std::fmt;
use std::iter::Peekable;
use std::sync::{Mutex, PoisonError};

use super::notes::Notes;
use super::{Error, Record};
use crate::input::{Attitude, Pose};

/// Where a run's poses come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum PoseOrigin {
    /// The run has no poses.
    None,
    /// They are fixed to the site, so runs can be compared: from a manifest, a log, a pose file or a map.
    Given,
    /// They are odometry, which starts afresh in each run and drifts.
    Odometry,
}

/// Finds the pose of each frame while a run is read.
pub(super) trait PoseMatcher: Send + Sync {
    fn pose_of(&mut self, record: &Record) -> Option<Pose>;

    /// Called after all `frames` are read. An error means that the poses cannot belong to this run.
    fn error(&self, frames: usize) -> Option<Error>;

    /// Called after all frames are read. A warning means that the poses may not belong to this run.
    fn warning(&self) -> Option<String> {
        None
    }
}

type Records = Peekable<Box<dyn Iterator<Item = Result<Record, Error>> + Send>>;

/// A sequence of frames, read as it is iterated.
///
/// Each error takes the place of one frame, and iteration can continue after it.
pub struct Run {
    name: String,
    /// The mutex only makes `Run` `Sync`. It is never locked, because all access is through `&mut self`.
    records: Mutex<Records>,
    next_index: usize,
    pub(super) notes: Notes,
    matcher: Option<Box<dyn PoseMatcher>>,
    pub(super) odometry: Option<Box<dyn PoseMatcher>>,
    has_ended: bool,
    pub(super) frame_count: Option<usize>,
    pub(super) is_live: bool,
    /// Whether it was opened with `RunOptions::own_contrast`.
    pub(crate) own_contrast: bool,
    /// The topic of a ROS recording's frames, or the name of its ring, as `RunOptions::topic` takes it.
    pub(crate) topic: Option<String>,
    pub(super) pose_origin: PoseOrigin,
    pub(super) attitude: Attitude,
}

impl Run {
    /// The frame count is known if `records` knows its length. Its errors must name their file.
    pub(super) fn new(
        records: impl Iterator<Item = Result<Record, Error>> + Send + 'static,
        pose_origin: PoseOrigin,
        notes: Notes,
    ) -> Self {
        let (fewest, most) = records.size_hint();
        let frame_count = most.filter(|&most| most == fewest);
        let records: Box<dyn Iterator<Item = _> + Send> = Box::new(records);
        Self {
            name: String::new(),
            records: Mutex::new(records.peekable()),
            next_index: 0,
            notes,
            matcher: None,
            odometry: None,
            has_ended: false,
            frame_count,
            is_live: false,
            own_contrast: false,
            topic: None,
            pose_origin,
            attitude: Attitude::default(),
        }
    }

    pub(super) fn named(self, name: String) -> Self {
        Self { name, ..self }
    }

    /// Takes the poses from `matcher`, in place of any that the run had.
    pub(super) fn with_matcher(self, matcher: impl PoseMatcher + 'static, pose_origin: PoseOrigin) -> Self {
        Self { matcher: Some(Box::new(matcher)), pose_origin, ..self }
    }

    fn records(&mut self) -> &mut Records {
        self.records.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    /// Looks only at the first frame. If that frame cannot be read, the run is assumed to have times.
    pub(super) fn has_times(&mut self) -> bool {
        !matches!(self.records().peek(), Some(Ok(Record { time: None, .. })))
    }

    /// The time of the frame that comes next, if it can be read and has one.
    pub(super) fn next_time(&mut self) -> Option<f64> {
        self.records().peek()?.as_ref().ok()?.time
    }

    /// The path it was opened by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How many frames the whole run has, if that is known without reading them.
    pub fn frame_count(&self) -> Option<usize> {
        self.frame_count
    }

    /// Whether frames come as they are taken, so that reading ahead would wait for them.
    pub fn is_live(&self) -> bool {
        self.is_live
    }

    /// Choices made and things skipped, for the user. Reading frames may add more at the end.
    pub fn notes(&self) -> Vec<String> {
        let warning = self.matcher.as_ref().filter(|_| self.has_ended).and_then(|matcher| matcher.warning());
        let error = self.pose_error().map(|error| error.to_string());
        self.notes.lock().iter().cloned().chain(warning).chain(error).collect()
    }

    /// Where the frames' poses come from.
    pub fn pose_origin(&self) -> PoseOrigin {
        self.pose_origin
    }

    /// How the source of the poses is turned apart from its heading. The default if it gives only headings.
    pub fn attitude(&self) -> Attitude {
        self.attitude
    }

    /// After all frames are read, fails if the poses cannot belong to them, as when the clocks do not overlap.
    /// The [notes](Self::notes) then say the same.
    pub fn check_poses(&self) -> Result<(), Error> {
        self.pose_error().map_or(Ok(()), |error| Err(error.in_file(self.name.as_ref())))
    }

    fn pose_error(&self) -> Option<Error> {
        self.matcher.as_ref().filter(|_| self.has_ended)?.error(self.next_index)
    }
}

impl Iterator for Run {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let item = self.records().next();
        self.has_ended = item.is_none();
        let mut item = item?;
        if let Ok(record) = &mut item {
            record.index = self.next_index;
            if let Some(matcher) = &mut self.matcher {
                record.pose = matcher.pose_of(record);
            }
            if let Some(odometry) = &mut self.odometry {
                record.odometry = odometry.pose_of(record);
            }
        }
        self.next_index += 1;
        Some(item)
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run")
            .field("name", &self.name)
            .field("frame_count", &self.frame_count)
            .finish_non_exhaustive()
    }
}
