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
    #[inline(always)]
    pub fn apply(&mut self, profile: &Profile, envelope: &[f32], seed: Option<u64>) -> &[f32] {
        let mut rng = seed.map(Rng::with_seed);
        self.aligned.clear();
        self.aligned.extend_from_slice(envelope);
        let delay = if profile.is_reverberant {
            // Alignment cannot bring back a first sound that was not recorded, so that is learned.
            if let Some(rng) = &mut rng {
                disturbance::lose_start(&mut self.aligned, rng);
            }
            alignment::first_sound(&self.aligned).unwrap_or(0)
        } else if profile.pulse.is_empty() {
            0
        } else {
            self.finder.delay(&profile.pulse, envelope)
        };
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
        assert_eq!(timing.apply(&plain, &ping(3), None), ping(3));
        for profile in
            [Profile { pulse: vec![1.0], ..plain.clone() }, Profile { is_reverberant: true, ..plain }]
        {
            assert_eq!(timing.apply(&profile, &ping(3), None), ping(0));
            for seed in 0..20 {
                assert_eq!(timing.apply(&profile, &[0.0; 32], Some(seed)), [0.0; 32]);
            }
        }
    }
}
