//! ROS 1 bags and ROS 2 recordings.
//!
//! A recording is read twice: once for its topics and poses, and then frame by frame. Its index is
//! never used, so a truncated recording is read in the same way as a complete one.

// From files to messages.
mod bag;
mod bytes;
mod compression;
mod container;
mod mcap;
mod message;
mod names;
mod recording;
mod sqlite;

// From messages to frames and poses.
mod body;
mod choice;
mod clouds;
mod contents;
mod decoder;
mod feed;
mod fields;
mod frame_names;
mod images;
mod mounting;
mod open;
mod poses;
mod ranges;
mod ring;
mod scans;
mod survey;
mod tf;
mod timeline;

use super::notes::Notes;
use super::{Error, PoseOrigin};
pub use contents::{RosContents, Topic};
pub use feed::RosFeed;
pub(super) use names::is_recording;
pub(super) use open::open;
