//! What the training frames have in common.

use rayon::prelude::*;

use crate::extract::{Extractor, Stage, Variation};
use crate::map::{TrainingFrame, thinned};
use crate::model::LearnerSettings;
use crate::tables::Centring;

/// A frame is unfamiliar once its correlation with the mean is below this share of the training frames' median, and
/// below that of nearly all of them.
const FAMILIAR: f32 = 0.75;
/// The most frames that the mean is taken over.
const MOST_FRAMES: usize = 2048;

/// Each view's mean weights, summed in an order that does not depend on the number of threads.
pub(crate) fn weights(stage: &Stage, frames: &[&TrainingFrame]) -> Vec<Vec<f32>> {
    let zeros = || stage.views().iter().map(|view| vec![0.0; view.weights().len()]).collect::<Vec<_>>();
    let add = |sum: &mut Vec<f32>, weights: &[f32]| {
        sum.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight)
    };
    let sum_of = |frames: &[&TrainingFrame]| {
        let (mut extractor, mut sums) = (Extractor::new(stage.clone()), zeros());
        for frame in frames {
            let views = extractor.points(&frame.signal, Variation::default());
            sums.iter_mut().zip(views).for_each(|(sum, view)| add(sum, view.weights()));
        }
        sums
    };
    let mut means = zeros();
    for sums in thinned(frames.to_vec(), MOST_FRAMES).par_chunks(32).map(sum_of).collect::<Vec<_>>() {
        means.iter_mut().zip(&sums).for_each(|(mean, sum)| add(mean, sum));
    }
    for mean in &mut means {
        let total = mean.iter().map(|&weight| f64::from(weight)).sum::<f64>().max(f64::MIN_POSITIVE);
        mean.iter_mut().for_each(|weight| *weight = (f64::from(*weight) / total) as f32);
    }
    means
}

/// `means` are those of [`weights`].
pub(crate) fn centring(
    means: Vec<Vec<f32>>,
    settings: &LearnerSettings,
    stage: &Stage,
    frames: &[&TrainingFrame],
) -> Centring {
    let mut centring = Centring { means, normalise: settings.normalises(), familiar: 0.0 };
    if !settings.centre {
        centring.means.iter_mut().for_each(|mean| mean.fill(0.0));
        return centring;
    }
    let of_frame = |it: &mut Extractor, frame: &&TrainingFrame| {
        centring.correlation(it.points(&frame.signal, Variation::default()))
    };
    let sample = frames.par_iter().step_by(frames.len() / 200 + 1).with_min_len(16);
    let mut correlations: Vec<f32> = sample.map_init(|| Extractor::new(stage.clone()), of_frame).collect();
    correlations.sort_unstable_by(f32::total_cmp);
    // Each frame is part of the mean, which in a short run raises its correlation.
    let own_share = (frames.len() as f32).sqrt().recip();
    let at = |share: usize| {
        correlations
            .get(correlations.len() / share)
            .map_or(0.0, |it| (it * it - own_share * own_share).max(0.0).sqrt())
    };
    centring.familiar = (FAMILIAR * at(2)).min(at(20));
    centring
}
