//! Raw scores to scores, by letting the places compete with each other and with "elsewhere".

use serde::{Deserialize, Serialize};

use crate::landmarks::lookup::{Evidence, Search};
use crate::landmarks::map::Map;

/// Below this many places, their spread on a frame says little.
const FEW_PLACES: usize = 6;

/// Places less likely than this change no printed score.
const NEGLIGIBLE: f32 = 1e-7;

/// The standard deviations that a wholly strange frame adds to the lead of elsewhere.
const STRANGE_LEAD: f32 = 5.0;

/// What is read off a frame's raw scores.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reading {
    /// A landmark's score is `gain · (raw - threshold)`, and nothing competes.
    Direct,
    /// A place's log-odds against elsewhere are `gain · (raw - threshold)`.
    Absolute,
    /// The same, in standard deviations above the frame's mean raw score. Poor light weakens every
    /// raw score alike, and leaves this as it was.
    Relative,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Calibration {
    pub reading: Reading,
    pub gain: f32,
    pub threshold: f32,
}

/// The odds of one frame's places, and the scores that come of them. Kept for the next frame to reuse.
#[derive(Debug, Default)]
pub(crate) struct Contest {
    odds: Vec<f32>,
    pub scores: Vec<f32>,
}

impl Calibration {
    pub fn usual(search: Search, map: &Map) -> Self {
        let (reading, gain, threshold) = match search {
            _ if map.poses.len() < FEW_PLACES => (Reading::Direct, 1.0, 0.0),
            Search::Headings => (Reading::Absolute, 12.0, 0.6),
            Search::Fixed | Search::Shifts => {
                (Reading::Relative, 2.0, (0.45 * (map.places() as f32).ln()).min(2.1))
            }
        };
        Self { reading, gain, threshold }
    }

    pub fn is_sound(&self) -> bool {
        (0.0..1e3).contains(&self.gain) && self.threshold.abs() < 1e3
    }

    /// The level that a place must pass on this frame.
    pub fn threshold_on(&self, evidence: &Evidence) -> f32 {
        self.threshold
            + evidence.strangeness * if self.reading == Reading::Relative { STRANGE_LEAD } else { 1.0 }
    }

    /// Each landmark's expected nearness.
    pub fn scores<'c>(&self, evidence: &Evidence, map: &Map, contest: &'c mut Contest) -> &'c mut [f32] {
        let (Contest { odds, scores }, threshold) = (contest, self.threshold_on(evidence));
        scores.clear();
        scores.resize(map.plan.landmarks.len(), 0.0);
        odds.clone_from(&evidence.raws);
        if self.reading == Reading::Relative {
            standardise(odds);
        }
        odds.iter_mut().for_each(|level| *level = self.gain * (*level - threshold));
        if self.reading == Reading::Direct {
            scores.iter_mut().zip(odds).for_each(|(score, level)| *score = level.clamp(0.0, 1.0));
            return scores;
        }
        let top = odds.iter().copied().fold(0.0, f32::max);
        odds.iter_mut().for_each(|odds| *odds = (*odds - top).exp());
        let total = odds.iter().sum::<f32>() + (-top).exp();
        for (place, odds) in odds.iter().enumerate().filter(|(_, odds)| **odds > NEGLIGIBLE) {
            for &(landmark, nearness) in map.landmarks_near(place) {
                scores[landmark as usize] += odds / total * nearness;
            }
        }
        scores.iter_mut().for_each(|score| *score = score.min(1.0));
        scores
    }
}

/// Shifts and scales to a mean of 0 and a standard deviation of 1.
pub(super) fn standardise(values: &mut [f32]) {
    let mean = values.iter().sum::<f32>() / values.len() as f32;
    let variance =
        values.iter().map(|value| (value - mean) * (value - mean)).sum::<f32>() / values.len() as f32;
    let scale = variance.sqrt().max(1e-6).recip();
    values.iter_mut().for_each(|value| *value = (*value - mean) * scale);
}
