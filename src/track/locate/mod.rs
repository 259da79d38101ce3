//! From what scoring found out about a frame to a pose.
//!
//! For scans and clouds the learner proposes places and headings, scoring fits the frame to the walls there, and
//! `by_walls` weighs the fits against each other. For other sensors, `by_scores` takes the mean of the likely places.

mod by_scores;
mod by_walls;

use super::fix::Fix;
use super::poses::PoseTracker;
use super::route::RouteFilter;
use crate::error::{Error, require};
use crate::map::Basis;
use crate::model::{Model, WallMap};
use crate::score::Estimate;
pub(crate) use by_scores::{case, priors};

impl Model {
    /// Whether it can give poses.
    ///
    /// # Errors
    /// With the cause and a remedy, if it cannot.
    pub fn check_locating(&self) -> Result<(), Error> {
        let map = &self.parts.map;
        require(map.layout.basis != Basis::Tracked, || {
            "the model was mapped with no poses, so it has no positions to give; train one with the option `poses`".into()
        })?;
        require(!map.poses.is_empty(), || {
            "the model was trained on labels, so it has no positions to give; train one with the option `poses`".into()
        })?;
        require(self.parts.wall_map.is_some() || WallMap::new(self.stage(), map).is_none(), || {
            "the model is from format 1, which keeps no walls to locate by; make one that does with the option `resume` on \
             this model and no run or, if it was exported, on the one that it came from"
                .into()
        })
    }
}

/// The last step, which takes the frames in order.
#[derive(Debug)]
pub(crate) struct Locator {
    pub min_confidence: f64,
    track: PoseTracker,
}

impl Locator {
    pub fn new(min_confidence: f64) -> Self {
        Self { min_confidence, track: PoseTracker::default() }
    }

    pub fn reset(&mut self) {
        *self = Self::new(self.min_confidence);
    }

    /// The likeliest pose, however unsure. With a `route`, which has taken in this frame, earlier frames count too.
    pub fn best(&mut self, model: &Model, estimate: &Estimate, route: Option<&RouteFilter>) -> Option<Fix> {
        match (&model.parts.wall_map, route) {
            (Some(wall_map), None) => by_walls::alone(model, wall_map, estimate),
            (Some(wall_map), Some(route)) => {
                by_walls::tracked(model, wall_map, estimate, route, &mut self.track)
            }
            (None, _) => by_scores::best(model, estimate, route),
        }
    }

    pub fn is_sure(&self, fix: &Fix) -> bool {
        fix.confidence >= self.min_confidence
    }
}
