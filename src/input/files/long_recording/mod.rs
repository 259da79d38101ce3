//! One long recording as a run of pings, read as a stream.

mod drift;
mod ping_starts;

use std::ops::Range;
use std::path::{Path, PathBuf};

use drift::DriftCheck;

use super::decode::audio::Audio;
use super::notes::Notes;
use super::{Error, PingPeriod, PoseOrigin, Record, Run, RunOptions};
use crate::input::{Frame, Waveform};
use crate::words::counted;

/// Fewer samples than this cannot hold a pulse and its echo.
const MIN_SAMPLES: f64 = 8.0;

/// Where each ping starts, in samples.
type Starts = Box<dyn Iterator<Item = u64> + Send>;

pub(super) fn open(path: &Path, period: PingPeriod, options: &RunOptions) -> Result<Run, Error> {
    let notes = Notes::default();
    let open = || Audio::open(path, options, &notes);
    let audio = open()?;
    let rate = audio.sample_rate;
    let wanted = options.ping_length.map(|seconds| ((seconds * rate).round() as u64).max(1));
    let (starts, length, min_length): (Starts, u64, u64) = match period {
        PingPeriod::Seconds(seconds) => {
            let step = samples_in(seconds, rate)?;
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
            let length = length.ok_or_else(|| {
                Error::new("no repeated transmit pulse stands out from the rest of the recording")
                    .option_remedy(
                        "give `RunOptions::ping_period` in seconds, \
                     or the `RunOptions::channel` that holds the pulse",
                    )
            })?;
            let seconds = length as f64 / rate;
            let pulses = counted(starts.len(), "transmit pulse");
            notes.add(format!("found {pulses}, and took {seconds:.4} s from each"));
            (Box::new(starts.into_iter()), length.min(Waveform::MAX_SAMPLES as u64), 1)
        }
    };
    let mut pings = Pings {
        path: path.to_owned(),
        reader: SampleReader { channels: vec![Vec::new(); audio.channels.len()], audio, first: 0 },
        starts: starts.peekable(),
        length,
        min_length,
        drift: (period != PingPeriod::Auto).then(DriftCheck::default),
        notes: notes.clone(),
        is_over: false,
    };
    let first = pings.read()?.ok_or_else(too_short)?;
    Ok(Run::new([Ok(first)].into_iter().chain(pings), PoseOrigin::None, notes))
}

fn too_short() -> Error {
    Error::new("the recording is shorter than one ping")
        .option_remedy("`RunOptions::ping_period` is in seconds")
}

fn samples_in(period: f64, rate: f64) -> Result<f64, Error> {
    let (samples, most) = (period * rate, Waveform::MAX_SAMPLES);
    if (MIN_SAMPLES..=most as f64).contains(&samples) {
        return Ok(samples);
    }
    Err(Error::new(format!(
        "a period of {period} s is {samples:.0} samples; a ping must have {MIN_SAMPLES} to {most}"
    ))
    .option_remedy("`RunOptions::ping_period` is in seconds"))
}

struct Pings {
    path: PathBuf,
    reader: SampleReader,
    starts: std::iter::Peekable<Starts>,
    /// The samples in a ping, unless the next one comes sooner.
    length: u64,
    /// A last ping with fewer samples than this is dropped, as it is only the end of the previous ping.
    min_length: u64,
    drift: Option<DriftCheck>,
    notes: Notes,
    is_over: bool,
}

impl Pings {
    fn read(&mut self) -> Result<Option<Record>, Error> {
        let Some(start) = self.starts.next() else {
            // Read the rest of the file, to report any damage that stopped the search for pulses early.
            return self.reader.read(u64::MAX..u64::MAX).map(|_| None);
        };
        let end = (start + self.length).min(self.starts.peek().copied().unwrap_or(u64::MAX));
        let rate = self.reader.audio.sample_rate;
        let (channels, time) = (self.reader.read(start..end)?, start as f64 / rate);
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
        let mut record = Record::new(format!("sample {start}"), move || {
            let ping = Waveform::with_channels(rate, channels.clone()).map(Frame::Waveform);
            ping.map_err(|cause| {
                Error::from(cause).in_file(&path).at(format_args!("the ping at {time:.4} s"))
            })
        });
        record.time = Some(time);
        Ok(Some(record))
    }
}

impl Iterator for Pings {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.is_over {
            return None;
        }
        let item = self.read().map_err(|error| error.in_file(&self.path)).transpose();
        // After a read error the times of later samples are unknown, so the run ends.
        self.is_over = !matches!(item, Some(Ok(_)));
        item
    }
}

/// Reads ranges of samples from a recording. It cannot go back to an earlier range.
struct SampleReader {
    audio: Audio,
    channels: Vec<Vec<f32>>,
    /// The index in the recording of the first sample in `channels`.
    first: u64,
}

impl SampleReader {
    /// Each channel's samples in `range`, or fewer if the recording ends first.
    fn read(&mut self, range: Range<u64>) -> Result<Vec<Vec<f32>>, Error> {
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
