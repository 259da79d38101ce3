//! A frame in, sets of points out. No I/O.
//!
//! Each stage shrinks a frame to a working size, differentiates it, and places a point wherever the
//! derivative passes a threshold. The derivative is the point's last coordinate.
//!
//! ```
//! use nearmark::extract::{Config, Extractor, Stage};
//! use nearmark::input::{Frame, Image};
//!
//! let stripes = (0..64 * 32).map(|at| if at % 64 < 32 { 0 } else { 255 }).collect();
//! let frame = Frame::Image(Image::gray(64, 32, stripes)?);
//! let mut extractor = Extractor::new(Stage::for_frame(&Config::default(), &frame)?);
//! let views = extractor.extract(&frame)?;
//! assert!(views[0].iter().all(|(point, _weight)| point[2] == 1), "every edge is upright");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod config;
mod extractor;
mod image;
mod points;
mod quantise;
mod resample;
mod scan;
mod stage;
mod waveform;

pub use config::{Config, Rule};
pub use extractor::Extractor;
pub(crate) use extractor::Signal;
pub(crate) use image::ANGLES;
pub use image::Blobs;
pub use points::Points;
pub(crate) use scan::{DIRECTIONS, Viewpoint};
#[cfg(feature = "report")]
pub(crate) use scan::{wall_cells, wall_middle};
pub use stage::Stage;
pub(crate) use stage::saved as saved_stage;
pub use waveform::{Chirp, Pulse};

use crate::input::Sensor;

/// Why a frame gave no points.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range, or is for another sensor.
    #[error("setting `extract.{key}` {problem}")]
    #[non_exhaustive]
    Setting {
        /// The setting's key in a config file.
        key: &'static str,
        /// What is allowed, and what was given.
        problem: String,
    },
    /// The frame is from another kind of sensor.
    #[error("this is a {found} frame, but the model is for a {expected}; each sensor needs its own model")]
    #[non_exhaustive]
    Sensor {
        /// What the stage was made for.
        expected: Sensor,
        /// What took the frame.
        found: Sensor,
    },
    /// A waveform is too long to be one ping.
    #[error(
        "the recording lasts {found:.4} s, but the model's pings last {expected:.4} s; \
         split it into pings with --ping-period SECONDS or --ping-period auto"
    )]
    #[non_exhaustive]
    TooLong {
        /// Seconds in a ping.
        expected: f64,
        /// Seconds in the waveform.
        found: f64,
    },
}
