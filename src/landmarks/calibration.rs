//! Raw scores to scores, by letting the places compete with each other and with "elsewhere".

use serde::{Deserialize, Serialize};

use super::map::Map;
use super::recipe::Search;

/// Below this many places, their spread on a frame says little.
const FEW_PLACES: usize = 6;

/// Places less likely than this change no printed score.
const NEGLIGIBLE: f32 = 1e-8;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Calibration {
    /// Each landmark's raw score stands alone.
    Direct,
    /// A place's log-odds are `gain` times the standard deviations by which it leads the frame's other places.
    Relative { gain: f32, elsewhere: f32 },
    /// A place's log-odds are `gain` times its raw score.
    Absolute { gain: f32, elsewhere: f32 },
}

impl Calibration {
    pub fn usual(search: Search, map: &Map) -> Self {
        match search {
            _ if map.poses.len() < FEW_PLACES => Self::Direct,
            Search::Headings => Self::Absolute { gain: 12.0, elsewhere: 0.6 },
            Search::Fixed | Search::Shifts => Self::Relative { gain: 2.0, elsewhere: 2.0 },
        }
    }

    pub fn is_sound(&self) -> bool {
        match *self {
            Self::Direct => true,
            Self::Relative { gain, elsewhere } | Self::Absolute { gain, elsewhere } => {
                (0.0..1e3).contains(&gain) && elsewhere.abs() < 1e3
            }
        }
    }

    /// Writes each landmark's expected nearness. `odds` is scratch.
    pub fn scores(&self, raws: &[f32], map: &Map, odds: &mut Vec<f32>, scores: &mut [f32]) {
        let (centre, gain, elsewhere) = match *self {
            Self::Direct => {
                return scores.iter_mut().zip(raws).for_each(|(score, raw)| *score = raw.clamp(0.0, 1.0));
            }
            Self::Absolute { gain, elsewhere } => (0.0, gain, gain * elsewhere),
            Self::Relative { gain, elsewhere } => {
                let mean = raws.iter().sum::<f32>() / raws.len() as f32;
                let variance =
                    raws.iter().map(|raw| (raw - mean) * (raw - mean)).sum::<f32>() / raws.len() as f32;
                (mean, gain / variance.sqrt().max(1e-6), gain * elsewhere)
            }
        };
        let top = raws.iter().fold(elsewhere, |top, raw| top.max(gain * (raw - centre)));
        odds.clear();
        odds.extend(raws.iter().map(|raw| (gain * (raw - centre) - top).exp()));
        let total = odds.iter().sum::<f32>() + (elsewhere - top).exp();
        scores.fill(0.0);
        for (place, odds) in odds.iter().enumerate().filter(|(_, odds)| **odds > NEGLIGIBLE) {
            for &(landmark, nearness) in map.landmarks_near(place) {
                scores[landmark as usize] += odds / total * nearness;
            }
        }
        scores.iter_mut().for_each(|score| *score = score.min(1.0));
    }
}
