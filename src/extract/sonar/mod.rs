//! A sonar: a ping becomes its envelope, and then points `(time, slope)`.

mod alignment;
mod band;
mod disturbance;
mod envelope;
mod gain;
mod profile;
mod response;
mod settings;
pub(super) mod slopes;
pub(super) mod smoothing;
mod start;
mod sweep;
mod timing;

use envelope::{Envelope, Window};
pub(crate) use profile::Profile;
use timing::Timing;

use super::device::{Device, Pipeline};
use super::error::check_range;
use super::{Alternatives, Config, Error, Points, Pulse, Signal, Tuning, Variation};
use crate::input::{Frame, Sensor, Waveform};
use crate::simd::vectorised;

/// The fewest and the most samples kept of an envelope.
const LENGTHS: (usize, usize) = (32, 4096);

/// A waveform this many times as long as a ping holds more than one.
const MOST_PING_LENGTHS: f64 = 1.9;

/// The rate and the seconds of the first training ping. A signal's `values` are the envelope of each channel in turn.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Sonar {
    pub sample_rate: f64,
    pub ping_length: f64,
    pub channels: usize,
    /// `None` in a model of format 1.
    pub profile: Option<Profile>,
}

impl Sonar {
    pub(super) fn of(ping: &Waveform) -> Self {
        Self {
            sample_rate: ping.sample_rate(),
            ping_length: ping.duration(),
            channels: ping.channels().len(),
            profile: Some(Profile::of(ping)),
        }
    }

    pub(crate) fn envelopes<'a>(&self, signal: &'a Signal) -> impl Iterator<Item = &'a [f32]> + use<'a> {
        signal.values.chunks_exact((signal.values.len() / self.channels).max(1))
    }

    /// Whether its envelopes come from a matched filter, and still hold the transmit pulse.
    pub(super) fn compresses_pulse(&self, config: &Config) -> bool {
        (config.transmitted().is_some() || !self.profile(config).sweep.is_empty())
            && config.blank.is_none_or(|blank| blank == 0.0)
    }

    fn profile(&self, config: &Config) -> Profile {
        self.profile.as_ref().map(|profile| profile.under(config)).unwrap_or_default()
    }

    fn window(&self, config: &Config) -> Window {
        Window { duration: config.duration.unwrap_or(self.ping_length), sample_rate: self.sample_rate }
    }

    fn envelope_length(&self, config: &Config) -> usize {
        ((self.window(config).duration * self.sample_rate).round() as usize).clamp(LENGTHS.0, LENGTHS.1)
    }
}

impl Device for Sonar {
    fn sensor(&self) -> Sensor {
        Sensor::Sonar
    }

    fn check(&self, config: &Config) -> Result<(), Error> {
        check_range("sample_rate", Some(self.sample_rate), 1e-3..=1e12)?;
        check_range("duration", Some(self.ping_length), 1e-12..=1e12)?;
        check_range("duration", config.duration, 1e-12..=1e12)?;
        check_range("channels", Some(self.channels as f64), 1.0..=Waveform::MAX_CHANNELS as f64)?;
        if let Some(profile) = &self.profile {
            profile.check(self.sample_rate, self.envelope_length(config))?;
        }
        config.check_sonar(self.window(config))
    }

    fn complete(&self, config: &mut Config) {
        config.duration.get_or_insert(self.ping_length);
    }

