//! The steps for one frame, in order.

use std::sync::Arc;

use super::blocks::Blocks;
use super::closure::Closure;
use super::places::Places;
use super::tracker::{Sighting, Tracker};
use crate::error::Error;
use crate::extract::{Extractor, Points, Signal, Variation};
use crate::input::Pose;
use crate::map::{Location, Map, Names, TrainingFrame};
use crate::model::{Calibration, Settings};
use crate::score::Estimate;

/// A frame at its working size, with what is known about it.
#[derive(Debug, Clone)]
pub(super) struct Input {
    pub number: u64,
    pub run: u32,
    pub signal: Signal,
    pub location: Option<Location>,
    pub odometry: Option<Pose>,
}

/// A mapper whose settings are chosen.
#[derive(Debug, Clone)]
pub(super) struct Mapping {
    pub settings: Settings,
    /// Whether the settings' calibration was fitted by a trainer. Otherwise it follows the size of the map.
    pub is_fitted: bool,
    pub extractor: Extractor,
    pub places: Places,
    pub blocks: Blocks,
    /// It places the frames if the caller does not.
    pub tracker: Option<Tracker>,
}

impl Mapping {
    /// Gives the landmarks' scores, and the likeliest closure.
    pub fn add(
        &mut self,
        input: Input,
        gap: u64,
        names: &mut Names,
    ) -> Result<(Vec<f32>, Option<Closure>), Error> {
        self.places.add_landmarks(names);
        let calibration = self.calibration(&self.places.map);
        let Self { settings, extractor, places, blocks, tracker, .. } = self;
        let Input { number, run, signal, location, odometry } = input;
        let views = extractor.points(&signal, Variation::default());
        if views.iter().all(Points::is_empty) {
            return Ok(Default::default());
        }

        let mut estimate = Estimate::default();
        blocks.look_up(views, settings.learning.search, number, &mut estimate.lookup);
        calibration.apply(&mut estimate, &places.map);
        let scores = places.named.iter().map(|&place| estimate.scores[place]).collect();

        let (closure, placed) = match tracker {
            Some(tracker) => {
                let (stage, newest) = (&settings.stage, number.checked_sub(gap));
                let sighting = Sighting {
                    stage,
                    signal: &signal,
                    views,
                    odometry,
                    lookup: &estimate.lookup,
                    places,
                    newest,
                };
                tracker.follow(&sighting, blocks, number, run)
            }
            None => {
                let frame = |location| (number, Arc::new(TrainingFrame { signal, location, run }));
                (None, Vec::from_iter(location.map(frame)))
            }
        };

        for frame in placed {
            let location = frame.1.location.clone();
            if places.add(frame, names)? {
                blocks.note(&places.map, &location);
            }
        }
        blocks.learn_due(settings, places)?;
        Ok((scores, closure))
    }

    pub fn end_run(&mut self) {
        self.tracker.iter_mut().for_each(Tracker::lose_track);
    }

    pub fn calibration(&self, map: &Map) -> Calibration {
        let Settings { stage, learning, calibration, .. } = &self.settings;
        let default = Calibration::default_for(learning.search, stage, map);
        if self.is_fitted && (calibration.mode, calibration.on_map) == (default.mode, default.on_map) {
            Calibration { gain: calibration.gain, threshold: calibration.threshold, ..default }
        } else {
            default
        }
    }
}
