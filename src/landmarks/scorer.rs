//! A frame in, a score for each landmark out.

use super::evidence::{Evidence, Observer};
use super::route::Follower;
use super::{Error, Model};
use crate::input::Frame;

/// Scores frames against a [`Model`], on the calling thread.
///
/// Once it has seen a frame of a size, it allocates nothing for the next. Make one for each thread.
#[derive(Debug)]
pub struct Scorer {
    observer: Observer,
    judge: Judge,
}

impl Scorer {
    pub(super) fn new(model: &Model) -> Self {
        Self { observer: Observer::new(model), judge: Judge::new(model) }
    }

    /// Takes the frames from now on as one drive, in order, and weighs each with those before it.
    #[must_use]
    pub fn along_route(mut self) -> Self {
        self.judge.follow_route();
        self
    }

    /// The frame's nearness to each of [`Model::landmarks`], from 0 to 1. A flat or silent frame scores 0 for all.
    ///
    /// # Errors
    /// If the frame is from another sensor, or is several pings long.
    pub fn score(&mut self, frame: &Frame) -> Result<&[f32], Error> {
        let evidence = self.observer.observe(frame)?;
        Ok(self.judge.scores(evidence))
    }
}

/// Turns each frame's evidence into scores. On a route, it must be given them in order.
#[derive(Debug)]
pub(super) struct Judge {
    model: Model,
    follower: Option<Follower>,
    odds: Vec<f32>,
    scores: Vec<f32>,
}

impl Judge {
    pub fn new(model: &Model) -> Self {
        Self {
            model: model.clone(),
            follower: None,
            odds: Vec::new(),
            scores: vec![0.0; model.landmarks().len()],
        }
    }

    pub fn follow_route(&mut self) {
        self.follower = Some(Follower::new(&self.model.parts.map, self.model.parts.settings.calibration));
    }

    pub fn scores(&mut self, evidence: &Evidence) -> &[f32] {
        let model = &self.model.parts;
        model.settings.calibration.scores(evidence, &model.map, &mut self.odds, &mut self.scores);
        if let Some(follower) = &mut self.follower {
            follower.revise(evidence, &mut self.scores);
        }
        &self.scores
    }
}
