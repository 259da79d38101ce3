//! Many trials at once, on all cores.

use rayon::prelude::*;

use super::{Centred, GROUP, Weights};
use crate::learn::attributes::Attributes;
use crate::learn::{Config, Prediction, Trial};

/// The most attributes and labels prepared at once, which bounds a batch's working memory near 50 MB.
const CHUNK_ENTRIES: usize = 1 << 22;

/// What a trial or a label costs of [`CHUNK_ENTRIES`], beyond any attributes.
const TRIAL_ENTRIES: usize = 64;
const LABEL_ENTRIES: usize = 4;

/// One label on its way to the group that learns it.
struct Lesson<'a> {
    frame: usize,
    lane: usize,
    label: f64,
    answer: &'a mut Prediction,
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

    /// Takes each group through all of its trials in one task, so that its weights stay in cache and
    /// the result does not depend on the number of threads. Appends a prediction for each label.
    pub fn teach(
        &mut self,
        config: &Config,
        trials: &[Trial],
        frames: &[Vec<Centred>],
        answers: &mut Vec<Prediction>,
    ) {
        let start = answers.len();
        answers.resize(
            start + trials.iter().map(|trial| trial.labels.len()).sum::<usize>(),
            Prediction::default(),
        );
        let mut courses: Vec<Vec<Lesson>> = self.groups.iter().map(|_| Vec::new()).collect();
        let labels = trials
            .iter()
            .enumerate()
            .flat_map(|(frame, trial)| trial.labels.iter().map(move |label| (frame, label)));
        for ((frame, &(output, label)), answer) in labels.zip(&mut answers[start..]) {
            courses[output / self.width].push(Lesson { frame, lane: output % self.width, label, answer });
        }
        let layout = (&self.partition, self.views.as_slice());
        let busy: Vec<_> =
            self.groups.iter_mut().zip(courses).filter(|(_, course)| !course.is_empty()).collect();
        busy.into_par_iter().with_max_len(1).for_each(|(group, mut course)| {
            for lessons in course.chunk_by_mut(|a, b| a.frame == b.frame) {
                let mut labels = [None; GROUP];
                lessons
                    .iter()
                    .for_each(|lesson| labels[lesson.lane] = Some(config.aggregation.orient(lesson.label)));
                let predictions = group.learn(config, &frames[lessons[0].frame], labels, layout);
                lessons
                    .iter_mut()
                    .for_each(|lesson| *lesson.answer = config.aggregation.answer(predictions[lesson.lane]));
            }
        });
    }
}
