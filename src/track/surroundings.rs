//! Chooses where to look a frame up, along a route in a large map.

use super::fix::Fix;
use super::route::RouteFilter;
use crate::error::Error;
use crate::input::{Frame, Pose};
use crate::score::FrameScorer;
use crate::tables::Scope;

/// A robot that is tracked searches the whole site once in this many new views.
const SEARCHED_EVERY: usize = 256;

#[derive(Debug, Default)]
pub(crate) struct Surroundings {
    places: Vec<usize>,
    /// Where a scanner was at the last frame, if that was clear.
    last: Option<Pose>,
    /// Whether the walls gave that pose.
    is_held: bool,
    /// The new views since the whole site was searched.
    views: usize,
}

impl Surroundings {
    /// Scores the frame around the robot, unless it is lost. Returns whether the walls must be searched too.
    pub fn score(
        &mut self,
        scorer: &mut FrameScorer,
        frame: &Frame,
        route: &RouteFilter,
    ) -> Result<bool, Error> {
        self.places.clear();
        self.places
            .extend(route.likely().chain(&self.last).flat_map(|pose| scorer.model.parts.map.around(pose)));
        self.views += usize::from(route.has_moved);
        if self.views < SEARCHED_EVERY && !self.places.is_empty() {
            scorer.score(frame, Scope::Around(&self.places))?;
            // One scan shows that the robot has left its surroundings, where a camera's filter takes a few frames.
            if self.is_held || !route.only_confirms || scorer.estimate.on_map >= 0.5 {
                return Ok(!self.is_held);
            }
        }
        self.views = 0;
        scorer.score(frame, Scope::Best(1, &self.places)).map(|()| true)
    }

    /// A scanner often leaves the tracks, so the next frame is also expected around this one's pose or best place.
    pub fn follow(&mut self, FrameScorer { model, estimate, .. }: &FrameScorer, fix: Option<Fix>) {
        let by_walls =
            fix.filter(|it| model.parts.wall_map.is_some() && it.confidence >= Fix::DEFAULT_MIN_CONFIDENCE);
        let best = estimate
            .posterior
            .iter()
            .zip(0..)
            .max_by(|a, b| a.0.total_cmp(b.0))
            .filter(|_| estimate.on_map >= 0.5);
        let place = best.map(|(_, at)| model.parts.map.poses[estimate.lookup.place(at)]);
        (self.last, self.is_held) = (by_walls.map(|it| it.pose).or(place), by_walls.is_some());
    }
}
