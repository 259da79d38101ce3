//! Scores and locates frames one at a time.

use crate::error::Error;
use crate::input::{Frame, Pose};
use crate::model::Model;
use crate::score::{FrameScorer, Match};
use crate::tables::Scope;
use crate::track::{Fix, Locator, RouteFilter, Surroundings};

/// Scores frames against a [`Model`], on the calling thread. Made by [`Model::scorer`].
///
/// Once it has seen a frame of a size, it allocates nothing for the next, unless the model has
/// [`steps`](crate::extract::Config::steps) or it ranks, locates or follows a route in a large map. Make one for each thread.
#[derive(Debug)]
pub struct Scorer {
    pub(super) frames: FrameScorer,
    pub(super) route: Option<RouteFilter>,
    pub(super) locator: Locator,
    surroundings: Surroundings,
}

impl Model {
    /// Something to score frames with, one at a time.
    pub fn scorer(&self) -> Scorer {
        Scorer {
            frames: FrameScorer::new(self),
            route: None,
            locator: Locator::new(Fix::DEFAULT_MIN_CONFIDENCE),
            surroundings: Surroundings::default(),
        }
    }
}

impl Scorer {
    /// The frame's nearness to each of [`Model::landmarks`], from 0 to 1. A flat or silent frame scores 0 for all.
    /// [`Model::best`] and [`Model::top`] pick landmarks from these scores.
    ///
    /// # Errors
    /// If the frame is from another sensor, or is several pings long.
    pub fn score(&mut self, frame: &Frame) -> Result<&[f32], Error> {
        self.take(frame, None, false).map(|_| self.scores())
    }

    /// The frame's `count` best landmarks, as [`Model::top`] gives them.
    ///
    /// A camera, laser or lidar model of thousands of places has an index. This is then much faster than
    /// [`score`](Self::score). It looks up only the likely places, so the scores are
    /// close and not exact, and it rarely misses the best landmark.
    ///
    /// # Errors
    /// As for [`score`](Self::score).
    pub fn top(&mut self, frame: &Frame, count: usize) -> Result<Vec<Match<'_>>, Error> {
        self.take(frame, Some(count), false)?;
        Ok(self.frames.model.top(self.scores(), count))
    }

    /// Where the robot is, or `None` if that is not sure. It scores the frame too, as [`top`](Self::top) does, so
    /// call only one of them for each frame.
    ///
    /// # Errors
    /// As for [`score`](Self::score), and if the model [cannot give poses](Model::check_locating).
    pub fn locate(&mut self, frame: &Frame) -> Result<Option<Fix>, Error> {
        self.frames.model.check_locating()?;
        Ok(self.take(frame, Some(1), true)?.filter(|fix| self.locator.is_sure(fix)))
    }

    /// Scores a frame, and if it `locates` gives the likeliest pose.
    pub(super) fn take(
        &mut self,
        frame: &Frame,
        wanted: Option<usize>,
        locates: bool,
    ) -> Result<Option<Fix>, Error> {
        let searches = match &self.route {
            Some(route) if route.is_local() => self.surroundings.score(&mut self.frames, frame, route)?,
            route => {
                self.frames.score(frame, Scope::of(wanted.filter(|_| route.is_none()))).map(|()| true)?
            }
        };
        if locates {
            self.frames.fit_to_walls(searches);
        }
        Ok(self.weigh(locates))
    }

    /// Weighs the frame that was scored last with those before it, and if it `locates` gives the likeliest pose.
    pub(super) fn weigh(&mut self, locates: bool) -> Option<Fix> {
        let FrameScorer { model, estimate, .. } = &mut self.frames;
        self.route.iter_mut().for_each(|route| route.update(estimate));
        let fix = locates.then(|| self.locator.best(model, estimate, self.route.as_ref())).flatten();
        if self.route.as_ref().is_some_and(|route| route.is_local() && route.only_confirms) {
            self.surroundings.follow(&self.frames, fix);
        }
        fix
    }

    /// The scores of the frame that was scored or located last.
    pub fn scores(&self) -> &[f32] {
        &self.frames.estimate.scores
    }

    /// The confidence, from 0 to 1, under which [`locate`](Self::locate) gives no pose. The default is [`Fix::DEFAULT_MIN_CONFIDENCE`].
    #[must_use]
    pub fn min_confidence(mut self, least: f64) -> Self {
        self.locator.min_confidence = least;
        self
    }

    /// Gives the robot's odometry at the time of the next frame. Only its changes count, so it may start anywhere.
    /// It has no effect without [`along_route`](Self::along_route).
    pub fn set_odometry(&mut self, pose: Pose) {
        self.route.iter_mut().for_each(|route| route.set_odometry(Some(pose)));
    }

    /// Takes the frames from now on as one drive, in order, and weighs each with those before it. In a model that has
    /// an index, a robot that is tracked looks up only its surroundings, so most other landmarks score 0.
    #[must_use]
    pub fn along_route(self) -> Self {
        Self { route: Some(RouteFilter::new(&self.frames.model)), ..self }
    }

    /// Forgets the frames so far, as when the robot has been moved, so that the next one starts a new drive.
    /// It has no effect without [`along_route`](Self::along_route).
    pub fn reset_route(&mut self) {
        self.route.iter_mut().for_each(RouteFilter::reset);
        self.locator.reset();
        self.surroundings = Surroundings::default();
    }
}
