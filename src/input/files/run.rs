//! A stream of frames, whatever kind of file they come from.

use std::fmt;
use std::iter::Peekable;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::trajectory::Placer;
use super::{Error, Record};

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

/// What to tell the user about a run. Shared, as some of it comes to light only while decoding.
#[derive(Debug, Clone, Default)]
pub(super) struct Notes(Arc<Mutex<Vec<String>>>);

impl Notes {
    /// A note is kept once, however often it is added.
    pub(super) fn add(&self, note: String) {
        let mut notes = self.lock();
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Vec<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A sequence of frames, read as it is iterated.
///
/// An error stands for one frame, and iteration may go on after it.
pub struct Run {
    name: String,
    records: Peekable<Box<dyn Iterator<Item = Result<Record, Error>> + Send>>,
    next_index: usize,
    pub(super) notes: Notes,
    placer: Option<Box<dyn Placer>>,
    has_ended: bool,
    pub(super) frame_count: Option<usize>,
    pub(super) is_live: bool,
    pub(super) pose_origin: PoseOrigin,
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
            records: records.peekable(),
            next_index: 0,
            notes,
            placer: None,
            has_ended: false,
            frame_count,
            is_live: false,
            pose_origin,
        }
    }

    pub(super) fn named(self, name: String) -> Self {
        Self { name, ..self }
    }

    /// Takes the poses from `placer`, in place of any that the run had.
    pub(super) fn placed_by(self, placer: impl Placer + 'static, pose_origin: PoseOrigin) -> Self {
        Self { placer: Some(Box::new(placer)), pose_origin, ..self }
    }

    /// Judged by the first frame. One that cannot be read is taken to have had a time.
    pub(super) fn has_times(&mut self) -> bool {
        !matches!(self.records.peek(), Some(Ok(Record { time: None, .. })))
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
        let doubt = self.placer.as_ref().filter(|_| self.has_ended).and_then(|placer| placer.doubt());
        let fault = self.pose_fault().map(|fault| fault.to_string());
        self.notes.lock().iter().cloned().chain(doubt).chain(fault).collect()
    }

    /// Where the frames' poses come from.
    pub fn pose_origin(&self) -> PoseOrigin {
        self.pose_origin
    }

    /// Once all frames are read, fails if the poses cannot be theirs, as when the clocks do not overlap.
    /// The [notes](Self::notes) then say the same.
    pub fn check_poses(&self) -> Result<(), Error> {
        self.pose_fault().map_or(Ok(()), |fault| Err(fault.in_file(self.name.as_ref())))
    }

    fn pose_fault(&self) -> Option<Error> {
        self.placer.as_ref().filter(|_| self.has_ended)?.fault(self.next_index)
    }
}

impl Iterator for Run {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let item = self.records.next();
        self.has_ended = item.is_none();
        let mut item = item?;
        if let Ok(record) = &mut item {
            record.index = self.next_index;
            if let Some(placer) = &mut self.placer {
                record.pose = placer.place(record);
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
