//! The shifts at which an image is compared with a place, since a camera never points quite the same way twice.
//!
//! They are constants so that the scoring kernel can keep a sum for each in a register.

pub(crate) const SHIFT_COUNT: usize = 13;

/// The rows and columns by which an image is shifted, in cells of the grid. The first is no shift. With `is_tall`
/// they reach two rows up and down. Without, they reach one, as in a model of format 1.
#[rustfmt::skip]
pub(crate) const fn shifts(is_tall: bool) -> &'static [(isize, isize); SHIFT_COUNT] {
    if is_tall {
        &[(0, 0), (0, -1), (0, 1), (0, -2), (0, 2), (0, -3), (0, 3), (-1, 0), (1, 0), (-2, -1), (-2, 1), (2, -1), (2, 1)]
    } else {
        &[(0, 0), (0, -1), (0, 1), (0, -2), (0, 2), (0, -3), (0, 3), (-1, 0), (-1, -1), (-1, 1), (1, 0), (1, -1), (1, 1)]
    }
}

/// What each shift takes from one band's sum, so that of two equal matches the one with less shift wins.
#[inline(always)]
pub(crate) fn band_costs(is_tall: bool, cost_per_cell: f32) -> [f32; SHIFT_COUNT] {
    shifts(is_tall).map(|(down, across)| cost_per_cell * (down.abs() + across.abs()) as f32 / BANDS as f32)
}

/// An image is also shifted in this many horizontal bands, each on its own. When the robot steps sideways, the
/// floor moves one way in the image and the ceiling the other.
pub(crate) const BANDS: usize = 3;

/// Which of a grid's rows a band has.
pub(crate) fn band_rows(band: usize, rows: usize) -> std::ops::Range<usize> {
    band * rows / BANDS..(band + 1) * rows / BANDS
}
