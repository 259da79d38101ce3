//! The on-line multiple-instance learner: bags in, predictions out.
//!
//! A [`Bag`] is a set of points on a grid, with one label from 0 to 1. A [`View`] centres a box on every grid
//! point, and a [`Learner`] has a weight for each box. It follows Goldman and Scott (2000), and holds those
//! weights exactly even where they are far too many to store.
//!
//! ```
//! use nearmark::learn::{Algorithm, Bag, Config, Learner, Step, View};
//!
//! let mut config = Config::new(vec![View::new(vec![1 << 32, 1 << 32], vec![vec![1000, 1000]])]);
//! (config.algorithm, config.step) = (Algorithm::Gd, Step::Normalised(1.0));
//! let mut learner = Learner::new(&config)?;
//!
//! let bags = [Bag::of(&[[70_000, 90_000]])?]; // one for each view
//! learner.learn(&bags, &[(0, 0.8)])?; // output 0 has the label 0.8
//! assert!((learner.predict(&bags)?[0].value - 0.8).abs() < 1e-9);
//! assert_eq!(learner.heaviest(0, 1)?[0].centre, [70_000.0, 90_000.0]);
//! # Ok::<(), nearmark::learn::Error>(())
//! ```
//!
//! [`View::real`] takes points in your own units, and [`View::sampled`] also chooses the boxes.
//! [`Learner::to_bytes`] saves, and a [`Generator`] draws bags from a known [`Concept`].
//!
//! # A map of the source
//!
//! | module | job |
//! |---|---|
//! | `settings`, `bag` | what the user gives |
//! | `learner` | the interface, which passes each trial through the next three modules in order |
//! | `attributes` | each box's input value for a bag: an array on a small grid, affine pieces on a large one |
//! | `partition` | which slot holds each box's weight: dense blocks, and tiles cut into cells |
//! | `weights` | the numbers in those slots, and prediction and updates with them |
//! | `geometry` | the regions, and the sums in closed form, that those three share |
//! | `heaviest`, `table`, `saved` | exporting a learner: as boxes, as a look-up table, as bytes |
//! | `format1`, `format2` | the frozen types of the saved file |
//! | `concept` | known target functions, for experiments |
//!
//! # Terms used in the source
//!
//! | term | meaning |
//! |---|---|
//! | attribute | one box's input value (feature), aggregated from the memberships of a bag's points |
//! | frame | the attributes of one trial, for all views |
//! | layer | all the boxes of one shape in one view, or those of its sample under one membership |
//! | field | for each box, the sum of the updates so far; the box's weight is computed from it |
//! | slot | an index into a field's storage |
//! | block | storage with one slot for each box |
//! | tile | a part of a large layer, which gets storage only once it is trained |
//! | cell | a region of a tile where the field is affine, stored as one value and a slope for each axis |
//! | piece | a region of boxes where the attribute is affine |
//! | group, lane | a few outputs stored together for vector instructions, and one output's index among them |

mod attributes;
mod bag;
mod concept;
mod error;
mod format1;
mod format2;
mod geometry;
mod heaviest;
mod learner;
mod partition;
mod saved;
mod settings;
mod table;
#[cfg(test)]
mod tests;
mod weights;

pub use bag::{Bag, Trial};
pub use concept::{Concept, Generator};
pub use error::Error;
pub use heaviest::WeightedBox;
pub use learner::Learner;
pub use settings::{
    Aggregation, Algorithm, Config, Initial, Loss, Membership, Prediction, Step, Transfer, View,
};
pub(crate) use weights::GROUP;

const MAX_AXES: usize = 8;
const MAX_SIZE: u64 = 1 << 32;

#[cfg(doctest)]
#[doc = include_str!("../../docs/guides/learner.md")]
struct Guide;

#[cfg(doctest)]
#[doc = include_str!("../../docs/reference.md")]
struct Reference;
