//! Follows a robot that gives no poses: says where each frame is among the places, and whether it was there before.
//!
//! `survey` does that for scans and clouds by geometry, and `sequence` for other sensors by the order of frames.
//! Each gives frames on new ground poses of its own making, which are only good enough to tell what is near what.

mod evidence;
mod odometry;
mod revisit;
mod saved;
mod sequence;
mod sighting;
mod submaps;
mod survey;

use std::collections::VecDeque;
use std::sync::Arc;

pub(super) use sequence::LastView;
use sequence::Sequence;
pub(super) use sighting::Sighting;
use survey::Survey;

use super::Closure;
use super::blocks::Blocks;
use super::places::Kept;
use crate::extract::{Search, Stage};
use crate::landmarks::learner_settings::LearnerSettings;
use crate::landmarks::map::{Location, Map};
use crate::landmarks::model::Settings;
use crate::landmarks::training_frame::TrainingFrame;
use sighting::Ground;

#[derive(Debug, Clone)]
pub(super) struct Tracker {
    method: Method,
    /// Frames that seem to be on new ground. They wait, since it takes a few frames to recognise old ground.
    waiting: VecDeque<Kept>,
    has_closed: bool,
}

#[derive(Debug, Clone)]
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
        Self { method, waiting: VecDeque::new(), has_closed: false }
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
        let ((closure, ground), delay, doubt) = match &mut self.method {
            Method::Sequence(sequence) => (sequence.follow(sighting), sequence::DELAY, sequence.doubt()),
            Method::Survey(survey) => (survey.follow(sighting, blocks), survey::DELAY, 0),
        };
        match ground {
            Ground::Same => {}
            Ground::Known => (self.waiting, self.has_closed) = (VecDeque::new(), true),
            Ground::New(pose) => {
                let frame =
                    TrainingFrame { signal: sighting.signal.clone(), location: Location::At(pose), run };
                self.waiting.push_back((number, Arc::new(frame)));
            }
        }
        let ready = self.waiting.len().saturating_sub(doubt + if self.has_closed { delay } else { 0 });
        (closure, self.waiting.drain(..ready).collect())
    }

    pub fn lose_track(&mut self) {
        match &mut self.method {
            Method::Sequence(sequence) => sequence.lose_track(),
            Method::Survey(survey) => survey.lose_track(),
        }
    }
}
