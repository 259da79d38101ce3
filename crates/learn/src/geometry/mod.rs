//! Where boxes lie on a grid, and sums over many of them at once.

mod affine;
mod region;
mod subsets;

pub(super) use affine::{Affine, Piece};
pub(super) use region::{Corner, Region};
pub(super) use subsets::each_subset;
