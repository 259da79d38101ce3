//! Files in, frames and poses out. Knows formats, and nothing of learning.

mod attitude;
mod cloud;
#[cfg(feature = "files")]
mod files;
mod frame;
mod pose;

pub use attitude::Attitude;
pub use cloud::Cloud;
#[cfg(feature = "files")]
pub use files::{Error, PingPeriod, PoseFile, PoseOrigin, Record, Run, RunOptions, Samples, read_landmarks};
#[cfg(feature = "ros")]
pub use files::{RosContents, RosFeed, Topic};
pub use frame::{Frame, FrameError, Image, Scan, Sensor, Waveform};
pub(crate) use pose::wrapped;
pub use pose::{Landmark, Pose};
