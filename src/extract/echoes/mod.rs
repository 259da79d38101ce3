//! A sonar on the move, whose pings are a few separate echoes. Each becomes a point, however narrow it is.

mod peaks;
mod views;

use peaks::{Echo, MOST_ECHOES};

use super::device::{Device, Pipeline};
use super::error::check_range;
use super::sonar::Sonar;
use super::{Config, Error, Points, Signal, Tuning, Variation, quantile};
use crate::input::{Frame, Sensor};

/// The fewest and the most pairs of training pings looked at.
const PAIRS: (usize, usize) = (8, 100);
/// A usual ping must have this many echoes in a channel.
const FEWEST_ECHOES: f32 = 1.0;
/// Within a quarter of a radius, an echo must usually move by this many of its widths.
const LEAST_MOVE: f32 = 1.0;
/// The lag axis covers this many times the usual lag between channels.
const LAG_ROOM: f32 = 1.5;

/// A signal's `values` are its [`Echo`]s, by channel and then by time.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Echoes {
    /// It makes the envelopes in which the echoes are found.
    pub sonar: Sonar,
    /// An echo's width, in samples of an envelope.
    pub width: f32,
    /// The time that takes in nearly all echoes, as a share of the ping.
    pub span: f32,
    /// The most time between one echo in neighbouring channels, as a share of the ping.
    pub longest_lag: f32,
}

impl Echoes {
    /// `None` unless the echoes are separate, and move too far for the slopes of one ping to meet its neighbour's.
    pub(super) fn of(sonar: &Sonar, config: &Config, neighbours: &[[&Signal; 2]]) -> Option<Self> {
        if !sonar.compresses_pulse(config) || neighbours.len() < PAIRS.0 {
            return None;
        }
        let pairs = || neighbours.iter().step_by(neighbours.len().div_ceil(PAIRS.1));
        let firsts = || pairs().filter_map(|pair| sonar.envelopes(pair[0]).next());
        let (width, length) =
            (quantile(firsts().map(peaks::width), 0.5)?.max(1.0), firsts().next()?.len() as f32);
        let device = Self { sonar: sonar.clone(), width, span: 1.0, longest_lag: 1.0 };
        let listed = |signal: &Signal| {
            let mut echoes = Vec::new();
            device.list(signal, &mut Vec::new(), &mut echoes);
            echoes.as_chunks().0.to_vec()
        };
        let pings: Vec<[Vec<Echo>; 2]> = pairs().map(|pair| pair.map(listed)).collect();
        // From each echo of the first ping to the nearest in one of the pair, so many channels on.
        let usual_lag = |other: usize, channels_on: f32| {
            let lags = pings.iter().flat_map(|pair| {
                pair[0].iter().filter_map(move |&[channel, time, _]| {
                    views::lag(time, pair[other].iter().filter(|echo| echo[0] == channel + channels_on))
                })
            });
            quantile(lags.map(f32::abs), 0.5)
        };
        let count = quantile(pings.iter().map(|pair| pair[0].len() as f32 / sonar.channels as f32), 0.5)?;
        let moves = usual_lag(1, 0.0)? * length > LEAST_MOVE * width;
        let span = quantile(pings.iter().flat_map(|pair| &pair[0]).map(|echo| echo[1]), 0.98)?;
        let longest_lag = (LAG_ROOM * usual_lag(0, 1.0).unwrap_or(0.0)).max(width / length).min(1.0);
        (moves && (FEWEST_ECHOES..MOST_ECHOES as f32).contains(&count)).then_some(Self {
            span,
            longest_lag,
            ..device
        })
    }

    /// The share of the ping at which a cell of a view lies.
    #[cfg(feature = "report")]
    pub(crate) fn time_of(&self, view: &Points, cell: usize) -> f32 {
        self.span * ((cell / view.sizes()[1]) as f32 / (view.sizes()[0] - 1) as f32).powi(2)
    }

