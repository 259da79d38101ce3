//! The walls and the free space that the training frames saw, as a model keeps them.

use std::collections::BTreeMap;
use std::iter::successors;

use rustc_hash::FxHashMap;
use rustfft::num_complex::Complex64;
use serde::{Deserialize, Serialize};

use super::grid::{self, AREA, Cell, Grid, SIDE, cell_of};
use super::outline::Outline;
use super::pose2::Pose2;

/// A cell is matched against if it has this many hits for each beam that passed through it.
const LEAST_HITS: f64 = 0.15;
/// A beam's last cells are not counted as free, as its end is not exact.
const SHORT: f64 = 2.0;

#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub(crate) struct OccupancyGrid {
    pub tiles: Vec<Tile>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tile {
    pub key: [u32; 2],
    /// A word for each row, and a bit for each cell that more beams passed through than ended in.
    pub free: Vec<u64>,
    pub walls: Vec<RoundedWall>,
}

/// A [`Wall`] in a few bytes.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct RoundedWall {
    /// Of its cell, in the tile.
    index: u16,
    /// The hits' mean position in the cell, in 256 steps.
    within: [u8; 2],
    facing: [i8; 2],
    hits: u8,
}

/// A cell in which beams ended.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Wall {
    pub at: Complex64,
    /// The mean direction from which it was seen. It is short if it was seen from all sides.
    pub facing: Complex64,
    pub hits: f64,
    pub is_solid: bool,
}

/// For each cell, how many beams passed through it.
pub(super) type PassGrid = Grid<u16>;

impl PassGrid {
    #[inline(always)]
    pub fn count(&mut self, cell: Cell) {
        let count = self.at(cell);
        *count = count.saturating_add(1);
    }
}

impl Tile {
    fn is_free(&self, index: usize) -> bool {
        self.free[index / SIDE as usize] >> (index % SIDE as usize) & 1 == 1
    }
}

impl OccupancyGrid {
    /// Takes each wall that has so many hits as solid, for a grid that was saved without its rates.
    pub fn make_solid(&mut self, least_hits: u8) {
        for Tile { free, walls, .. } in &mut self.tiles {
            for index in walls.iter().filter(|wall| wall.hits >= least_hits).map(|wall| u32::from(wall.index))
            {
                free.get_mut((index / SIDE) as usize)
                    .into_iter()
                    .for_each(|row| *row &= !(1 << (index % SIDE)));
            }
        }
    }

    pub fn of<'a>(frames: impl IntoIterator<Item = (Pose2, &'a Outline)>) -> Self {
        let (mut passes, mut ends, mut sums) =
            (PassGrid::default(), PassGrid::default(), FxHashMap::<Cell, Wall>::default());
        for (pose, outline) in frames {
            let place = pose.placing();
            for end in outline.beams().map(place) {
                ends.count(cell_of(end));
                let length = (end - pose.at).norm_sqr().sqrt();
                let step = (end - pose.at) / length;
                grid::along(pose.at, step, (length - SHORT) as u32).for_each(|cell| passes.count(cell));
            }
            for end in outline.beams().chain(outline.points.iter().copied()).map(place) {
                let (sum, back) = (sums.entry(cell_of(end)).or_default(), pose.at - end);
                (sum.at, sum.facing, sum.hits) =
                    (sum.at + end, sum.facing + back / back.norm_sqr().sqrt(), sum.hits + 1.0);
            }
        }
        let mut tiles = BTreeMap::new();
        let empty = |key| Tile { key, free: vec![0; SIDE as usize], walls: Vec::new() };
        for &(key, ref counts) in &passes.tiles {
            let ends = ends.tile(key).unwrap_or(&[0; AREA]);
            let is_free = |index: usize| counts[index] > ends[index];
            let row = |start: usize| {
                (start..start + SIDE as usize).rev().fold(0, |bits, at| bits << 1 | u64::from(is_free(at)))
            };
            let free = (0..AREA).step_by(SIDE as usize).map(row);
            tiles.insert(key, Tile { free: free.collect(), ..empty(key) });
        }
        for (cell, Wall { at, facing, hits, .. }) in sums {
            if hits >= LEAST_HITS * f64::from(passes.get(cell)) {
                let (within, facing) = ((at / hits - grid::corner(cell)) * 256.0, facing / hits * 127.0);
                let (key, index) = grid::split(cell);
                let (within, facing) =
                    ([within.re as u8, within.im as u8], [facing.re as i8, facing.im as i8]);
                tiles.entry(key).or_insert_with(|| empty(key)).walls.push(RoundedWall {
                    index: index as u16,
                    within,
                    facing,
                    hits: hits as u8,
                });
            }
        }
        tiles.values_mut().for_each(|tile| tile.walls.sort_unstable_by_key(|wall| wall.index));
        Self { tiles: tiles.into_values().collect() }
    }

    pub fn is_valid(&self) -> bool {
        let is_sound = |wall: &RoundedWall| usize::from(wall.index) < AREA && wall.hits > 0;
        self.tiles.iter().all(|tile| tile.free.len() == SIDE as usize && tile.walls.iter().all(is_sound))
    }

    /// Where each wall is.
    #[cfg(feature = "report")]
    pub fn points(&self) -> impl Iterator<Item = Complex64> {
        self.walls().map(|wall| wall.at)
    }

    pub(super) fn walls(&self) -> impl Iterator<Item = Wall> {
        self.tiles.iter().flat_map(|tile| {
            tile.walls.iter().map(|&RoundedWall { index, within: [x, y], facing: [east, north], hits }| {
                Wall {
                    at: grid::corner(grid::join(tile.key, index.into()))
                        + Complex64::new(f64::from(x) + 0.5, f64::from(y) + 0.5) / 256.0,
                    facing: Complex64::new(east.into(), north.into()) / 127.0,
                    hits: hits.into(),
                    is_solid: !tile.is_free(index.into()),
                }
            })
        })
    }

    /// The cells that beams usually pass through. Some of them are walls too.
    pub(super) fn free(&self) -> impl Iterator<Item = Cell> {
        self.tiles.iter().flat_map(|tile| {
            (0..)
                .step_by(SIDE as usize)
                .zip(&tile.free)
                .flat_map(|(start, &row)| {
                    let rests = successors(Some(row), |rest| Some(rest & rest.wrapping_sub(1)))
                        .take_while(|&it| it != 0);
                    rests.map(move |rest| start + rest.trailing_zeros() as usize)
                })
                .map(|index| grid::join(tile.key, index))
        })
    }
}
