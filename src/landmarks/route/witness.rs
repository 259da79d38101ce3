//! What each frame of a drive says of each stop, allowing for the frames before it.

use super::knob;
use super::network::Network;
use crate::landmarks::calibration::{Calibration, Reading, standardise};
use crate::landmarks::evidence::Evidence;

/// The change in standardised raw scores at which a frame is wholly new. One that repeats the last, as
/// when the robot stands, also repeats its errors, and so counts for only [`LEAST_NOVELTY`].
const NEW_FRAME: f32 = 0.85;
const LEAST_NOVELTY: f32 = 0.1;

/// A place's habits start as if from the first of these numbers of frames, and follow the last so many.
const HABIT_FRAMES: (f32, f32) = (8.0, 80.0);

/// How sharply a directly read score is compared with a stop's true nearness.
const DIRECT_GAIN: f32 = 8.0;

pub(super) struct Testimony<'a> {
    /// For each stop, against elsewhere.
    pub log_odds: &'a [f32],
    /// From 0 to 1.
    pub novelty: f32,
}

#[derive(Debug)]
pub(super) struct Witness {
    calibration: Calibration,
    levels: Vec<f32>,
    previous: Vec<f32>,
    /// For each place, the running mean and variance of its level on this drive. In another light, some
    /// places answer loudly to every frame.
    habits: Vec<(f32, f32)>,
    frames: f32,
    log_odds: Vec<f32>,
}

impl Witness {
    pub fn new(places: usize, calibration: Calibration) -> Self {
        let (levels, previous, log_odds) = Default::default();
        Self {
            calibration,
            levels,
            previous,
            habits: vec![(0.0, 1.0); places],
            frames: HABIT_FRAMES.0,
            log_odds,
        }
    }

    pub fn hear(&mut self, evidence: &Evidence, network: &Network) -> Testimony<'_> {
        self.levels.clone_from(&evidence.raws);
        let (Calibration { reading, gain, .. }, threshold) =
            (self.calibration, self.calibration.threshold_on(evidence));
        let novelty = if reading == Reading::Direct { 1.0 } else { self.novelty() };
        // Errors linger from frame to frame, so each is trusted less than it would be alone. A steady
        // run of fair matches then needs a lower threshold to outweigh elsewhere.
        let (gain, threshold) = match reading {
            Reading::Relative => {
                self.discount_habits(novelty);
                (gain.min(knob("G", 1.7)), threshold - knob("TH", 0.6))
            }
            Reading::Absolute => {
                self.levels.clone_from(&evidence.raws);
                (gain * knob("GA", 0.8), threshold - knob("THA", 0.1))
            }
            Reading::Direct => (gain, threshold),
        };
        let level = |place: usize| gain * (self.levels[place] - threshold);
        self.log_odds.clear();
        self.log_odds.extend(network.stops.iter().map(|stop| match reading {
            Reading::Direct => {
                let agreement = |&(place, nearness): &(usize, f32)| {
                    nearness * (level(place).clamp(0.0, 1.0) - nearness / 2.0)
                };
                DIRECT_GAIN * stop.near.iter().map(agreement).sum::<f32>()
            }
            _ => novelty * stop.closest.iter().map(|&(place, share)| share * level(place)).sum::<f32>(),
        }));
        Testimony { log_odds: &self.log_odds, novelty }
    }

    /// Standardises the levels, and compares them with the last frame's.
    fn novelty(&mut self) -> f32 {
        standardise(&mut self.levels);
        let squares =
            self.levels.iter().zip(&self.previous).map(|(now, before)| (now - before) * (now - before));
        let change = (squares.sum::<f32>() / self.levels.len() as f32).sqrt();
        let novelty =
            if self.previous.is_empty() { 1.0 } else { (change / NEW_FRAME).clamp(LEAST_NOVELTY, 1.0) };
        self.previous.clone_from(&self.levels);
        novelty
    }

    fn discount_habits(&mut self, novelty: f32) {
        // A robot that stands at a place must not come to take that place's lead for a habit.
        let weight = (novelty - LEAST_NOVELTY).powi(2) / (1.0 - LEAST_NOVELTY).powi(2);
        self.frames = (self.frames + weight).min(knob("CAP", HABIT_FRAMES.1));
        let power = knob("VAR", 0.35);
        for (level, (mean, variance)) in self.levels.iter_mut().zip(&mut self.habits) {
            let surprise = *level - *mean;
            *level = surprise / variance.max(0.1).powf(power);
            *mean += weight * surprise / self.frames;
            *variance += weight * (surprise * surprise - *variance) / (self.frames + HABIT_FRAMES.0);
        }
        standardise(&mut self.levels);
    }
}
