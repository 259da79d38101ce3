//! One long recording as a run of pings, read as a stream.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::ping_starts;
use crate::decode::audio::Audio;
use crate::error::{Error, Notes, Placed, counted};
use crate::frame::{Frame, Waveform};
use crate::options::{PingPeriod, RunOptions};
use crate::run::{Record, Run};

/// Fewer samples than this cannot hold a pulse and its echo.
const MIN_SAMPLES: f64 = 8.0;

const IN_SECONDS: &str = "the option `ping_period` is in seconds";

/// Where each ping starts, in samples.
type Starts = Box<dyn Iterator<Item = u64> + Send>;

pub fn open(path: &Path, period: PingPeriod, options: &RunOptions) -> Result<Run, Error> {
    let notes = Notes::default();
    let open = || Audio::open(path, options, &notes);
    let too_short = || error!("the recording is shorter than one ping").option_remedy(IN_SECONDS);
    let audio = open()?;
    let rate = audio.sample_rate;
    let wanted = options.ping_length.map(|seconds| ((seconds * rate).round() as u64).max(1));
    let (starts, length, min_length): (Starts, u64, u64) = match period {
        PingPeriod::Seconds(seconds) => {
            let (step, most) = (seconds * rate, Waveform::MAX_SAMPLES);
            if !(MIN_SAMPLES..=most as f64).contains(&step) {
                let error = error!(
                    "a period of {seconds} s is {step:.0} samples; a ping must have {MIN_SAMPLES} to {most}"
                );
                return Err(error.option_remedy(IN_SECONDS));
            }
            if audio.promised_samples.is_some_and(|samples| (samples as f64) < step / 2.0) {
                return Err(too_short());
            }
            let length = wanted.unwrap_or(u64::MAX).min(step.round() as u64);
            notes.add(format!("took a ping of {:.4} s every {seconds} s", length as f64 / rate));
            // Each start is computed from the ping's number, so rounding errors do not add up when the period
            // is not a whole number of samples.
            let starts = (0u64..).map(move |ping| (ping as f64 * step).round() as u64);
            (Box::new(starts), length, length.div_ceil(2))
        }
        PingPeriod::Auto => {
            let starts = ping_starts::find(open, &notes)?;
            let length =
                wanted.or_else(|| ping_starts::usual_interval(&starts)).filter(|_| !starts.is_empty());
            let remedy =
                "give the option `ping_period` in seconds, or the option `channel` that holds the pulse";
            let none = error!("no repeated transmit pulse stands out from the rest of the recording");
            let length = length.ok_or(none.option_remedy(remedy))?;
            let seconds = length as f64 / rate;
            let pulses = counted(starts.len(), "transmit pulse");
            notes.add(format!("found {pulses}, and took {seconds:.4} s from each"));
            (Box::new(starts.into_iter()), length.min(Waveform::MAX_SAMPLES as u64), 1)
        }
    };
    let mut pings = Pings {
        path: path.to_owned(),
        channels: vec![Vec::new(); audio.channels.len()],
        audio,
        first: 0,
        starts: starts.peekable(),
        length,
        min_length,
        drift: (period != PingPeriod::Auto).then(DriftCheck::default),
        notes: notes.clone(),
    };
    let first = pings.read()?.ok_or_else(too_short)?;
    // After a read error the times of later samples are unknown, so the run ends.
    let next = move |last: &Result<_, _>| {
        last.as_ref().ok().and_then(|_| pings.read().in_file(&pings.path).transpose())
    };
    Ok(Run::new(std::iter::successors(Some(Ok(first)), next), notes))
}

struct Pings {
    path: PathBuf,
    audio: Audio,
    /// The samples that have been read and not yet passed, and the index of their first in the recording.
    channels: Vec<Vec<f32>>,
    first: u64,
    starts: std::iter::Peekable<Starts>,
    /// The samples in a ping, unless the next one comes sooner.
    length: u64,
    /// A last ping with fewer samples than this is dropped, as it is only the end of the previous ping.
    min_length: u64,
    drift: Option<DriftCheck>,
    notes: Notes,
}

