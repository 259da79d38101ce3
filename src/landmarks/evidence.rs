//! What one frame says on its own. This is the costly part of scoring, and frames do not depend on each other in it.

use super::matcher::Query;
use super::{Error, Model};
use crate::extract::{Extractor, Points};
use crate::input::Frame;

#[derive(Debug, Clone, Default)]
pub(crate) struct Evidence {
    /// One for each place, or none for a flat or silent frame.
    pub raws: Vec<f32>,
    /// From 0 to 1: how unlike the whole site the frame is.
    pub strangeness: f32,
}

#[derive(Debug)]
pub(crate) struct Observer {
    model: Model,
    extractor: Extractor,
    query: Query,
    evidence: Evidence,
}

impl Observer {
    pub fn new(model: &Model) -> Self {
        let extractor = Extractor::new(model.stage().clone());
        Self { model: model.clone(), extractor, query: Query::default(), evidence: Evidence::default() }
    }

    pub fn observe(&mut self, frame: &Frame) -> Result<&Evidence, Error> {
        let views = self.extractor.extract(frame)?;
        self.evidence.gather(&self.model, views, &mut self.query);
        Ok(&self.evidence)
    }

    pub fn recall(&mut self, lesson: &super::lesson::Lesson) -> &Evidence {
        let views = self.extractor.points(&lesson.signal, Default::default());
        self.evidence.gather(&self.model, views, &mut self.query);
        &self.evidence
    }
}

impl Evidence {
    fn gather(&mut self, model: &Model, views: &[Points], query: &mut Query) {
        let matcher = &model.parts.matcher;
        self.raws.clear();
        self.strangeness = 0.0;
        if !views.iter().all(Points::is_empty) {
            self.raws.extend(matcher.raws(views, query));
            self.strangeness = matcher.tables.baseline.strangeness(views);
        }
    }
}

/// The evidence of remembered frames, on all cores.
pub(crate) fn of_lessons(model: &Model, lessons: &[&super::lesson::Lesson]) -> Vec<Evidence> {
    use rayon::prelude::*;
    lessons
        .par_iter()
        .with_min_len(8)
        .map_init(|| Observer::new(model), |it, lesson| it.recall(lesson).clone())
        .collect()
}
