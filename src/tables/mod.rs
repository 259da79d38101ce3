//! A frame's points to a raw score for each place.
//!
//! The learner's output is a weighted sum over points, so a trained place is a table with an entry for each cell.
//! The sum is taken at each shift or heading that the sensor's search tries, and the best one counts. For an
//! image, that is averaged with the sum in which each horizontal band takes its own best shift.

mod approximate;
mod axes;
mod breakdown;
mod centring;
mod entries;
mod facing;
mod index;
mod kernel;
mod likely;
mod lists;
mod lookup;
mod matcher;
mod query;
mod rounded;
#[cfg(test)]
mod tests;

pub(crate) use axes::{Axes, Codes};
pub(crate) use breakdown::Contribution;
pub(crate) use centring::{Centring, correlation};
pub(crate) use entries::Tables;
pub(crate) use index::{Index, Indexed};
pub(crate) use kernel::Lanes;
pub(crate) use kernel::{Row, sum_pairs};
pub(crate) use lookup::{Lookup, Sample, Scope, count_places, sum_over_map};
pub(crate) use matcher::{Matcher, Scratch};
