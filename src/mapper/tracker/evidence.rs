//! Turns a frame's raw scores into evidence that it is at each old place, and not on new ground.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::sighting::Sighting;
use crate::score::standardise;

const FEWEST_PLACES: usize = 8;
/// How quickly a place's usual level follows its levels, and how quickly the persistence follows.
const FORGETTING: f32 = 0.1;
const PERSISTENCE_FORGETTING: f32 = 0.05;
/// The threshold suits this many places, at this persistence. It is never lower.
const THRESHOLD: f32 = 1.3;
const USUAL_PLACES: usize = 90;
const USUAL_PERSISTENCE: f32 = 0.65;
/// What the threshold gains with the highest level that chance gives, and with the persistence.
const PER_CHANCE: f32 = 1.5;
const PER_PERSISTENCE: f32 = 5.0;

/// A place's level is how far its raw score stands out from the others, in standard deviations.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Evidence {
    /// For each place, the running mean of its level. In another light some places match every frame well.
    pub usual: Vec<f32>,
    /// The levels of the places that were searched at the last step.
    pub levels: BTreeMap<usize, f32>,
    /// The running mean of the correlation between one step's levels and the next's.
    pub persistence: f32,
}

impl Default for Evidence {
    fn default() -> Self {
        // The threshold starts a little high, until the persistence has been measured.
        Self { usual: Vec::new(), levels: BTreeMap::new(), persistence: 0.7 }
    }
}

impl Evidence {
    /// The log-odds that this step adds to each old place that was searched.
    pub fn weigh(&mut self, sighting: &Sighting) -> BTreeMap<usize, f32> {
        let levels = self.measure(sighting);
        if let Some(correlation) = correlation(&self.levels, &levels) {
            self.persistence += PERSISTENCE_FORGETTING * (correlation - self.persistence);
        }
        self.levels = levels;
        let threshold = self.threshold();
        self.levels.iter().map(|(&place, level)| (place, level - threshold)).collect()
    }

    fn measure(&mut self, sighting: &Sighting) -> BTreeMap<usize, f32> {
        let raws = sighting.lookup.searched.iter().copied().zip(sighting.lookup.raws.iter().copied());
        let (places, mut levels): (Vec<_>, Vec<_>) =
            raws.filter(|(place, _)| sighting.is_old(*place)).unzip();
        if places.len() < FEWEST_PLACES {
            return BTreeMap::new();
        }
        standardise(&mut levels);
        self.usual.resize(sighting.places.map.places(), 0.0);
        for (&place, level) in places.iter().zip(&mut levels) {
            *level -= self.usual[place];
            self.usual[place] += FORGETTING * *level;
        }
        standardise(&mut levels);
        places.into_iter().zip(levels).collect()
    }

    /// New ground has a closer likeness among more places, and keeps it for longer where the levels persist.
    fn threshold(&self) -> f32 {
        // About the highest of so many normal variates.
        let by_chance = |places: usize| (2.0 * (places.max(1) as f32).ln()).sqrt();
        let rise = PER_CHANCE * (by_chance(self.levels.len()) - by_chance(USUAL_PLACES))
            + PER_PERSISTENCE * (self.persistence - USUAL_PERSISTENCE);
        THRESHOLD + rise.max(0.0)
    }
}

/// Over the places that both have, if there are enough.
fn correlation(before: &BTreeMap<usize, f32>, now: &BTreeMap<usize, f32>) -> Option<f32> {
    let (mut before, mut now): (Vec<_>, Vec<_>) =
        now.iter().filter_map(|(place, level)| Some((*before.get(place)?, *level))).unzip();
    (now.len() >= FEWEST_PLACES).then(|| {
        standardise(&mut before);
        standardise(&mut now);
        before.iter().zip(&now).map(|(a, b)| a * b).sum::<f32>() / now.len() as f32
    })
}
