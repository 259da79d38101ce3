//! Finds where the pings of a long recording start, by their transmit pulses.
//!
//! Loudness here is the mean absolute difference between neighbouring samples (a "step"). A constant offset, a
//! slow drift or a single click hardly changes it.

use crate::decode::audio::Audio;
use crate::error::{Error, Notes};
use crate::frame::Waveform;

/// The samples over which loudness is taken.
const WINDOW: usize = 16;
/// A sound is a burst if it reaches this fraction of the pulses' loudness.
const BURST: f64 = 0.4;
/// Two bursts are similar if the ratio of the smaller to the larger is at least this, for loudness and for
/// area.
const SIMILAR_LOUDNESS: f64 = 0.8;
const SIMILAR_AREA: f64 = 0.6;
/// A pulse is at least this many times as loud as the recording's mean.
const CONTRAST: f64 = 2.5;
/// How many samples to search backwards for a burst's start, and how many quiet samples must come before that
/// start.
const HISTORY: usize = 4096;
const QUIET: usize = 8;
/// How many of the loudest sounds are kept, to tell clicks from pulses.
const PEAKS: usize = 256;

/// A loud stretch: a transmit pulse, or a strong echo.
#[derive(Clone, Copy)]
struct Burst {
    /// The first loud sample.
    edge: u64,
    /// The samples before `edge` that are above the noise.
    rise: u64,
    end: u64,
    loudness: f64,
    /// Loudness summed over time, which still tells a pulse from an echo when both are clipped.
    area: f64,
}

impl Burst {
    /// 0 for equal bursts, and over 1 if they differ too much to both be transmit pulses.
    fn difference(&self, other: &Self) -> f64 {
        let apart = |a: f64, b: f64, like: f64| (a / b).ln().abs() / -like.ln();
        apart(self.loudness, other.loudness, SIMILAR_LOUDNESS).max(apart(self.area, other.area, SIMILAR_AREA))
    }
}

/// The first sample of each pulse, in the first channel that is read. Reads the recording three times: for its
/// level, for the pulses, and to check that they are not noise.
pub fn find(open: impl Fn() -> Result<Audio, Error>, notes: &Notes) -> Result<Vec<u64>, Error> {
    let Some(peak) = pulse_loudness(open()?) else { return Ok(Vec::new()) };
    let (loud, mut others): (Vec<_>, Vec<_>) =
        bursts(open()?, peak).into_iter().partition(|burst| SIMILAR_LOUDNESS * burst.loudness > peak);
    let mut pulses = without_echoes(others.clone(), peak);
    pulses.retain(|pulse| pulse.loudness >= SIMILAR_LOUDNESS * peak);
    for burst in loud {
        match as_pulse(burst, &pulses) {
            Some(pulse) => others.push(pulse),
            None => notes.add("took a sound that is louder than the transmit pulses for a click"),
        }
    }
    others.sort_unstable_by_key(|burst| burst.edge);
    let starts = keep_periodic(starts(&without_echoes(others, peak)));
    Ok(if stand_out(open()?, &starts) { starts } else { Vec::new() })
}

/// Whether two pings in three have a peak that their own background could not reach by chance.
///
/// Noise of any spectrum is Gaussian. The greatest of `n` Gaussian magnitudes stays under about √(2 ln n) standard
/// deviations, and their median is 0.674 of one. Taking the mean over a window only brings the two closer.
fn stand_out(audio: Audio, starts: &[u64]) -> bool {
    let (mut levels, mut sample, mut begun, mut clear) = (Vec::new(), 0, 0, 0);
    let mut end_ping = |levels: &mut Vec<f64>| {
        let peak = levels.iter().copied().fold(0.0, f64::max);
        let by_chance = (2.0 * (levels.len() as f64).ln()).sqrt() / 0.674;
        clear += usize::from(peak > by_chance * median(levels.drain(..)));
    };
    each_sample(audio, |_, loudness| {
        if starts.get(begun).is_some_and(|&start| start <= sample) {
            begun += 1;
            end_ping(&mut levels);
        }
        let into_ping = starts[..begun].last().map(|start| (sample - start) as usize);
        if into_ping.is_some_and(|at| at % WINDOW == WINDOW - 1 && at < Waveform::MAX_SAMPLES) {
            levels.push(loudness);
        }
        sample += 1;
    });
    end_ping(&mut levels);
    3 * clear >= 2 * starts.len()
}

