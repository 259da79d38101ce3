//! Where things are: a frame's location, the places that a model tells apart, and how near they are to each other.

mod frames;
mod ground;
mod names;
mod nearness;
mod places;
pub(crate) mod placing;
mod truth;

pub(crate) use frames::{TrainingFrame, nearest_to_each_place, stretches, thinned};
pub(crate) use ground::GroundPlane;
pub(crate) use names::Names;
pub(crate) use nearness::{Scale, SpatialIndex, Spread};
pub(crate) use places::{HORIZON, Layout, Map, is_length};
pub(crate) use placing::{NEARLY, SPACING, poses};
pub use truth::Truth;
pub(crate) use truth::{Basis, Location, Track, is_finite};
