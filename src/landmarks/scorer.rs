//! A frame in, a score for each landmark out.

use super::matcher::Query;
use super::{Error, Model};
use crate::extract::{Extractor, Points};
use crate::input::Frame;

/// Scores frames against a [`Model`], on the calling thread.
///
/// Once it has seen a frame of a size, it allocates nothing for the next. Make one for each thread.
#[derive(Debug)]
pub struct Scorer {
    model: Model,
    extractor: Extractor,
    query: Query,
    odds: Vec<f32>,
    scores: Vec<f32>,
}

impl Scorer {
    pub(super) fn new(model: Model) -> Self {
        Self {
            extractor: Extractor::new(model.stage().clone()),
            query: Query::default(),
            odds: Vec::new(),
            scores: vec![0.0; model.landmarks().len()],
            model,
        }
    }

    /// The frame's nearness to each of [`Model::landmarks`], from 0 to 1. A flat or silent frame scores 0 for all.
    ///
    /// # Errors
    /// If the frame is from another sensor, or is several pings long.
    pub fn score(&mut self, frame: &Frame) -> Result<&[f32], Error> {
        let model = &self.model.parts;
        let views = self.extractor.extract(frame)?;
        if views.iter().all(Points::is_empty) {
            self.scores.fill(0.0);
        } else {
            let raws = model.matcher.raws(views, &mut self.query);
            model.settings.calibration.scores(raws, &model.map, &mut self.odds, &mut self.scores);
        }
        Ok(&self.scores)
    }
}
