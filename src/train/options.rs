//! What a user may choose about training.

use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::progress::CancelFlag;
use crate::error::{Error, require};
use crate::extract::Stage;
use crate::input::Landmark;
use crate::map::{Basis, Layout, Names, Scale, TrainingFrame, is_length, placing};
use crate::model::Config;

/// The metres that a phone's GPS is good to in the open. A video's frames are far closer together than that.
#[cfg(feature = "files")]
const GPS_ERROR: f64 = 5.0;

/// How to train. Whatever is not set is chosen from the runs, or kept from the model that is resumed.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct TrainOptions {
    pub(crate) landmarks: Vec<Landmark>,
    every: Option<f64>,
    radius: Option<f64>,
    /// A radius that is chosen from the runs is at least this.
    least_radius: f64,
    turn: Option<f64>,
    pub(crate) config: Option<Config>,
    pub(crate) seed: u64,
    pub(crate) aligned: bool,
    pub(crate) cancel: CancelFlag,
}

impl TrainOptions {
    /// The places to learn. Without any, they are placed along the runs.
    pub fn landmarks(self, landmarks: Vec<Landmark>) -> Self {
        Self { landmarks, ..self }
    }

    /// Places a landmark wherever the runs are this far from all others.
    pub fn every(self, distance: f64) -> Self {
        Self { every: Some(distance), ..self }
    }

    /// The distance from a landmark at which nearness falls to 0.
    pub fn radius(self, distance: f64) -> Self {
        Self { radius: Some(distance), ..self }
    }

    /// The difference of heading at which nearness falls to 0; infinity if heading does not count.
    /// The default is a quarter turn, and infinity for a scanner that sees a full circle.
    pub fn turn(self, radians: f64) -> Self {
        Self { turn: Some(radians), ..self }
    }

    /// Settings for extraction and learning.
    pub fn config(self, config: Config) -> Self {
        Self { config: Some(config), ..self }
    }

    /// Seeds the shuffling. The same frames and seed give the same model on any number of threads.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Says that runs without poses correspond frame for frame.
    pub fn aligned(self, aligned: bool) -> Self {
        Self { aligned, ..self }
    }

    /// Once any thread sets this flag, adding frames and training soon fail with [`Error::Cancelled`].
    pub fn cancel_flag(self, flag: Arc<AtomicBool>) -> Self {
        Self { cancel: CancelFlag(flag), ..self }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let turn = self.turn.filter(|&turn| turn != f64::INFINITY);
        for (name, value) in [
            ("the option `every`", self.every),
            ("the option `radius`", self.radius),
            ("the option `turn`", turn),
        ] {
            require(value.is_none_or(is_length), || format!("{name} must be a number above 0"))?;
        }
        Ok(())
    }

    /// Keeps a camera's places no smaller than the error of its GPS.
    #[cfg(feature = "files")]
    pub(crate) fn allow_for(&mut self, origin: &crate::model::Origin, sensor: crate::input::Sensor) {
        if origin.geo.is_some() && sensor == crate::input::Sensor::Camera {
            self.least_radius = GPS_ERROR;
        }
    }

    /// The radius, if these options settle it.
    pub(crate) fn given_radius(&self) -> Option<f64> {
        self.radius.or(self.every.map(|every| every / placing::SPACING))
    }

    /// Whether any option asks for other settings than a model has.
    pub(crate) fn differs_from(&self, layout: &Layout, chosen: &Config) -> bool {
        self.radius.is_some_and(|radius| radius != layout.scale.radius)
            || self.every.is_some_and(|every| Some(every) != layout.every)
            || self.turn.is_some_and(|turn| turn != layout.scale.turn.unwrap_or(f64::INFINITY))
            || self.config.as_ref().is_some_and(|config| config != chosen)
    }

    pub(crate) fn radius_for(
        &self,
        earlier: Option<&Layout>,
        frames: &[TrainingFrame],
        landmarks: &[Landmark],
    ) -> f64 {
        (self.radius.or(earlier.map(|layout| layout.scale.radius)))
            .or(self.given_radius())
            .unwrap_or_else(|| placing::radius(frames, landmarks).max(self.least_radius))
    }

    /// Completes the landmarks, and chooses what these options and an `earlier` layout leave open.
    pub(crate) fn layout(
        &self,
        basis: Basis,
        names: &mut Names,
        earlier: Option<&Layout>,
        stage: &Stage,
        frames: &[TrainingFrame],
    ) -> Result<Layout, Error> {
        let radius = self.radius_for(earlier, frames, &names.landmarks);
        let turn = match (self.turn, earlier) {
            (Some(turn), _) => turn.is_finite().then_some(turn),
            (None, Some(layout)) => layout.scale.turn,
            (None, None) => (!stage.tuning().sees_all_round).then_some(FRAC_PI_2),
        };
        let scale = Scale { radius, turn };
        let tracks = placing::tracks(frames, scale);
        if basis == Basis::Labels {
            require(self.every.is_none(), || {
                "the option `every` needs poses, and the frames have labels; leave it out".into()
            })?;
            return Ok(Layout { landmarks: names.landmarks.clone(), tracks, ..Layout::empty(basis, scale) });
        }
        let every = (self.every.or(earlier.and_then(|layout| layout.every)))
            .or(names.landmarks.is_empty().then_some(radius * placing::SPACING));
        // The unnamed places among evenly placed landmarks stay so, or a landmark that was removed would come back.
        let is_as_before =
            |layout: &&Layout| layout.every.is_some() && (layout.every, layout.scale) == (every, scale);
        let unnamed = earlier.filter(is_as_before).map_or(&[][..], |layout| &layout.waypoints);
        if let Some(every) = every {
            let spacing = placing::NEARLY * every / radius;
            let new = placing::spread(frames, (&names.landmarks, unnamed), scale, spacing);
            new.into_iter().for_each(|pose| names.add_numbered(pose));
        }
        let landmarks = names.landmarks.clone();
        let has_headings =
            frames.iter().any(|frame| frame.location.pose().is_some_and(|pose| pose.heading.is_some()));
        let waypoints = [unnamed, &placing::waypoints(frames, &landmarks, unnamed, scale)].concat();
        Ok(Layout { basis, scale, every, landmarks, waypoints, has_headings, tracks })
    }
}
