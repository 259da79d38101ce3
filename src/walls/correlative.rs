//! Correlative scan matching: tries an outline at every position of a window at once, on a coarse grid.

use rustc_hash::FxHashMap;
use rustfft::num_complex::Complex64;

use super::grid::{self, Cell, Grid, cell_of};
use super::occupancy::OccupancyGrid;

use super::pose2::Pose2;
use crate::simd::vectorised;

/// The positions along a window's side.
pub(super) const WINDOW: usize = 16;
/// Tiles start this many cells apart, and overlap by a window, so that every window lies in one tile.
const STRIDE: u32 = 32;
const SIDE: usize = STRIDE as usize + WINDOW;

/// What a point adds on a wall, and in free space.
const ON_WALL: f64 = 100.0;
const IN_FREE: i8 = -50;
pub(super) const POINTS: usize = 48;

/// A pose that is still to be refined.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Candidate {
    /// At most 1.
    pub score: f64,
    pub pose: Pose2,
}

#[derive(Debug)]
pub(crate) struct CorrelativeGrid {
    /// The side of a coarse cell.
    pub size: f64,
    tiles: FxHashMap<Cell, Box<[[i8; SIDE]; SIDE]>>,
}

impl CorrelativeGrid {
    pub fn new(occupancy: &OccupancyGrid, size: f64) -> Self {
        let mut values = Grid::default();
        occupancy.free().for_each(|cell| *values.at(cell_of(grid::centre(cell) / size)) = IN_FREE);
        for at in occupancy.walls().map(|wall| wall.at / size) {
            for cell in grid::around(cell_of(at), 2) {
                let square = (grid::centre(cell) - at).norm_sqr();
                if square < 4.0 {
                    let value = values.at(cell);
                    *value = (*value).max((ON_WALL * (1.0 - square / 4.0).powi(2)) as i8);
                }
            }
        }
        let values = values.tiles.iter().flat_map(|(key, values)| {
            values
                .iter()
                .enumerate()
                .filter(|it| *it.1 != 0)
                .map(|(index, &value)| (grid::join(*key, index), value))
        });
        let mut tiles = FxHashMap::default();
        for (cell, value) in values {
            let [rows, columns] = cell.map(|at| {
                let (tile, within) = (at / STRIDE, (at % STRIDE) as usize);
                [(tile, within), (tile.wrapping_sub(1), within + STRIDE as usize)]
            });
            for ((x, row), (y, column)) in
                rows.into_iter().flat_map(|row| columns.map(|column| (row, column)))
            {
                if row < SIDE && column < SIDE {
                    tiles.entry([x, y]).or_insert_with(|| Box::new([[0; SIDE]; SIDE]))[row][column] = value;
                }
            }
        }
        Self { size, tiles }
    }

    /// The best pose for at most [`POINTS`] points in the window around `guess`, at its heading.
    pub fn search(&self, points: &[Complex64], guess: Pose2) -> Candidate {
        let (count, half) = (points.len().max(1), (WINDOW / 2) as f64);
        let (corner, turn) = (
            guess.at / self.size - Complex64::new(half, half),
            Complex64::from_polar(self.size.recip(), guess.heading),
        );
        let (best, index) = vectorised(
            #[inline(always)]
            || {
                let mut sums = [[0_i16; WINDOW]; WINDOW];
                for point in points {
                    let [x, y] = cell_of(corner + turn * point);
                    let Some(tile) = self.tiles.get(&[x / STRIDE, y / STRIDE]) else { continue };
                    for (sums, row) in sums.iter_mut().zip(&tile[(x % STRIDE) as usize..][..WINDOW]) {
                        let values = &row[(y % STRIDE) as usize..][..WINDOW];
                        // A copy and a plain loop become one instruction, however the crate is split for compiling.
                        let mut added = *sums;
                        for at in 0..WINDOW {
                            added[at] = added[at].wrapping_add(values[at].into());
                        }
                        *sums = added;
                    }
                }
                let best = sums.as_flattened().iter().copied().fold(i16::MIN, i16::max);
                (best, sums.as_flattened().iter().position(|&sum| sum == best).unwrap_or(0))
            },
        );
        let [x, y] = [index / WINDOW, index % WINDOW].map(|step| (step as f64 - half) * self.size);
        Candidate { score: f64::from(best) / ON_WALL / count as f64, pose: guess.plus([x, y, 0.0]) }
    }

    /// What a point adds here. It is the plain twin of the sums in [`search`](Self::search).
    #[cfg(test)]
    pub(super) fn value(&self, point: Complex64) -> f64 {
        let [x, y] = cell_of(point / self.size);
        let tile = self.tiles.get(&[x / STRIDE, y / STRIDE]);
        tile.map_or(0.0, |tile| f64::from(tile[(x % STRIDE) as usize][(y % STRIDE) as usize]) / ON_WALL)
    }
}
