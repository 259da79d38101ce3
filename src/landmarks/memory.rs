//! The training frames that a model keeps, so that more training does not forget old places.

use super::error::require;
use super::file::damaged;
use super::lesson::Lesson;
use super::map::Map;
use super::{Error, Model};
use crate::extract::Extractor;

/// All frames are kept up to this many, or up to [`FRAMES_PER_PLACE`] if that is more.
const USUAL_FRAMES: usize = 1000;
const FRAMES_PER_PLACE: usize = 4;

/// Encodes an even share of the lessons, and each place's nearest.
pub(super) fn remember(lessons: &[Lesson], map: &Map) -> Result<Vec<u8>, Error> {
    let stride = lessons.len().div_ceil(USUAL_FRAMES.max(FRAMES_PER_PLACE * map.places()));
    let mut kept: Vec<bool> = (0..lessons.len()).map(|at| at % stride == 0).collect();
    map.nearest_lessons(lessons).into_iter().flatten().for_each(|at| kept[at] = true);
    let kept: Vec<&Lesson> =
        lessons.iter().zip(kept).filter_map(|(lesson, kept)| kept.then_some(lesson)).collect();
    postcard::to_stdvec(&kept).map_err(damaged)
}

pub(super) fn recall(model: &Model) -> Result<Vec<Lesson>, Error> {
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
