//! An occupancy grid as the image of a ROS map.

use rustfft::num_complex::Complex64;

use super::grid::{self, cell_of};
use super::occupancy::OccupancyGrid;

/// The grays that `map_saver` writes.
const WALL: u8 = 0;
const UNKNOWN: u8 = 205;
const FREE: u8 = 254;

impl OccupancyGrid {
    /// A PGM file, and its bottom left corner in cells. `None` if it is empty, or has over 2^28 pixels.
    pub fn picture(&self) -> Option<(Vec<u8>, Complex64)> {
        let cells = || self.free().map(|it| (it, FREE)).chain(self.walls().map(|it| (cell_of(it.at), WALL)));
        let bounds =
            |axis: usize| Some((cells().map(|it| it.0[axis]).min()?, cells().map(|it| it.0[axis]).max()?));
        let ((left, right), (bottom, top)) = (bounds(0)?, bounds(1)?);
        let (width, height) = ((right - left) as usize + 1, (top - bottom) as usize + 1);
        let mut pixels = vec![UNKNOWN; width.checked_mul(height).filter(|&it| it <= 1 << 28)?];
        cells().for_each(|([x, y], gray)| pixels[(top - y) as usize * width + (x - left) as usize] = gray);
        Some((
            [format!("P5\n{width} {height}\n255\n").into_bytes(), pixels].concat(),
            grid::corner([left, bottom]),
        ))
    }
}
