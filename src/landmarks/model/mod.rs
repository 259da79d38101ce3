//! Everything needed to score frames, and to go on learning.

mod file;
mod recipe;
mod summary;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::lookup::{Matcher, Tables};
use super::map::Map;
use super::score::Calibration;
use super::{Config, LearnerConfig};
use crate::extract::Stage;
use crate::input::Landmark;

pub(crate) use file::damaged;
pub(crate) use recipe::Recipe;

/// Trained landmarks. Clones share their data, so they are cheap.
#[derive(Debug, Clone)]
pub struct Model {
    pub(crate) parts: Arc<Parts>,
    /// Training frames, still encoded, as only more training reads them.
    pub(crate) memory: Arc<Vec<u8>>,
}

#[derive(Debug)]
pub(crate) struct Parts {
    pub settings: Settings,
    pub map: Map,
    pub matcher: Matcher,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Settings {
    /// What the user chose, which more training keeps to.
    pub chosen: Config,
    #[serde(with = "crate::extract::saved_stage")]
    pub stage: Stage,
    pub recipe: Recipe,
    pub calibration: Calibration,
    /// How many frames it has been trained on.
    pub frames: u64,
    /// Whether any of their poses were odometry, which another run's need not match.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub odometry: bool,
}

impl Model {
    pub(crate) fn new(settings: Settings, map: Map, tables: Tables, memory: Vec<u8>) -> Self {
        let matcher = Matcher::new(tables, settings.recipe.search, &map);
        Self { parts: Arc::new(Parts { settings, map, matcher }), memory: Arc::new(memory) }
    }

    /// The same model without its training frames. It gives the same scores, and cannot be resumed.
    #[must_use]
    pub fn export(&self) -> Self {
        Self { parts: Arc::clone(&self.parts), memory: Arc::default() }
    }

    /// The landmarks, in the order of their scores.
    pub fn landmarks(&self) -> &[Landmark] {
        &self.parts.map.plan.landmarks
    }

    /// The distance from a landmark at which nearness falls to 0.
    pub fn radius(&self) -> f64 {
        self.parts.map.plan.scale.radius
    }

    /// The difference of heading, in radians, at which nearness falls to 0; `None` if heading does not count.
    pub fn turn(&self) -> Option<f64> {
        self.parts.map.plan.scale.turn
    }

    /// Whether its landmarks have real positions, and not frame numbers or only names.
    #[cfg(feature = "report")]
    pub(crate) fn has_positions(&self) -> bool {
        self.parts.map.plan.basis == super::map::Basis::Poses
    }

    /// How its frames become points.
    pub fn stage(&self) -> &Stage {
        &self.parts.settings.stage
    }

    /// Its settings, with those that training chose filled in.
    pub fn config(&self) -> Config {
        let Settings { chosen, recipe, .. } = &self.parts.settings;
        Config {
            extract: self.stage().config(),
            learner: LearnerConfig { fit: chosen.learner.fit, ..recipe.config() },
        }
    }
}
