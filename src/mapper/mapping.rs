//! The steps for one frame, in order.

use std::sync::Arc;

use super::blocks::Blocks;
use super::closure::Closure;
use super::path::Measured;
use super::places::Places;
use super::tracker::{Sighting, Tracker};
use crate::boxes::{self, Boxes, Keyframe, Patches};
use crate::error::Error;
use crate::extract::{Extractor, Points, Signal, Variation};
use crate::input::Pose;
use crate::map::{Location, Map, Names, TrainingFrame, thinned};
use crate::model::{Calibration, Mode, Settings};
use crate::score::Estimate;
use crate::train::boxes::KEYFRAMES;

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
    /// Their weights are learned only when a model is made.
    pub boxes: Option<Boxes>,
    pub scratch: boxes::Scratch,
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
        measured: Option<&mut Measured>,
    ) -> Result<(Vec<f32>, Option<Closure>), Error> {
        self.places.add_landmarks(names);
        let calibration = self.calibration(&self.places.map);
        let Self { settings, extractor, places, blocks, boxes, scratch, tracker, .. } = self;
        let Input { number, run, signal, location, odometry } = input;
        let views = extractor.points(&signal, Variation::default());
        if views.iter().all(Points::is_empty) {
            return Ok(Default::default());
        }

        let mut estimate = Estimate::default();
        blocks.look_up(views, settings.learning.search, number, &mut estimate.lookup);
        if let Some((boxes, camera)) =
            boxes.as_ref().zip(settings.stage.camera()).filter(|_| calibration.mode == Mode::Relative)
        {
            boxes.decide(camera, &signal, scratch, &mut estimate.lookup);
        }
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
                let (closure, placed) = tracker.follow(&sighting, blocks, number, run);
                if let Some((measured, step)) = measured.zip(tracker.last_step()) {
                    (measured.step, measured.closure, measured.is_followed) = (step, closure, true);
                }
                (closure, placed)
            }
            None => {
                let frame = |location| (number, Arc::new(TrainingFrame { signal, location, run }));
                (None, Vec::from_iter(location.map(frame)))
            }
        };

        for frame in placed {
            let (number, location) = (frame.0, frame.1.location.clone());
            if self.places.add(frame, names)? {
                self.blocks.note(&self.places.map, &location);
            }
            let place = self.places.map.nearest(&location).map(|it| it.0);
            if let Some(place) =
                place.filter(|&it| self.places.memory.of_place(it).iter().any(|kept| kept.0 == number))
            {
                self.choose_keyframes(place);
            }
        }
        self.blocks.learn_due(&self.settings, &self.places)?;
        Ok((scores, closure))
    }

    /// Takes them from the frames that the place keeps.
    pub fn choose_keyframes(&mut self, place: usize) {
        let Some((boxes, camera)) = self.boxes.as_mut().zip(self.settings.stage.camera()) else { return };
        let frames = thinned(self.places.memory.of_place(place).iter().map(|it| &*it.1).collect(), KEYFRAMES);
        boxes.keyframes.resize_with(self.places.map.places(), Arc::default);
        let mut patches = Patches::default();
        let keyframe =
            |frame: &TrainingFrame| Keyframe::of(&patches.bag(camera, &boxes.whitening, &frame.signal));
        boxes.keyframes[place] = frames.into_iter().map(keyframe).collect();
    }

    pub fn end_run(&mut self) {
        self.tracker.iter_mut().for_each(Tracker::lose_track);
    }

    pub fn calibration(&self, map: &Map) -> Calibration {
        let Settings { stage, learning, calibration, .. } = &self.settings;
        let default = Calibration::default_for(learning.search, stage, map);
        if self.is_fitted && (calibration.mode, calibration.on_map) == (default.mode, default.on_map) {
            default.with(*calibration, map.places())
        } else {
            default
        }
    }
}
