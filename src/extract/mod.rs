//! A frame in, sets of points out. No I/O.
//!
//! For every sensor, extraction shrinks a frame to a working size, differentiates it, and places a point wherever the
//! derivative passes a threshold. The derivative is the point's last coordinate. A scan is
//! small already, and by default every beam that hits a wall gives a point. A cloud is seen from above, and gives
//! points where its height steps.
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

// What every sensor shares.
mod config;
mod device;
mod error;
mod extractor;
mod fine;
mod points;
mod pulse;
mod quantise;
mod resample;
mod stage;
mod tuning;

// A folder for each sensor.
pub(crate) mod camera;
pub(crate) mod echoes;
pub(crate) mod laser;
pub(crate) mod lidar;
pub(crate) mod ring;
pub(crate) mod sonar;

pub use camera::Blobs;
pub use config::{Config, Rule};
pub(crate) use device::{Ranging, Signal, Variation};
pub use error::Error;
pub use extractor::Extractor;
pub(crate) use fine::FineGrid;
pub use points::Points;
pub(crate) use points::list_occupied;
pub use pulse::{Chirp, Pulse};
pub(crate) use quantise::{quantile, turns};
pub use stage::Stage;
pub(crate) use stage::{AnyDevice, saved_stage};
pub(crate) use tuning::{Alternatives, Search, Tuning};
