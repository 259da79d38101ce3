//! The second step for a camera: the tables propose places, and their boxes decide.
//!
//! A point is a whitened patch of the picture's derivative, with its position. A place keeps a few keyframes, whose
//! patches are boxes. A box takes the best point within its reach, and a keyframe the weighted mean of its boxes.
//! A bag is all the points of one picture, and a point's membership in a box is the cube of their likeness.

mod bag;
mod decide;
mod keyframe;
#[cfg(test)]
mod tests;
mod whitening;

pub(crate) use bag::{Bag, Patches};
pub(crate) use decide::{BY_CHANCE, Boxes, Scratch};
pub(crate) use keyframe::{BOXES, Keyframe, Matched};
pub(crate) use whitening::Whitening;