    fn list(&self, envelopes: &Signal, scratch: &mut Vec<u32>, echoes: &mut Vec<f32>) {
        echoes.clear();
        for (channel, levels) in self.sonar.envelopes(envelopes).enumerate() {
            peaks::add_echoes(channel, levels, self.width, scratch, echoes);
        }
    }
}

impl Device for Echoes {
    fn sensor(&self) -> Sensor {
        Sensor::Sonar
    }

    fn check(&self, config: &Config) -> Result<(), Error> {
        config.refuse_plain_derivative("a model of separate echoes")?;
        check_range("width", Some(self.width.into()), 1.0..=4096.0)?;
        check_range("span", Some(self.span.into()), 1e-6..=1.0)?;
        check_range("longest_lag", Some(self.longest_lag.into()), 1e-6..=1.0)?;
        self.sonar.check(config)
    }

    fn complete(&self, config: &mut Config) {
        self.sonar.complete(config);
    }

    fn signal_difference(&self, old: &Config, new: &Config) -> Option<&'static str> {
        self.sonar.signal_difference(old, new)
    }

    fn convert(&self, signal: &mut Signal) {
        self.list(&std::mem::take(signal), &mut Vec::new(), &mut signal.values);
    }

    fn views(&self, config: &Config) -> Vec<Points> {
        views::empty(config, self.sonar.channels)
    }

    fn accepts(&self, _: &Config, signal: &Signal) -> bool {
        let (channels, (echoes, rest)) = (self.sonar.channels, signal.values.as_chunks());
        let is_sound = |&[channel, time, strength]: &Echo| {
            (0.0..channels as f32).contains(&channel)
                && [time, strength].iter().all(|it| (0.0..=1.0).contains(it))
        };
        rest.is_empty() && echoes.len() <= channels * MOST_ECHOES && echoes.iter().all(is_sound)
    }

    fn tuning(&self, config: &Config) -> Tuning {
        Tuning {
            shapes: vec![vec![0, 0]],
            step: 0.25,
            passes: 10,
            is_sparse: true,
            copies: 2,
            disturbed_share: 1.0,
            alternatives: None,
            is_sensitive_to_gaps: false,
            ..self.sonar.tuning(config)
        }
    }

    #[cfg(feature = "report")]
    fn likeness(&self, config: &Config, signal: &Signal) -> Option<Frame> {
        let mut levels = vec![0.0; 256];
        for &[_, time, strength] in signal.values.as_chunks().0 {
            levels[(time * 255.0) as usize] = strength;
        }
        crate::input::Waveform::new(levels.len() as f64 / config.duration?, levels).ok().map(Frame::Waveform)
    }

    fn pipeline(&self, config: &Config) -> Box<dyn Pipeline> {
        let (envelopes, scratch) = Default::default();
        Box::new(Steps { device: self.clone(), sonar: self.sonar.pipeline(config), envelopes, scratch })
    }
}

#[derive(Debug)]
struct Steps {
    device: Echoes,
    sonar: Box<dyn Pipeline>,
    envelopes: Signal,
    scratch: Vec<u32>,
}

impl Pipeline for Steps {
    fn reduce(&mut self, frame: &Frame, signal: &mut Signal) -> Result<(), Error> {
        self.sonar.reduce(frame, &mut self.envelopes)?;
        // Room for every echo, so that a later ping with more allocates nothing.
        signal.values.clear();
        signal.values.reserve(3 * MOST_ECHOES * self.device.sonar.channels);
        self.device.list(&self.envelopes, &mut self.scratch, &mut signal.values);
        Ok(())
    }

    fn points(&mut self, signal: &Signal, from: Variation, views: &mut [Points]) {
        let Echoes { ref sonar, span, longest_lag, .. } = self.device;
        views::fill(
            sonar.channels,
            [span, longest_lag],
            signal.values.as_chunks().0,
            from.disturbance,
            views,
        );
    }
}
