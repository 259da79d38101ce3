//! What each frame of a drive says of each stop, allowing for the frames before it.

use super::network::Network;
use crate::landmarks::lookup::Evidence;
use crate::landmarks::score::calibration::{Calibration, Reading, standardise};

/// The change in standardised raw scores at which a frame is wholly new. One that repeats the last, as
/// when the robot stands, also repeats its errors, and so counts for only [`LEAST_NOVELTY`].
const NEW_FRAME: f32 = 0.85;
const LEAST_NOVELTY: f32 = 0.1;

/// A place's habits start as if from the first of these numbers of frames, and follow the last so many.
const HABIT_FRAMES: (f32, f32) = (8.0, 80.0);

/// A level is divided by this power of its place's variance: a little short of its deviation.
const HABIT_POWER: f32 = 0.35;

/// The greatest gain on relative levels, and how far their threshold is lowered.
const RELATIVE: (f32, f32) = (1.7, 0.6);
/// The share of the gain kept on absolute levels, and how far their threshold is lowered.
const ABSOLUTE: (f32, f32) = (0.8, 0.35);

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
    pub calibration: Calibration,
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
                (gain.min(RELATIVE.0), threshold - RELATIVE.1)
            }
            Reading::Absolute => {
                self.levels.clone_from(&evidence.raws);
                (gain * ABSOLUTE.0, threshold - ABSOLUTE.1)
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
        self.frames = (self.frames + weight).min(HABIT_FRAMES.1);
        for (level, (mean, variance)) in self.levels.iter_mut().zip(&mut self.habits) {
            let surprise = *level - *mean;
            *level = surprise / variance.max(0.1).powf(HABIT_POWER);
            *mean += weight * surprise / self.frames;
            *variance += weight * (surprise * surprise - *variance) / (self.frames + HABIT_FRAMES.0);
        }
        standardise(&mut self.levels);
    }
}
