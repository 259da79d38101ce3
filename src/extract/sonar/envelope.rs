//! A ping to its envelope, by the Hilbert transform.

use std::fmt;

use rustfft::FftPlanner;
use rustfft::num_complex::Complex32;

use super::gain::Gain;
use super::response::Response;
use crate::extract::Config;
use crate::extract::resample::Resampler;

/// The stretch of a ping that a stage uses, and the rate that it was trained at.
#[derive(Debug, Clone, Copy)]
pub(super) struct Window {
    pub duration: f64,
    pub sample_rate: f64,
}

pub(super) struct Envelope {
    /// The pings are envelopes already.
    is_given: bool,
    /// Seconds.
    blank: f64,
    response: Option<Response>,
    gain: Option<Gain>,
    planner: FftPlanner<f32>,
    spectrum: Vec<Complex32>,
    scratch: Vec<Complex32>,
    magnitude: Vec<f32>,
    resampler: Resampler,
}

impl Envelope {
    pub fn new(config: &Config) -> Self {
        let mut planner = FftPlanner::new();
        Self {
            is_given: config.envelope,
            blank: config.blank.unwrap_or(0.0),
            response: Response::new(config, &mut planner),
            gain: Gain::new(config),
            planner,
            spectrum: Vec::new(),
            scratch: Vec::new(),
            magnitude: Vec::new(),
            resampler: Resampler::default(),
        }
    }

    /// Fills `out` with the envelope over the window. Time stays in seconds: a ping is cut or padded, never stretched.
    pub fn trace(&mut self, samples: &[f32], rate: f64, window: Window, out: &mut [f32]) {
        let span = (window.duration * rate).round().max(1.0);
        let samples = &samples[..samples.len().min(span as usize)];
        let blanked = ((self.blank * rate).round() as usize).min(samples.len() - 1);
        self.magnitude.clear();
        self.magnitude.resize(blanked, 0.0);
        if self.is_given {
            let (low, gain) = low_and_gain(&samples[blanked..]);
            self.magnitude.extend(samples[blanked..].iter().map(|&x| ((f64::from(x) - low) * gain) as f32));
        } else {
            self.load(samples, blanked, rate);
            // A higher sample rate records frequencies that the training pings could not hold, so they are dropped.
            self.make_analytic(rate, (window.sample_rate / rate).min(1.0));
            let analytic = &self.spectrum[blanked..samples.len()];
            self.magnitude.extend(analytic.iter().map(|value| value.norm_sqr().sqrt()));
        }
        // Holding the nearest level puts no false edge where the blank ends, or where a short ping does.
        let first = self.magnitude[blanked];
        self.magnitude[..blanked].fill(first);

        let recorded =
            ((samples.len() as f64 / span * out.len() as f64).round() as usize).clamp(1, out.len());
        self.resampler.prepare(samples.len(), recorded);
        self.resampler.apply(&self.magnitude, &mut out[..recorded]);
        if let Some(gain) = &mut self.gain {
            gain.apply(out, self.blank, window.duration);
        }
        let last = out[recorded - 1];
        out[recorded..].fill(last);
    }

    /// Takes out the offset and the gain, and pads so that the ping's end does not wrap onto its start.
    fn load(&mut self, samples: &[f32], blanked: usize, rate: f64) {
        let kept = &samples[blanked..];
        let mean = kept.iter().map(|&sample| f64::from(sample)).sum::<f64>() / kept.len() as f64;
        let (_, gain) = low_and_gain(kept);
        self.spectrum.clear();
        self.spectrum.resize(blanked, Complex32::ZERO);
        self.spectrum.extend(kept.iter().map(|&x| Complex32::from(((f64::from(x) - mean) * gain) as f32)));
        let reach = self.response.as_ref().map_or(0, |response| (response.reach() * rate).ceil() as usize);
        let padding = reach.clamp(samples.len() / 8, samples.len());
        self.spectrum.resize((samples.len() + padding).next_power_of_two(), Complex32::ZERO);
    }

    /// Keeps the positive frequencies, up to this share of the highest, and filters them.
    fn make_analytic(&mut self, rate: f64, bandwidth: f64) {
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
        if let Some(response) = &mut self.response {
            response.apply(kept, rate / length as f64);
        }
        dropped.fill(Complex32::ZERO);
        inverse.process_with_scratch(&mut self.spectrum, &mut self.scratch);
    }
}

/// The lowest sample, and the factor that makes the samples span 1.
fn low_and_gain(samples: &[f32]) -> (f64, f64) {
    let (low, high) = samples.iter().fold((f32::MAX, f32::MIN), |(low, high), &x| (low.min(x), high.max(x)));
    (low.into(), if high > low { (f64::from(high) - f64::from(low)).recip() } else { 0.0 })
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
    fn the_matched_filter_is_a_correlation_with_the_pulse() {
        let mut rng = fastrand::Rng::with_seed(1);
        let samples: Vec<f32> = (0..900).map(|_| rng.f32() - 0.5).collect();
        // Tapered, so that the complex chirp is the analytic signal of its real part.
        let chirp = |at: usize| {
            let (time, taper) = (at as f32 / 48e3, (std::f32::consts::PI * at as f32 / 240.0).sin().powi(2));
            Complex32::cis(std::f32::consts::TAU * time * (6e3 + 6e5 * time)) * taper
        };
        let pulse = crate::extract::Pulse::Samples {
            sample_rate: 48e3,
            samples: (0..240).map(|at| chirp(at).re).collect(),
        };
        let mut out = [0.0; 900];
        Envelope::new(&Config { pulse: Some(pulse), ..Config::default() }).trace(
            &samples,
            48e3,
            Window { duration: 900.0 / 48e3, sample_rate: 48e3 },
            &mut out,
        );
        let term = |(at, &x): (usize, &f32)| chirp(at) * x;
        let naive: Vec<f32> = (0..900)
            .map(|lag| samples[lag..].iter().take(240).enumerate().map(term).sum::<Complex32>().norm())
            .collect();
        let [peak, naive_peak] = [&out[..], &naive].map(|levels| levels.iter().copied().fold(0.0, f32::max));
        for (lag, (fast, naive)) in out.iter().zip(naive).enumerate() {
            assert!((fast / peak - naive / naive_peak).abs() < 0.01, "lag {lag}");
        }
    }

    #[test]
    fn recovers_a_tone_bursts_outline_at_any_rate() {
        let outline = |time: f64| (-((time - 0.004) / 0.001).powi(2)).exp();
        for rate in [48_000.0, 96_000.0, 30_000.0] {
            let sample = |time: f64| (3.0 + outline(time) * (time * 5e4).sin()) as f32;
            let samples: Vec<_> =
                (0..(0.009 * rate) as usize).map(|at| sample((at as f64 + 0.5) / rate)).collect();
            let mut out = [0.0; 200];
            Envelope::new(&Config::default()).trace(
                &samples,
                rate,
                Window { duration: 0.01, sample_rate: 48_000.0 },
                &mut out,
            );
            for (at, level) in out.into_iter().enumerate() {
                let expected = outline((at as f64 + 0.5) / 20_000.0);
                assert!((f64::from(level / out[80]) - expected).abs() < 0.02, "{rate} Hz, sample {at}");
            }
        }
    }
}
