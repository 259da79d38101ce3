//! How a model does on frames that are already in memory.

use rayon::prelude::*;

use crate::extract::Extractor;
use crate::landmarks::calibration::Calibration;
use crate::landmarks::estimate::Estimate;
use crate::landmarks::lookup::Scratch;
use crate::landmarks::training_frame::TrainingFrame;
use crate::landmarks::{Evaluation, Measures, Model};

/// Frames whose estimates are held at once.
const BATCH: usize = 256;

/// Each frame's estimate, not yet calibrated. It uses all cores.
pub(super) fn look_up(model: &Model, frames: &[&TrainingFrame]) -> Vec<Estimate> {
    let start = || (Extractor::new(model.stage().clone()), Scratch::default());
    let look_up = |(extractor, scratch): &mut (Extractor, Scratch), frame: &&TrainingFrame| {
        let mut estimate = Estimate::default();
        // Only a learner can fail, on a frame past its memory budget. That frame counts as blank.
        let done = model.parts.look_up_signal(&frame.signal, extractor, scratch, &mut estimate);
        done.map(|()| estimate).unwrap_or_default()
    };
    frames.par_iter().with_min_len(8).map_init(start, look_up).collect()
}

pub(super) fn accuracy(model: &Model, frames: &[TrainingFrame]) -> Measures {
    let frames: Vec<&TrainingFrame> = frames.iter().collect();
    let estimates = frames.chunks(BATCH).flat_map(|batch| look_up(model, batch));
    accuracy_with(model.parts.settings.calibration, model, &frames, estimates)
}

/// The accuracy that the frames' estimates would give under this calibration.
pub(super) fn accuracy_with(
    calibration: Calibration,
    model: &Model,
    frames: &[&TrainingFrame],
    estimates: impl IntoIterator<Item = Estimate>,
) -> Measures {
    let mut evaluation = Evaluation::new(model);
    for (frame, mut estimate) in frames.iter().zip(estimates) {
        calibration.apply(&mut estimate, &model.parts.map);
        evaluation.add_at(&frame.location, &estimate.scores);
    }
    evaluation.measures()
}
