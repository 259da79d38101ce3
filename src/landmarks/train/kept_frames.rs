//! The training frames that a model keeps, so that more training does not forget old places.

use super::memory::{FEWEST, Memory, USUAL_FRAMES};
use crate::extract::Stage;
use crate::landmarks::error::{damaged, require};
use crate::landmarks::format::v1;
use crate::landmarks::map::Map;
use crate::landmarks::training_frame::TrainingFrame;
use crate::landmarks::{Error, Model};

/// About the most frames that a model of this map keeps.
pub(super) fn most(map: &Map) -> usize {
    USUAL_FRAMES.max(FEWEST * map.places())
}

/// Encodes all the frames of a short run, and otherwise those that a [`Memory`] keeps. Given only those again, it
/// keeps nearly all of them, so resuming many times loses no more than resuming once.
pub(super) fn encode(stage: &Stage, map: &Map, frames: &[TrainingFrame]) -> Result<Vec<u8>, Error> {
    if frames.len() <= USUAL_FRAMES {
        return v1::encode_frames(stage.sensor(), &Vec::from_iter(frames));
    }
    let mut memory = Memory::new();
    for frame in (0..).zip(frames) {
        memory.keep(map, frame);
    }
    v1::encode_frames(stage.sensor(), &Vec::from_iter(memory.in_order().into_iter().map(|(_, kept)| kept.1)))
}

/// The frames, and the bytes after them, which are a mapper's state if it made the model.
pub(crate) fn decode(model: &Model) -> Result<(Vec<TrainingFrame>, &[u8]), Error> {
    require(!model.kept_frames.is_empty(), || {
        "this model was exported, so it has no frames to learn from; use the one that it came from".into()
    })?;
    let (frames, rest) = v1::decode_frames(&model.kept_frames)?;
    let (stage, layout) = (model.stage(), &model.parts.map.layout);
    if !frames.iter().all(|frame| stage.accepts(&frame.signal) && layout.accepts(&frame.location)) {
        return Err(damaged("its frames do not fit its settings"));
    }
    Ok((frames, rest))
}
