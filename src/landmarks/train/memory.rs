//! The training frames that a model keeps, so that more training does not forget old places.

use super::lesson::Lesson;
use crate::extract::Extractor;
use crate::landmarks::error::require;
use crate::landmarks::model::damaged;
use crate::landmarks::{Error, Model};

/// All frames are kept up to this many, or up to [`FRAMES_PER_PLACE`] if that is more.
const USUAL_FRAMES: usize = 1000;
const FRAMES_PER_PLACE: usize = 4;

/// Encodes an even share of the lessons, and the one `nearest` to each place.
pub(crate) fn remember(lessons: &[Lesson], nearest: &[Option<usize>]) -> Result<Vec<u8>, Error> {
    let stride = lessons.len().div_ceil(USUAL_FRAMES.max(FRAMES_PER_PLACE * nearest.len()));
    let mut kept: Vec<bool> = (0..lessons.len()).map(|at| at % stride == 0).collect();
    nearest.iter().flatten().for_each(|&at| kept[at] = true);
    let kept: Vec<&Lesson> =
        lessons.iter().zip(kept).filter_map(|(lesson, kept)| kept.then_some(lesson)).collect();
    postcard::to_stdvec(&kept).map_err(damaged)
}

pub(crate) fn recall(model: &Model) -> Result<Vec<Lesson>, Error> {
    require(!model.memory.is_empty(), || {
        "this model was exported, so it only scores; resume the one that it came from".into()
    })?;
    let lessons: Vec<Lesson> = postcard::from_bytes(&model.memory).map_err(damaged)?;
    let (extractor, plan) = (Extractor::new(model.stage().clone()), &model.parts.map.plan);
    if !lessons.iter().all(|lesson| extractor.accepts(&lesson.signal) && plan.admits(&lesson.whereabouts)) {
        return Err(damaged("its frames do not fit its settings"));
    }
    Ok(lessons)
}
