//! Learns places from a recorded robot run, then scores frames from 0 to 1 for nearness to each.
//!
//! Data moves one way: [`input`] gives frames, [`extract`] turns them into points, [`learn`] weighs those, and
//! [`landmarks`] ties it together as a model that scores. [`simulate`] makes frames to try it on.
//!
//! ```
//! use nearmark::input::Frame;
//! use nearmark::landmarks::{TrainOptions, Trainer, Truth};
//! use nearmark::simulate::World;
//!
//! let world = World::new(1, 20.0)?;
//! let look = |pose| world.image(pose, 64, 36, 0).map(Frame::Image);
//!
//! let mut trainer = Trainer::new(TrainOptions::default().radius(2.0))?;
//! for pose in world.lap(80, 1) {
//!     trainer.add_frame(&look(pose)?, Truth::Pose(pose))?;
//! }
//! let model = trainer.train(|_progress| ())?.model;
//!
//! // The next lap starts near the first landmark, and far from the tenth.
//! let mut scorer = model.scorer();
//! let scores = scorer.score(&look(world.lap(80, 2)[0])?)?;
//! assert!(scores[0] > 0.5 && scores[9] < 0.1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Features
//!
//! Training and scoring need none. All are on by default.
//!
//! | Feature | Adds |
//! |---|---|
//! | `files` | `input::Run`, which reads images, audio, tables and logs, and the methods that take one |
//! | `ros` | ROS 1 and ROS 2 recordings as runs. It needs a C compiler |
//! | `report` | the module `report` |
//! | `cli` | the `nearmark` command |

mod boxes;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod error;
mod eval;
pub mod extract;
pub mod landmarks;
mod map;
mod mapper;
mod model;
mod numbers;
#[cfg(feature = "files")]
mod parallel;
#[cfg(feature = "report")]
pub mod report;
mod score;
mod simd;
pub mod simulate;
mod store;
mod tables;
mod track;
mod train;
#[doc(hidden)]
pub mod verifier;
mod walls;
mod whole_file;
mod words;

#[doc(inline)]
pub use nearmark_learn as learn;
pub use nearmark_read::ErrorKind;

/// Files in, frames and poses out. Knows formats, and nothing of learning.
pub mod input {
    pub use nearmark_read::*;
}

#[cfg(doctest)]
#[doc = include_str!("../docs/guides/learner.md")]
struct Guide;
