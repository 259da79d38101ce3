//! Places a point wherever an envelope rises or falls steeply.

use super::Profile;
use super::smoothing::{self, REACH};
use crate::extract::resample::Resampler;
use crate::extract::{Config, Points, Rule, quantise};

const LEVELS: usize = 8;
pub(crate) const SAMPLES_PER_CELL: usize = 2;

/// Slopes below this share of the envelope's peak, a sample, are rounding error.
pub(crate) const FLAT: f32 = 1e-6;

/// An envelope changes no faster than its band is wide, so it needs only this many cells for each hertz and second.
const CELLS_PER_CYCLE: f64 = 3.0;
const FEWEST_CELLS: usize = 32;

/// The default threshold for a narrow band. Its echoes are few, and what lies between them is noise.
const BAND_THRESHOLD: f64 = 0.7;

/// A fine view for the many small reflections of a room, and a coarse one for echoes whose time varies from ping to ping.
pub(super) fn views(config: &Config, profile: &Profile, length: usize, duration: f64) -> Vec<Points> {
    let view = |cells: usize| Points::new(&["time", "slope"], vec![config.cells(cells), LEVELS], false);
    let fine = (length / 3).min(1024);
    match (config.rule, profile.band) {
        (Rule::Tuned, None) => vec![view(fine), view(fine.min(256) / 2)],
        (Rule::Tuned, Some([low, high])) => {
            let fine = fine.min(((CELLS_PER_CYCLE * (high - low) * duration) as usize).max(FEWEST_CELLS));
            vec![view(fine), view((fine / 3).min(128))]
        }
        (Rule::Literal, _) => vec![view(fine.min(512))],
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Scratch {
    resamplers: [Resampler; 2],
    padded: Vec<f32>,
    smooth: Vec<f32>,
    slopes: Vec<f32>,
    sample: Vec<u32>,
}

impl Scratch {
    #[inline(always)]
    pub fn points(&mut self, config: &Config, profile: &Profile, envelope: &[f32], views: &mut [Points]) {
        let kernel = smoothing::gaussian(1.5);
        let threshold = match profile.band {
            Some(_) if config.rule == Rule::Tuned => config.threshold.unwrap_or(BAND_THRESHOLD) as f32,
            _ => config.threshold(),
        };
        for (view, resampler) in views.iter_mut().zip(&mut self.resamplers) {
            let length = view.sizes()[0] * SAMPLES_PER_CELL;
            self.padded.resize(length + 2 * REACH, 0.0);
            self.smooth.resize(length, 0.0);
            self.slopes.resize(length, 0.0);
            resampler.prepare(envelope.len(), length);
            resampler.apply(envelope, &mut self.padded[REACH..REACH + length]);
            smoothing::smooth(&kernel, &mut self.padded, &mut self.smooth);
            smoothing::differentiate(&self.smooth, &mut self.slopes);

            let floor = FLAT * self.smooth.iter().fold(f32::MIN_POSITIVE, |peak, &level| peak.max(level));
            let shares = [threshold, 0.98];
            let [weakest, full_scale] =
                quantise::quantiles(&self.slopes, shares, &mut self.sample).map(|q| q.max(floor));
            view.weights.fill(0.0);
            for (at, slope) in self.slopes.iter().enumerate() {
                let size = slope / full_scale;
                let (level, weight) = match config.rule {
                    // A room's early reflections are its strongest, and the least moved by noise and by warmer air.
                    Rule::Tuned if profile.is_reverberant => (size.abs().sqrt().copysign(size), size * size),
                    Rule::Tuned => (size.abs().sqrt().copysign(size), size.abs()),
                    Rule::Literal => (size, 1.0),
                };
                let cell = at / SAMPLES_PER_CELL * LEVELS + quantise::level_cell(level, LEVELS);
                view.weights[cell] += if slope.abs() > weakest { weight } else { 0.0 };
            }
            view.merge();
        }
    }
}
