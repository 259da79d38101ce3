//! The steps of scoring one frame, in order.

use super::route::RouteFilter;
use crate::extract::Extractor;
use crate::input::Frame;
use crate::landmarks::estimate::Estimate;
use crate::landmarks::model::Parts;
use crate::landmarks::{Error, Model, lookup};

/// Scores frames against a [`Model`], on the calling thread. Made by [`Model::scorer`].
///
/// Once it has seen a frame of a size, it allocates nothing for the next, unless the model has
/// [`steps`](crate::extract::Config::steps). Make one for each thread.
#[derive(Debug)]
pub struct Scorer {
    model: Model,
    pub(super) extractor: Extractor,
    scratch: lookup::Scratch,
    /// Of the last frame.
    pub(super) estimate: Estimate,
    route: Option<RouteFilter>,
}

impl Model {
    /// Something to score frames with, one at a time.
    pub fn scorer(&self) -> Scorer {
        Scorer {
            model: self.clone(),
            extractor: Extractor::new(self.stage().clone()),
            scratch: lookup::Scratch::default(),
            estimate: Estimate::default(),
            route: None,
        }
    }
}

impl Scorer {
    /// The frame's nearness to each of [`Model::landmarks`], from 0 to 1. A flat or silent frame scores 0 for all.
    /// [`Model::best`] and [`Model::top`] pick landmarks from these scores.
    ///
    /// # Errors
    /// If the frame is from another sensor, or is several pings long.
    pub fn score(&mut self, frame: &Frame) -> Result<&[f32], Error> {
        let (parts @ Parts { settings, map, .. }, estimate) = (&*self.model.parts, &mut self.estimate);
        parts.look_up(frame, &mut self.extractor, &mut self.scratch, estimate)?;
        settings.calibration.apply(estimate, map);
        if let Some(route) = &mut self.route {
            route.update(estimate);
        }
        Ok(&estimate.scores)
    }

    /// Takes the frames from now on as one drive, in order, and weighs each with those before it.
    #[must_use]
    pub fn along_route(self) -> Self {
        Self { route: Some(RouteFilter::new(&self.model)), ..self }
    }

    /// Forgets the frames so far, as when the robot has been moved, so that the next one starts a new drive.
    /// It has no effect without [`along_route`](Self::along_route).
    pub fn reset_route(&mut self) {
        self.route.iter_mut().for_each(RouteFilter::reset);
    }
}
