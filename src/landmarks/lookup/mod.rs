//! A frame's points to a raw score for each place.
//!
//! The learner's output is a weighted sum over points, so a trained place is a table with an entry for each cell.
//! The sum is taken at each shift or heading that the sensor's search tries, and the best one counts. For an
//! image, that is averaged with the sum in which each horizontal band takes its own best shift.

mod breakdown;
mod centring;
mod index;
mod kernel;
mod matcher;
mod query;
mod rounded;
mod tables;
#[cfg(test)]
mod tests;

pub(crate) use breakdown::Contribution;
pub(crate) use centring::{Centring, correlation};
pub(crate) use index::{Axes, Codes, Index};
pub(crate) use kernel::{LANES, Row, sum_pairs};
pub(crate) use matcher::{Matcher, Scratch};
pub(crate) use tables::Tables;
