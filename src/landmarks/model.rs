//! Everything needed to score frames, and to go on learning.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::calibration::Calibration;
use super::map::Map;
use super::matcher::Matcher;
use super::recipe::Recipe;
use super::tables::Tables;
use super::{Config, LearnerConfig, Scorer};
use crate::extract::Stage;
use crate::input::Landmark;

/// Trained landmarks. Clones share their data, so they are cheap.
#[derive(Debug, Clone)]
pub struct Model {
    pub(super) parts: Arc<Parts>,
    /// Training frames, still encoded, as only more training reads them.
    pub(super) memory: Arc<Vec<u8>>,
}

#[derive(Debug)]
pub(super) struct Parts {
    pub settings: Settings,
    pub map: Map,
    pub matcher: Matcher,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Settings {
    /// What the user chose, which more training keeps to.
    pub chosen: Config,
    pub stage: Stage,
    pub recipe: Recipe,
    pub calibration: Calibration,
    /// How many frames it has been trained on.
    pub frames: u64,
}

impl Model {
    pub(super) fn new(settings: Settings, map: Map, tables: Tables, memory: Vec<u8>) -> Self {
        let matcher = Matcher::new(tables, settings.recipe.search, &map);
        Self { parts: Arc::new(Parts { settings, map, matcher }), memory: Arc::new(memory) }
    }

    /// Something to score frames with, one at a time.
    pub fn scorer(&self) -> Scorer {
        Scorer::new(self)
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
        self.parts.map.plan.basis == super::lesson::Basis::Poses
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

    /// Facts about the model for a person to read, each with a name. Their wording may change.
    pub fn summary(&self) -> Vec<(&'static str, String)> {
        let Parts { settings, map, matcher } = &*self.parts;
        let (landmarks, waypoints, cells) =
            (self.landmarks().len(), map.plan.waypoints.len(), matcher.tables.cells());
        let grid = |view: &crate::extract::Points| {
            let axes = view.sizes().iter().zip(view.axes()).map(|(size, axis)| format!("{size} {axis}"));
            axes.collect::<Vec<_>>().join(" x ")
        };
        let mut facts = vec![
            ("sensor", self.stage().sensor().to_string()),
            ("landmarks", format!("{landmarks}, and {waypoints} unnamed places between them")),
            ("trained on", format!("{} frames with {}", settings.frames, map.plan.basis.name())),
        ];
        if !map.poses.is_empty() {
            facts.push(("radius", self.radius().to_string()));
        }
        if map.poses.iter().any(|pose| pose.heading.is_some()) {
            facts.push((
                "turn",
                self.turn().map_or("any".into(), |turn| format!("{:.0} degrees", turn.to_degrees())),
            ));
        }
        facts.extend(self.stage().views().iter().map(|view| ("view", grid(view))));
        facts.extend([
            ("virtual weights", (cells * settings.recipe.shapes.len() * map.places()).to_string()),
            ("stored weights", format!("{}, a byte each", cells * map.places())),
            ("kept to resume", format!("{} kB of frames", self.memory.len().div_ceil(1000))),
        ]);
        facts
    }
}