/// The loudness of the transmit pulses. This is the greatest loudness in the recording, unless only a few
/// sounds (clicks) reach it and many more share a lower one.
fn pulse_loudness(audio: Audio) -> Option<f64> {
    let (mut peaks, mut peak, mut valley, mut quiet_samples, mut total, mut count) =
        (Vec::new(), 0.0, 0.0, 0, 0.0, 0.0);
    each_sample(audio, |_, loudness| {
        (total, count) = (total + loudness, count + 1.0);
        if peak == 0.0 && BURST * loudness <= valley {
            valley = loudness.min(valley);
            return;
        }
        (peak, quiet_samples) =
            (loudness.max(peak), if loudness < BURST * peak { quiet_samples + 1 } else { 0 });
        if quiet_samples > 4 * WINDOW {
            peaks.insert(peaks.partition_point(|&other| other > peak), peak);
            peaks.truncate(PEAKS);
            (peak, valley) = (0.0, loudness);
        }
    });
    peaks.insert(peaks.partition_point(|&other| other > peak), peak);
    peaks.retain(|peak| peak * count > CONTRAST * total);
    // Pulses followed by many echoes look just like clicks followed by many pulses. So the more sounds are
    // dismissed as clicks, the more similar sounds are required at the lower level.
    let follows_clicks = |&clicks: &usize| {
        let alike = peaks[clicks..].partition_point(|&other| other >= SIMILAR_LOUDNESS * peaks[clicks]);
        peaks[clicks] < SIMILAR_LOUDNESS * peaks[0] && alike > clicks * (clicks + 1)
    };
    peaks.get((1..peaks.len()).find(follows_clicks).unwrap_or(0)).copied()
}

/// Decides whether a burst that is louder than the pulses is also a pulse. It must be far enough from its
/// neighbours, and must either last as long as a pulse or lie where a pulse is missing.
fn as_pulse(loud: Burst, pulses: &[Burst]) -> Option<Burst> {
    let edges: Vec<_> = pulses.iter().map(|pulse| pulse.edge).collect();
    let (interval, at) = (usual_interval(&edges)?, edges.partition_point(|&edge| edge < loud.edge));
    let gaps = [edges[..at].last(), edges.get(at)].map(|edge| edge.map(|edge| edge.abs_diff(loud.edge)));
    let is_far_enough = gaps.iter().flatten().all(|&gap| gap >= interval - interval / 4);
    let fills_gap = gaps.iter().all(|gap| gap.is_some_and(|gap| gap <= interval + interval / 4));
    let Burst { loudness, area, .. } = pulses[pulses.len() / 2];
    let is_as_long = (0.8..1.25).contains(&(loud.area / loud.loudness * loudness / area));
    (is_far_enough && (fills_gap || is_as_long)).then_some(Burst { loudness, area, ..loud })
}

/// A number of samples that fits between nearly all pairs of pulses: the 10th percentile of the intervals, or
/// the first interval if that is shorter.
pub fn usual_interval(starts: &[u64]) -> Option<u64> {
    let mut gaps = intervals(starts);
    let (first, decile) = (*gaps.first()?, gaps.len() / 10);
    Some(first.min(*gaps.select_nth_unstable(decile).1))
}

