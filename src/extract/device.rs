//! What a sensor's folder gives to the rest of the crate. [`Sensor`] names a kind; a [`Device`] is one of that kind.

use std::fmt::Debug;

use rustfft::num_complex::Complex32;
use serde::{Deserialize, Serialize};

use super::{Config, Error, Points, Tuning};
use crate::input::{Frame, Sensor};

/// What the training frames showed of a sensor, such as a camera's working size. Each sensor implements it once.
pub(super) trait Device {
    fn sensor(&self) -> Sensor;

    /// Checks that its fields and its settings are in range.
    fn check(&self, config: &Config) -> Result<(), Error>;

    /// Fills in the settings whose defaults come from the frames.
    fn complete(&self, _config: &mut Config) {}

    /// The key of a setting whose change would reduce the same frame to another [`Signal`]. Both configs are complete.
    fn signal_difference(&self, _old: &Config, _new: &Config) -> Option<&'static str> {
        None
    }

    /// Revises what the first frame showed, once the whole training run is known.
    fn adapt(&mut self, _signals: &[&Signal]) {}

    /// Converts a signal of the device that this one took the place of.
    fn convert(&self, _signal: &mut Signal) {}

    /// The grids that a frame's points go on, still empty.
    fn views(&self, config: &Config) -> Vec<Points>;

    /// Whether a signal from a model file is one that [`Pipeline::reduce`] could have made.
    fn accepts(&self, config: &Config, signal: &Signal) -> bool;

    fn tuning(&self, config: &Config) -> Tuning;

    fn pipeline(&self, config: &Config) -> Box<dyn Pipeline>;

    /// Whether a signal that is not flat still shows nothing but the sensor's noise.
    fn is_noise(&self, _signal: &Signal) -> bool {
        false
    }

    /// `None` unless its frames show where the walls are.
    fn ranging(&self, _config: &Config) -> Option<Ranging> {
        None
    }

    /// How far ahead and to the left each piece of wall in a signal is.
    fn hits(&self, _signal: &Signal) -> Vec<Complex32> {
        Vec::new()
    }

    /// A frame that shows a person what a signal holds.
    #[cfg(feature = "report")]
    fn likeness(&self, config: &Config, signal: &Signal) -> Option<Frame>;
}

/// How finely a sensor sees walls.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ranging {
    pub reach: f64,
    /// The cells within reach. A cell is about as large as the error of a hit.
    pub cells: f64,
    /// The width of what one hit stands for, in cells.
    pub grain: f64,
}

impl Ranging {
    pub fn cell(self) -> f64 {
        self.reach / self.cells
    }

    /// Whether a hit is one beam's end, as for a laser.
    pub fn is_exact(self) -> bool {
        self.grain == 0.0
    }
}

/// The two steps from a frame to its points, with the buffers that they reuse.
pub(super) trait Pipeline: Debug + Send + Sync {
    /// Shrinks a frame to its working size. A frame from another sensor is an [`Error::Sensor`].
    fn reduce(&mut self, frame: &Frame, signal: &mut Signal) -> Result<(), Error>;

    /// Differentiates a signal that the device [accepts](Device::accepts), and fills the views.
    fn points(&mut self, signal: &Signal, from: Variation, views: &mut [Points]);
}

/// A frame at its working size. It is all that the frame's points depend on, so training keeps this and not the frame.
///
/// Each sensor uses the fields that it needs, and leaves the others empty.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[serde(from = "SavedSignal", into = "SavedSignal")]
pub(crate) struct Signal {
    /// Samples of 8 bits, such as pixels.
    pub bytes: Vec<u8>,
    /// Real samples, such as ranges.
    pub values: Vec<f32>,
    /// The position of the first sample and the step to the next, where those can differ from frame to frame.
    pub start: f64,
    pub step: f64,
}

/// A [`Signal`] without its empty fields.
#[derive(Serialize, Deserialize)]
enum SavedSignal {
    Bytes(#[serde(with = "serde_bytes")] Vec<u8>),
    Values(Vec<f32>),
    Ranges { start: f64, step: f64, values: Vec<f32> },
}

impl From<Signal> for SavedSignal {
    fn from(Signal { bytes, values, start, step }: Signal) -> Self {
        match (bytes.is_empty(), start != 0.0 || step != 0.0) {
            (false, _) => Self::Bytes(bytes),
            (true, false) => Self::Values(values),
            (true, true) => Self::Ranges { start, step, values },
        }
    }
}

impl From<SavedSignal> for Signal {
    fn from(saved: SavedSignal) -> Self {
        match saved {
            SavedSignal::Bytes(bytes) => Self { bytes, ..Self::default() },
            SavedSignal::Values(values) => Self { values, ..Self::default() },
            SavedSignal::Ranges { start, step, values } => Self { values, start, step, ..Self::default() },
        }
    }
}

/// How a frame is changed before its points are taken, to make another training example of it.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Variation {
    /// Where to look from, relative to where the frame was taken. Only a sensor that measures ranges can do that.
    pub ahead: f64,
    pub left: f64,
    /// Radians, anticlockwise.
    pub turn: f64,
    /// Seeds a random disturbance of a kind that the sensor meets in the field, such as noise or a passer-by.
    pub disturbance: Option<u64>,
}
