//! Puts an envelope on the training run's clock, and for a disturbed copy slightly off it.

use fastrand::Rng;

use super::alignment::{self, PulseFinder};
use super::{Profile, disturbance};

#[derive(Debug, Default)]
pub(super) struct Timing {
    finder: PulseFinder,
    aligned: Vec<f32>,
    hastened: Vec<f32>,
}

impl Timing {
    /// `delay` is measured and filled in, unless an earlier channel of the ping has done so.
    #[inline(always)]
    pub fn apply(
        &mut self,
        profile: &Profile,
        envelope: &[f32],
        seed: Option<u64>,
        delay: &mut Option<isize>,
    ) -> &[f32] {
        let mut rng = seed.map(Rng::with_seed);
        self.aligned.clear();
        self.aligned.extend_from_slice(envelope);
        // Alignment cannot bring back a first sound that was not recorded, so that is learned.
        if let Some(rng) = rng.as_mut().filter(|_| profile.is_reverberant) {
            disturbance::lose_start(&mut self.aligned, rng);
        }
        let delay = *delay.insert(match *delay {
            Some(delay) => delay,
            None if profile.is_reverberant => alignment::first_sound(&self.aligned).unwrap_or(0),
            None if profile.pulse.is_empty() => 0,
            None => self.finder.delay(&profile.pulse, envelope),
        });
        alignment::advance(&mut self.aligned, delay);
        let Some(rng) = &mut rng else { return &self.aligned };
        disturbance::hasten(&self.aligned, disturbance::speed(rng), &mut self.hastened);
        &self.hastened
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_ping_is_moved_back_only_if_the_profile_says_how() {
        let ping =
            |delay: usize| (0..100).map(|at| f32::from(at == delay || at == delay + 50)).collect::<Vec<_>>();
        let (mut timing, plain) = (Timing::default(), Profile::default());
        assert_eq!(timing.apply(&plain, &ping(3), None, &mut None), ping(3));
        for profile in
            [Profile { pulse: vec![1.0], ..plain.clone() }, Profile { is_reverberant: true, ..plain }]
        {
            assert_eq!(timing.apply(&profile, &ping(3), None, &mut None), ping(0));
            assert_eq!(timing.apply(&profile, &ping(5), None, &mut Some(3)), ping(2));
            for seed in 0..20 {
                assert_eq!(timing.apply(&profile, &[0.0; 32], Some(seed), &mut None), [0.0; 32]);
            }
        }
    }
}
