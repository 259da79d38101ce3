//! Everything needed to score frames, and to go on learning.

mod site;
mod summary;
mod weights;

use std::sync::Arc;

pub(crate) use site::Site;
pub(crate) use weights::Weights;

use super::calibration::Calibration;
use super::learner_settings::LearnerSettings;
use super::lookup::Tables;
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
    /// The format that it is saved in: the one that it was loaded from, or else the newest.
    pub(crate) format: Format,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    V1 = 1,
    V2 = 2,
}

impl Format {
    pub const NEWEST: Self = Self::V2;
}

#[derive(Debug)]
pub(crate) struct Parts {
    pub settings: Settings,
    pub map: Map,
    pub weights: Weights,
    pub site: Option<Site>,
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
    pub origin: Origin,
}

/// How the training frames were recorded and read.
#[derive(Debug, Clone, PartialEq, Default)]
pub(crate) struct Origin {
    /// Whether any of their poses were odometry, which another run's need not match.
    pub odometry: bool,
    /// Whether images were read at their own contrast, as later ones must then be.
    pub own_contrast: bool,
    /// The ROS topic of the latest run, which is preferred in later ones.
    pub topic: Option<String>,
    /// Whether a mapper had no poses or labels. The places' poses then only say which of them are neighbours.
    pub is_tracked: bool,
}

impl Model {
    pub(crate) fn new(
        settings: Settings,
        map: Map,
        weights: Weights<Tables>,
        site: Option<Site>,
        kept_frames: Vec<u8>,
    ) -> Self {
        let weights = weights.prepared(&settings, &map);
        Self {
            parts: Arc::new(Parts { settings, map, weights, site }),
            kept_frames: Arc::new(kept_frames),
            format: Format::NEWEST,
        }
    }

    /// The same model without its training frames. It gives the same scores, and cannot be resumed.
    #[must_use]
    pub fn export(&self) -> Self {
        Self { kept_frames: Arc::default(), ..self.clone() }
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

    /// The indices in [`Pose::position`](crate::input::Pose::position) of the axes that it locates on: x alone on a rail, x and y
    /// for most robots, and x and z in a camera's coordinates.
    pub fn axes(&self) -> &'static [usize] {
        let Parts { map, site, .. } = &*self.parts;
        let first_height = map.poses.first().map_or(0.0, |pose| pose.position[2]);
        let has_y = || site.is_some() || map.poses.iter().any(|pose| pose.position[1] != 0.0);
        let climbs = || map.poses.iter().any(|pose| pose.position[2] != first_height);
        match map.ground.0 {
            2 => &[0, 2],
            // Headings that do not follow the x-z plane are about z, so that is a ramp.
            _ if has_y() || map.layout.has_headings && climbs() => &[0, 1],
            _ if climbs() => &[0, 2],
            _ => &[0],
        }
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
