//! The numbers that turn raw scores into scores. A model saves them all, so a release may change their defaults.

use serde::{Deserialize, Serialize};

use crate::boxes::BY_CHANCE;
use crate::extract::{Search, Stage};
use crate::map::Map;

/// Below this many places, the spread of their raw scores is too noisy to use. A model that is trained
/// on labels has no poses, so its places never compete.
pub(crate) const FEW_PLACES: usize = 6;

/// The size of the sites on which the gain for scans was chosen.
const USUAL_PLACES: f32 = 500.0;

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
    pub on_map: OnMap,
    /// Only models of format 2 have one.
    pub limit: Option<Limit>,
}

/// What rejects unknown places, since some place always wins. A frame's log-odds of being on the map are `bias` plus
/// the weighted log-odds of all the places together, and of the best one.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct OnMap {
    pub bias: f32,
    pub all: f32,
    pub best: f32,
    /// With boxes over patches, a weight on the log of their best agreement over one that says nothing.
    pub boxes: (f32, f32),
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
    /// The calibration to use when none has been fitted.
    pub fn default_for(search: Search, stage: &Stage, map: &Map) -> Self {
        let (by_all, places) =
            (OnMap { bias: 0.0, all: 1.0, best: 0.0, boxes: (0.0, 1.0) }, map.places() as f32);
        // Pictures and scans have many poor matches, which must not add up to a good one.
        let by_best = |bias, best| OnMap { bias, all: 0.0, best, boxes: (0.0, 1.0) };
        let (mode, gain, threshold, unfamiliar_margin, on_map) = match search {
            _ if map.poses.len() < FEW_PLACES => (Mode::Direct, 1.0, 0.0, 0.5, by_all),
            // In a large map the gain rises, so that all the poor matches together weigh no more than in a small one.
            Search::Headings => {
                (Mode::Absolute, 8.0 * places.log(USUAL_PLACES).max(1.0), 0.6, 0.0, by_best(1.8, 1.5))
            }
            Search::Fixed if stage.tuning().is_sparse => (Mode::Absolute, 8.0, 0.5, 0.5, by_all),
            Search::Fixed => (Mode::Relative, 2.0, (0.45 * places.ln()).min(2.1), 5.0, by_all),
            Search::Shifts { .. } => (
                Mode::Relative,
                1.6,
                by_chance(places),
                3.5,
                OnMap { boxes: (1.5, 1.5 * BY_CHANCE), ..by_best(2.0, 1.0) },
            ),
        };
        Self { mode, gain, threshold, unfamiliar_margin, on_map, limit: None }
    }

    /// This default one, with the gain and threshold that were `fitted` on another map, which may have been small.
    pub fn with(self, fitted: Self, places: usize) -> Self {
        let is_large = self.mode == Mode::Absolute && places as f32 > USUAL_PLACES;
        Self {
            gain: if is_large { fitted.gain.max(self.gain) } else { fitted.gain },
            threshold: fitted.threshold,
            ..self
        }
    }

    /// About how near a place with this raw score is.
    pub fn nearness(&self, raw: f32) -> f32 {
        if self.mode == Mode::Direct { (self.gain * (raw - self.threshold)).clamp(0.0, 1.0) } else { raw }
    }

    pub fn is_valid(&self) -> bool {
        let OnMap { bias, all, best, boxes } = self.on_map;
        (0.0..1e3).contains(&self.gain)
            && [self.threshold, self.unfamiliar_margin, bias, all, best, boxes.0, boxes.1.ln()]
                .iter()
                .all(|it| it.abs() < 1e3)
            && self.limit.iter().all(Limit::is_valid)
    }
}

/// About the highest of so many standardised scores that are random.
pub(crate) fn by_chance(places: f32) -> f32 {
    (2.0 * places.max(1.0).ln()).sqrt()
}

impl Limit {
    pub fn at(&self, cosine: f32, correlation: f32, lead: f32) -> f32 {
        let layout = (self.correlation * correlation).min(self.most_from_correlation);
        let evidence = self.bias + self.cosine * cosine + layout + self.lead * lead;
        (self.level * evidence.max(self.negative_share * evidence).exp()).min(1.0)
    }

    fn is_valid(&self) -> bool {
        let weights = [-self.bias, self.cosine, self.lead, self.correlation, self.most_from_correlation];
        [self.level, self.negative_share].iter().all(|it| (1e-6..=1.0).contains(it))
            && weights.iter().all(|it| (0.0..=1e6).contains(it))
    }
}

#[test]
fn a_gain_that_was_fitted_on_few_places_still_rises_with_the_map() {
    let on_map = OnMap { bias: 0.0, all: 1.0, best: 0.0, boxes: (0.0, 1.0) };
    let fitted = Calibration {
        mode: Mode::Absolute,
        gain: 6.0,
        threshold: 0.7,
        unfamiliar_margin: 0.0,
        on_map,
        limit: None,
    };
    let of = |gain: f32, places: usize| Calibration { gain, threshold: 0.6, ..fitted }.with(fitted, places);
    assert_eq!([of(8.0, 300), of(12.0, 10_000)], [fitted, Calibration { gain: 12.0, ..fitted }]);
}
