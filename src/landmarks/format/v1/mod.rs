//! Converts model format 1 to and from today's types.

pub(in crate::landmarks) mod types;

use std::borrow::Cow;

use super::Sections;
use super::convert::{each, same_fields, same_variants};
use crate::extract::camera::Camera;
use crate::extract::echoes::Echoes;
use crate::extract::laser::Laser;
use crate::extract::lidar::Lidar;
use crate::extract::sonar::Sonar;
use crate::extract::{AnyDevice, Chirp, Config as ExtractConfig, Pulse, Rule, Search, Signal, Stage};
use crate::input::{Landmark, Pose, Sensor};
use crate::landmarks::calibration::{Calibration, Mode};
use crate::landmarks::config::{Config, LearnerConfig};
use crate::landmarks::error::{Error, damaged};
use crate::landmarks::learner_settings::LearnerSettings;
use crate::landmarks::lookup::{Centring, Row, Tables};
use crate::landmarks::map::{Basis, Layout, Location, Scale, Track};
use crate::landmarks::model::{Origin, Parts, Settings, Weights};
use crate::landmarks::rejection::Rejection;
use crate::landmarks::training_frame::TrainingFrame;
use crate::learn::Algorithm;

pub(super) fn encode(parts: &Parts) -> Result<Sections<'_>, Error> {
    let Weights::Tables(matcher) = &parts.weights else { return Err(damaged("format 1 holds only tables")) };
    let Tables { centring, scales, biases, entries, index: _ } = &matcher.tables;
    let places = types::Places {
        layout: parts.map.layout.clone().into(),
        centring: centring.clone().into(),
        scales: scales.clone(),
        biases: biases.clone(),
    };
    let settings = serde_json::to_vec(&freeze(&parts.settings)).map_err(damaged)?;
    Ok((
        settings,
        postcard::to_stdvec(&places).map_err(damaged)?,
        vec![Cow::Borrowed(bytemuck::cast_slice(entries))],
    ))
}

pub(super) fn decode(
    settings: &[u8],
    places: &[u8],
    entries: Vec<Row>,
) -> Result<(Settings, Layout, Weights<Tables>), Error> {
    let settings = serde_json::from_slice(settings).map_err(damaged)?;
    let types::Places { layout, centring, scales, biases } = postcard::from_bytes(places).map_err(damaged)?;
    let tables = Tables { centring: centring.into(), scales, biases, entries, index: None };
    Ok((thaw(settings)?, layout.into(), Weights::Tables(tables)))
}

/// Those of the settings that format 1 stores.
pub(super) fn freeze(settings: &Settings) -> types::Settings {
    let Settings { chosen, stage, learning, calibration, frames, origin } = settings.clone();
    let (config, device) = stage.parts();
    types::Settings {
        chosen: chosen.into(),
        stage: types::Stage { config: config.clone().into(), device: device.clone().into() },
        recipe: learning.into(),
        calibration: calibration.into(),
        frames,
        odometry: origin.odometry,
    }
}

/// The settings of a model of format 1.
pub(super) fn thaw(settings: types::Settings) -> Result<Settings, Error> {
    let types::Settings { chosen, stage, recipe, calibration, frames, odometry } = settings;
    Ok(Settings {
        chosen: chosen.into(),
        stage: Stage::new(stage.config.into(), stage.device.into()).map_err(damaged)?,
        learning: recipe.into(),
        calibration: calibration.into(),
        frames,
        origin: Origin { odometry, ..Origin::default() },
    })
}

/// The section of training frames.
pub(crate) fn encode_frames(sensor: Sensor, frames: &[&TrainingFrame]) -> Result<Vec<u8>, Error> {
    let frozen = |&frame: &&TrainingFrame| {
        let TrainingFrame { signal: Signal { bytes, values, start, step }, location, run } = frame.clone();
        let signal = match sensor {
            Sensor::Camera => types::Signal::Picture(bytes),
            Sensor::Sonar | Sensor::Lidar => types::Signal::Envelope(values),
            Sensor::Laser => types::Signal::Ranges { first: start, step, ranges: values },
        };
        types::Frame { signal, location: location.into(), run }
    };
    // A list is its length and then its items. They are written one at a time, so that they are never all copied.
    let mut bytes = postcard::to_stdvec(&frames.len()).map_err(damaged)?;
    for frame in frames {
        bytes.extend(postcard::to_stdvec(&frozen(frame)).map_err(damaged)?);
    }
    Ok(bytes)
}

/// Also gives the bytes that follow the frames.
pub(crate) fn decode_frames(section: &[u8]) -> Result<(Vec<TrainingFrame>, &[u8]), Error> {
    let live = |types::Frame { signal, location, run }| {
        let signal = match signal {
            types::Signal::Picture(bytes) => Signal { bytes, ..Signal::default() },
            types::Signal::Envelope(values) => Signal { values, ..Signal::default() },
            types::Signal::Ranges { first, step, ranges } => {
                Signal { values: ranges, start: first, step, ..Signal::default() }
            }
        };
        TrainingFrame { signal, location: location.into(), run }
    };
    let (frames, rest) = postcard::take_from_bytes::<Vec<_>>(section).map_err(damaged)?;
    Ok((frames.into_iter().map(live).collect(), rest))
}

