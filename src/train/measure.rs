//! How a model does on frames that are already in memory.

use rayon::prelude::*;

use crate::eval::{Evaluation, Measures};
use crate::map::TrainingFrame;
use crate::model::{Calibration, Model};
use crate::score::{Estimate, FrameScorer};
use crate::tables::Scope;

/// Frames whose estimates are held at once.
const BATCH: usize = 256;

/// Each frame's estimate, not yet calibrated. It uses all cores.
pub(super) fn look_up(model: &Model, frames: &[&TrainingFrame], scope: Scope) -> Vec<Estimate> {
    let look_up = |scorer: &mut FrameScorer, frame: &&TrainingFrame| {
        scorer.extractor.set_signal(&frame.signal);
        // Only a learner can fail, on a frame past its memory budget. That frame counts as blank.
        scorer.look_up(scope).map(|()| std::mem::take(&mut scorer.estimate)).unwrap_or_default()
    };
    frames.par_iter().with_min_len(8).map_init(|| FrameScorer::new(model), look_up).collect()
}

pub(super) fn accuracy(model: &Model, frames: &[TrainingFrame]) -> Measures {
    let frames: Vec<&TrainingFrame> = frames.iter().collect();
    let estimates = frames.chunks(BATCH).flat_map(|batch| look_up(model, batch, Scope::All));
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