fn intervals(starts: &[u64]) -> Vec<u64> {
    starts.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

/// Calls `visit` for each sample, with the recent steps (the sample's own is last) and the current loudness.
fn each_sample(mut audio: Audio, mut visit: impl FnMut(&[f32], f64)) {
    let (mut samples, mut steps, mut previous) = (Vec::new(), Vec::new(), 0.0);
    // A read error only ends the search. It is reported later, when the run reaches it, so that the pings
    // before it can still be used.
    while audio.read_more(std::slice::from_mut(&mut samples)).unwrap_or(false) {
        steps.drain(..steps.len().saturating_sub(HISTORY));
        let known = steps.len();
        let new = samples.drain(..).map(|sample| (sample - std::mem::replace(&mut previous, sample)).abs());
        steps.extend(new.map(|step| if step.is_finite() { step } else { 0.0 }));
        let mut sum: f64 = steps[known.saturating_sub(WINDOW)..known].iter().copied().map(f64::from).sum();
        for at in known..steps.len() {
            sum += f64::from(steps[at]) - at.checked_sub(WINDOW).map_or(0.0, |old| f64::from(steps[old]));
            visit(&steps[at.saturating_sub(HISTORY)..=at], sum / WINDOW as f64);
        }
    }
}

fn bursts(audio: Audio, peak: f64) -> Vec<Burst> {
    let (mut bursts, mut end) = (Vec::<Burst>::new(), 0);
    each_sample(audio, |steps, loudness| {
        end += 1;
        if loudness < BURST * peak {
            return;
        }
        match bursts.last_mut() {
            // A transducer may ring again after a pause that is short compared with its pulse. That is still
            // the same burst.
            Some(last)
                if end - last.end <= (last.end - last.edge).clamp(4 * WINDOW as u64, HISTORY as u64) =>
            {
                (last.end, last.loudness) = (end, loudness.max(last.loudness));
                last.area += loudness;
            }
            last => {
                let is_loud = |&at: &usize| f64::from(steps[at]) >= BURST * peak;
                let at = (steps.len().saturating_sub(WINDOW)..steps.len()).find(is_loud);
                let at = at.unwrap_or(steps.len() - 1);
                let edge = end - (steps.len() - at) as u64;
                let rise = (rise(&steps[..=at], peak) as u64).min(edge - last.map_or(0, |last| last.end));
                bursts.push(Burst { edge, rise, end, loudness, area: loudness });
            }
        }
    });
    bursts
}

/// The last of `steps` is loud. Returns how many samples earlier the signal rose above the noise.
fn rise(steps: &[f32], peak: f64) -> usize {
    let mut sample: Vec<f32> = steps.iter().copied().step_by(7).collect();
    let quartile = sample.len() / 4;
    let noise = 12.0 * f64::from(*sample.select_nth_unstable_by(quartile, f32::total_cmp).1);
    let floor = noise.max(0.02 * peak).min(BURST * peak) as f32;
    let edge = steps.len() - 1;
    let quiet = steps[..edge].windows(QUIET).rposition(|steps| steps.iter().all(|&step| step < floor));
    let first_loud = || steps.iter().position(|&step| step >= floor).unwrap_or(edge);
    edge - quiet.map_or_else(first_loud, |quiet| quiet + QUIET)
}

/// Removes echoes: bursts that differ from the typical pulse, and are closer to a pulse than pulses are to each
/// other.
fn without_echoes(mut bursts: Vec<Burst>, peak: f64) -> Vec<Burst> {
    let mut loud: Vec<_> = bursts.iter().filter(|burst| burst.loudness >= SIMILAR_LOUDNESS * peak).collect();
    loud.sort_unstable_by(|a, b| a.area.total_cmp(&b.area));
    let Some(&&usual) = loud.get(loud.len() * 3 / 4) else { return bursts };
    // The more alike the pulses are, the less an echo needs to differ.
    let spread = median(loud.iter().map(|burst| burst.difference(&usual)));
    let tolerance = (4.0 * spread).clamp(0.25, 1.0);
    let is_pulse = |burst: &Burst| burst.difference(&usual) <= tolerance;
    let pulses: Vec<_> = bursts.iter().filter(|burst| is_pulse(burst)).map(|burst| burst.edge).collect();
    let near = usual_interval(&pulses).map_or(0, |interval| interval - interval / 4);
    bursts.dedup_by(|later, earlier| {
        let is_near = later.edge - earlier.edge < near;
        let follows_late_echo = is_near && earlier.loudness < SIMILAR_LOUDNESS * later.loudness;
        if follows_late_echo {
            *earlier = *later;
        }
        follows_late_echo || (is_near && later.difference(&usual) > earlier.difference(&usual).max(tolerance))
    });
    bursts
}

/// The first sample of each pulse. If a pulse seems to rise for much longer than the others, a late echo of the
/// previous ping overlaps it, so the median rise is used instead.
fn starts(pulses: &[Burst]) -> Vec<u64> {
    let usual = median(pulses.iter().map(|pulse| pulse.rise as f64)) as u64;
    pulses.iter().map(|it| it.edge - if it.rise > 2 * usual + 2 { usual } else { it.rise }).collect()
}

/// 0 if there are no values.
fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(0.0)
}

/// If at least 90% of the intervals are equal, the pings are periodic. A burst that splits one period in two is
/// then removed as an echo, even if it looks like a pulse.
fn keep_periodic(starts: Vec<u64>) -> Vec<u64> {
    let gaps = intervals(&starts);
    let period = median(gaps.iter().map(|&gap| gap as f64)) as u64;
    let is_period = |gap: u64| gap.abs_diff(period) <= period / 100;
    if 10 * gaps.iter().filter(|&&gap| is_period(gap)).count() < 9 * gaps.len() {
        return starts;
    }
    let is_echo =
        |at: usize| at > 0 && starts.get(at + 1).is_some_and(|next| is_period(next - starts[at - 1]));
    (0..starts.len()).filter(|&at| !is_echo(at)).map(|at| starts[at]).collect()
}
