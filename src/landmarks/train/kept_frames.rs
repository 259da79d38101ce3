//! The training frames that a model keeps, so that more training does not forget old places.

use crate::extract::Stage;
use crate::landmarks::error::{damaged, require};
use crate::landmarks::format::v1;
use crate::landmarks::training_frame::TrainingFrame;
use crate::landmarks::{Error, Model};

/// All frames are kept up to this many, or up to [`FRAMES_PER_PLACE`] if that is more.
const USUAL_FRAMES: usize = 1000;
const FRAMES_PER_PLACE: usize = 4;

/// Encodes an even share of the frames, and the one `nearest` to each place.
pub(super) fn encode(
    stage: &Stage,
    frames: &[TrainingFrame],
    nearest: &[Option<usize>],
) -> Result<Vec<u8>, Error> {
    let stride = frames.len().div_ceil(USUAL_FRAMES.max(FRAMES_PER_PLACE * nearest.len()));
    let mut kept: Vec<bool> = (0..frames.len()).map(|at| at % stride == 0).collect();
    nearest.iter().flatten().for_each(|&at| kept[at] = true);
    let kept: Vec<&TrainingFrame> =
        frames.iter().zip(kept).filter_map(|(frame, kept)| kept.then_some(frame)).collect();
    v1::encode_frames(stage.sensor(), &kept)
}

pub(super) fn decode(model: &Model) -> Result<Vec<TrainingFrame>, Error> {
    require(!model.kept_frames.is_empty(), || {
        "this model was exported, so it only scores; resume the one that it came from".into()
    })?;
    let frames = v1::decode_frames(&model.kept_frames)?;
    let (stage, layout) = (model.stage(), &model.parts.map.layout);
    if !frames.iter().all(|frame| stage.accepts(&frame.signal) && layout.accepts(&frame.location)) {
        return Err(damaged("its frames do not fit its settings"));
    }
    Ok(frames)
}
