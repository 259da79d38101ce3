//! What a user may choose about extraction.

use serde::{Deserialize, Serialize};

use super::error::check_range;
use super::{Chirp, Error, Pulse};
use crate::input::Sensor;

/// The `[extract]` table of a config. What is left out is chosen from the sensor and the training data.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    /// How a derivative becomes a coordinate.
    pub rule: Rule,
    /// The share of samples, those with the weakest derivative, that give no point.
    pub threshold: Option<f64>,
    /// How fine the grid is: 2 has twice the usual cells on each axis of position.
    pub detail: Option<f64>,
    /// The steps on every axis of a grid that is too fine to store, up to 2^32. A model then learns a frame's
    /// strongest points, and keeps its learner's virtual weights. An [`Extractor`](super::Extractor) still gives
    /// the usual grid.
    pub steps: Option<u64>,
    /// Camera: red, green and blue each give their own points. Read runs with `RunOptions::colour`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub colour: bool,
    /// Sonar: the seconds of each ping to use.
    pub duration: Option<f64>,
    /// Sonar: the audio channel to read, counting from 0.
    pub channel: Option<usize>,
    /// Sonar: the traces are envelopes already.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub envelope: bool,
    /// Sonar: the lowest and highest frequency to keep, in hertz.
    pub band: Option<[f64; 2]>,
    /// Sonar: the transmit pulse, for a matched filter.
    pub pulse: Option<Pulse>,
    /// Sonar: the transmit pulse as a sweep, for a matched filter.
    pub chirp: Option<Chirp>,
    /// Sonar: the seconds to ignore at the start of each ping.
    pub blank: Option<f64>,
    /// Sonar: gain in decibels for each tenfold of time.
    pub spreading: Option<f64>,
    /// Sonar: gain in decibels for each second.
    pub absorption: Option<f64>,
    /// Laser and lidar: the farthest range to use.
    pub reach: Option<f64>,
}

/// How a derivative becomes a coordinate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Rule {
    /// What measures best: an edge's angle, an envelope's slope on a square-root scale, a wall's direction.
    #[default]
    Tuned,
    /// The paper's: the value of the derivative along one axis, and every point weighs the same.
    Literal,
}

impl Config {
    pub(super) fn threshold(&self) -> f32 {
        self.threshold.unwrap_or(0.5) as f32
    }

    /// The cells on an axis that usually has `usual`.
    pub(super) fn cells(&self, usual: usize) -> usize {
        ((usual as f64 * self.detail.unwrap_or(1.0)).round() as usize).max(2)
    }

    /// The first setting that asks for a derivative along one axis, which only images, envelopes and scans have.
    pub(super) fn needs_plain_derivative(&self) -> Option<&'static str> {
        (self.rule != Rule::Tuned).then_some("rule").or(self.steps.map(|_| "steps"))
    }

    /// Refuses those settings. `frames` says what the points are made of.
    pub(super) fn refuse_plain_derivative(&self, frames: &str) -> Result<(), Error> {
        self.needs_plain_derivative().map_or(Ok(()), |key| {
            Err(Error::Setting { key, problem: format!("does not apply to {frames}; remove it") })
        })
    }

    /// The first setting that would give the same ping another envelope.
    pub(super) fn envelope_difference(&self, other: &Self) -> Option<&'static str> {
        let differences = [
            ("duration", self.duration != other.duration),
            ("envelope", self.envelope != other.envelope),
            ("band", self.band != other.band),
            ("pulse", self.pulse != other.pulse),
            ("chirp", self.chirp != other.chirp),
            ("blank", self.blank != other.blank),
            ("spreading", self.spreading != other.spreading),
            ("absorption", self.absorption != other.absorption),
        ];
        differences.into_iter().find_map(|(key, differs)| differs.then_some(key))
    }

    /// Checks the settings that all sensors share, and refuses those of another sensor.
    pub(super) fn check(&self, sensor: Sensor) -> Result<(), Error> {
        check_range("threshold", self.threshold, 0.0..=0.99)?;
        check_range("detail", self.detail, 0.25..=4.0)?;
        check_range("steps", self.steps.map(|steps| steps as f64), 16.0..=2_f64.powi(32))?;
        if self.steps.is_some() && self.rule != Rule::Tuned {
            let problem = "needs the `rule` \"tuned\"; remove one or the other".into();
            return Err(Error::Setting { key: "steps", problem });
        }
        if let Some(key) = self.envelope_difference(&Self::default()) {
            only_for(Sensor::Sonar, sensor, key, true)?;
        }
        only_for(Sensor::Camera, sensor, "colour", self.colour)?;
        only_for(Sensor::Laser, sensor, "reach", self.reach.is_some() && sensor != Sensor::Lidar)
    }
}

fn only_for(owner: Sensor, sensor: Sensor, key: &'static str, given: bool) -> Result<(), Error> {
    if given && sensor != owner {
        let problem = format!("is for a {owner}, but the frames are from a {sensor}; remove it");
        return Err(Error::Setting { key, problem });
    }
    Ok(())
}
