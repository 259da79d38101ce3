//! What a sonar transmits, for the matched filter.

use std::f64::consts::TAU;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::input::Waveform;

/// The most samples in a pulse.
pub(super) const MAX_SAMPLES: usize = 1 << 18;

/// The samples that a chirp is drawn with, to a cycle of its highest frequency.
pub(super) const SAMPLES_PER_CYCLE: f64 = 4.0;

/// A recording of the transmit pulse.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a file's name, or `sample_rate` and `samples`")]
#[non_exhaustive]
pub enum Pulse {
    /// A file that a config names. Extraction reads no files, so replace it with [`Pulse::from`] its waveform.
    File(PathBuf),
    /// The pulse itself, as a model keeps it.
    #[non_exhaustive]
    Samples {
        /// Samples a second.
        sample_rate: f64,
        /// On any scale.
        samples: Vec<f32>,
    },
}

impl From<&Waveform> for Pulse {
    fn from(waveform: &Waveform) -> Self {
        Self::Samples { sample_rate: waveform.sample_rate(), samples: waveform.samples().to_vec() }
    }
}

/// A transmit pulse whose frequency changes at a steady rate.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Chirp {
    /// Hertz at its start.
    pub from: f64,
    /// Hertz at its end.
    pub to: f64,
    /// Its length in seconds.
    pub duration: f64,
}

impl Chirp {
    /// A sweep from one frequency to another, in hertz, over some seconds.
    pub fn new(from: f64, to: f64, duration: f64) -> Self {
        Self { from, to, duration }
    }

    pub(super) fn highest(self) -> f64 {
        self.from.max(self.to)
    }

    pub(super) fn waveform(self) -> Option<Waveform> {
        let (rate, sweep) = (SAMPLES_PER_CYCLE * self.highest(), (self.to - self.from) / self.duration);
        let times = (0..(self.duration * rate).round() as usize).map(|at| at as f64 / rate);
        let samples = times.map(|time| (TAU * time * (self.from + sweep * time / 2.0)).sin() as f32);
        Waveform::new(rate, samples.collect()).ok()
    }
}
