//! The on-line multiple-instance learner: bags in, predictions out.
//!
//! A [`Learner`] has one weight for every box of a grid, for each of its outputs. It follows
//! Goldman and Scott (2000), and holds those weights exactly even where they are far too many to store.
//!
//! ```
//! use nearmark::learn::{Algorithm, Bag, Config, Learner, Step, Trial, View};
//!
//! let mut config = Config::new(vec![View::new(vec![1 << 32, 1 << 32], vec![vec![1000, 1000]])]);
//! (config.algorithm, config.step) = (Algorithm::Gd, Step::Normalised(1.0));
//! let mut learner = Learner::new(&config)?;
//!
//! let mut bag = Bag::new(2);
//! bag.push(&[70_000_u32, 90_000], 1.0)?;
//! let bags = [bag];
//! learner.learn(Trial::new(&bags, &[(0, 0.8)]))?;
//! assert!((learner.predict(&bags)?[0].value - 0.8).abs() < 1e-9);
//! # Ok::<(), nearmark::learn::Error>(())
//! ```

mod attributes;
mod bag;
mod centring;
mod concept;
mod config;
mod dense;
mod envelope;
mod error;
mod field;
mod group;
mod heaviest;
mod kernel;
mod layer;
mod learner;
mod membership;
mod partition;
mod piece;
mod pieces;
mod rule;
mod saved;
mod slots;
mod table;
#[cfg(test)]
mod tests;
mod total;
mod tree;
mod units;
mod view;
mod weights;

pub use bag::{Bag, Trial};
pub use concept::{Concept, Generator};
pub use config::{Config, Initial};
pub use error::Error;
pub use heaviest::WeightedBox;
pub use learner::Learner;
pub use membership::Membership;
pub use rule::{Algorithm, Loss, Prediction, Step, Transfer};
pub use table::Table;
pub use view::{Aggregation, View};

const MAX_AXES: usize = 8;
const MAX_SIZE: u64 = 1 << 32;
