//! Many trials at once, on all cores.

use rayon::prelude::*;

use super::{Centred, GROUP, Weights};
use crate::attributes::Attributes;
use crate::{Config, Prediction, Trial};

/// The most attributes and labels prepared at once, which bounds a batch's working memory near 50 MB.
const CHUNK_ENTRIES: usize = 1 << 22;

/// How many entries a trial and a label count as against [`CHUNK_ENTRIES`], in addition to the attributes.
const TRIAL_ENTRIES: usize = 64;
const LABEL_ENTRIES: usize = 4;

/// One output's label in one frame, and where to write the prediction for it.
struct LabelledOutput<'a> {
    frame: usize,
    lane: usize,
    label: f64,
    prediction: &'a mut Prediction,
}

impl Weights {
    /// How many of `trials` to prepare at once. With tiles it is one, as each trial changes where the next one's weights are.
    pub fn chunk_len(&self, trials: &[Trial]) -> usize {
        if self.is_tiled() {
            return 1;
        }
        let mut entries = 0;
        let fitting = trials.iter().take_while(|trial| {
            let views = self.views.iter().zip(trial.bags);
            entries += views.map(|(layers, bag)| Attributes::most_listed(layers, bag)).sum::<usize>();
            entries += TRIAL_ENTRIES + LABEL_ENTRIES * trial.labels.len();
            entries <= CHUNK_ENTRIES
        });
        fitting.count().max(1)
    }

    /// Updates the weights with each trial in order, and appends a prediction for each label to `results`.
    /// One task runs all the trials of one group of outputs, so that the group's weights stay in cache and
    /// the result does not depend on the number of threads.
    pub fn update(
        &mut self,
        config: &Config,
        trials: &[Trial],
        frames: &[Vec<Centred>],
        results: &mut Vec<Prediction>,
    ) {
        let start = results.len();
        results.resize(
            start + trials.iter().map(|trial| trial.labels.len()).sum::<usize>(),
            Prediction::default(),
        );
        let mut by_group: Vec<Vec<LabelledOutput>> = self.groups.iter().map(|_| Vec::new()).collect();
        let labels = trials
            .iter()
            .enumerate()
            .flat_map(|(frame, trial)| trial.labels.iter().map(move |label| (frame, label)));
        for ((frame, &(output, label)), prediction) in labels.zip(&mut results[start..]) {
            by_group[output / self.width].push(LabelledOutput {
                frame,
                lane: output % self.width,
                label,
                prediction,
            });
        }
        let layout = (&self.partition, self.views.as_slice());
        let busy: Vec<_> =
            self.groups.iter_mut().zip(by_group).filter(|(_, labelled)| !labelled.is_empty()).collect();
        busy.into_par_iter().with_max_len(1).for_each(|(group, mut labelled)| {
            for same_frame in labelled.chunk_by_mut(|a, b| a.frame == b.frame) {
                let mut labels = [None; GROUP];
                same_frame
                    .iter()
                    .for_each(|output| labels[output.lane] = Some(config.aggregation.orient(output.label)));
                let predictions = group.learn(config, &frames[same_frame[0].frame], labels, layout);
                same_frame.iter_mut().for_each(|output| {
                    *output.prediction = config.aggregation.answer(predictions[output.lane])
                });
            }
        });
    }
}
