//! How late a ping's sound starts, for undoing an early or late trigger.
//!
//! An envelope is read as a ring: where pings follow each other, what is cut from one's start ends the one before.

/// A sound starts where it passes this share of the ping's peak.
pub(super) const LOUD: f32 = 0.25;

/// The most samples by which a trigger is taken to be out.
pub(super) fn reach(length: usize) -> usize {
    length / 20
}

#[inline(always)]
pub(super) fn peak(envelope: &[f32]) -> f32 {
    // The bits of floats that are not negative sort as the floats do, and that vectorises.
    let bits = envelope.iter().map(|level| level.abs().to_bits()).max().unwrap_or(0);
    f32::from_bits(bits).max(f32::MIN_POSITIVE)
}

/// Where the first loud sound starts, if that is in the first fifth of the ping or just before it.
#[inline(always)]
pub(super) fn first_sound(envelope: &[f32]) -> Option<isize> {
    let (reach, loud) = (reach(envelope.len()), LOUD * peak(envelope));
    let mut levels = envelope[envelope.len() - reach..].iter().chain(&envelope[..4 * reach]);
    levels.position(|&level| level > loud).map(|at| at as isize - reach as isize)
}

/// Moves the sample at `delay` to the start.
pub(super) fn advance(envelope: &mut [f32], delay: isize) {
    envelope.rotate_left(delay.rem_euclid(envelope.len() as isize) as usize);
}

#[derive(Debug, Default)]
pub(super) struct PulseFinder {
    levels: Vec<f32>,
    floors: Vec<f32>,
    fits: Vec<f32>,
}

impl PulseFinder {
    /// The delay at which `pulse` fits with the least squared error. It may be up to half as long as the envelope.
    #[inline(always)]
    pub fn delay(&mut self, pulse: &[f32], envelope: &[f32]) -> isize {
        let (reach, scale) = (reach(envelope.len()), 2.0 / peak(envelope));
        let around = envelope[envelope.len() - reach..].iter().chain(&envelope[..pulse.len() + reach]);
        self.levels.clear();
        self.levels.extend(around.map(|level| scale * level));
        // What came before the start may not have been recorded, so it cannot count against a delay.
        self.floors.clear();
        self.floors.resize(reach, 0.0);
        self.floors.resize(self.levels.len(), f32::MIN);
        self.fits.clear();
        self.fits.resize(2 * reach + 1, 0.0);
        for (at, expected) in pulse.iter().enumerate() {
            for ((fit, level), &floor) in self.fits.iter_mut().zip(&self.levels[at..]).zip(&self.floors[at..])
            {
                let gain = expected * (level - expected);
                *fit += if gain > floor { gain } else { floor };
            }
        }
        let delays = (-(reach as isize)..).zip(&self.fits);
        delays.max_by(|a, b| a.1.total_cmp(b.1).then(b.0.abs().cmp(&a.0.abs()))).map_or(0, |best| best.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PULSE: [f32; 8] = [0.5, 1.0, 1.0, 1.0, 1.0, 0.8, 0.5, 0.3];

    fn ping(delay: isize) -> Vec<f32> {
        let mut envelope = vec![0.0; 400];
        envelope[..8].copy_from_slice(&PULSE.map(|level| 3.0 * level));
        envelope[200..210].fill(2.0);
        advance(&mut envelope, -delay);
        envelope
    }

    #[test]
    fn early_and_late_triggers_are_measured() {
        for delay in -20..=20 {
            assert_eq!(PulseFinder::default().delay(&PULSE, &ping(delay)), delay);
            assert_eq!(first_sound(&ping(delay)), Some(delay));
        }
        assert_eq!(first_sound(&ping(100)), None);
    }

    #[test]
    fn a_pulse_whose_start_is_lost_is_found_by_its_end() {
        let mut envelope = ping(-4);
        envelope[390..].fill(0.0);
        assert_eq!(PulseFinder::default().delay(&PULSE, &envelope), -4);
    }
}
