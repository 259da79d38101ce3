//! Turns frame after frame into points, reusing its buffers.

use super::device::Pipeline;
use super::{Error, Points, Signal, Stage, Variation};
use crate::input::Frame;

/// Turns frames into points. Once it has seen a frame of a size, it allocates nothing for the next.
#[derive(Debug)]
pub struct Extractor {
    stage: Stage,
    pipeline: Box<dyn Pipeline>,
    signal: Signal,
    views: Vec<Points>,
}

impl Clone for Extractor {
    /// The buffers are not copied.
    fn clone(&self) -> Self {
        Self::new(self.stage.clone())
    }
}

impl Extractor {
    /// An extractor for one stage's settings.
    pub fn new(stage: Stage) -> Self {
        Self { pipeline: stage.pipeline(), signal: Signal::default(), views: stage.views(), stage }
    }

    /// Its settings.
    pub fn stage(&self) -> &Stage {
        &self.stage
    }

    /// The frame's points, one set for each view.
    ///
    /// # Errors
    /// If the frame is from another sensor, or is several pings long.
    pub fn extract(&mut self, frame: &Frame) -> Result<&[Points], Error> {
        self.reduce(frame)?;
        Ok(self.own_points())
    }

    /// The points of its own [signal](Self::signal).
    pub(crate) fn own_points(&mut self) -> &[Points] {
        self.pipeline.points(&self.signal, Variation::default(), &mut self.views);
        &self.views
    }

    /// Takes a frame that is already reduced.
    pub(crate) fn set_signal(&mut self, signal: &Signal) {
        self.signal.clone_from(signal);
    }

    /// The points that it gave last.
    pub(crate) fn views(&self) -> &[Points] {
        &self.views
    }

    /// The frame that it took last, at its working size.
    pub(crate) fn signal(&self) -> &Signal {
        &self.signal
    }

    /// The first half of [`extract`](Self::extract). Training does it once for each frame.
    pub(crate) fn reduce(&mut self, frame: &Frame) -> Result<&Signal, Error> {
        self.pipeline.reduce(frame, &mut self.signal)?;
        Ok(&self.signal)
    }

    /// The second half, for a signal that the stage [accepts](Stage::accepts). Training does it in every pass.
    pub(crate) fn points(&mut self, signal: &Signal, from: Variation) -> &[Points] {
        self.pipeline.points(signal, from, &mut self.views);
        &self.views
    }
}
