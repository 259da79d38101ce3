//! The numbers that turn raw scores into scores. A model saves them all, so a release may change their defaults.

use serde::{Deserialize, Serialize};

use crate::extract::{Search, Stage};
use crate::map::Map;

/// Below this many places, the spread of their raw scores is too noisy to use. A model that is trained
/// on labels has no poses, so its places never compete.
const FEW_PLACES: usize = 6;

/// How a frame's raw scores are compared with the threshold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mode {
    /// A landmark's score is `gain · (raw - threshold)`, and nothing competes.
    Direct,
    /// A place's log-odds against elsewhere are `gain · (raw - threshold)`.
    Absolute,
    /// The same, in standard deviations above the frame's mean raw score. Poor light weakens every
    /// raw score alike, and leaves this as it was.
    Relative,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Calibration {
    pub mode: Mode,
    pub gain: f32,
    pub threshold: f32,
    /// What a wholly unfamiliar frame adds to the threshold.
    pub unfamiliar_margin: f32,
    pub rejection: Rejection,
}

/// Keeps a frame that fits nowhere from scoring high. Some place always wins, however poor its match.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Rejection {
    /// Only the threshold rejects frames.
    None,
    Limit(Limit),
    /// Elsewhere is weighed against the best place alone, at a lower threshold, so that many poor matches do not add
    /// up to a good one. The places compete at a share of the gain.
    AgainstBest {
        gain_share: f32,
        threshold_drop: f32,
    },
}

/// No score is higher than `level · exp(evidence)`. The evidence is `bias` plus the weighted measures of the frame.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Limit {
    pub level: f32,
    pub bias: f32,
    pub cosine: f32,
    pub lead: f32,
    pub correlation: f32,
    /// A frame can have the site's layout and still be from an unseen part of it.
    pub most_from_correlation: f32,
    /// Negative evidence counts by this share, so that printed scores still rank the landmarks.
    pub negative_share: f32,
}

impl Calibration {
    pub fn new(mode: Mode, gain: f32, threshold: f32, rejection: Rejection) -> Self {
        let unfamiliar_margin = if mode == Mode::Relative { 5.0 } else { 1.0 };
        Self { mode, gain, threshold, unfamiliar_margin, rejection }
    }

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
            Rejection::SCAN
        } else {
            Rejection::None
        };
        Self::new(mode, gain, threshold, rejection)
    }

    pub fn is_valid(&self) -> bool {
        (0.0..1e3).contains(&self.gain)
            && [self.threshold, self.unfamiliar_margin].iter().all(|it| it.abs() < 1e3)
            && self.rejection.is_valid()
    }
}

impl Rejection {
    pub const SCAN: Self = Self::AgainstBest { gain_share: 2.0 / 3.0, threshold_drop: 0.15 };

    /// `chance` is the usual best cosine of a frame that fits nowhere, and `usual` is the training frames'
    /// correlation with their mean.
    pub fn picture(chance: f32, usual: f32) -> Self {
        let (cosine, correlation) = (5.0 / chance, 5.0 / usual);
        Self::Limit(Limit {
            bias: -9.75,
            cosine,
            lead: 1.5,
            correlation,
            most_from_correlation: 4.0,
            ..Limit::PLAIN
        })
    }

    /// `least` is the correlation with the mean below which a frame is from another site.
    pub fn echo(least: f32) -> Self {
        Self::Limit(Limit { bias: -10.0, correlation: 10.0 / least, ..Limit::PLAIN })
    }

    pub fn is_valid(self) -> bool {
        let is_share = |share: f32| (0.0..=1.0).contains(&share);
        match self {
            Self::None => true,
            Self::Limit(Limit {
                level,
                bias,
                cosine,
                lead,
                correlation,
                most_from_correlation,
                negative_share,
            }) => {
                let weights = [-bias, cosine, lead, correlation, most_from_correlation];
                level > 0.0
                    && is_share(level)
                    && is_share(negative_share)
                    && weights.iter().all(|it| (0.0..=1e6).contains(it))
            }
            Self::AgainstBest { gain_share, threshold_drop } => {
                is_share(gain_share) && is_share(threshold_drop)
            }
        }
    }
}

impl Limit {
    const PLAIN: Self = Self {
        level: 0.28,
        bias: 0.0,
        cosine: 0.0,
        lead: 0.0,
        correlation: 0.0,
        most_from_correlation: 1e6,
        negative_share: 0.1,
    };

    pub fn at(&self, cosine: f32, correlation: f32, lead: f32) -> f32 {
        let layout = (self.correlation * correlation).min(self.most_from_correlation);
        let evidence = self.bias + self.cosine * cosine + layout + self.lead * lead;
        (self.level * evidence.max(self.negative_share * evidence).exp()).min(1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_passes_its_level_where_the_evidence_is_even() {
        let [Rejection::Limit(echo), Rejection::Limit(picture)] =
            [Rejection::echo(0.5), Rejection::picture(0.1, 0.5)]
        else {
            panic!()
        };
        let (level, echo) = (echo.level, |correlation| echo.at(0.0, correlation, 0.0));
        assert_eq!([echo(0.5), echo(0.6)], [level, 1.0]);
        assert!(0.05 < echo(0.0) && echo(0.0) < echo(0.4) && echo(0.4) < level);
        assert_eq!(picture.at(0.2, 0.5, 0.0), 1.0);
        // Neither the site's layout nor a fair match is enough alone.
        assert!(picture.at(0.1, 1.0, 0.0) < level && picture.at(0.15, 0.1, 0.0) < level);
        assert!(picture.at(0.1, 1.0, 2.0) > level);
    }
}
