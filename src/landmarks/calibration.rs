//! Raw scores to scores.
//!
//! The places compete: a softmax over their raw scores, and over one more outcome called "elsewhere", gives the
//! probability of each. A landmark's score is its expected nearness under those probabilities.

use super::estimate::{Estimate, Sample, places, sum_over_map};
use super::map::Map;
use super::rejection::{Rejection, lead};
use crate::extract::{Search, Stage};

/// Below this many places, the spread of their raw scores is too noisy to use. A model that is trained
/// on labels has no poses, so its places never compete.
const FEW_PLACES: usize = 6;

/// Places less likely than this change no printed score.
const NEGLIGIBLE: f32 = 1e-7;

/// How many standard deviations a wholly unfamiliar frame adds to the threshold.
const UNFAMILIAR_MARGIN: f32 = 5.0;

/// Under [`Rejection::Scan`], the places compete at this share of the gain, and the best is weighed against
/// elsewhere at a threshold that is this much lower.
const SCAN_GAIN_SHARE: f32 = 2.0 / 3.0;
const SCAN_THRESHOLD_DROP: f32 = 0.15;

/// A frame fits nowhere if its scores are held under this, or if elsewhere is likelier than not.
const LEAST_CEILING: f32 = 0.3;

/// How a frame's raw scores are compared with the threshold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// A landmark's score is `gain · (raw - threshold)`, and nothing competes.
    Direct,
    /// A place's log-odds against elsewhere are `gain · (raw - threshold)`.
    Absolute,
    /// The same, in standard deviations above the frame's mean raw score. Poor light weakens every
    /// raw score alike, and leaves this as it was.
    Relative,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Calibration {
    pub mode: Mode,
    pub gain: f32,
    pub threshold: f32,
    pub rejection: Rejection,
}

impl Calibration {
    /// The calibration to use when none has been fitted.
    pub fn default_for(search: Search, stage: &Stage, map: &Map) -> Self {
        let (mode, gain, threshold) = match search {
            _ if map.poses.len() < FEW_PLACES => (Mode::Direct, 1.0, 0.0),
            Search::Headings => (Mode::Absolute, 12.0, 0.6),
            Search::Fixed if stage.tuning().is_sparse => (Mode::Absolute, 8.0, 0.5),
            Search::Fixed | Search::Shifts { .. } => {
                (Mode::Relative, 2.0, (0.45 * (map.places() as f32).ln()).min(2.1))
            }
        };
        let rejection = if mode == Mode::Absolute && search == Search::Headings {
            Rejection::Scan
        } else {
            Rejection::None
        };
        Self { mode, gain, threshold, rejection }
    }

    pub fn is_valid(&self) -> bool {
        (0.0..1e3).contains(&self.gain) && self.threshold.abs() < 1e3 && self.rejection.is_valid()
    }

    /// The level that a place must pass on this frame.
    pub fn threshold_on(&self, estimate: &Estimate) -> f32 {
        self.threshold
            + estimate.unfamiliarity * if self.mode == Mode::Relative { UNFAMILIAR_MARGIN } else { 1.0 }
    }

    /// Fills in the estimate's posterior and scores from its raw scores.
    pub fn apply(&self, estimate: &mut Estimate, map: &Map) {
        let threshold = self.threshold_on(estimate);
        let Estimate {
            raws,
            searched,
            sample,
            posterior,
            on_map,
            scores,
            fits_nowhere,
            cosine,
            correlation,
            ..
        } = estimate;
        let place = |at: usize| searched.get(at).copied().unwrap_or(at);
        *fits_nowhere = raws.is_empty();
        scores.clear();
        scores.resize(map.layout.landmarks.len(), 0.0);
        posterior.clone_from(raws);
        if self.mode == Mode::Relative {
            standardise_over_map(posterior, *sample);
        }
        let ceiling = self.rejection.ceiling(*cosine, *correlation, lead(posterior, *sample));
        posterior.iter_mut().for_each(|level| *level = self.gain * (*level - threshold));
        if self.mode == Mode::Direct {
            for (at, level) in posterior.drain(..).enumerate() {
                if let Some(score) = scores.get_mut(place(at)) {
                    *score = level.clamp(0.0, 1.0);
                }
            }
            return;
        }
        let total = self.to_odds(posterior, *sample);
        for (at, probability) in posterior.iter_mut().enumerate() {
            let near = if *probability > NEGLIGIBLE { map.landmarks_near(place(at)) } else { &[] };
            *probability /= total;
            for &(landmark, nearness) in near {
                scores[landmark as usize] += *probability * nearness;
            }
        }
        *on_map = sum_over_map(posterior, *sample, |it| it);
        *fits_nowhere = ceiling < LEAST_CEILING || *on_map < 0.5;
        // No score is negative, so their bits are in the same order, and whole numbers compare faster.
        let top = f32::from_bits(scores.iter().map(|score| score.to_bits() as i32).fold(0, i32::max) as u32);
        if ceiling < top.min(1.0) {
            scores.iter_mut().for_each(|score| *score *= ceiling / top);
            posterior.iter_mut().chain([on_map]).for_each(|chance| *chance *= ceiling / top);
        }
        scores.iter_mut().for_each(|score| *score = score.min(1.0));
    }

    /// Turns log-odds against elsewhere into odds with a common factor. Returns their total, with those of elsewhere.
    fn to_odds(self, levels: &mut [f32], sample: Option<Sample>) -> f32 {
        // Taking away the greatest keeps the exponentials finite.
        if self.rejection == Rejection::Scan {
            let top = levels.iter().copied().fold(f32::MIN, f32::max);
            levels.iter_mut().for_each(|level| *level = (SCAN_GAIN_SHARE * (*level - top)).exp());
            return sum_over_map(levels, sample, |it| it)
                * (1.0 + (-top - self.gain * SCAN_THRESHOLD_DROP).min(60.0).exp());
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
    let count = places(values, sample);
    let mean = sum_over_map(values, sample, |value| value) / count;
    let variance = sum_over_map(values, sample, |value| (value - mean) * (value - mean)) / count;
    let scale = variance.sqrt().max(1e-6).recip();
    values.iter_mut().for_each(|value| *value = (*value - mean) * scale);
}
