//! Runs and landmarks as files. Each kind of run is one module and one arm of [`Run::open`].
//!
//! A run finds its frames and gives each as a [`Record`]. `decode` turns a record's bytes into a frame, `table`
//! reads CSV for the other modules, and `poses`, `trajectory` and `labels` find where each frame was taken.

mod axes;
mod carmen;
mod channels;
mod clock;
mod decode;
mod error;
mod file_list;
mod folder;
mod labels;
mod landmarks;
mod lines;
mod live;
mod long_recording;
mod manifest;
mod notes;
mod npy;
mod open;
mod options;
mod paths;
mod poses;
mod record;
#[cfg(feature = "ros")]
mod ros;
mod run;
mod table;
mod traces;
mod trajectory;
mod video;

pub use decode::Samples;
pub use error::Error;
pub use landmarks::read_landmarks;
pub use options::{PingPeriod, RunOptions};
pub use poses::PoseFile;
pub use record::Record;
#[cfg(feature = "ros")]
pub use ros::{RosContents, RosFeed, Topic};
pub use run::{PoseOrigin, Run};
