//! How to read a run.

use std::path::PathBuf;

/// How to read a run.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct RunOptions {
    #[cfg(feature = "ros")]
    pub(super) topic: Option<String>,
    #[cfg(feature = "ros")]
    pub(super) pose_topic: Option<String>,
    #[cfg_attr(not(feature = "ros"), allow(dead_code))]
    pub(super) preferred_topic: Option<String>,
    pub(super) poses: Option<PathBuf>,
    pub(super) labels: Option<PathBuf>,
    pub(super) time_offset: Option<f64>,
    pub(super) max_time_gap: Option<f64>,
    pub(super) decoding: Decoding,
    pub(super) channel: Option<usize>,
    pub(super) all_channels: bool,
    pub(super) ping_period: Option<PingPeriod>,
    pub(super) ping_length: Option<f64>,
    pub(super) sample_rate: Option<f64>,
    pub(super) field_of_view: Option<f64>,
}

/// How an image's samples become bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Decoding {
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
    pub(crate) fn preferred_topic(self, topic: String) -> Self {
        Self { preferred_topic: Some(topic), ..self }
    }

    /// The ROS topic of the poses. The default is the best that the recording has.
    #[cfg(feature = "ros")]
    pub fn pose_topic(self, pose_topic: impl Into<String>) -> Self {
        Self { pose_topic: Some(pose_topic.into()), ..self }
    }

    /// A TUM, KITTI, EuRoC or CSV trajectory, used in place of the run's own poses.
    pub fn poses(self, poses: impl Into<PathBuf>) -> Self {
        Self { poses: Some(poses.into()), ..self }
    }

    /// A table of `start,end,landmark` in seconds, or an Audacity label track, used in place of the run's own
    /// labels and poses. A frame in no span is near no landmark. If no frame is in any, the run ends with an
    /// error. It does not apply to [live frames](super::Run::live).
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
    /// [`run_options`](crate::landmarks::Model::run_options) set it for scoring.
    pub fn own_contrast(self, own_contrast: bool) -> Self {
        Self { decoding: Decoding { own_contrast, ..self.decoding }, ..self }
    }

    /// Whether a JPEG of at least 1792 × 1008 pixels is decoded at an eighth of its size. That is quicker, and is still
    /// about as much as a model looks at. The default is not to.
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
    pub(crate) fn ping_length(self, ping_length: f64) -> Self {
        Self { ping_length: Some(ping_length), ..self }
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
