//! Follows a robot that gives no poses: says where each frame is among the places, and whether it was there before.
//!
//! `survey` does that for scans and clouds by geometry, and `sequence` for other sensors by the order of frames.
//! Each lays new ground out on a `chart`, which is only good enough to tell what is near what.

mod chart;
mod sequence;
mod sighting;
mod submaps;
mod survey;

use std::collections::VecDeque;
use std::sync::Arc;

use glam::DMat3;
use serde::{Deserialize, Serialize};

use super::blocks::Blocks;
use super::closure::Closure;
use super::places::Kept;
use crate::extract::{Search, Stage};
use crate::map::{Location, Map, TrainingFrame};
use crate::model::{LearnerSettings, Model, Settings};
use crate::walls::Pose2;
use sequence::Sequence;
use sighting::Placement;
use survey::Survey;

pub(super) use sequence::LastView;
pub(super) use sighting::Sighting;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Tracker {
    method: Method,
    /// Frames that seem to be on new ground. They wait, since it takes a few frames to recognise old ground.
    waiting: VecDeque<Kept>,
    /// Whether they wait, as they do after a revisit, and at the start of a camera's later runs.
    is_delaying: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
enum Method {
    Sequence(Sequence),
    Survey(Box<Survey>),
}

impl Tracker {
    pub fn new(stage: &Stage, learning: &LearnerSettings) -> Self {
        let method = match stage.ranging().filter(|_| learning.search == Search::Headings) {
            Some(ranging) => Method::Survey(Box::new(Survey::new(ranging))),
            None => Method::Sequence(Sequence::default()),
        };
        Self { method, waiting: VecDeque::new(), is_delaying: false }
    }

    /// One that puts new places clear of all those on this map.
    pub fn after(Settings { stage, learning, .. }: &Settings, map: &Map) -> Self {
        let mut tracker = Self::new(stage, learning);
        match &mut tracker.method {
            Method::Sequence(sequence) => sequence.start_after(map),
            Method::Survey(survey) => survey.start_after(map),
        }
        tracker
    }

    /// Whether one from a file is sound, and of the same kind as a `fresh` one for the model.
    pub fn can_replace(&self, fresh: &Self, model: &Model) -> bool {
        let is_sound = match (&self.method, &fresh.method) {
            (Method::Sequence(own), Method::Sequence(_)) => own.is_valid_for(model.stage()),
            (Method::Survey(own), Method::Survey(fresh)) => {
                own.ranging == fresh.ranging && own.is_valid_for(model)
            }
            _ => false,
        };
        is_sound
            && self
                .waiting
                .iter()
                .all(|(number, frame)| *number < model.parts.settings.frames && model.accepts(frame))
    }

    /// For scans and clouds, the radius that suits the sensor's range.
    pub fn usual_radius(&self) -> Option<f64> {
        match &self.method {
            Method::Sequence(_) => None,
            Method::Survey(survey) => Some(survey.usual_radius()),
        }
    }

    /// The likeliest closure, however unsure, and the frames to learn from. They may be earlier ones.
    pub fn follow(
        &mut self,
        sighting: &Sighting,
        blocks: &mut Blocks,
        number: u64,
        run: u32,
    ) -> (Option<Closure>, Vec<Kept>) {
        let ((closure, placement), delay, extra_delay) = match &mut self.method {
            Method::Sequence(sequence) => {
                (sequence.follow(sighting), sequence::DELAY, sequence.extra_delay())
            }
            Method::Survey(survey) => (survey.follow(sighting, blocks, number), survey::DELAY, 0),
        };
        // This run says nothing of where an earlier one ended.
        let mut ready =
            Vec::from_iter(self.waiting.drain(..self.waiting.partition_point(|it| it.1.run != run)));
        match placement {
            Placement::Same => {}
            Placement::Known => (self.waiting, self.is_delaying) = (VecDeque::new(), true),
            Placement::New(pose) => {
                let frame =
                    TrainingFrame { signal: sighting.signal.clone(), location: Location::At(pose), run };
                self.waiting.push_back((number, Arc::new(frame)));
            }
        }
        // A stretch is mapped whole or not at all. A part would be too short to recognise, and be added on every lap.
        if matches!(self.method, Method::Sequence(_)) && self.waiting.len() > delay + extra_delay {
            self.is_delaying = false;
        }
        let delay = extra_delay + if self.is_delaying { delay } else { 0 };
        ready.extend(self.waiting.drain(..self.waiting.len().saturating_sub(delay)));
        (closure, ready)
    }

    /// For scans and clouds, the step to the last frame, with its covariance, unless scan matching lost track there.
    pub fn last_step(&self) -> Option<Option<(Pose2, DMat3)>> {
        if let Method::Survey(survey) = &self.method { Some(survey.last_step) } else { None }
    }

    pub fn lose_track(&mut self) {
        match &mut self.method {
            Method::Sequence(sequence) => {
                // Otherwise every run that is too short to be certain would be mapped again.
                if sequence.is_likely_old() {
                    self.waiting.clear();
                }
                self.is_delaying = true;
                sequence.lose_track();
            }
            Method::Survey(survey) => survey.lose_track(),
        }
    }
}
