//! The steps of scoring one frame, in order.

use super::estimate::Estimate;
use super::scan_match::ScanMatcher;
use crate::error::Error;
use crate::extract::Extractor;
use crate::input::Frame;
use crate::model::{Model, Parts, Weights, fine};
use crate::tables::Scratch;

/// A model, with the buffers for scoring frames against it. It knows nothing of earlier frames.
#[derive(Debug)]
pub(crate) struct FrameScorer {
    pub model: Model,
    pub extractor: Extractor,
    /// Of the last frame.
    pub estimate: Estimate,
    scratch: Scratch,
    /// Made when a pose is first asked for.
    scan_matcher: Option<ScanMatcher>,
}

impl FrameScorer {
    pub fn new(model: &Model) -> Self {
        let (estimate, scratch, scan_matcher) = Default::default();
        Self {
            model: model.clone(),
            extractor: Extractor::new(model.stage().clone()),
            estimate,
            scratch,
            scan_matcher,
        }
    }

    /// If only so many of the best landmarks are `wanted`, a large model may leave out most of the others.
    pub fn score(&mut self, frame: &Frame, wanted: Option<usize>) -> Result<(), Error> {
        self.extractor.reduce(frame)?;
        self.look_up(wanted)?;
        let Parts { settings, map, .. } = &*self.model.parts;
        settings.calibration.apply(&mut self.estimate, map);
        Ok(())
    }

    /// Finds each place's raw score for the extractor's signal.
    pub fn look_up(&mut self, wanted: Option<usize>) -> Result<(), Error> {
        let (Parts { settings, weights, .. }, lookup) = (&*self.model.parts, &mut self.estimate.lookup);
        match weights {
            Weights::Tables(matcher) => {
                matcher.look_up(self.extractor.own_points(), wanted, &mut self.scratch, lookup)
            }
            Weights::Learner(learner) => *lookup = fine::predict(learner, settings, self.extractor.signal())?,
        }
        Ok(())
    }

    /// Fits the frame that was looked up last to the model's walls, if it has any.
    pub fn fit_to_walls(&mut self) {
        if let Some(wall_map) = &self.model.parts.wall_map {
            let matcher = self.scan_matcher.get_or_insert_with(|| ScanMatcher::new(wall_map));
            matcher.fit(&self.model.parts, &self.extractor, &mut self.estimate);
        }
    }
}
