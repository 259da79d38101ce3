//! How a model does on frames that are already in memory.

use rayon::prelude::*;

use super::lesson::Lesson;
use crate::extract::{Extractor, Viewpoint};
use crate::landmarks::lookup::{Evidence, Query};
use crate::landmarks::score::{Calibration, Contest};
use crate::landmarks::{Evaluation, Measures, Model};

/// Frames whose evidence is held at once.
const BATCH: usize = 256;

/// On all cores.
pub(crate) fn evidence(model: &Model, lessons: &[&Lesson]) -> Vec<Evidence> {
    let start = || (Extractor::new(model.stage().clone()), Query::default());
    let look_up = |(extractor, query): &mut (Extractor, Query), lesson: &&Lesson| {
        model.parts.matcher.look_up(extractor.points(&lesson.signal, Viewpoint::default()), query).clone()
    };
    lessons.par_iter().with_min_len(8).map_init(start, look_up).collect()
}

pub(crate) fn measure(model: &Model, lessons: &[Lesson]) -> Measures {
    let lessons: Vec<&Lesson> = lessons.iter().collect();
    let evidence = lessons.chunks(BATCH).flat_map(|batch| evidence(model, batch));
    mark(model, model.parts.settings.calibration, &lessons, evidence)
}

/// The accuracy that each lesson's evidence gives under this calibration.
pub(crate) fn mark(
    model: &Model,
    calibration: Calibration,
    lessons: &[&Lesson],
    evidence: impl IntoIterator<Item = Evidence>,
) -> Measures {
    let (mut evaluation, mut contest) = (Evaluation::new(model), Contest::default());
    for (lesson, evidence) in lessons.iter().zip(evidence) {
        evaluation.add_at(&lesson.whereabouts, calibration.scores(&evidence, &model.parts.map, &mut contest));
    }
    evaluation.measures()
}
