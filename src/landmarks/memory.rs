//! The training frames that a model keeps, so that more training does not forget old places.

use super::file::damaged;
use super::lesson::{Lesson, Whereabouts, is_finite};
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
    let mut nearest = vec![(1.0, 0); map.places()];
    for (at, lesson) in lessons.iter().enumerate() {
        for (place, apart) in map.distances(&lesson.whereabouts) {
            if apart < nearest[place].0 {
                nearest[place] = (apart, at);
            }
        }
    }
    nearest.into_iter().for_each(|(_, at)| kept[at] = true);
    let kept: Vec<&Lesson> =
        lessons.iter().zip(kept).filter_map(|(lesson, kept)| kept.then_some(lesson)).collect();
    postcard::to_stdvec(&kept).map_err(damaged)
}

pub(super) fn recall(model: &Model) -> Result<Vec<Lesson>, Error> {
    let lessons: Vec<Lesson> = postcard::from_bytes(&model.memory).map_err(damaged)?;
    let (extractor, labelled) = (Extractor::new(model.stage().clone()), model.parts.map.poses.is_empty());
    let is_placed = |whereabouts: &Whereabouts| match whereabouts {
        Whereabouts::At(pose) => !labelled && is_finite(pose),
        Whereabouts::Near(labels) => {
            labelled
                && labels.iter().all(|(landmark, label)| {
                    *landmark < model.landmarks().len() && (0.0..=1.0).contains(label)
                })
        }
    };
    if !lessons.iter().all(|lesson| extractor.accepts(&lesson.signal) && is_placed(&lesson.whereabouts)) {
        return Err(damaged("its frames do not fit its settings"));
    }
    Ok(lessons)
}
