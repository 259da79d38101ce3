//! The little that is kept of each frame of a run.

use std::hash::{Hash, Hasher};
use std::time::{Duration, UNIX_EPOCH};

use rustc_hash::FxHasher;
use serde::{Deserialize, Serialize};

use crate::input::Frame;
use crate::score::FrameScorer;

/// Seconds that are taken as Unix dates. A clock that counts from a robot's start does not reach ten years.
const DATES: std::ops::Range<f64> = 3e8..1e11;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Glance {
    /// The likeliest place, if the frame is more likely on the map than not.
    pub place: Option<usize>,
    /// Whether that place is likelier than all other answers together.
    pub is_sure: bool,
    /// How much came back: an image's brightness, a ping's loudness, or the number of returns. 0 for a flat frame.
    pub level: f32,
    /// A live sensor has noise, so its frames never have the same hash.
    pub hash: u64,
}

impl Glance {
    /// Of the frame that `scorer` has just scored.
    pub fn of(frame: &Frame, scorer: &FrameScorer) -> Self {
        let (estimate, signal) = (&scorer.estimate, scorer.extractor.signal());
        let best = |values: &[f32]| (0..values.len()).max_by(|&a, &b| values[a].total_cmp(&values[b]));
        let place = match best(&estimate.posterior) {
            Some(at) => (estimate.on_map >= 0.5).then(|| estimate.lookup.place(at)),
            None => best(&estimate.scores).filter(|&at| estimate.scores[at] >= 0.5),
        };
        let level = match frame {
            _ if estimate.lookup.raws.is_empty() => 0.0,
            Frame::Image(_) => {
                signal.bytes.iter().map(|&it| u64::from(it)).sum::<u64>() as f32 / signal.bytes.len() as f32
            }
            Frame::Waveform(ping) => ping.samples().iter().map(|it| it.abs()).sum(),
            Frame::Scan(scan) => {
                scan.ranges().iter().filter(|it| it.is_finite() && **it > 0.0).count() as f32
            }
            Frame::Cloud(cloud) => cloud.points().len() as f32,
        };
        let mut hasher = FxHasher::default();
        (&signal.bytes, bytemuck::cast_slice::<f32, u8>(&signal.values)).hash(&mut hasher);
        let is_sure = estimate.posterior.iter().any(|&chance| chance > 0.5);
        Self { place, is_sure, level, hash: hasher.finish() }
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// The frame's number, which also counts those that failed.
    pub index: usize,
    pub time: Option<f64>,
    pub glance: Glance,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct RunLog {
    pub name: String,
    pub frames: Vec<Entry>,
    /// Why the run, or the first of its frames that failed, could not be scored.
    pub failure: Option<String>,
}

impl RunLog {
    pub fn add(&mut self, index: usize, time: Option<f64>, glance: Glance) {
        self.frames.push(Entry { index, time, glance });
    }

    /// From the first frame to this one.
    pub fn seconds(&self, frame: usize) -> Option<f64> {
        Some(self.frames.get(frame)?.time? - self.frames.first()?.time?)
    }

    pub fn duration(&self) -> Option<f64> {
        self.seconds(self.frames.len().checked_sub(1)?)
    }

    /// The Unix time of the first frame, if the run's times are dates.
    pub fn date(&self) -> Option<f64> {
        self.frames.first()?.time.filter(|time| DATES.contains(time))
    }

    /// What [`when`](Self::when) counts in.
    pub fn clock(&self) -> Option<&'static str> {
        let other = if self.frames.first()?.time.is_some() { "seconds" } else { "frames" };
        Some(if self.date().is_some() { "UTC" } else { other })
    }

    /// A frame's time, as a spreadsheet reads it: with no `T` or `Z` in a date.
    pub fn when(&self, frame: usize) -> Option<String> {
        let Entry { index, time, .. } = *self.frames.get(frame)?;
        match (self.frames.first()?.time, time) {
            (None, _) => Some(index.to_string()),
            (_, Some(time)) if DATES.contains(&time) => {
                let date = humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(time as u64));
                Some(date.to_string().replace('T', " ").replace('Z', ""))
            }
            (_, time) => time.map(|time| format!("{time:.3}")),
        }
    }
}
