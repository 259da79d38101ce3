//! The steps of scoring one frame, in order.

use super::estimate::Estimate;
use super::proposals::Proposer;
use crate::boxes;
use crate::error::Error;
use crate::extract::Extractor;
use crate::input::Frame;
use crate::model::{Model, Parts, Weights, fine};
use crate::tables::{Scope, Scratch};
use crate::walls::{Outline, best_fits};

/// A model, with the buffers for scoring frames against it. It knows nothing of earlier frames.
#[derive(Debug)]
pub(crate) struct FrameScorer {
    pub model: Model,
    pub extractor: Extractor,
    /// Of the last frame.
    pub estimate: Estimate,
    scratch: Scratch,
    pub boxes: boxes::Scratch,
    /// Made when a pose is first asked for.
    proposer: Option<Proposer>,
}

impl FrameScorer {
    pub fn new(model: &Model) -> Self {
        let (estimate, scratch, boxes, proposer) = Default::default();
        Self {
            model: model.clone(),
            extractor: Extractor::new(model.stage().clone()),
            estimate,
            scratch,
            boxes,
            proposer,
        }
    }

    pub fn score(&mut self, frame: &Frame, scope: Scope) -> Result<(), Error> {
        self.extractor.reduce(frame)?;
        self.look_up(scope)?;
        let Parts { settings, map, .. } = &*self.model.parts;
        settings.calibration.apply(&mut self.estimate, map);
        Ok(())
    }

    /// Finds each place's raw score for the extractor's signal.
    pub fn look_up(&mut self, scope: Scope) -> Result<(), Error> {
        let (Parts { settings, weights, boxes, .. }, lookup) =
            (&*self.model.parts, &mut self.estimate.lookup);
        match weights {
            Weights::Tables(matcher) => {
                matcher.look_up(self.extractor.own_points(), scope, &mut self.scratch, lookup)
            }
            Weights::Learner(learner) => *lookup = fine::predict(learner, settings, self.extractor.signal())?,
        }
        if let Some((boxes, camera)) = boxes.as_ref().zip(settings.camera_for_boxes()) {
            boxes.decide(camera, self.extractor.signal(), &mut self.boxes, lookup);
            let is_weak = lookup.agreements.iter().all(|&it| it < 2.5 * boxes::BY_CHANCE);
            if is_weak
                && matches!(weights, Weights::Tables(it) if it.tables.centring.is_upside_down(self.extractor.views(), lookup.unfamiliarity))
            {
                lookup.unfamiliarity = 1.0;
            }
        }
        Ok(())
    }

    /// Outlines the extractor's frame if the model has walls, and if it `searches` them finds where it fits.
    pub fn fit_to_walls(&mut self, searches: bool) {
        let (parts, Estimate { outline, fits, .. }) = (&*self.model.parts, &mut self.estimate);
        let Some(mut wall_map) = parts.wall_map.as_ref() else { return };
        *outline = Outline::new(&parts.settings.stage.hits(self.extractor.signal()), wall_map.ranging);
        fits.clear();
        if searches {
            let proposer = self.proposer.get_or_insert_with(|| Proposer::new(wall_map));
            let proposals = proposer.propose(parts, wall_map, (self.extractor.views(), outline), &|_| true);
            *fits = best_fits(&mut wall_map, outline, &proposals);
        }
    }
}