same_fields!(Config = types::Config: extract = extract.into(), learner = learner.into());
same_fields!(ExtractConfig = types::ExtractConfig: rule = rule.into(), threshold, detail, colour, duration, channel,
    envelope, band, pulse = pulse.map(Into::into), chirp = chirp.map(Into::into), blank, spreading, absorption, reach;
    later steps = None);
same_fields!(Chirp = types::Chirp: from, to, duration);
same_fields!(LearnerConfig = types::LearnerConfig: algorithm = algorithm.map(Into::into), shapes, step, passes, margin,
    search, fit, memory_mb);
same_fields!(LearnerSettings = types::Recipe: algorithm = algorithm.into(), shapes, step, passes, margin,
    search = search.into(), centre, memory_mb);
same_fields!(Calibration = types::Calibration: mode = mode.into(), gain, threshold; later rejection = Rejection::None);
same_fields!(Layout = types::Layout: basis = basis.into(), scale = scale.into(), every, landmarks = each(landmarks),
    waypoints = each(waypoints), has_headings, tracks = each(tracks));
same_fields!(Scale = types::Scale: radius, turn);
same_fields!(Landmark = types::Landmark: name, pose = pose.map(Into::into));
same_fields!(Pose = types::Pose: position, heading);
same_fields!(Track = types::Track: stops = each(stops), pace);
same_fields!(Centring = types::Centring: means, normalise, familiar);

same_variants!(Rule = types::Rule: Tuned, Literal);
same_variants!(Algorithm = types::Algorithm: Gd, Egu, Eg, EgPlusMinus);
same_variants!(Mode = types::Mode: Direct, Absolute, Relative);
same_variants!(Basis = types::Basis: Poses, Order, Labels);

impl From<Search> for types::Search {
    fn from(search: Search) -> Self {
        match search {
            Search::Fixed => Self::Fixed,
            Search::Shifts { .. } => Self::Shifts,
            Search::Headings => Self::Headings,
        }
    }
}

impl From<types::Search> for Search {
    fn from(search: types::Search) -> Self {
        match search {
            types::Search::Fixed => Self::Fixed,
            types::Search::Shifts => Self::Shifts { is_tall: false },
            types::Search::Headings => Self::Headings,
        }
    }
}

impl From<Pulse> for types::Pulse {
    fn from(pulse: Pulse) -> Self {
        match pulse {
            Pulse::File(path) => Self::File(path),
            Pulse::Samples { sample_rate, samples } => Self::Samples { sample_rate, samples },
        }
    }
}

impl From<types::Pulse> for Pulse {
    fn from(pulse: types::Pulse) -> Self {
        match pulse {
            types::Pulse::File(path) => Self::File(path),
            types::Pulse::Samples { sample_rate, samples } => Self::Samples { sample_rate, samples },
        }
    }
}

/// A device that format 1 lacks gives the record that format 2 adds to.
impl From<AnyDevice> for types::Device {
    fn from(device: AnyDevice) -> Self {
        match device {
            AnyDevice::Camera(Camera { width, height, .. }) => Self::Camera { width, height },
            AnyDevice::Sonar(Sonar { sample_rate, ping_length, .. })
            | AnyDevice::Echoes(Echoes { sonar: Sonar { sample_rate, ping_length, .. }, .. }) => {
                Self::Sonar { sample_rate, ping_length }
            }
            AnyDevice::Laser(Laser { reach, full_circle, .. })
            | AnyDevice::Lidar(Lidar { reach, full_circle }) => Self::Laser { reach, full_circle },
            AnyDevice::Ring(ring) => Self::Laser { reach: ring.reach.into(), full_circle: false },
        }
    }
}

impl From<types::Device> for AnyDevice {
    fn from(device: types::Device) -> Self {
        match device {
            types::Device::Camera { width, height } => {
                Self::Camera(Camera { width, height, is_tolerant: false })
            }
            types::Device::Sonar { sample_rate, ping_length } => {
                Self::Sonar(Sonar { sample_rate, ping_length, channels: 1, profile: None })
            }
            types::Device::Laser { reach, full_circle } => {
                Self::Laser(Laser { reach, full_circle, limits: None })
            }
        }
    }
}

impl From<Location> for types::Location {
    fn from(location: Location) -> Self {
        match location {
            Location::At(pose) => Self::At(pose.into()),
            Location::Near(labels) => Self::Near(labels),
        }
    }
}

impl From<types::Location> for Location {
    fn from(location: types::Location) -> Self {
        match location {
            types::Location::At(pose) => Self::At(pose.into()),
            types::Location::Near(labels) => Self::Near(labels),
        }
    }
}
