//! The shifts at which an image is compared with a place, since a camera never points quite the same way twice.
//!
//! They are constants so that the scoring kernel can keep a sum for each in a register.

/// The rows and columns by which an image is shifted, in cells of the grid. The first is no shift.
pub(crate) const SHIFTS: [(isize, isize); 13] = [
    (0, 0),
    (0, -1),
    (0, 1),
    (0, -2),
    (0, 2),
    (0, -3),
    (0, 3),
    (-1, 0),
    (-1, -1),
    (-1, 1),
    (1, 0),
    (1, -1),
    (1, 1),
];

/// An image is also shifted in this many horizontal bands, each on its own. When the robot steps sideways, the
/// floor moves one way in the image and the ceiling the other.
pub(crate) const BANDS: usize = 3;

/// What a shift takes from a raw score, so that of two equal matches the one with less shift wins.
pub(crate) fn shift_cost((down, across): (isize, isize)) -> f32 {
    0.005 * (down.abs() + across.abs()) as f32
}

/// Which of a grid's rows a band has.
pub(crate) fn band_rows(band: usize, rows: usize) -> std::ops::Range<usize> {
    band * rows / BANDS..(band + 1) * rows / BANDS
}
