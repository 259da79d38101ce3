//! Raw scores to scores.
//!
//! The places compete: a softmax over their raw scores, and over one more outcome called "elsewhere", gives the
//! probability of each. A landmark's score is its expected nearness under those probabilities.

use super::estimate::Estimate;
use crate::map::Map;
use crate::model::{Calibration, Mode, Rejection};
use crate::tables::{Lookup, Sample, count_places, sum_over_map};

/// Places less likely than this change no printed score.
const NEGLIGIBLE: f32 = 1e-7;

/// A frame fits nowhere if its scores are held under this, or if elsewhere is likelier than not.
const LEAST_LIMIT: f32 = 0.3;

impl Calibration {
    /// The level that a place must pass on this frame.
    pub fn threshold_on(&self, estimate: &Estimate) -> f32 {
        self.threshold + self.unfamiliar_margin * estimate.lookup.unfamiliarity
    }

    /// Fills in the estimate's posterior and scores from its raw scores.
    pub fn apply(&self, estimate: &mut Estimate, map: &Map) {
        let threshold = self.threshold_on(estimate);
        let Estimate { lookup, posterior, on_map, scores, fits_nowhere, .. } = estimate;
        let Lookup { raws, sample, cosine, correlation, .. } = &*lookup;
        *fits_nowhere = raws.is_empty();
        scores.clear();
        scores.resize(map.layout.landmarks.len(), 0.0);
        posterior.clone_from(raws);
        if self.mode == Mode::Relative {
            standardise_over_map(posterior, *sample);
        }
        let limit = match self.rejection {
            Rejection::Limit(limit) => limit.at(*cosine, *correlation, lead(posterior, *sample)),
            _ => 1.0,
        };
        posterior.iter_mut().for_each(|level| *level = self.gain * (*level - threshold));
        if self.mode == Mode::Direct {
            for (at, level) in posterior.drain(..).enumerate() {
                if let Some(score) = scores.get_mut(lookup.place(at)) {
                    *score = level.clamp(0.0, 1.0);
                }
            }
            return;
        }
        let total = self.to_odds(posterior, *sample);
        for (at, probability) in posterior.iter_mut().enumerate() {
            let near = if *probability > NEGLIGIBLE { map.landmarks_near(lookup.place(at)) } else { &[] };
            *probability /= total;
            for &(landmark, nearness) in near {
                scores[landmark as usize] += *probability * nearness;
            }
        }
        *on_map = sum_over_map(posterior, *sample, |it| it);
        *fits_nowhere = limit < LEAST_LIMIT || *on_map < 0.5;
        // No score is negative, so their bits are in the same order, and whole numbers compare faster.
        let top = f32::from_bits(scores.iter().map(|score| score.to_bits() as i32).fold(0, i32::max) as u32);
        if limit < top.min(1.0) {
            scores.iter_mut().for_each(|score| *score *= limit / top);
            posterior.iter_mut().chain([on_map]).for_each(|chance| *chance *= limit / top);
        }
        scores.iter_mut().for_each(|score| *score = score.min(1.0));
    }

    /// Turns log-odds against elsewhere into odds with a common factor. Returns their total, with those of elsewhere.
    fn to_odds(self, levels: &mut [f32], sample: Option<Sample>) -> f32 {
        // Taking away the greatest keeps the exponentials finite.
        if let Rejection::AgainstBest { gain_share, threshold_drop } = self.rejection {
            let top = levels.iter().copied().fold(f32::MIN, f32::max);
            levels.iter_mut().for_each(|level| *level = (gain_share * (*level - top)).exp());
            return sum_over_map(levels, sample, |it| it)
                * (1.0 + (-top - self.gain * threshold_drop).min(60.0).exp());
        }
        let top = levels.iter().copied().fold(0.0, f32::max);
        levels.iter_mut().for_each(|level| *level = (*level - top).exp());
        sum_over_map(levels, sample, |it| it) + (-top).exp()
    }
}

/// Shifts and scales to a mean of 0 and a standard deviation of 1.
pub(crate) fn standardise(values: &mut [f32]) {
    standardise_over_map(values, None);
}

pub(crate) fn standardise_over_map(values: &mut [f32], sample: Option<Sample>) {
    let count = count_places(values, sample);
    let mean = sum_over_map(values, sample, |value| value) / count;
    let variance = sum_over_map(values, sample, |value| (value - mean) * (value - mean)) / count;
    let scale = variance.sqrt().max(1e-6).recip();
    values.iter_mut().for_each(|value| *value = (*value - mean) * scale);
}

/// By how much the best of these standardised scores stands out more than the best of random ones would.
pub(crate) fn lead(levels: &[f32], sample: Option<Sample>) -> f32 {
    levels.iter().copied().fold(0.0, f32::max) - (2.0 * count_places(levels, sample).max(1.0).ln()).sqrt()
}
