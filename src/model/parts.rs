//! Everything needed to score frames, and to go on learning.

use std::sync::Arc;

use super::config::{Config, LearnerConfig};
use super::resumable::Resumable;
use super::settings::Settings;
use super::wall_map::WallMap;
use super::weights::Weights;
use crate::boxes::Boxes;
use crate::error::{Error, damaged, require};
use crate::extract::Stage;
use crate::input::{Attitude, Landmark, LatLon};
use crate::map::{Basis, Map, Names, TrainingFrame};
use crate::tables::Indexed;

/// Trained landmarks. Clones share their data, so they are cheap.
#[derive(Debug, Clone)]
pub struct Model {
    pub(crate) parts: Arc<Parts>,
    pub(crate) resumable: Arc<Resumable>,
    /// That of the file that it was read from, or else the newest.
    pub(crate) format: u32,
}

#[derive(Debug)]
pub(crate) struct Parts {
    pub settings: Settings,
    pub map: Map,
    pub weights: Weights,
    pub boxes: Option<Boxes>,
    pub wall_map: Option<WallMap>,
}

impl Model {
    /// The format that models are saved in.
    pub(crate) const FORMAT: u32 = 3;

    pub(crate) fn new(
        settings: Settings,
        map: Map,
        (weights, boxes): (Weights<Indexed>, Option<Boxes>),
        wall_map: Option<WallMap>,
    ) -> Self {
        let weights = weights.prepared(&settings, &map);
        Self {
            parts: Arc::new(Parts { settings, map, weights, boxes, wall_map }),
            resumable: Arc::default(),
            format: Self::FORMAT,
        }
    }

    pub(crate) fn resuming(self, resumable: Resumable) -> Self {
        Self { resumable: Arc::new(resumable), ..self }
    }

    /// The same model without its training frames. It gives the same scores, and cannot be resumed.
    #[must_use]
    pub fn export(&self) -> Self {
        self.clone().resuming(Resumable::default())
    }

    /// The landmarks, in the order of their scores.
    pub fn landmarks(&self) -> &[Landmark] {
        &self.parts.map.layout.landmarks
    }

    /// The distance from a landmark at which nearness falls to 0.
    pub fn radius(&self) -> f64 {
        self.parts.map.layout.scale.radius
    }

    /// The unit of its distances.
    #[cfg(feature = "report")]
    pub(crate) fn unit(&self) -> &'static str {
        self.parts.map.layout.basis.unit()
    }

    /// The difference of heading, in radians, at which nearness falls to 0; `None` if heading does not count.
    pub fn turn(&self) -> Option<f64> {
        self.parts.map.layout.scale.turn
    }

    /// Whether its landmarks have real positions, and not frame numbers or only names.
    #[doc(hidden)]
    pub fn has_positions(&self) -> bool {
        self.parts.map.layout.basis == Basis::Poses
    }

    /// Whether it was learned from an occupancy map. Its poses are then the scanner's, as it has never seen the robot.
    pub fn is_from_map(&self) -> bool {
        self.parts.settings.origin.is_from_map
    }

    /// The indices in [`Pose::position`](crate::input::Pose::position) of the axes that it locates on: x alone on a rail, x and y
    /// for most robots, and x and z in a camera's coordinates.
    pub fn axes(&self) -> &'static [usize] {
        let Parts { map, wall_map, .. } = &*self.parts;
        let first_height = map.poses.first().map_or(0.0, |pose| pose.position[2]);
        let has_y = || wall_map.is_some() || map.poses.iter().any(|pose| pose.position[1] != 0.0);
        let climbs = || map.poses.iter().any(|pose| pose.position[2] != first_height);
        match map.ground.axis {
            2 => &[0, 2],
            // Headings that do not follow the x-z plane are about z, so that is a ramp.
            _ if has_y() || map.layout.has_headings && climbs() => &[0, 1],
            _ if climbs() => &[0, 2],
            _ => &[0],
        }
    }

    /// Which way is up in its poses' coordinates, and how the frame that they track is mounted.
    pub fn attitude(&self) -> Attitude {
        let measured = self.parts.settings.origin.attitude;
        if measured == Attitude::default() && self.axes() == [0, 2] { Attitude::Y_DOWN } else { measured }
    }

    /// The point from which its positions are metres east and north, if it was trained on latitudes and longitudes.
    /// [`LatLon::lat_lon_of`] then turns a landmark's or a fix's pose back into those.
    pub fn geo_origin(&self) -> Option<LatLon> {
        self.parts.settings.origin.geo.filter(|_| self.has_positions())
    }

    /// Its landmarks' names, and then those that the user has `listed`.
    pub(crate) fn names(&self, listed: &[Landmark]) -> Result<Names, Error> {
        Names::new(self.landmarks(), self.parts.settings.next_number, listed)
    }

    /// The training frames that it keeps.
    pub(crate) fn kept_frames(&self) -> Result<Vec<TrainingFrame>, Error> {
        require(!self.resumable.frames.is_empty(), || {
            "this model was exported, so it has no frames to learn from; use the one that it came from".into()
        })?;
        let frames = self.resumable.frames.decoded()?;
        let fit = frames.iter().all(|frame| self.accepts(frame));
        fit.then_some(frames).ok_or_else(|| damaged("its frames do not fit its settings"))
    }

    pub(crate) fn accepts(&self, frame: &TrainingFrame) -> bool {
        self.stage().accepts(&frame.signal) && self.parts.map.layout.accepts(&frame.location)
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
            learner: LearnerConfig {
                boxes: chosen.learner.boxes,
                fit: chosen.learner.fit,
                ..learning.config()
            },
        }
    }
}
