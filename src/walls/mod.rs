//! The walls of a site, and scan matching against them.
//!
//! A frame's `outline` is drawn into an `occupancy` grid. To find where a new outline fits, a `correlative` search
//! tries every position around a guess, and `icp` refines the best. Lengths are in cells of the grid, and poses are
//! the sensor's.

mod agreement;
mod arcs;
mod correlative;
mod field;
mod grid;
mod icp;
mod mount;
mod occupancy;
mod outline;
#[cfg(feature = "cli")]
mod picture;
mod pose2;
mod search;
#[cfg(test)]
mod tests;

pub(crate) use agreement::Agreement;
pub(crate) use arcs::{Cone, walls_on_arcs};
pub(crate) use field::NearestWalls;
pub(crate) use icp::{Fit, independence, map_error};
pub(crate) use mount::{lever, offset_of_sensor};
pub(crate) use occupancy::OccupancyGrid;
pub(crate) use outline::{BEARINGS, Outline, fan_stage};
pub(crate) use pose2::{Pose2, diagonal, outer};
pub(crate) use search::{Proposal, Site, best_fits};
pub(crate) use search::{SECTOR, TURN, Walls, peaks};
