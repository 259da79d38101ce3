//! The walls of a site, and finding where a scan or a cloud fits them.
//!
//! Lengths here are in cells of the walls' grid, and poses are the sensor's.

// A module uses only those in its own group and in the groups above.
mod grid;
mod matrix;
mod planar;

mod outline;

mod mount;
mod plan;

mod coarse;
mod field;

mod fit;

mod search;
#[cfg(test)]
mod tests;

use coarse::Coarse;
pub(crate) use field::Field;
pub(crate) use fit::{Fit, independence, map_error};
pub(crate) use matrix::Matrix;
pub(crate) use mount::offset_of_sensor;
pub(crate) use outline::{BEARINGS, Outline, fan_stage};
pub(crate) use plan::{Plan, Tile};
pub(crate) use planar::Planar;
pub(crate) use search::{SECTOR, TURN, TURNS, Walls, peaks};
