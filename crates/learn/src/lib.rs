//! The on-line multiple-instance learner: bags in, predictions out.
//!
//! A [`Bag`] is a set of points on a grid, with one label from 0 to 1. A [`View`] centres a box on every grid
//! point, and a [`Learner`] has a weight for each box. It follows Goldman and Scott (2000), and holds those
//! weights exactly even where they are far too many to store.
//!
//! ```
//! # mod nearmark { pub use nearmark_learn as learn; }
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
//! # Points in your own units
//!
//! ```
//! # mod nearmark { pub use nearmark_learn as learn; }
//! use nearmark::learn::{Algorithm, Bag, Config, Learner, Step, View};
//!
//! // Metres and degrees, in boxes that reach 0.5 m and 20° from their centres.
//! let view = View::real(vec![[-5.0, 5.0], [0.0, 360.0]], vec![vec![0.5, 20.0]])?;
//! let mut config = Config::new(vec![view.clone()]);
//! (config.algorithm, config.step) = (Algorithm::Gd, Step::Normalised(1.0));
//! let mut learner = Learner::new(&config)?;
//!
//! let mut bag = Bag::new(2);
//! bag.push(&view.locate(&[-1.3, 271.5])?, 1.0)?; // a point and its weight
//! learner.learn(&[bag], &[(0, 0.8)])?;
//!
//! let centre = &learner.heaviest(0, 1)?[0].centre;
//! assert!((centre[0] + 1.3).abs() < 1e-6 && (centre[1] - 271.5).abs() < 1e-6);
//! # Ok::<(), nearmark::learn::Error>(())
//! ```
//!
//! Each distance is divided by the widest half-width on its axis, so the units do not matter. Points are fixed
//! point, and a range may be up to about 4 million half-widths long. A point lies in billions of boxes, so leave
//! `initial` out or make it 0, and give GD a `step`. With `eta`, EGU needs many trials for small boxes.
//!
//! If the boxes' sizes are unknown, give a `sample`. The boxes of `n` scattered points on `d` axes number about
//! `n^(2d)`, so one axis allows 1,447 points, two about 100 and three about 45. Every trial visits every box, and
//! no box reaches past the sample.
//!
//! # Many outputs, and batches
//!
//! Outputs see the same bags, so they share the work of finding attributes.
//!
//! ```
//! # mod nearmark { pub use nearmark_learn as learn; }
//! use nearmark::learn::{Algorithm, Bag, Config, Initial, Learner, Step, Trial, View};
//!
//! let mut config = Config::new(vec![View::new(vec![24, 16], vec![vec![1, 1]])]);
//! (config.algorithm, config.step) = (Algorithm::Gd, Step::Normalised(1.0));
//! (config.outputs, config.initial) = (100, Initial::Uniform(0.0));
//! let mut learner = Learner::new(&config)?;
//!
//! let (here, there) = ([Bag::of(&[[3, 4]])?], [Bag::of(&[[20, 9]])?]);
//! learner.learn_batch(&[Trial::new(&here, &[(7, 1.0), (8, 0.5)]), Trial::new(&there, &[(8, 1.0)])])?;
//!
//! let outputs = learner.predict(&here)?;
//! assert_eq!([7, 8, 9].map(|output| outputs[output].value), [1.0, 0.5, 0.0]);
//! # Ok::<(), nearmark::learn::Error>(())
//! ```
//!
//! # Config keys
//!
//! [`Config`] deserialises from these keys, which `nearmark learn` and Python's `Learner` also take. An unknown
//! key is an error. Below, `x` is a box's attribute, `w` is its weight, and `raw` is the sum of `w x`.
//!
//! ```json
//! {"sizes": [40, 40], "shapes": [[3, 3], [3, 3]], "memberships": ["one_norm", "gaussian"], "aggregation": "max"}
//! ```
//!
//! | Key of a [`View`] | Default | Meaning |
//! |---|---|---|
//! | `sizes`, `shapes` | required | the size of each axis, and each shape's half-widths. Coordinates count from 1 |
//! | `cyclic` | none | `true` for each axis that is a circle, which must be at least as long as a box |
//! | `scales` | 1 | a factor on each shape's attributes |
//! | `memberships` | `"one_norm"` | a [`Membership`] for each shape; also `"two_norm"`, `"infinity_norm"`, `"gaussian"` or `{"ramp": 0.5}` |
//! | `every_box` | `false` | replaces `shapes` by every box with its corners on the grid, up to 2^22. No axis may be cyclic |
//! | `ranges`, `half_widths` | | replace `sizes` and `shapes` by real units, as in [`View::real`]. Only `one_norm` works |
//! | `sample` | | replaces `half_widths` by unlabelled points, as in [`View::sampled`]. No axis may be cyclic |
//!
//! | Key | Default | Meaning |
//! |---|---|---|
//! | `views` | | a list of tables, each with the keys above. A trial has a bag for each |
//! | `aggregation` | `average` | an [`Aggregation`]; also `max`, `min` or `min_complement` |
//! | `algorithm` | `egu` | an [`Algorithm`]; also `gd`, `eg` or `eg_plus_minus` |
//! | `loss` | `square` | a [`Loss`]; also `absolute`, or `log`, which needs `sigmoid` to keep its step finite |
//! | `transfer` | `identity` | a [`Transfer`]; also `clamp` or `sigmoid` |
//! | `offset`, `floor` | 0 | the transfer's parameters. Given alone, they mean `clamp`. `min_complement` allows no `floor` |
//! | `eta` | 1/3 | a [`Step::Fixed`] |
//! | `step` | | a [`Step::Normalised`], in place of `eta` |
//! | `initial` | 1 / boxes | every weight's first value |
//! | `dead_zone` | 0 | errors up to this size change nothing |
//! | `centre` | `false` | subtracts the mean attributes. It needs `gd`, as a mean cannot be taken out of exponentials |
//! | `unit_norm` | `false` | divides each view's attributes by `sqrt(views) ‖x - mean‖` |
//! | `outputs` | 1 | the outputs that are learned side by side. The command allows only 1 |
//! | `memory_mb` | 4000 | the memory budget |
//!
//! Use `gd` when many boxes matter, and `egu` when few matter on a large grid. Use `eg` when the total weight is
//! known, and `eg_plus_minus` when some boxes count against a bag. Those two keep the total at `initial` times
//! the number of boxes, so raise `initial` for a concept of several boxes. The weights of `egu` and `eg` are
//! positive, so a sigmoid needs an `offset` to go below 1/2. Too large a step is an error.
//!
//! With `k` planted boxes among `N`, whose own loss is `L`, EGU's total square loss at η = 1/3 is at most
//! `3 (L + k ln N - k + 1)`. GD's at η = `1 / (4 Z²)` is at most `2 (L + Z² (k - (2k - 1) / N))`, where `Z` is
//! the greatest length of a bag's attributes. The bound for `eg` takes η = 2/3.
//!
//! # Storage and limits
//!
//! A view has up to 8 axes, each of size up to 2^32. A grid of up to 2^17 points is an array, or 2^21 for max and
//! min. A larger one has hashed tiles where it was trained. Each tile is a k-d tree of cells, and becomes an array
//! once they average 16 boxes or fewer. The choice changes results only by rounding.
//!
//! - Large boxes that overlap can make the cells grow as the points to the power of the axes. Under max and min,
//!   each overlap on `d` axes takes about `h^(d-1)` cells for a half-width `h`, so use a coarse grid for those.
//! - A trial that would pass `memory_mb` fails, and leaves the learner as it was. Working lists are held to the
//!   budget separately, so the process can briefly use a few times as much. Saving and loading need about two
//!   more copies of the weights.
//! - Only `one_norm` holds many boxes in one cell. Other memberships visit every box that holds a point, so they
//!   need narrow shapes. A ramp reaches far outside its box, so its grid is limited to 2^22 points.
//!
//! # The saved file
//!
//! | Bytes | Content |
//! |---|---|
//! | 16 | `nearmark learner` |
//! | 4 | the format number, little-endian |
//! | any | the body, in [postcard](https://postcard.jamesmunns.com/wire-format) encoding |
//! | 4 | the CRC-32 of everything before it, little-endian |
//!
//! The body of format 2 is each view's sample, the other settings as JSON, and `Saved` in `format.rs`: the counts,
//! each tile's cuts, and the weights. Format 1, which is only read, lacks the samples. A damaged file, or one in a
//! newer format, is refused.
//!
//! # Corrections to the paper
//!
//! The paper is S. A. Goldman and S. D. Scott, *Multiple-Instance Learning of Real-Valued Geometric Patterns*,
//! technical report UNL-CSE-99-006, University of Nebraska, 2000.
//!
//! | Place | The paper | Here |
//! |---|---|---|
//! | §6.2 | keeps one weight for each quadrant around a point, which forgets updates that reached a box through another quadrant | cells of centres. On an axis of 2 with half-width 2, EGU at η = 1/3 trained on `{1}` with label 1 predicts 0.838792 for `{2}`; the paper's grouping gives 0.793452 |
//! | §6.2 | has one slope for all axes | a signed slope for each, as points lie on both sides of a centre |
//! | max and min | assumes that one bag's boxes do not overlap | max and min are exact when they do |
//! | eq. 9 | has a sign error in a derivative, and is 0/0 on every new cell | a closed form, with a series near 0 |
//! | §5 | leaves out EGU's clip of the prediction at 1 | clips in the update too, as the loss bound needs |
//! | Theorem 2 | proves its bound with a weight of 1/k on each of k boxes | the stated bound follows from a weight of 1 |
//! | Theorem 3 | lacks a factor of 2 in the bound for no noise | has it |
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
//! | `geometry`, `layer` | the regions, and the sums in closed form, that those three share |
//! | `heaviest`, `table`, `saved` | exporting a learner: as boxes, as a look-up table, as bytes |
//! | `format` | the layout of the saved file |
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
mod format;
mod geometry;
mod heaviest;
mod layer;
mod learner;
mod partition;
mod saved;
mod settings;
mod simd;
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

const MAX_AXES: usize = 8;
const MAX_SIZE: u64 = 1 << 32;
