//! An envelope's slopes for a fine grid: `(time, slope)`.

use super::slopes::{FLAT, SAMPLES_PER_CELL};
use super::smoothing::{self, REACH};
use crate::extract::fine::{Candidate, Plan};
use crate::extract::resample::Resampler;
use crate::extract::{Points, quantise};

/// It refines each channel's first view, which has the finer time.
pub(in crate::extract) fn plan(usual: Vec<Points>, channels: usize) -> Plan {
    Plan { views: vec![usual[0].clone(); channels], points: 64, half_widths: &[2.0, 1.0] }
}

pub(in crate::extract) fn candidates(envelope: &[f32], view: &Points) -> Vec<Candidate> {
    let (length, mut resampler) = (view.sizes()[0] * SAMPLES_PER_CELL, Resampler::default());
    let [mut padded, mut smooth, mut slopes] = [length + 2 * REACH, length, length].map(|it| vec![0.0; it]);
    resampler.prepare(envelope.len(), length);
    resampler.apply(envelope, &mut padded[REACH..REACH + length]);
    smoothing::smooth(&smoothing::gaussian(1.5), &mut padded, &mut smooth);
    smoothing::differentiate(&smooth, &mut slopes);

    let floor = FLAT * smooth.iter().fold(f32::MIN_POSITIVE, |peak, &level| peak.max(level));
    let full_scale = quantise::quantiles(&slopes, [0.98; 2], &mut Vec::new())[0].max(floor);
    let candidate = |(at, &slope): (usize, &f32)| {
        let size = slope / full_scale;
        let level = f64::from(size.abs().sqrt().min(1.0).copysign(size));
        Candidate {
            position: vec![(at as f64 + 0.5) / length as f64, (level + 1.0) / 2.0],
            strength: if slope.abs() > floor { size.abs() } else { 0.0 },
        }
    };
    slopes.iter().enumerate().map(candidate).collect()
}
