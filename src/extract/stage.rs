//! Everything that decides a frame's points: the user's choices, and what was learned of the sensor.

use serde::{Deserialize, Serialize};

use super::config::within;
use super::waveform::Window;
use super::{Config, Error, Points, Signal, image, scan, waveform};
use crate::input::{Frame, Sensor};

/// Checked extraction settings for one sensor. A model holds the one that it was trained with.
#[derive(Debug, Clone, PartialEq)]
pub struct Stage {
    pub(super) config: Config,
    pub(super) device: Device,
}

/// What the training frames showed of the sensor.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Device {
    /// The working size.
    Camera {
        width: usize,
        height: usize,
    },
    Sonar {
        sample_rate: f64,
        ping_length: f64,
    },
    Laser {
        reach: f64,
        full_circle: bool,
    },
}

/// The reach of a laser that has yet to see anything.
const USUAL_REACH: f64 = 20.0;

impl Stage {
    /// Settings for frames like this one. Frames of another size, rate or beam count still fit.
    ///
    /// # Errors
    /// If a setting is out of range, or is for another sensor.
    pub fn for_frame(config: &Config, frame: &Frame) -> Result<Self, Error> {
        let device = match frame {
            Frame::Image(image) => {
                let (width, height) = image::working_size(image.width(), image.height());
                Device::Camera { width, height }
            }
            Frame::Waveform(ping) => {
                Device::Sonar { sample_rate: ping.sample_rate(), ping_length: ping.duration() }
            }
            Frame::Scan(scan) => Device::Laser {
                reach: scan::reach_of(scan.ranges().iter().copied()).unwrap_or(USUAL_REACH),
                full_circle: scan.is_full_circle(),
            },
        };
        Self::checked(config.clone(), device)
    }

    fn checked(config: Config, device: Device) -> Result<Self, Error> {
        match device {
            Device::Camera { width, height } => {
                within("width", Some(width as f64), image::MIN_SIDE as f64..=image::MAX_SIZE.0 as f64)?;
                within("height", Some(height as f64), image::MIN_SIDE as f64..=image::MAX_SIZE.1 as f64)?;
            }
            Device::Sonar { sample_rate, ping_length } => {
                within("sample_rate", Some(sample_rate), 1e-3..=1e12)?;
                within("duration", Some(ping_length), 1e-12..=1e12)?;
            }
            Device::Laser { reach, .. } => within("reach", Some(reach), 1e-6..=1e9)?,
        }
        let stage = Self { config, device };
        stage.config.check(stage.sensor())?;
        stage.window().map_or(Ok(()), |window| stage.config.check_sonar(window))?;
        Ok(stage)
    }

    /// The kind of device whose frames it takes.
    pub fn sensor(&self) -> Sensor {
        match self.device {
            Device::Camera { .. } => Sensor::Camera,
            Device::Sonar { .. } => Sensor::Sonar,
            Device::Laser { .. } => Sensor::Laser,
        }
    }

    /// The settings, with those that came from the frames filled in.
    pub fn config(&self) -> Config {
        let mut config = self.config.clone();
        match self.device {
            Device::Camera { .. } => {}
            Device::Sonar { ping_length, .. } => config.duration = config.duration.or(Some(ping_length)),
            Device::Laser { reach, .. } => config.reach = config.reach.or(Some(reach)),
        }
        config
    }

    /// The same sensor under other settings, which must leave its signals as they are.
    pub(crate) fn resumed(&self, config: Config) -> Result<Self, Error> {
        let stage = Self::checked(config, self.device)?;
        let colour = (stage.config.colour != self.config.colour).then_some("colour");
        if let Some(key) = colour.or(stage.config().envelope_difference(&self.config())) {
            let problem =
                "cannot change once a model is trained; keep what `info --config` prints, or train a new one"
                    .into();
            return Err(Error::Setting { key, problem });
        }
        Ok(stage)
    }

    /// Takes from a whole run what one frame can only hint at.
    pub(crate) fn adapt<'a>(&mut self, signals: impl Iterator<Item = &'a Signal>) {
        if let Device::Laser { reach, .. } = &mut self.device {
            let ranges = signals.flat_map(|signal| match signal {
                Signal::Ranges { ranges, .. } => ranges.iter().step_by(ranges.len() / 16 + 1),
                _ => [].iter().step_by(1),
            });
            *reach = scan::reach_of(ranges.copied()).unwrap_or(*reach);
        }
    }

    pub(crate) fn is_full_circle(&self) -> bool {
        matches!(self.device, Device::Laser { full_circle: true, .. })
    }

    /// `None` unless it is a sonar's.
    fn window(&self) -> Option<Window> {
        let Device::Sonar { sample_rate, ping_length } = self.device else { return None };
        Some(Window { duration: self.config.duration.unwrap_or(ping_length), sample_rate })
    }

    /// The samples kept of a ping's envelope.
    pub(super) fn envelope_length(&self, sample_rate: f64, ping_length: f64) -> usize {
        let samples = (self.config.duration.unwrap_or(ping_length) * sample_rate).round() as usize;
        samples.clamp(waveform::MIN_LENGTH, waveform::MAX_LENGTH)
    }

    /// The grids, empty.
    pub(crate) fn views(&self) -> Vec<Points> {
        match self.device {
            Device::Camera { .. } => image::views(&self.config),
            Device::Sonar { sample_rate, ping_length } => {
                waveform::views(&self.config, self.envelope_length(sample_rate, ping_length))
            }
            Device::Laser { .. } => scan::views(&self.config),
        }
    }
}

/// For `#[serde(with)]`, so that only a model can save a stage, and one that is read is checked.
pub(crate) mod saved {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

    use super::{Config, Device, Stage};

    #[derive(Serialize, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Saved {
        config: Config,
        device: Device,
    }

    pub fn serialize<S: Serializer>(stage: &Stage, serializer: S) -> Result<S::Ok, S::Error> {
        Saved { config: stage.config.clone(), device: stage.device }.serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Stage, D::Error> {
        let Saved { config, device } = Saved::deserialize(deserializer)?;
        Stage::checked(config, device).map_err(de::Error::custom)
    }
}
