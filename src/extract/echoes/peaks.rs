//! Finds the separate echoes in a matched filter's output: the times at which it stops rising and starts to fall.

use crate::extract::quantise;

/// An echo is this many times the median level. Noise passes that once in 200,000 independent samples.
const ABOVE_NOISE: f32 = 4.2;
/// It is the highest level within this many widths.
const SEPARATION: f32 = 4.0;
/// A peak under this share of one within so many widths is that one's side lobe.
const SIDE_LOBE: (f32, f32) = (0.06, 36.0);
/// The most echoes kept of one channel.
pub(super) const MOST_ECHOES: usize = 64;
/// The natural logarithm of the faintest strength that is told apart.
const FAINTEST: f32 = -5.0;

/// The channel, the time since the transmit pulse as a share of the ping, and the strength from 0 to 1.
pub(super) type Echo = [f32; 3];

/// The samples that are peaks, in order. The first is the transmit pulse. `width` is an echo's, in samples.
pub(super) fn peaks<'a>(
    levels: &'a [f32],
    width: f32,
    scratch: &mut Vec<u32>,
) -> impl Iterator<Item = usize> + use<'a> {
    let floor = ABOVE_NOISE * quantise::quantiles(levels, [0.5; 2], scratch)[0];
    let around = move |at: usize, widths: f32| {
        let reach = (widths * width) as usize;
        (&levels[at.saturating_sub(reach)..at], &levels[at..levels.len().min(at + reach + 1)])
    };
    (0..levels.len()).filter(move |&at| {
        let (level, (before, after), (earlier, later)) =
            (levels[at], around(at, SEPARATION), around(at, SIDE_LOBE.1));
        level > floor
            && after.iter().all(|&it| it <= level)
            && before.iter().all(|&it| it < level)
            && earlier.iter().chain(later).all(|it| SIDE_LOBE.0 * it < level)
    })
}

/// Adds one channel's echoes. A strength is relative to the pulse, and makes up for the sound's spreading.
pub(super) fn add_echoes(
    channel: usize,
    levels: &[f32],
    width: f32,
    scratch: &mut Vec<u32>,
    out: &mut Vec<f32>,
) {
    let mut peaks = peaks(levels, width, scratch);
    let Some(pulse) = peaks.next() else { return };
    for at in peaks.take(MOST_ECHOES) {
        let time = (at - pulse) as f32 / levels.len() as f32;
        let strength = 1.0 - (levels[at] / levels[pulse] * time).ln() / FAINTEST;
        out.extend([channel as f32, time, strength.clamp(0.0, 1.0)]);
    }
}

/// The samples over which the highest peak stays above half of its height.
pub(super) fn width(levels: &[f32]) -> f32 {
    let top = (0..levels.len()).max_by(|&a, &b| levels[a].total_cmp(&levels[b])).unwrap_or(0);
    let is_high = |level: &&f32| **level > levels[top] / 2.0;
    (levels[..top].iter().rev().take_while(is_high).count()
        + levels[top..].iter().take_while(is_high).count()) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn echoes_are_timed_from_the_pulse_and_side_lobes_are_left_out() {
        let mut levels = [0.001; 1000];
        for (at, height) in [(20, 0.5), (220, 2.5), (223, 1.0), (250, 0.1), (520, 0.1), (700, 0.003)] {
            levels[at] = height;
        }
        let mut echoes = Vec::new();
        add_echoes(1, &levels, 2.0, &mut Vec::new(), &mut echoes);
        let faint = 1.0 + 0.1_f32.ln() / 5.0;
        assert_eq!(echoes[..5], [1.0, 0.2, 1.0, 1.0, 0.5]);
        assert!(echoes.len() == 6 && (echoes[5] - faint).abs() < 1e-6, "{echoes:?}");
        assert_eq!(width(&[0.0, 0.6, 1.0, 0.7, 0.4, 0.9]), 3.0);
    }
}
