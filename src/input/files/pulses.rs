//! Finds the transmit pulses in a long recording.
//!
//! Loudness here is the mean step from sample to sample, which an offset, a drift or a lone click hardly moves.

use std::collections::VecDeque;

use super::Error;
use super::audio::Audio;

/// The samples over which loudness is taken.
const BLOCK: usize = 16;
/// A burst has this share of the recording's greatest loudness.
const BURST: f64 = 0.4;
/// A burst with less than this share of a pulse's loudness, or of its area, may be its echo.
const ECHO_LOUDNESS: f64 = 0.8;
const ECHO_AREA: f64 = 0.6;
/// A pulse is at least this many times as loud as the recording's mean.
const CONTRAST: f64 = 2.5;
/// The samples searched back for a burst's start, and the quiet ones that come before it.
const HISTORY: usize = 4096;
const QUIET: usize = 8;

struct Burst {
    start: u64,
    end: u64,
    loudness: f64,
    /// Loudness summed over time, which still tells a pulse from an echo when both are clipped.
    area: f64,
}

impl Burst {
    fn is_weaker_than(&self, loudness: f64, area: f64) -> bool {
        self.loudness < ECHO_LOUDNESS * loudness || self.area < ECHO_AREA * area
    }
}

/// The first sample of each pulse. Reads the recording twice: for its level, and then for the pulses.
pub(super) fn find(open: impl Fn() -> Result<Audio, Error>) -> Result<Vec<u64>, Error> {
    let (mut peak, mut total, mut blocks) = (0.0, 0.0, 0.0);
    each_block(open()?, |_, loudness| {
        (peak, total, blocks) = (loudness.max(peak), total + loudness, blocks + 1.0);
    });
    if peak * blocks <= CONTRAST * total {
        return Ok(Vec::new());
    }
    Ok(without_echoes(bursts(open()?, peak), peak))
}

/// The samples from one pulse to the next that nearly every ping has, the first among them.
pub(super) fn usual_room(starts: &[u64]) -> Option<u64> {
    let mut rooms: Vec<u64> = starts.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let (first, decile) = (*rooms.first()?, rooms.len() / 10);
    Some(first.min(*rooms.select_nth_unstable(decile).1))
}

/// Visits the steps of each block, with their mean.
fn each_block(mut audio: Audio, mut visit: impl FnMut(&[f32; BLOCK], f64)) {
    let (mut samples, mut previous) = (Vec::new(), 0.0);
    // A fault is told when the pings reach it, so that those before it are not lost.
    while audio.read_more(&mut samples).unwrap_or(false) {
        for block in samples.as_chunks::<BLOCK>().0 {
            let steps = block.map(|sample| (sample - std::mem::replace(&mut previous, sample)).abs());
            let steps = steps.map(|step| if step.is_finite() { step } else { 0.0 });
            visit(&steps, steps.iter().map(|&step| f64::from(step)).sum::<f64>() / BLOCK as f64);
        }
        samples.drain(..samples.len() / BLOCK * BLOCK);
    }
}

fn bursts(audio: Audio, peak: f64) -> Vec<Burst> {
    let (mut bursts, mut history, mut end) = (Vec::<Burst>::new(), VecDeque::new(), 0);
    each_block(audio, |steps, loudness| {
        history.drain(..history.len().saturating_sub(HISTORY));
        history.extend(steps);
        end += BLOCK as u64;
        if loudness < BURST * peak {
            return;
        }
        match bursts.last_mut() {
            // A transducer rings on after a lull that is short beside its pulse.
            Some(last)
                if end - last.end <= (last.end - last.start).clamp(4 * BLOCK as u64, HISTORY as u64) =>
            {
                (last.end, last.loudness) = (end, loudness.max(last.loudness));
                last.area += loudness;
            }
            last => {
                let earliest = last.map_or(0, |last| last.end);
                let start = end - age(history.make_contiguous(), peak) as u64;
                bursts.push(Burst { start: start.max(earliest), end, loudness, area: loudness });
            }
        }
    });
    bursts
}

/// How many samples ago the burst at the end of `steps` rose out of the noise.
fn age(steps: &[f32], peak: f64) -> usize {
    let mut sample: Vec<f32> = steps.iter().copied().step_by(7).collect();
    let quartile = sample.len() / 4;
    let noise = 12.0 * f64::from(*sample.select_nth_unstable_by(quartile, f32::total_cmp).1);
    let floor = noise.max(0.02 * peak).min(BURST * peak) as f32;
    let loud = steps.iter().rposition(|&step| step >= floor).unwrap_or(0);
    let quiet = steps[..loud].windows(QUIET).rposition(|steps| steps.iter().all(|&step| step < floor));
    let first_loud = || steps.iter().position(|&step| step >= floor).unwrap_or(0);
    steps.len() - quiet.map_or_else(first_loud, |quiet| quiet + QUIET)
}

/// An echo is weaker than its pulse, and comes sooner after it than full pulses follow each other.
fn without_echoes(mut bursts: Vec<Burst>, peak: f64) -> Vec<u64> {
    let loud = bursts.iter().filter(|burst| burst.loudness >= ECHO_LOUDNESS * peak);
    let mut areas: Vec<f64> = loud.map(|burst| burst.area).collect();
    areas.sort_unstable_by(f64::total_cmp);
    let area = areas.get(areas.len() * 3 / 4).copied().unwrap_or(0.0);
    let full = bursts.iter().filter(|burst| !burst.is_weaker_than(peak, area));
    let soon =
        usual_room(&full.map(|burst| burst.start).collect::<Vec<_>>()).map_or(0, |room| room - room / 4);
    bursts.dedup_by(|burst, pulse| {
        burst.start - pulse.start < soon && burst.is_weaker_than(pulse.loudness, pulse.area)
    });
    bursts.iter().map(|burst| burst.start).collect()
}
