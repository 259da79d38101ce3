//! How to read a run.

use std::ops::Range;
use std::path::PathBuf;

use crate::error::{Error, Notes};
use crate::frame::Waveform;
use crate::geo::LatLon;

/// The most bytes in an image, a cloud, or a message or chunk of a recording, packed or unpacked.
pub(crate) const MAX_BYTES: u64 = 1 << 30;

/// How to read a run.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct RunOptions {
    pub(crate) topic: Option<String>,
    pub(crate) pose_topic: Option<String>,
    pub(crate) preferred_topic: Option<String>,
    pub(crate) poses: Option<PathBuf>,
    pub(crate) geo_origin: Option<LatLon>,
    pub(crate) labels: Option<PathBuf>,
    pub(crate) time_offset: Option<f64>,
    pub(crate) max_time_gap: Option<f64>,
    pub(crate) decoding: Decoding,
    pub(crate) channel: Option<usize>,
    pub(crate) all_channels: bool,
    pub(crate) ping_period: Option<PingPeriod>,
    pub(crate) ping_length: Option<f64>,
    pub(crate) sample_rate: Option<f64>,
    pub(crate) field_of_view: Option<f64>,
}

/// How an image's samples become bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Decoding {
    pub colour: bool,
    pub own_contrast: bool,
    pub is_reduced: bool,
}

/// Where the pings of a long recording start.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum PingPeriod {
    /// Every so many seconds from its start.
    Seconds(f64),
    /// At each transmit pulse.
    Auto,
}

impl RunOptions {
    /// How the command reads runs for a new model: with [`own_contrast`](Self::own_contrast),
    /// [`all_channels`](Self::all_channels) and [`reduced`](Self::reduced) set.
    pub fn for_training() -> Self {
        Self::default().own_contrast(true).all_channels(true).reduced(true)
    }

    /// The ROS topic of the frames. It is needed only if there are several. A ring of `Range` topics is named
    /// by a list with commas, in which `*` stands for any text: `/sonar/*` or `/left,/front,/right`.
    #[cfg(feature = "ros")]
    pub fn topic(self, topic: impl Into<String>) -> Self {
        Self { topic: Some(topic.into()), ..self }
    }

    /// The topic to take if none is given and the recording has frames on it.
    #[doc(hidden)]
    pub fn preferred_topic(self, topic: String) -> Self {
        Self { preferred_topic: Some(topic), ..self }
    }

    /// The ROS topic of the poses. The default is the best that the recording has.
    #[cfg(feature = "ros")]
    pub fn pose_topic(self, pose_topic: impl Into<String>) -> Self {
        Self { pose_topic: Some(pose_topic.into()), ..self }
    }

    /// A TUM, KITTI, EuRoC, GPX or CSV trajectory, used in place of the run's own poses.
    pub fn poses(self, poses: impl Into<PathBuf>) -> Self {
        Self { poses: Some(poses.into()), ..self }
    }

    /// The point from which latitudes and longitudes are measured in metres. The default is the run's first.
    pub fn geo_origin(self, origin: LatLon) -> Self {
        Self { geo_origin: Some(origin), ..self }
    }

    /// A table of `start,end,landmark` in seconds, or an Audacity label track, used in place of the run's own
    /// labels and poses. A frame in no span is near no landmark. If no frame is in any, the run ends with an
    /// error. It does not apply to [live frames](crate::Run::live).
    pub fn labels(self, labels: impl Into<PathBuf>) -> Self {
        Self { labels: Some(labels.into()), ..self }
    }

    /// Seconds added to a frame's time to give the time on the clock of the poses or labels.
    pub fn time_offset(self, time_offset: f64) -> Self {
        Self { time_offset: Some(time_offset), ..self }
    }

    /// The most seconds between a frame and the pose nearest in time.
    pub fn max_time_gap(self, max_time_gap: f64) -> Self {
        Self { max_time_gap: Some(max_time_gap), ..self }
    }

    /// Whether images keep their colour. The default is gray alone, which is faster to decode.
    pub fn colour(self, colour: bool) -> Self {
        Self { decoding: Decoding { colour, ..self.decoding }, ..self }
    }

    /// Whether a 16-bit or floating-point image that uses little of its range, as a thermal camera's does, is
    /// stretched to fill 8 bits. The default is not to. A model remembers how its training runs were read, and its
    /// `run_options` set it for scoring.
    pub fn own_contrast(self, own_contrast: bool) -> Self {
        Self { decoding: Decoding { own_contrast, ..self.decoding }, ..self }
    }

    /// Whether a JPEG of at least 1792 × 1008 pixels is decoded at an eighth of its size. That is quicker, and is still
    /// about as much as a model looks at. A video is shrunk too, to a short side of at least 270. The default is not to.
    pub fn reduced(self, is_reduced: bool) -> Self {
        Self { decoding: Decoding { is_reduced, ..self.decoding }, ..self }
    }

    /// The audio channel to read, counting from 0. The default is the first.
    pub fn channel(self, channel: usize) -> Self {
        Self { channel: Some(channel), ..self }
    }

    /// Whether pings keep every channel, up to 16, unless one [`channel`](Self::channel) is chosen. The default is
    /// not to.
    pub fn all_channels(self, all_channels: bool) -> Self {
        Self { all_channels, ..self }
    }

    /// Splits a long recording into pings.
    pub fn ping_period(self, ping_period: PingPeriod) -> Self {
        Self { ping_period: Some(ping_period), ..self }
    }

    /// The seconds to keep of each ping that is split from a long recording.
    #[doc(hidden)]
    pub fn ping_length(self, ping_length: f64) -> Self {
        Self { ping_length: Some(ping_length), ..self }
    }

    /// Some of `count` channels, and never none.
    pub(crate) fn channels(&self, count: usize, notes: &Notes) -> Result<Range<usize>, Error> {
        if let Some(channel) = self.channel {
            let error = error!("there is no channel {channel}; the recording has {count}");
            let error = error.option_remedy("channels count from 0; choose one with the option `channel`");
            return if channel < count { Ok(channel..channel + 1) } else { Err(error) };
        }
        let most = if self.all_channels { Waveform::MAX_CHANNELS } else { 1 };
        if count > most {
            notes.add(match most {
                1 => {
                    format!("took channel 0, the first of {count}; choose another with the option `channel`")
                }
                _ => format!("took the first {most} of {count} channels"),
            });
        }
        Ok(0..count.clamp(1, most))
    }

    pub(crate) fn asks_for_traces(&self) -> bool {
        self.sample_rate.or(self.field_of_view).is_some()
    }

    /// Reads a bare table of traces as pings, with this many samples a second.
    pub fn sample_rate(self, sample_rate: f64) -> Self {
        Self { sample_rate: Some(sample_rate), ..self }
    }

    /// Reads a bare table of traces as scans, over this many radians.
    pub fn field_of_view(self, field_of_view: f64) -> Self {
        Self { field_of_view: Some(field_of_view), ..self }
    }
}
