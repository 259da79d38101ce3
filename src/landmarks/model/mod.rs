//! Everything needed to score frames, and to go on learning.

mod summary;

use std::sync::Arc;

use super::calibration::Calibration;
use super::learner_settings::LearnerSettings;
use super::lookup::{Matcher, Tables};
use super::map::Map;
use super::{Config, LearnerConfig};
use crate::extract::Stage;
use crate::input::Landmark;

/// Trained landmarks. Clones share their data, so they are cheap.
#[derive(Debug, Clone)]
pub struct Model {
    pub(crate) parts: Arc<Parts>,
    /// Some of the training frames, as the file holds them. They are decoded only if training is resumed.
    pub(crate) kept_frames: Arc<Vec<u8>>,
}

#[derive(Debug)]
pub(crate) struct Parts {
    pub settings: Settings,
    pub map: Map,
    pub matcher: Matcher,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Settings {
    /// What the user chose, which resumed training uses again.
    pub chosen: Config,
    pub stage: Stage,
    pub learning: LearnerSettings,
    pub calibration: Calibration,
    /// How many frames it has been trained on.
    pub frames: u64,
    /// Whether any of their poses were odometry, which another run's need not match.
    pub odometry: bool,
}

impl Model {
    pub(crate) fn new(settings: Settings, map: Map, tables: Tables, kept_frames: Vec<u8>) -> Self {
        let matcher = Matcher::new(tables, settings.learning.search, &map);
        Self { parts: Arc::new(Parts { settings, map, matcher }), kept_frames: Arc::new(kept_frames) }
    }

    /// The same model without its training frames. It gives the same scores, and cannot be resumed.
    #[must_use]
    pub fn export(&self) -> Self {
        Self { parts: Arc::clone(&self.parts), kept_frames: Arc::default() }
    }

    /// The landmarks, in the order of their scores.
    pub fn landmarks(&self) -> &[Landmark] {
        &self.parts.map.layout.landmarks
    }

    /// The distance from a landmark at which nearness falls to 0.
    pub fn radius(&self) -> f64 {
        self.parts.map.layout.scale.radius
    }

    /// The difference of heading, in radians, at which nearness falls to 0; `None` if heading does not count.
    pub fn turn(&self) -> Option<f64> {
        self.parts.map.layout.scale.turn
    }

    /// Whether its landmarks have real positions, and not frame numbers or only names.
    #[cfg(feature = "report")]
    pub(crate) fn has_positions(&self) -> bool {
        self.parts.map.layout.basis == super::map::Basis::Poses
    }

    /// How its frames become points.
    pub fn stage(&self) -> &Stage {
        &self.parts.settings.stage
    }

    /// Its settings, with those that training chose filled in.
    pub fn config(&self) -> Config {
        let Settings { chosen, learning, .. } = &self.parts.settings;
        Config {
            extract: self.stage().config(),
            learner: LearnerConfig { fit: chosen.learner.fit, ..learning.config() },
        }
    }
}
