//! Finds the frequencies that a sonar works at, from one of its pings.

use rustfft::FftPlanner;
use rustfft::num_complex::Complex64;

use super::envelope::{Envelope, Window};
use crate::extract::Config;
use crate::input::Waveform;

/// The spectrum is pooled into this many bins, which evens out the ripple that echoes put on it.
const BINS: usize = 128;
/// The band ends where the power falls to this share of its peak.
const EDGE: f64 = 0.2;
/// The least share of the power that the band must hold.
const LEAST_SHARE: f64 = 0.5;
/// A pulse is at least this many times the median level. A steady whine is not.
const LEAST_CREST: f32 = 4.0;

/// The lowest and highest frequency in hertz, if most of the ping is pulses within one octave.
pub(super) fn of(ping: &Waveform) -> Option<[f64; 2]> {
    if ping.samples().len() < 2 * BINS {
        return None;
    }
    let power = pooled_power(ping.samples());
    let peak = (0..BINS).max_by(|&a, &b| power[a].total_cmp(&power[b]))?;
    let is_outside = |bin: &usize| power[*bin] <= EDGE * power[peak];
    let low = (0..peak).rfind(is_outside).map_or(0, |bin| bin + 1);
    let high = (peak..BINS).find(is_outside).unwrap_or(BINS);
    let holds_most = power[low..high].iter().sum::<f64>() > LEAST_SHARE * power.iter().sum::<f64>();
    let band = [low, high].map(|bin| bin as f64 / (2 * BINS) as f64);
    (holds_most && high < 2 * low && is_pulsed(ping.samples(), band))
        .then(|| band.map(|cycles| cycles * ping.sample_rate()))
}

/// Power for each octave and not for each hertz, so that a receiver's slow drift does not outweigh its tone.
fn pooled_power(samples: &[f32]) -> [f64; BINS] {
    let mean = samples.iter().map(|&x| f64::from(x)).sum::<f64>() / samples.len() as f64;
    let mut spectrum: Vec<_> = samples.iter().map(|&x| Complex64::from(f64::from(x) - mean)).collect();
    let length = samples.len().next_power_of_two();
    spectrum.resize(length, Complex64::ZERO);
    FftPlanner::new().plan_fft_forward(length).process(&mut spectrum);
    let mut pooled = [0.0; BINS + 2];
    for (at, value) in spectrum[..length / 2].iter().enumerate() {
        pooled[1 + at / (length / 2 / BINS)] += at as f64 * value.norm_sqr();
    }
    std::array::from_fn(|bin| pooled[bin] + 2.0 * pooled[bin + 1] + pooled[bin + 2])
}

/// `band` is in cycles a sample.
fn is_pulsed(samples: &[f32], band: [f64; 2]) -> bool {
    let (window, mut levels) = (Window { duration: samples.len() as f64, sample_rate: 1.0 }, [0.0; 2 * BINS]);
    Envelope::new(&Config { band: Some(band), ..Config::default() }).trace(samples, 1.0, window, &mut levels);
    levels.sort_unstable_by(f32::total_cmp);
    levels[2 * BINS - 1] > LEAST_CREST * levels[BINS]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn band_of(sample: impl FnMut(u16) -> f32) -> Option<[f64; 2]> {
        of(&Waveform::new(48e3, (0..2000).map(sample).collect()).unwrap())
    }

    fn tone(at: u16) -> f32 {
        (std::f32::consts::TAU * f32::from(at) / 4.8).sin()
    }

    #[test]
    fn finds_a_burst_on_a_drifting_level() {
        let [low, high] = band_of(|at| f32::from(at < 48) * tone(at) + f32::from(at) / 2000.0).unwrap();
        // A burst of 1 ms at 10 kHz has a fifth of its power 650 Hz to each side.
        assert!((low - 9350.0).abs() < 200.0 && (high - 10_650.0).abs() < 200.0, "{low} to {high}");
    }

    #[test]
    fn silence_noise_a_click_and_a_whine_have_none() {
        let mut rng = fastrand::Rng::with_seed(1);
        assert_eq!(band_of(|_| 0.3), None);
        assert_eq!(band_of(|_| rng.f32()), None);
        assert_eq!(band_of(|at| f32::from(at == 100)), None);
        assert_eq!(band_of(tone), None);
    }
}
