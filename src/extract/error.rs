//! What can go wrong in turning a frame into points.

use std::ops::RangeInclusive;

use crate::input::Sensor;

/// Why a frame gave no points.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range, or is for another sensor.
    #[error("setting `extract.{key}` {problem}")]
    #[non_exhaustive]
    Setting {
        /// The setting's key in a config file.
        key: &'static str,
        /// What is allowed, and what was given.
        problem: String,
    },
    /// The frame is from another kind of sensor.
    #[error("this is a {found} frame, but the model is for a {expected}; each sensor needs its own model")]
    #[non_exhaustive]
    Sensor {
        /// What the stage was made for.
        expected: Sensor,
        /// What took the frame.
        found: Sensor,
    },
    /// A waveform is too long to be one ping.
    #[error(
        "the recording lasts {found:.4} s, but the model's pings last {expected:.4} s; \
         split it into pings with the option `ping_period`, in seconds or auto"
    )]
    #[non_exhaustive]
    TooLong {
        /// Seconds in a ping.
        expected: f64,
        /// Seconds in the waveform.
        found: f64,
    },
    /// A ping has fewer channels than the model was trained on.
    #[error(
        "the model was trained on {expected} channels, but the ping has {found}; \
         give it all of them, or train on one with the option `channel`"
    )]
    #[non_exhaustive]
    Channels {
        /// Channels in the training pings.
        expected: usize,
        /// Channels in this ping.
        found: usize,
    },
}

pub(super) fn check_range(
    key: &'static str,
    value: Option<f64>,
    range: RangeInclusive<f64>,
) -> Result<(), Error> {
    match value.filter(|value| !range.contains(value)) {
        Some(value) => {
            let problem = format!("must be from {:?} to {:?}, not {value:?}", range.start(), range.end());
            Err(Error::Setting { key, problem })
        }
        None => Ok(()),
    }
}
