//! A frame that has been found but not yet decoded.

use std::fmt;
use std::sync::Arc;

use super::Error;
use crate::input::{Frame, Pose};

/// One frame of a [`Run`](super::Run), with what is known about it.
///
/// Cheap to make. The work is in [`decode`](Self::decode), which any thread may call.
#[derive(Clone)]
pub struct Record {
    pub(super) index: usize,
    pub(super) source: String,
    pub(super) time: Option<f64>,
    pub(super) pose: Option<Pose>,
    pub(super) odometry: Option<Pose>,
    pub(super) labels: Option<Vec<(String, f64)>>,
    decode: Arc<dyn Fn() -> Result<Frame, Error> + Send + Sync>,
}

impl Record {
    /// The errors of `decode` must name their file. The run sets the index.
    pub(super) fn new(
        source: String,
        decode: impl Fn() -> Result<Frame, Error> + Send + Sync + 'static,
    ) -> Self {
        Self {
            index: 0,
            source,
            time: None,
            pose: None,
            odometry: None,
            labels: None,
            decode: Arc::new(decode),
        }
    }

    /// The frame's number in its run, from 0. A frame that could not be read keeps its number.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Where in the run it came from: a file's name, or a line of a log.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// Seconds, on the run's own clock.
    pub fn time(&self) -> Option<f64> {
        self.time
    }

    /// Where it was taken.
    pub fn pose(&self) -> Option<Pose> {
        self.pose
    }

    /// The robot's odometry when it was taken. It is never a pose on a map, so it starts anywhere and drifts.
    pub fn odometry(&self) -> Option<Pose> {
        self.odometry
    }

    /// Landmark names with the frame's nearness to each, if the run is labelled. Unlisted ones are 0.
    pub fn labels(&self) -> Option<&[(String, f64)]> {
        self.labels.as_deref()
    }

    /// Reads and decodes the frame, afresh on each call.
    pub fn decode(&self) -> Result<Frame, Error> {
        (self.decode)()
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Record")
            .field("index", &self.index)
            .field("source", &self.source)
            .finish_non_exhaustive()
    }
}
