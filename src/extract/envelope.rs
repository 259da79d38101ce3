//! A ping to its envelope, by the Hilbert transform.

use std::fmt;

use rustfft::FftPlanner;
use rustfft::num_complex::Complex32;

use super::resample::Resampler;
use crate::input::Waveform;

/// The stretch of a ping that a stage uses, and the rate that it was trained at.
#[derive(Debug, Clone, Copy)]
pub(super) struct Window {
    pub duration: f64,
    pub sample_rate: f64,
}

pub(super) struct Envelope {
    planner: FftPlanner<f32>,
    spectrum: Vec<Complex32>,
    scratch: Vec<Complex32>,
    magnitude: Vec<f32>,
    resampler: Resampler,
}

impl Envelope {
    /// Fills `out` with the envelope over the window. Time stays in seconds: a ping is cut or padded, never stretched.
    pub fn trace(&mut self, ping: &Waveform, window: Window, out: &mut [f32]) {
        let span = (window.duration * ping.sample_rate()).round().max(1.0);
        let samples = &ping.samples()[..ping.samples().len().min(span as usize)];
        self.load(samples);
        // A faster recorder hears frequencies that the model never did.
        self.make_analytic((window.sample_rate / ping.sample_rate()).min(1.0));
        self.magnitude.clear();
        self.magnitude.extend(self.spectrum[..samples.len()].iter().map(|value| value.norm_sqr().sqrt()));

        let heard = ((samples.len() as f64 / span * out.len() as f64).round() as usize).clamp(1, out.len());
        self.resampler.prepare(samples.len(), heard);
        self.resampler.apply(&self.magnitude, &mut out[..heard]);
        // Holding the last level puts no false edge where a short ping ends.
        let last = out[heard - 1];
        out[heard..].fill(last);
    }

    /// Takes out the offset and the gain, and pads so that the ping's end does not wrap onto its start.
    fn load(&mut self, samples: &[f32]) {
        let mean = samples.iter().map(|&sample| f64::from(sample)).sum::<f64>() / samples.len() as f64;
        let (low, high) =
            samples.iter().fold((f32::MAX, f32::MIN), |(low, high), &x| (low.min(x), high.max(x)));
        let gain = if high > low { (f64::from(high) - f64::from(low)).recip() } else { 0.0 };
        self.spectrum.clear();
        self.spectrum.extend(samples.iter().map(|&x| Complex32::from(((f64::from(x) - mean) * gain) as f32)));
        self.spectrum.resize((samples.len() + samples.len() / 8).next_power_of_two(), Complex32::ZERO);
    }

    /// Keeps the positive frequencies, up to this share of the highest.
    fn make_analytic(&mut self, bandwidth: f64) {
        let length = self.spectrum.len();
        let (forward, inverse) =
            (self.planner.plan_fft_forward(length), self.planner.plan_fft_inverse(length));
        self.scratch.resize(
            forward.get_inplace_scratch_len().max(inverse.get_inplace_scratch_len()),
            Complex32::ZERO,
        );
        forward.process_with_scratch(&mut self.spectrum, &mut self.scratch);
        let (kept, dropped) = self.spectrum.split_at_mut((length as f64 / 2.0 * bandwidth) as usize);
        let scale = 2.0 / length as f32;
        kept.iter_mut().for_each(|value| *value *= scale);
        dropped.fill(Complex32::ZERO);
        inverse.process_with_scratch(&mut self.spectrum, &mut self.scratch);
    }
}

impl Default for Envelope {
    fn default() -> Self {
        Self {
            planner: FftPlanner::new(),
            spectrum: Vec::new(),
            scratch: Vec::new(),
            magnitude: Vec::new(),
            resampler: Resampler::default(),
        }
    }
}

impl fmt::Debug for Envelope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Envelope").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recovers_a_tone_bursts_outline_at_any_rate() {
        let outline = |time: f64| (-((time - 0.004) / 0.001).powi(2)).exp();
        for rate in [48_000.0, 96_000.0, 30_000.0] {
            let sample = |time: f64| (3.0 + outline(time) * (time * 5e4).sin()) as f32;
            let samples = (0..(0.009 * rate) as usize).map(|at| sample((at as f64 + 0.5) / rate)).collect();
            let (ping, mut out) = (Waveform::new(rate, samples).unwrap(), [0.0; 200]);
            Envelope::default().trace(&ping, Window { duration: 0.01, sample_rate: 48_000.0 }, &mut out);
            for (at, level) in out.into_iter().enumerate() {
                let expected = outline((at as f64 + 0.5) / 20_000.0);
                assert!((f64::from(level / out[80]) - expected).abs() < 0.02, "{rate} Hz, sample {at}");
            }
        }
    }
}
