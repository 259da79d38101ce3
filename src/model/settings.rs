//! What was chosen and measured in training, apart from the places and their weights.

use serde::{Deserialize, Serialize};

use super::calibration::{Calibration, Mode};
use super::config::Config;
use super::learner_settings::LearnerSettings;
use crate::error::Error;
use crate::extract::Stage;
use crate::extract::camera::Camera;
use crate::input::{Attitude, LatLon};
use crate::map::Map;
use crate::verifier::{Outcomes, Prior};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Settings {
    /// What the user chose, which resumed training uses again.
    pub chosen: Config,
    #[serde(with = "crate::extract::saved_stage")]
    pub stage: Stage,
    pub learning: LearnerSettings,
    pub calibration: Calibration,
    /// How many frames it has been trained on.
    pub frames: u64,
    /// No automatic name has had this number or a higher one, even if it was since removed.
    pub next_number: u64,
    pub origin: Origin,
    /// The verifier's weights at this site. Without them it uses the prior's.
    #[serde(default)]
    pub verifier: Option<Vec<f64>>,
    /// How locating went on parts of the training run that were held back.
    #[serde(default)]
    pub expected: Option<Outcomes>,
}

/// How the training frames were recorded and read.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub(crate) struct Origin {
    /// Whether any of their poses were odometry, which another run's need not match.
    pub odometry: bool,
    /// Whether any were cast in an occupancy map. They fit it better than real scans will, so nothing is fitted to them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_from_map: bool,
    /// Whether images were read at their own contrast, and large ones at their full size, as later ones must then be.
    pub own_contrast: bool,
    pub full_size: bool,
    /// The ROS topic of the latest run, which is preferred in later ones.
    pub topic: Option<String>,
    pub attitude: Attitude,
    /// The point from which positions are metres east and north, if they were latitudes and longitudes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub geo: Option<LatLon>,
}

impl Settings {
    /// Before any frame is learned or any calibration is fitted.
    pub fn new(chosen: Config, stage: Stage, map: &Map) -> Result<Self, Error> {
        let learning = LearnerSettings::new(&stage, &chosen.learner)?;
        let calibration = Calibration::default_for(learning.search, &stage, map);
        let (frames, next_number, origin, verifier, expected) = Default::default();
        Ok(Self { chosen, stage, learning, calibration, frames, next_number, origin, verifier, expected })
    }

    /// `None` unless the places compete. A raw score is otherwise read as a nearness, which boxes would raise.
    pub fn camera_for_boxes(&self) -> Option<&Camera> {
        self.stage.camera().filter(|_| self.calibration.mode == Mode::Relative)
    }

    /// The site's own weights for the verifier, or else those of its prior.
    pub fn weights<'a>(&'a self, prior: &'a Prior) -> &'a [f64] {
        let fits = |own: &&Vec<f64>| own.len() == prior.weights.len() && own.iter().all(|it| it.abs() < 1e6);
        self.verifier.as_ref().filter(fits).unwrap_or(&prior.weights)
    }
}

#[cfg(feature = "files")]
impl Origin {
    /// Makes a run's latitudes and longitudes comparable with the frames so far, which are placed on this `basis`.
    pub fn relate(&self, run: &mut crate::input::Run, basis: Option<crate::map::Basis>) {
        match (self.geo, basis) {
            (Some(origin), _) => run.measure_from(origin),
            (None, Some(basis)) => run.forget_geo(basis == crate::map::Basis::Poses),
            (None, None) => {}
        }
    }

    /// Takes note of a run that is learned.
    pub fn add(&mut self, run: &crate::input::Run, sensor: crate::input::Sensor) {
        self.odometry |= run.pose_origin() == crate::input::PoseOrigin::Odometry;
        self.own_contrast |= run.own_contrast && sensor == crate::input::Sensor::Camera;
        self.geo = self.geo.or(run.geo_origin());
        self.topic = run.topic.clone().or(self.topic.take());
        if self.attitude == Attitude::default() {
            self.attitude = run.attitude();
        }
    }
}
