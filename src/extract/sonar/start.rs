//! What the training pings show of how a ping starts, and so whether pings can be aligned.

use super::alignment::{self, LOUD, PulseFinder};

/// With fewer pings, a likeness may be chance.
const FEWEST_PINGS: usize = 8;
/// The most pings looked at.
const MOST_PINGS: usize = 200;
/// A pulse is fixed if it moves by less than the ping's length over this.
const STEADINESS: usize = 400;
/// A reverberant ping stays above this share of its peak for longer than a trigger can be out.
const AUDIBLE: f32 = 0.1;
/// How much better a ping must correlate with the next one than with a distant one.
const LEAST_CONTRAST: f32 = 0.1;

/// The outline of a sound that every ping starts with at the same time, as shares of the ping's peak.
pub(super) fn fixed_pulse(envelopes: &[&[f32]]) -> Option<Vec<f32>> {
    let pings: Vec<_> = sample(envelopes.len())?.map(|at| envelopes[at]).collect();
    let (length, peaks) =
        (pings[0].len(), pings.iter().map(|ping| alignment::peak(ping)).collect::<Vec<_>>());
    // The lower quartile leaves out echoes that only some pings have.
    let shared = |at: usize| {
        let mut levels: Vec<_> = pings.iter().zip(&peaks).map(|(ping, peak)| ping[at] / peak).collect();
        levels.select_nth_unstable_by(pings.len() / 4, f32::total_cmp).1.clamp(0.0, 1.0)
    };
    let mut pulse: Vec<f32> = (0..length / 8).map(shared).collect();
    let is_loud = |level: &f32| *level > LOUD;
    let (first, last) = (pulse.iter().position(is_loud)?, pulse.iter().rposition(is_loud)?);
    let is_whole = first <= alignment::reach(length) && last + 1 < pulse.len();
    pulse.truncate(last + 1);
    let mut finder = PulseFinder::default();
    let moved = pings.iter().filter(|ping| finder.delay(&pulse, ping).unsigned_abs() > length / STEADINESS);
    (is_whole && is_rare(moved.count(), pings.len())).then_some(pulse)
}

/// Whether pings start promptly with a long sound that still tells places apart once its delay is taken away.
/// A lone echo does not: its delay is all that it has to tell.
pub(super) fn is_reverberant(envelopes: &[&[f32]]) -> bool {
    let Some(sample) = sample(envelopes.len()) else { return false };
    let (count, reach) = (sample.len(), alignment::reach(envelopes[0].len()));
    let is_prompt_and_long = |ping: &[f32]| {
        let audible = AUDIBLE * alignment::peak(ping);
        alignment::first_sound(ping).is_some_and(|delay| (0..=reach as isize).contains(&delay))
            && ping.iter().filter(|&&level| level > audible).count() > reach
    };
    let contrast = |at: usize| {
        let [this, next, distant] =
            [0, 1, envelopes.len() / 2].map(|on| aligned_slopes(envelopes[(at + on) % envelopes.len()]));
        this.iter().zip(next).zip(distant).map(|((this, next), distant)| this * (next - distant)).sum::<f32>()
    };
    is_rare(sample.clone().filter(|&at| !is_prompt_and_long(envelopes[at])).count(), count)
        && sample.map(contrast).sum::<f32>() > LEAST_CONTRAST * count as f32
}

fn sample(count: usize) -> Option<impl ExactSizeIterator<Item = usize> + Clone> {
    (count >= FEWEST_PINGS).then(|| (0..count).step_by(count.div_ceil(MOST_PINGS)))
}

fn is_rare(some: usize, all: usize) -> bool {
    20 * some <= all
}

/// Scaled to length 1.
fn aligned_slopes(envelope: &[f32]) -> Vec<f32> {
    let mut levels = envelope.to_vec();
    alignment::advance(&mut levels, alignment::first_sound(envelope).unwrap_or(0));
    let slopes: Vec<f32> = levels.windows(5).map(|levels| levels[4] - levels[0]).collect();
    let length = slopes.iter().map(|slope| slope * slope).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    slopes.iter().map(|slope| slope / length).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is found in the pings of 20 places, given the level at each place and time.
    fn found(mut level: impl FnMut(usize, usize) -> f32) -> (Option<Vec<f32>>, bool) {
        let pings: Vec<Vec<f32>> =
            (0..20).map(|place| (0..800).map(|at| level(place, at)).collect()).collect();
        let pings: Vec<_> = pings.iter().map(Vec::as_slice).collect();
        (fixed_pulse(&pings), is_reverberant(&pings))
    }

    fn burst(start: usize, length: usize, at: usize) -> f32 {
        f32::from((start..start + length).contains(&at))
    }

    #[test]
    fn a_transmit_pulse_is_found_without_its_echoes() {
        let (pulse, _) = found(|place, at| 4.0 * burst(2, 4, at) + 2.0 * burst(50 + 9 * place, 4, at));
        assert_eq!(pulse.unwrap(), [0.0, 0.0, 1.0, 1.0, 1.0, 1.0]);
    }

    #[test]
    fn a_lone_echo_keeps_its_time() {
        let mut rng = fastrand::Rng::with_seed(1);
        for length in [4, 60] {
            assert_eq!(found(|place, at| burst(5 + place, length, at) + 0.2 * rng.f32()), (None, false));
        }
        assert_eq!(found(|_, _| 0.0), (None, false));
    }

    #[test]
    fn a_room_is_reverberant() {
        let ripple = |place: usize, at: usize| 2.0 + (0.3 * at as f32 + 0.15 * place as f32).sin();
        assert_eq!(found(|place, at| burst(5 + place, 200, at) * ripple(place, at)), (None, true));
    }
}
