//! A frame in, a score for each landmark out.

mod calibration;
mod explain;
mod route;
#[cfg(feature = "files")]
mod run;

pub(crate) use calibration::{Calibration, Contest, Reading};
pub use explain::Explanation;
use route::Follower;
#[cfg(feature = "files")]
pub use run::{Scored, ScoredRun};

use super::lookup::Query;
use super::model::Parts;
use super::{Error, Model};
use crate::extract::Extractor;
use crate::input::Frame;

/// Scores frames against a [`Model`], on the calling thread. Made by [`Model::scorer`].
///
/// Once it has seen a frame of a size, it allocates nothing for the next. Make one for each thread.
#[derive(Debug)]
pub struct Scorer {
    model: Model,
    extractor: Extractor,
    query: Query,
    contest: Contest,
    follower: Option<Follower>,
}

impl Model {
    /// Something to score frames with, one at a time.
    pub fn scorer(&self) -> Scorer {
        Scorer {
            model: self.clone(),
            extractor: Extractor::new(self.stage().clone()),
            query: Query::default(),
            contest: Contest::default(),
            follower: None,
        }
    }
}

impl Scorer {
    /// The frame's nearness to each of [`Model::landmarks`], from 0 to 1. A flat or silent frame scores 0 for all.
    ///
    /// # Errors
    /// If the frame is from another sensor, or is several pings long.
    pub fn score(&mut self, frame: &Frame) -> Result<&[f32], Error> {
        let Parts { settings, map, matcher } = &*self.model.parts;
        let points = self.extractor.extract(frame)?;
        let evidence = matcher.look_up(points, &mut self.query);
        let scores = settings.calibration.scores(evidence, map, &mut self.contest);
        if let Some(follower) = &mut self.follower {
            follower.revise(evidence, scores);
        }
        Ok(scores)
    }

    /// Takes the frames from now on as one drive, in order, and weighs each with those before it.
    #[must_use]
    pub fn along_route(self) -> Self {
        Self { follower: Some(Follower::new(&self.model)), ..self }
    }
}
