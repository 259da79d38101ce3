//! A sonar: a ping becomes its envelope, and then points `(time, slope)`.

mod envelope;
pub(super) mod fine;
mod gain;
mod pulse;
mod response;
mod settings;
mod slopes;
mod smoothing;

use envelope::{Envelope, Window};
pub use pulse::{Chirp, Pulse};

use super::device::{Device, Pipeline};
use super::error::check_range;
use super::{Config, Error, Points, Search, Signal, Tuning, Variation};
use crate::input::{Frame, Sensor, Waveform};
use crate::simd::vectorised;

/// The fewest and the most samples kept of an envelope.
const LENGTHS: (usize, usize) = (32, 4096);

/// A waveform this many times as long as a ping holds more than one.
const MOST_PING_LENGTHS: f64 = 1.9;

/// The rate and the seconds of the first training ping. A signal's `values` are a ping's envelope.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Sonar {
    pub sample_rate: f64,
    pub ping_length: f64,
}

impl Sonar {
    pub(super) fn of(ping: &Waveform) -> Self {
        Self { sample_rate: ping.sample_rate(), ping_length: ping.duration() }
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
        config.check_sonar(self.window(config))
    }

    fn complete(&self, config: &mut Config) {
        config.duration.get_or_insert(self.ping_length);
    }

    fn signal_difference(&self, old: &Config, new: &Config) -> Option<&'static str> {
        new.envelope_difference(old)
    }

    fn views(&self, config: &Config) -> Vec<Points> {
        slopes::views(config, self.envelope_length(config))
    }

    fn accepts(&self, config: &Config, signal: &Signal) -> bool {
        signal.values.len() == self.envelope_length(config)
            && signal.values.iter().all(|level| level.is_finite())
    }

    fn tuning(&self, _: &Config) -> Tuning {
        Tuning {
            search: Search::Fixed,
            shapes: vec![vec![2, 1], vec![8, 1], vec![32, 1]],
            passes: 10,
            margin: 0.0,
            copies: 1,
            disturbed_share: 0.0,
            other_details: [0.5, 2.0],
            other_shapes: vec![vec![0, 0], vec![2, 1], vec![8, 1]],
            sees_all_round: false,
            varies_between_runs: false,
            is_sensitive_to_gaps: true,
            remedy_for_one_frame: Some("split a long recording with `RunOptions::ping_period`"),
        }
    }

    fn pipeline(&self, config: &Config) -> Box<dyn Pipeline> {
        let (envelope, slopes) = (Envelope::new(config), slopes::Scratch::default());
        Box::new(Steps { sonar: *self, config: config.clone(), envelope, slopes })
    }
}

#[derive(Debug)]
struct Steps {
    sonar: Sonar,
    config: Config,
    envelope: Envelope,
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
        signal.values.resize(self.sonar.envelope_length(&self.config), 0.0);
        self.envelope.trace(ping, window, &mut signal.values);
        Ok(())
    }

    fn points(&mut self, signal: &Signal, _: Variation, views: &mut [Points]) {
        vectorised(
            #[inline(always)]
            || self.slopes.points(&self.config, &signal.values, views),
        );
    }
}
