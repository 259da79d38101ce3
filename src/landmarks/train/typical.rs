//! What the training frames have in common.

use rayon::prelude::*;

use super::lesson::Lesson;
use crate::extract::{Extractor, Stage, Viewpoint};
use crate::landmarks::lookup::Baseline;
use crate::landmarks::model::Recipe;

/// A frame is strange once it resembles the mean less than these shares of what the median
/// training frame does, and of what the least typical twentieth do.
const FAMILIAR: (f32, f32) = (0.45, 0.6);

/// Each view's mean weights, summed in an order that does not depend on the number of threads.
pub(crate) fn mean_frame(stage: &Stage, lessons: &[&Lesson]) -> Vec<Vec<f32>> {
    let zeros = || stage.views().iter().map(|view| vec![0.0; view.weights().len()]).collect::<Vec<_>>();
    let add = |sum: &mut Vec<f32>, weights: &[f32]| {
        sum.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight)
    };
    let sum_of = |lessons: &[&Lesson]| {
        let (mut extractor, mut sums) = (Extractor::new(stage.clone()), zeros());
        for lesson in lessons {
            let views = extractor.points(&lesson.signal, Viewpoint::default());
            sums.iter_mut().zip(views).for_each(|(sum, view)| add(sum, view.weights()));
        }
        sums
    };
    let mut means = zeros();
    for sums in lessons.par_chunks(32).map(sum_of).collect::<Vec<_>>() {
        means.iter_mut().zip(&sums).for_each(|(mean, sum)| add(mean, sum));
    }
    for mean in &mut means {
        let total = mean.iter().map(|&weight| f64::from(weight)).sum::<f64>().max(f64::MIN_POSITIVE);
        mean.iter_mut().for_each(|weight| *weight = (f64::from(*weight) / total) as f32);
    }
    means
}

/// `means` are those of [`mean_frame`].
pub(crate) fn baseline(
    means: Vec<Vec<f32>>,
    recipe: &Recipe,
    stage: &Stage,
    lessons: &[&Lesson],
) -> Baseline {
    let mut baseline = Baseline { means, normalise: recipe.normalises(), familiar: 0.0 };
    if !recipe.centre {
        baseline.means.iter_mut().for_each(|mean| mean.fill(0.0));
        return baseline;
    }
    let likeness = |it: &mut Extractor, lesson: &&Lesson| {
        baseline.likeness(it.points(&lesson.signal, Viewpoint::default()))
    };
    let sample = lessons.par_iter().step_by(lessons.len() / 200 + 1).with_min_len(16);
    let mut likenesses: Vec<f32> = sample.map_init(|| Extractor::new(stage.clone()), likeness).collect();
    likenesses.sort_unstable_by(f32::total_cmp);
    // Each frame is part of the mean, which in a short run flatters it.
    let own_share = (lessons.len() as f32).sqrt().recip();
    let at = |share: usize| {
        likenesses
            .get(likenesses.len() / share)
            .map_or(0.0, |it| (it * it - own_share * own_share).max(0.0).sqrt())
    };
    baseline.familiar = (FAMILIAR.0 * at(2)).min(FAMILIAR.1 * at(20));
    baseline
}
