//! A scan's beams, and the pieces of wall that they strike.

use rustfft::num_complex::Complex32;

/// The angle on each side of a beam over which a wall's direction is taken.
pub(super) const HALF_CHORD: f64 = 2.0_f64.to_radians();

/// Beams farther apart than this rarely strike one wall, as in a ring of sonars.
pub(crate) const SPARSE_STEP: f64 = 8.0_f64.to_radians();

/// A scan's beams, borrowed from a frame or from a signal.
#[derive(Clone, Copy)]
pub(super) struct Beams<'a> {
    pub first: f64,
    pub step: f64,
    pub ranges: &'a [f32],
}

/// A short piece of wall, which gives one point.
pub(super) struct Piece {
    #[cfg_attr(not(feature = "report"), allow(dead_code))]
    pub beam: usize,
    pub hit: Complex32,
    /// Its direction, at any length.
    pub wall: Complex32,
    pub weight: f32,
}

/// The beams on each side of one that give its wall's direction.
#[inline(always)]
pub(crate) fn beams_aside(step: f64) -> usize {
    if step > SPARSE_STEP { 0 } else { ((HALF_CHORD / step).round() as usize).max(1) }
}
