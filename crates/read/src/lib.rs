//! Frames and poses, and the files that hold them. The crate `nearmark` has all of this as `nearmark::input`.
//!
//! A path is opened by one of the `sources`, or by `ros`, as a `run` of records. `poses` and `labels` say where
//! each was taken, and `decode` turns its bytes into a frame.

// Some items serve only the readers that a feature adds.
#![cfg_attr(not(feature = "ros"), allow(dead_code))]

mod frame;
mod geo;
mod kind;
mod pose;

pub use frame::{Cloud, Frame, FrameError, Image, Scan, Sensor, Waveform};
pub use geo::LatLon;
pub use kind::ErrorKind;
pub use pose::{Attitude, Landmark, Pose, wrapped};

#[cfg(feature = "files")]
#[macro_use]
mod error;

#[cfg(feature = "files")]
mod clock;
#[cfg(feature = "files")]
mod decode;
#[cfg(feature = "files")]
mod labels;
#[cfg(feature = "files")]
mod open;
#[cfg(feature = "files")]
mod options;
#[cfg(feature = "files")]
mod paths;
#[cfg(feature = "files")]
mod poses;
#[cfg(feature = "ros")]
mod ros;
#[cfg(feature = "files")]
mod run;
#[cfg(feature = "files")]
mod sources;
#[cfg(feature = "files")]
mod table;

#[cfg(feature = "ros")]
pub use ros::{contents::RosContents, contents::Topic, feed::RosFeed};
#[cfg(feature = "files")]
pub use {
    decode::pixels::Samples,
    error::Error,
    labels::landmarks::{read_landmarks, read_landmarks_about},
    options::{PingPeriod, RunOptions},
    poses::file::PoseFile,
    run::{PoseOrigin, Record, Run},
};