impl Pings {
    fn read(&mut self) -> Result<Option<Record>, Error> {
        let Some(start) = self.starts.next() else {
            // Read the rest of the file, to report any damage that stopped the search for pulses early.
            return self.samples(u64::MAX..u64::MAX).map(|_| None);
        };
        let end = (start + self.length).min(self.starts.peek().copied().unwrap_or(u64::MAX));
        let rate = self.audio.sample_rate;
        let (channels, time) = (self.samples(start..end)?, start as f64 / rate);
        let samples = &channels[0];
        if (samples.len() as u64) < self.min_length {
            if !samples.is_empty() {
                self.notes
                    .add(format!("left out the ping at {time:.4} s, as the recording ends early in it"));
            }
            if let Some(warning) = self.drift.as_ref().and_then(|drift| drift.warning(self.length, rate)) {
                self.notes.add(warning);
            }
            return Ok(None);
        }
        if let Some(drift) = self.drift.as_mut().filter(|_| samples.len() as u64 == self.length) {
            drift.add(samples);
        }
        let path = self.path.clone();
        Ok(Some(Record::new(format!("sample {start}"), Some(time), move || {
            let ping = Waveform::with_channels(rate, channels.clone()).map(Frame::Waveform);
            ping.map_err(|cause| {
                Error::from(cause).in_file(&path).at(format_args!("the ping at {time:.4} s"))
            })
        })))
    }

    /// Each channel's samples in `range`, or fewer if the recording ends first. It cannot go back.
    fn samples(&mut self, range: Range<u64>) -> Result<Vec<Vec<f32>>, Error> {
        loop {
            let passed = (range.start - self.first).min(self.channels[0].len() as u64);
            self.channels.iter_mut().for_each(|samples| drop(samples.drain(..passed as usize)));
            self.first += passed;
            let held = self.channels[0].len();
            if self.first + held as u64 >= range.end || !self.audio.read_more(&mut self.channels)? {
                let length = held.min((range.end - range.start) as usize);
                return Ok(self.channels.iter().map(|samples| samples[..length].to_vec()).collect());
            }
        }
    }
}

/// A sound starts at the first step between samples that exceeds this fraction of the ping's largest step.
const LOUD: f32 = 0.4;
/// How late the loudest sound may start in the first ping, as a fraction of the ping's length.
const LATE: f64 = 0.05;
/// How far that start may move between the first ping and the last, as a fraction of the ping's length.
const MOVED: f64 = 0.01;

/// If the period is slightly wrong, the transmit pulse drifts through the pings, which ruins the scores. This
/// compares the first and the last ping that are not silent.
#[derive(Default)]
struct DriftCheck {
    /// The sample at which the loudest sound of the first ping starts.
    first_onset: Option<usize>,
    latest_ping: Vec<f32>,
}

impl DriftCheck {
    fn add(&mut self, ping: &[f32]) {
        self.first_onset = self.first_onset.or_else(|| onset(ping));
        if steps(ping).any(|step| step > 0.0) {
            ping.clone_into(&mut self.latest_ping);
        }
    }

    fn warning(&self, length: u64, rate: f64) -> Option<String> {
        let (first, last) = (self.first_onset? as f64, onset(&self.latest_ping)? as f64);
        let [early, late] = [first, last].map(|sample| 1e3 * sample / rate);
        let warning = format!(
            "warning: the loudest sound starts {early:.2} ms into the first ping and {late:.2} ms into the last; \
             if it is the transmit pulse, the cuts miss it: use the option `ping_period` auto, or give every \
             digit of the period"
        );
        (first > LATE * length as f64 || (last - first).abs() > MOVED * length as f64).then_some(warning)
    }
}

fn steps(ping: &[f32]) -> impl Iterator<Item = f32> {
    ping.windows(2).map(|pair| (pair[1] - pair[0]).abs())
}

/// The sample at which the loudest sound starts. `None` if the ping is silent.
fn onset(ping: &[f32]) -> Option<usize> {
    let loud = LOUD * steps(ping).fold(0.0, f32::max);
    steps(ping).position(|step| step > loud)
}
