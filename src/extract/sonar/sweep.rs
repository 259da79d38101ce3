//! Finds a swept or coded transmit pulse at the start of a ping, for the matched filter.

use super::envelope::{Envelope, Window};
use crate::extract::Pulse;
use crate::extract::{Config, quantile};
use crate::input::Waveform;

/// The fewest and the most samples in a pulse.
pub(super) const LENGTHS: (usize, usize) = (32, 1 << 15);
/// Levels are averaged over this many samples to find the pulse's ends.
const SMOOTHING: usize = 8;
/// The pulse starts where the level is this many times the noise, and this share of the loudest echo.
const ONSET: (f32, f32) = (3.0, 0.03);
/// It ends where the level falls to this share of its own peak.
const END: f32 = 0.3;
/// The most that its level varies, as a share of its mean. Noise and reverberation vary by a half.
const MOST_RIPPLE: f32 = 0.3;
/// It was clipped, and so is not what was sent, if this share of its samples are near its peak. A fifth of a sine's are.
const MOST_NEAR_PEAK: f32 = 0.35;
/// The matched filter must make it this many times shorter. A plain tone gains nothing from one.
const LEAST_COMPRESSION: usize = 8;

/// The samples of the pulse, scaled to a peak of 1.
pub(super) fn of(ping: &Waveform) -> Option<Vec<f32>> {
    let samples = ping.samples();
    let levels = envelope(samples, &Config::default());
    let smooth: Vec<f32> = levels.windows(SMOOTHING).map(|it| it.iter().sum()).collect();
    let (noise, peak) = (quantile(smooth.iter().copied(), 0.25)?, quantile(smooth.iter().copied(), 1.0)?);
    let start =
        smooth[..smooth.len() / 5].iter().position(|&it| it > (ONSET.0 * noise).max(ONSET.1 * peak))?;
    let mut highest = 0.0_f32;
    let length = smooth[start..].iter().position(|&level| {
        highest = highest.max(level);
        level < END * highest
    })? + SMOOTHING / 2;
    if !(LENGTHS.0..=LENGTHS.1.min(samples.len() / 4)).contains(&length) {
        return None;
    }
    let pulse = &samples[start..start + length];
    let size = pulse.iter().fold(f32::MIN_POSITIVE, |size, sample| size.max(sample.abs()));
    let pulse: Vec<f32> = pulse.iter().map(|sample| sample / size).collect();
    let is_clipped =
        pulse.iter().filter(|it| it.abs() > 0.95).count() as f32 > MOST_NEAR_PEAK * length as f32;
    (!is_clipped && is_level(&levels[start..][length / 6..length - length / 6]) && compresses(&pulse))
        .then_some(pulse)
}

fn is_level(levels: &[f32]) -> bool {
    let mean = levels.iter().sum::<f32>() / levels.len() as f32;
    levels.iter().map(|level| (level / mean - 1.0).powi(2)).sum::<f32>()
        < MOST_RIPPLE * MOST_RIPPLE * levels.len() as f32
}

fn compresses(pulse: &[f32]) -> bool {
    let config = Config {
        pulse: Some(Pulse::Samples { sample_rate: 1.0, samples: pulse.to_vec() }),
        ..Config::default()
    };
    let levels = envelope(pulse, &config);
    // The levels are one side of the filtered pulse, from its peak.
    2 * LEAST_COMPRESSION * levels.iter().filter(|&&level| level > levels[0] / 2.0).count() <= pulse.len()
}

fn envelope(samples: &[f32], config: &Config) -> Vec<f32> {
    let (window, mut levels) =
        (Window { duration: samples.len() as f64, sample_rate: 1.0 }, vec![0.0; samples.len()]);
    Envelope::new(config).trace(samples, 1.0, window, &mut levels);
    levels
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A pulse of 200 samples at sample 30, and an echo five times as loud.
    fn found(mut pulse: impl FnMut(f32) -> f32) -> Option<Vec<f32>> {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut samples: Vec<f32> = (0..4000).map(|_| 0.02 * (rng.f32() - 0.5)).collect();
        for at in 0..200 {
            let sample = pulse(at as f32);
            samples[30 + at] += 0.2 * sample;
            samples[900 + at] += sample;
        }
        of(&Waveform::new(96e3, samples).unwrap())
    }

    #[test]
    fn a_chirp_is_found_beside_a_louder_echo() {
        let pulse = found(|at| (at * (1.0 + at / 300.0)).sin()).unwrap();
        assert!((200..215).contains(&pulse.len()), "{}", pulse.len());
    }

    #[test]
    fn a_tone_a_clipped_pulse_noise_and_silence_are_not_sweeps() {
        let mut rng = fastrand::Rng::with_seed(2);
        assert_eq!(found(f32::sin), None);
        assert_eq!(found(|at| (9.0 * (at * (1.0 + at / 300.0)).sin()).clamp(-4.0, 4.0)), None);
        assert_eq!(found(|_| (0..6).map(|_| rng.f32() - 0.5).sum()), None);
        assert_eq!(found(|_| 0.0), None);
        assert_eq!(of(&Waveform::new(1.0, vec![0.0, 1.0]).unwrap()), None);
    }
}
