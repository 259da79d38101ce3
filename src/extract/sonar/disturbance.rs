//! What the field does to a ping, done to a training envelope.

use fastrand::Rng;

/// The most by which the speed of sound changes: that of air 18 K warmer or colder.
const SPEED: f32 = 0.03;
/// The most of a ping's start that is lost when recording starts late.
const LOST: f32 = 0.02;

/// Half of the time, drops some of the start.
pub(super) fn lose_start(envelope: &mut [f32], rng: &mut Rng) {
    let length = envelope.len();
    let (lost, last) = (((2.0 * rng.f32() - 1.0) * LOST * length as f32) as usize, envelope[length - 1]);
    envelope.copy_within(lost.., 0);
    envelope[length - lost..].fill(last);
}

/// A speed of sound, as a share of the training run's.
pub(super) fn speed(rng: &mut Rng) -> f32 {
    1.0 + SPEED * (2.0 * rng.f32() - 1.0)
}

/// The envelope as it would be at that speed.
pub(super) fn hasten(envelope: &[f32], speed: f32, out: &mut Vec<f32>) {
    let last = envelope.len() - 1;
    out.clear();
    out.extend((0..=last).map(|at| {
        let time = at as f32 * speed;
        let (before, after) = (envelope[(time as usize).min(last)], envelope[(time as usize + 1).min(last)]);
        before + (after - before) * time.fract()
    }));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn faster_sound_brings_echoes_sooner() {
        let (ramp, mut out) = ([0.0, 2.0, 4.0, 6.0], Vec::new());
        hasten(&ramp, 1.5, &mut out);
        assert_eq!(out, [0.0, 3.0, 6.0, 6.0]);
        hasten(&ramp, 0.5, &mut out);
        assert_eq!(out, [0.0, 1.0, 2.0, 3.0]);
    }
}
