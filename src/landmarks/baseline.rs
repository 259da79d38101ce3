//! The mean training frame: what a frame is measured against before it is looked up.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::kernel;
use super::lesson::Lesson;
use super::recipe::Recipe;
use crate::extract::{Extractor, Points, Stage, Viewpoint};
use crate::simd::vectorised;

/// A frame is strange once it resembles the mean less than these shares of what the median
/// training frame does, and of what the least typical twentieth do.
const FAMILIAR: (f32, f32) = (0.45, 0.6);

/// Below this correlation, the training frames have too little in common to call any other strange.
const NO_LIKENESS: f32 = 0.05;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Baseline {
    /// For each view, the weights taken from every frame: the mean training frame's, or zeros.
    pub means: Vec<Vec<f32>>,
    /// Whether what is left is scaled to length 1.
    pub normalise: bool,
    /// The correlation with the mean below which a frame starts to be strange.
    pub familiar: f32,
}

impl Baseline {
    /// `means` are those of [`mean_frame`].
    pub fn new(means: Vec<Vec<f32>>, recipe: &Recipe, stage: &Stage, lessons: &[&Lesson]) -> Self {
        let mut baseline = Self { means, normalise: recipe.normalises(), familiar: 0.0 };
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

    /// The factor on one view of a frame.
    #[inline(always)]
    pub fn gain(&self, view: usize, points: &Points) -> f32 {
        if !self.normalise {
            return 1.0;
        }
        let square = self.means.len() as f32
            * kernel::sum_pairs(points.weights(), &self.means[view], |a, b| (a - b) * (a - b));
        // A frame that equals the mean has no direction.
        if square > 1e-12 && !points.is_empty() { square.sqrt().recip() } else { 0.0 }
    }

    /// From 0 to 1. The frames of one site and sensor share a layout, such as sky above and a path below. A
    /// frame without it is from somewhere else, however well it happens to fit one place.
    pub fn strangeness(&self, views: &[Points]) -> f32 {
        if self.familiar < NO_LIKENESS {
            0.0
        } else {
            (1.0 - self.likeness(views) / self.familiar).clamp(0.0, 1.0)
        }
    }

    /// The frame's correlation with the mean, averaged over the views.
    fn likeness(&self, views: &[Points]) -> f32 {
        let correlation = |(points, mean): (&Points, &Vec<f32>)| {
            // Weights add up to 1, so their own mean is known.
            let (weights, level) = (points.weights(), (mean.len() as f32).recip());
            let covariance = |a: &[f32], b: &[f32]| {
                vectorised(
                    #[inline(always)]
                    || kernel::sum_pairs(a, b, |a, b| (a - level) * (b - level)),
                )
            };
            covariance(weights, mean)
                / (covariance(weights, weights) * covariance(mean, mean)).sqrt().max(1e-20)
        };
        views.iter().zip(&self.means).map(correlation).sum::<f32>() / views.len() as f32
    }
}

/// Each view's mean weights, summed in an order that does not depend on the number of threads.
pub(super) fn mean_frame(stage: &Stage, lessons: &[&Lesson]) -> Vec<Vec<f32>> {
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