    fn signal_difference(&self, old: &Config, new: &Config) -> Option<&'static str> {
        new.envelope_difference(old)
    }

    fn adapt(&mut self, signals: &[&Signal]) {
        let firsts: Vec<_> = signals.iter().filter_map(|signal| self.envelopes(signal).next()).collect();
        if let Some(profile) = &mut self.profile {
            profile.adapt(&firsts);
        }
    }

    fn views(&self, config: &Config) -> Vec<Points> {
        let (length, duration) = (self.envelope_length(config), self.window(config).duration);
        vec![slopes::views(config, &self.profile(config), length, duration); self.channels].concat()
    }

    fn accepts(&self, config: &Config, signal: &Signal) -> bool {
        signal.values.len() == self.channels * self.envelope_length(config)
            && signal.values.iter().all(|level| level.is_finite())
    }

    fn tuning(&self, config: &Config) -> Tuning {
        let alternatives = |shapes| Some(Alternatives { details: [0.5, 2.0], shapes });
        let usual = Tuning {
            shapes: vec![vec![2, 1], vec![8, 1], vec![32, 1]],
            alternatives: alternatives(vec![vec![0, 0], vec![2, 1], vec![8, 1]]),
            is_sensitive_to_gaps: true,
            remedy_for_one_frame: Some("split a long recording with the option `ping_period`"),
            ..Tuning::default()
        };
        match self.profile(config) {
            // Aligned reflections repeat to the cell, and wider boxes only blur them.
            Profile { is_reverberant: true, .. } => Tuning {
                shapes: vec![vec![0, 0], vec![4, 1]],
                alternatives: alternatives(vec![vec![2, 1], vec![8, 1]]),
                copies: 2,
                disturbed_share: 0.5,
                ..usual
            },
            Profile { band: Some(_), .. } => {
                Tuning { shapes: vec![vec![4, 1], vec![16, 1]], disturbed_share: 0.5, ..usual }
            }
            _ => usual,
        }
    }

    #[cfg(feature = "report")]
    fn likeness(&self, config: &Config, signal: &Signal) -> Option<Frame> {
        let levels = self.envelopes(signal).next()?.to_vec();
        Waveform::new(levels.len() as f64 / config.duration?, levels).ok().map(Frame::Waveform)
    }

    fn pipeline(&self, config: &Config) -> Box<dyn Pipeline> {
        let profile = self.profile(config);
        let sweep = Pulse::Samples { sample_rate: self.sample_rate, samples: profile.sweep.clone() };
        let pulse = if profile.sweep.is_empty() { config.pulse.clone() } else { Some(sweep) };
        let envelope = Envelope::new(&Config { band: config.band.or(profile.band), pulse, ..config.clone() });
        let (timing, slopes) = Default::default();
        Box::new(Steps { sonar: self.clone(), config: config.clone(), profile, envelope, timing, slopes })
    }
}

#[derive(Debug)]
struct Steps {
    sonar: Sonar,
    config: Config,
    /// The part of the sonar's that applies under the config.
    profile: Profile,
    envelope: Envelope,
    timing: Timing,
    slopes: slopes::Scratch,
}

impl Pipeline for Steps {
    fn reduce(&mut self, frame: &Frame, signal: &mut Signal) -> Result<(), Error> {
        let Frame::Waveform(ping) = frame else {
            return Err(Error::Sensor { expected: Sensor::Sonar, found: frame.sensor() });
        };
        let window = self.sonar.window(&self.config);
        let expected = window.duration.max(self.sonar.ping_length);
        if ping.duration() > MOST_PING_LENGTHS * expected {
            return Err(Error::TooLong { expected, found: ping.duration() });
        }
        if ping.channels().len() < self.sonar.channels {
            return Err(Error::Channels { expected: self.sonar.channels, found: ping.channels().len() });
        }
        let length = self.sonar.envelope_length(&self.config);
        signal.values.resize(self.sonar.channels * length, 0.0);
        for (samples, levels) in ping.channels().zip(signal.values.chunks_exact_mut(length)) {
            self.envelope.trace(samples, ping.sample_rate(), window, levels);
        }
        Ok(())
    }

    fn points(&mut self, signal: &Signal, from: Variation, views: &mut [Points]) {
        vectorised(
            #[inline(always)]
            || {
                let of_channels = views.chunks_exact_mut(views.len() / self.sonar.channels);
                // The channels share a trigger, so the first one times them all.
                let mut delay = None;
                for (envelope, views) in self.sonar.envelopes(signal).zip(of_channels) {
                    let envelope = self.timing.apply(&self.profile, envelope, from.disturbance, &mut delay);
                    self.slopes.points(&self.config, &self.profile, envelope, views);
                }
            },
        );
    }
}
