//! The likelihood of a frame at each stop. It allows for errors that a drive's frames have in common.

use super::graph::Graph;
use crate::model::{Calibration, Mode};
use crate::score::{Estimate, standardise};

/// The change in standardised raw scores at which a frame is wholly new. One that repeats the last, as
/// when the robot stands, also repeats its errors, and so counts for only [`LEAST_NOVELTY`].
const NEW_FRAME: f32 = 0.85;
const LEAST_NOVELTY: f32 = 0.1;

/// A place's running statistics start with the weight of this many frames, and span at most [`WINDOW_FRAMES`].
const PRIOR_FRAMES: f32 = 8.0;
const WINDOW_FRAMES: f32 = 80.0;

/// A level is divided by this power of its place's variance. A power of 0.5 would be the standard deviation.
const VARIANCE_POWER: f32 = 0.35;

/// How the filter weakens the calibration of single frames, for each mode.
const MAX_RELATIVE_GAIN: f32 = 1.7;
const RELATIVE_THRESHOLD_DROP: f32 = 0.6;
const ABSOLUTE_GAIN_SHARE: f32 = 0.8;
const ABSOLUTE_THRESHOLD_DROP: f32 = 0.35;

/// How sharply a score of [`Mode::Direct`] is compared with a stop's true nearness.
const DIRECT_GAIN: f32 = 8.0;

pub(super) struct Likelihood<'a> {
    /// For each stop, against elsewhere.
    pub log_odds: &'a [f32],
    /// From 0 to 1: how much the frame differs from the one before.
    pub novelty: f32,
}

#[derive(Debug)]
pub(super) struct ObservationModel {
    pub calibration: Calibration,
    /// Each place's raw score, standardised in [`Mode::Relative`].
    levels: Vec<f32>,
    previous: Vec<f32>,
    /// For each place, the running mean and variance of its level on this drive. In another light than
    /// training's, some places get a high raw score on every frame, and that must not count.
    statistics: Vec<(f32, f32)>,
    frames: f32,
    log_odds: Vec<f32>,
}

impl ObservationModel {
    pub fn new(places: usize, calibration: Calibration) -> Self {
        let (levels, previous, log_odds) = Default::default();
        Self {
            calibration,
            levels,
            previous,
            statistics: vec![(0.0, 1.0); places],
            frames: PRIOR_FRAMES,
            log_odds,
        }
    }

    pub fn reset(&mut self) {
        self.previous.clear();
        self.statistics.fill((0.0, 1.0));
        self.frames = PRIOR_FRAMES;
    }

    pub fn observe(&mut self, estimate: &Estimate, graph: &Graph) -> Likelihood<'_> {
        self.levels.clone_from(&estimate.lookup.raws);
        let (Calibration { mode, gain, .. }, threshold) =
            (self.calibration, self.calibration.threshold_on(estimate));
        let novelty = if mode == Mode::Direct { 1.0 } else { self.novelty() };
        // Consecutive frames have similar errors, so each gets a lower gain than it would alone. A steady
        // run of fair matches then needs a lower threshold to outweigh elsewhere.
        let (gain, threshold) = match mode {
            Mode::Relative => {
                self.normalise_by_place(novelty);
                (gain.min(MAX_RELATIVE_GAIN), threshold - RELATIVE_THRESHOLD_DROP)
            }
            Mode::Absolute => {
                self.levels.clone_from(&estimate.lookup.raws);
                (gain * ABSOLUTE_GAIN_SHARE, threshold - ABSOLUTE_THRESHOLD_DROP)
            }
            Mode::Direct => (gain, threshold),
        };
        let level = |place: usize| gain * (self.levels[place] - threshold);
        self.log_odds.clear();
        self.log_odds.extend(graph.stops.iter().map(|stop| match mode {
            Mode::Direct => {
                let agreement = |&(place, nearness): &(usize, f32)| {
                    nearness * (level(place).clamp(0.0, 1.0) - nearness / 2.0)
                };
                DIRECT_GAIN * stop.near.iter().map(agreement).sum::<f32>()
            }
            _ => novelty * stop.closest.iter().map(|&(place, share)| share * level(place)).sum::<f32>(),
        }));
        Likelihood { log_odds: &self.log_odds, novelty }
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

    fn normalise_by_place(&mut self, novelty: f32) {
        // Repeated frames get no weight. Otherwise standing at a place would raise its mean until it no longer matched.
        let weight = (novelty - LEAST_NOVELTY).powi(2) / (1.0 - LEAST_NOVELTY).powi(2);
        self.frames = (self.frames + weight).min(WINDOW_FRAMES);
        for (level, (mean, variance)) in self.levels.iter_mut().zip(&mut self.statistics) {
            let deviation = *level - *mean;
            *level = deviation / variance.max(0.1).powf(VARIANCE_POWER);
            *mean += weight * deviation / self.frames;
            *variance += weight * (deviation * deviation - *variance) / (self.frames + PRIOR_FRAMES);
        }
        standardise(&mut self.levels);
    }
}
