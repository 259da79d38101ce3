//! Converts model format 2 to and from today's types. Its training frames are stored as in format 1.

pub(in crate::landmarks) mod mapper;
mod site;
mod tables;
mod types;

use std::borrow::Cow;

use super::convert::same_fields;
use super::{Sections, v1};
use crate::extract::camera::Camera;
use crate::extract::echoes::Echoes;
use crate::extract::laser::{Laser, Limits};
use crate::extract::lidar::Lidar;
use crate::extract::ring::Ring;
use crate::extract::sonar::{Profile, Sonar};
use crate::extract::{AnyDevice, Config as ExtractConfig, Search, Stage};
use crate::landmarks::error::{Error, damaged};
use crate::landmarks::lookup::{LANES, Row, Tables};
use crate::landmarks::map::Layout;
use crate::landmarks::model::{Origin, Parts, Settings, Weights};
use crate::landmarks::rejection::Rejection;
use crate::learn::Learner;

type Decoded = (Settings, Layout, Weights<Tables>);

pub(super) fn encode(parts: &Parts) -> Result<Sections<'_>, Error> {
    let settings = types::Settings { base: v1::freeze(&parts.settings), added: added(&parts.settings) };
    let mut pieces = Vec::new();
    let weights = match &parts.weights {
        Weights::Tables(matcher) => types::Weights::Tables(tables::freeze(&matcher.tables, &mut pieces)),
        Weights::Learner(learner) => {
            let mut bytes = learner.to_bytes()?;
            let length = bytes.len();
            bytes.resize(length.next_multiple_of(LANES), 0);
            pieces.push(Cow::Owned(bytes));
            types::Weights::Learner { length: length as u64 }
        }
    };
    let site = parts.site.as_ref().map(|site| site::freeze(site, &mut pieces));
    let places = types::Places { layout: parts.map.layout.clone().into(), weights, site };
    Ok((
        serde_json::to_vec(&settings).map_err(damaged)?,
        postcard::to_stdvec(&places).map_err(damaged)?,
        pieces,
    ))
}

pub(super) fn decode(
    settings: &[u8],
    places: &[u8],
    mut entries: Vec<Row>,
) -> Result<(Decoded, Option<site::Frozen>), Error> {
    let types::Settings { base, added } = serde_json::from_slice(settings).map_err(damaged)?;
    let types::Places { layout, weights, site } = postcard::from_bytes(places).map_err(damaged)?;
    let site = site.map(|site| site::Frozen::new(site, &mut entries)).transpose()?;
    let weights = match weights {
        types::Weights::Tables(tables) => Weights::Tables(tables::thaw(tables, &mut entries)?),
        types::Weights::Learner { length } => {
            let bytes = usize::try_from(length).ok().and_then(|it| bytemuck::cast_slice(&entries).get(..it));
            let learner = Learner::from_bytes(bytes.ok_or_else(|| damaged("its learner is cut short"))?);
            Weights::Learner(Box::new(learner.map_err(|cause| Error::Format(cause.to_string()))?))
        }
    };
    Ok(((with_added(v1::thaw(base)?, added)?, layout.into(), weights), site))
}

/// The settings that format 1 has no place for.
fn added(settings: &Settings) -> types::Added {
    let (config, device) = settings.stage.parts();
    let extract = |config: &ExtractConfig| types::ExtractConfig { steps: config.steps };
    let device = match device.clone() {
        AnyDevice::Camera(Camera { width: _, height: _, is_tolerant }) => {
            types::Device::Camera { is_tolerant }
        }
        AnyDevice::Sonar(Sonar { sample_rate: _, ping_length: _, channels, profile }) => {
            types::Device::Sonar { channels, profile: profile.map(Into::into) }
        }
        AnyDevice::Echoes(Echoes { sonar: Sonar { channels, profile, .. }, width, span, longest_lag }) => {
            types::Device::Echoes { channels, profile: profile.map(Into::into), width, span, longest_lag }
        }
        AnyDevice::Ring(Ring { bearings, cone, nearest, reach: _ }) => {
            types::Device::Ring { bearings, cone, nearest }
        }
        AnyDevice::Lidar(Lidar { reach: _, full_circle: _ }) => types::Device::Lidar,
        AnyDevice::Laser(Laser { reach: _, full_circle: _, limits }) => {
            types::Device::Laser { limits: limits.map(Into::into) }
        }
    };
    let rejection = match settings.calibration.rejection {
        Rejection::None => types::Rejection::None,
        Rejection::Picture { chance, usual } => types::Rejection::Picture { chance, usual },
        Rejection::Echo { least } => types::Rejection::Echo { least },
        Rejection::Scan => types::Rejection::Scan,
    };
    types::Added {
        chosen: extract(&settings.chosen.extract),
        extract: extract(config),
        device,
        rejection,
        own_contrast: settings.origin.own_contrast,
        topic: settings.origin.topic.clone(),
        is_tracked: settings.origin.is_tracked,
    }
}

/// The reverse of [`added`].
fn with_added(mut settings: Settings, added: types::Added) -> Result<Settings, Error> {
    let types::Added { chosen, extract, device, rejection, own_contrast, topic, is_tracked } = added;
    settings.origin = Origin { own_contrast, topic, is_tracked, ..settings.origin };
    let extended =
        |base: &ExtractConfig, types::ExtractConfig { steps }| ExtractConfig { steps, ..base.clone() };
    let (config, base) = settings.stage.parts();
    let device = match (base.clone(), device) {
        (AnyDevice::Camera(camera), types::Device::Camera { is_tolerant }) => {
            if let Search::Shifts { is_tall } = &mut settings.learning.search {
                *is_tall = is_tolerant;
            }
            AnyDevice::Camera(Camera { is_tolerant, ..camera })
        }
        (AnyDevice::Sonar(sonar), types::Device::Sonar { channels, profile }) => {
            AnyDevice::Sonar(Sonar { channels, profile: profile.map(Into::into), ..sonar })
        }
        (AnyDevice::Sonar(sonar), types::Device::Echoes { channels, profile, width, span, longest_lag }) => {
            let sonar = Sonar { channels, profile: profile.map(Into::into), ..sonar };
            AnyDevice::Echoes(Echoes { sonar, width, span, longest_lag })
        }
        (AnyDevice::Laser(laser), types::Device::Ring { bearings, cone, nearest }) => {
            AnyDevice::Ring(Ring { bearings, cone, nearest, reach: laser.reach as f32 })
        }
        (AnyDevice::Laser(Laser { reach, full_circle, .. }), types::Device::Lidar) => {
            AnyDevice::Lidar(Lidar { reach, full_circle })
        }
        (AnyDevice::Laser(laser), types::Device::Laser { limits }) => {
            AnyDevice::Laser(Laser { limits: limits.map(Into::into), ..laser })
        }
        _ => return Err(damaged("its settings are for two sensors")),
    };
    settings.stage = Stage::new(extended(config, extract), device).map_err(damaged)?;
    settings.chosen.extract = extended(&settings.chosen.extract, chosen);
    settings.calibration.rejection = match rejection {
        types::Rejection::None => Rejection::None,
        types::Rejection::Picture { chance, usual } => Rejection::Picture { chance, usual },
        types::Rejection::Echo { least } => Rejection::Echo { least },
        types::Rejection::Scan => Rejection::Scan,
    };
    Ok(settings)
}

same_fields!(Profile = types::Profile: band, sweep, pulse, is_reverberant);
same_fields!(Limits = types::Limits: nearest, farthest);
