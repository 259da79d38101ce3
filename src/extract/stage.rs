//! Everything that decides a frame's points: the user's settings, and what training saw of the sensor.

use super::camera::Camera;
use super::device::{Device, Pipeline};
use super::echoes::Echoes;
use super::laser::Laser;
use super::lidar::Lidar;
use super::ring::Ring;
use super::sonar::Sonar;
use super::{Config, Error, Points, Signal, Tuning};
use crate::input::{Frame, Sensor};

/// The list of sensors.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum AnyDevice {
    Camera(Camera),
    Sonar(Sonar),
    /// A sonar that training found to be moving among separate echoes.
    Echoes(Echoes),
    Laser(Laser),
    /// A laser that training found to have only a few beams.
    Ring(Ring),
    Lidar(Lidar),
}

impl AnyDevice {
    fn of(frame: &Frame) -> Self {
        match frame {
            Frame::Image(image) => Self::Camera(Camera::of(image)),
            Frame::Waveform(ping) => Self::Sonar(Sonar::of(ping)),
            Frame::Scan(scan) => Self::Laser(Laser::of(scan)),
            Frame::Cloud(cloud) => Self::Lidar(Lidar::of(cloud)),
        }
    }

    fn get(&self) -> &dyn Device {
        match self {
            Self::Camera(camera) => camera,
            Self::Sonar(sonar) => sonar,
            Self::Echoes(echoes) => echoes,
            Self::Laser(laser) => laser,
            Self::Ring(ring) => ring,
            Self::Lidar(lidar) => lidar,
        }
    }

    fn get_mut(&mut self) -> &mut dyn Device {
        match self {
            Self::Camera(camera) => camera,
            Self::Sonar(sonar) => sonar,
            Self::Echoes(echoes) => echoes,
            Self::Laser(laser) => laser,
            Self::Ring(ring) => ring,
            Self::Lidar(lidar) => lidar,
        }
    }
}

/// Checked extraction settings for one sensor. A model holds the one that it was trained with.
#[derive(Debug, Clone, PartialEq)]
pub struct Stage {
    config: Config,
    device: AnyDevice,
}

impl Stage {
    /// Settings for frames like this one. Frames of another size, rate or beam count still fit.
    ///
    /// # Errors
    /// If a setting is out of range, or is for another sensor.
    pub fn for_frame(config: &Config, frame: &Frame) -> Result<Self, Error> {
        Self::new(config.clone(), AnyDevice::of(frame))
    }

    pub(crate) fn new(config: Config, device: AnyDevice) -> Result<Self, Error> {
        config.check(device.get().sensor())?;
        device.get().check(&config)?;
        Ok(Self { config, device })
    }

    /// What [`new`](Self::new) was given, for saving.
    pub(crate) fn parts(&self) -> (&Config, &AnyDevice) {
        (&self.config, &self.device)
    }

    /// The kind of device whose frames it takes.
    pub fn sensor(&self) -> Sensor {
        self.device.get().sensor()
    }

    /// The settings, with those that came from the frames filled in.
    pub fn config(&self) -> Config {
        let mut config = self.config.clone();
        self.device.get().complete(&mut config);
        config
    }

    /// The same sensor under other settings. Signals that were made before must stay valid, so some cannot change.
    pub(crate) fn with_config(&self, config: Config) -> Result<Self, Error> {
        let stage = Self::new(config, self.device.clone())?;
        if let Some(key) = self.device.get().signal_difference(&self.config(), &stage.config()) {
            let problem = "cannot change once a model is trained; keep the value in the model's config, or train a new one";
            return Err(Error::Setting { key, problem: problem.into() });
        }
        Ok(stage)
    }

    /// Revises what the first frame showed, and may find that the sensor is of a more particular kind. `neighbours`
    /// are pairs of signals about a quarter of a radius apart. Earlier signals must then be [converted](Self::convert).
    pub(crate) fn adapt(&mut self, signals: &[&Signal], neighbours: &[[&Signal; 2]]) {
        self.device.get_mut().adapt(signals);
        let particular = match &self.device {
            _ if self.config.needs_plain_derivative().is_some() => None,
            AnyDevice::Sonar(sonar) => Echoes::of(sonar, &self.config, neighbours).map(AnyDevice::Echoes),
            AnyDevice::Laser(laser) => Ring::of(laser, signals).map(AnyDevice::Ring),
            AnyDevice::Camera(_) | AnyDevice::Echoes(_) | AnyDevice::Ring(_) | AnyDevice::Lidar(_) => None,
        };
        if let Some(device) = particular.filter(|it| it.get().check(&self.config).is_ok()) {
            self.device = device;
        }
    }

    /// Makes a signal from before [`adapt`](Self::adapt) into the one that its frame would give now.
    pub(crate) fn convert(&self, signal: &mut Signal) {
        self.device.get().convert(signal);
    }

    /// The channels of a ping that it uses.
    #[cfg(feature = "files")]
    pub(crate) fn channels(&self) -> usize {
        match &self.device {
            AnyDevice::Sonar(sonar) | AnyDevice::Echoes(Echoes { sonar, .. }) => sonar.channels,
            AnyDevice::Camera(_) | AnyDevice::Laser(_) | AnyDevice::Ring(_) | AnyDevice::Lidar(_) => 1,
        }
    }

    pub(crate) fn camera(&self) -> Option<&Camera> {
        if let AnyDevice::Camera(camera) = &self.device { Some(camera) } else { None }
    }

    pub(crate) fn views(&self) -> Vec<Points> {
        self.device.get().views(&self.config)
    }

    pub(crate) fn accepts(&self, signal: &Signal) -> bool {
        self.device.get().accepts(&self.config, signal)
    }

    pub(crate) fn is_noise(&self, signal: &Signal) -> bool {
        self.device.get().is_noise(signal)
    }

    pub(super) fn usual_tuning(&self) -> Tuning {
        self.device.get().tuning(&self.config)
    }

    pub(crate) fn ranging(&self) -> Option<super::Ranging> {
        self.device.get().ranging(&self.config)
    }

    pub(crate) fn hits(&self, signal: &Signal) -> Vec<rustfft::num_complex::Complex32> {
        self.device.get().hits(signal)
    }

    #[cfg(feature = "report")]
    pub(crate) fn likeness(&self, signal: &Signal) -> Option<Frame> {
        self.device.get().likeness(&self.config(), signal)
    }

    pub(super) fn pipeline(&self) -> Box<dyn Pipeline> {
        self.device.get().pipeline(&self.config)
    }
}

/// Saves a stage as its [parts](Stage::parts), and checks them when they are read.
pub(crate) mod saved_stage {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

    use super::Stage;

    pub fn serialize<S: Serializer>(stage: &Stage, out: S) -> Result<S::Ok, S::Error> {
        stage.parts().serialize(out)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(source: D) -> Result<Stage, D::Error> {
        let (config, device) = Deserialize::deserialize(source)?;
        Stage::new(config, device).map_err(Error::custom)
    }
}
