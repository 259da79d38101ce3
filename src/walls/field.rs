//! For any point, the nearest wall, or else whether the space there is free.

use rustfft::num_complex::Complex64;

use super::grid::{self, Grid, cell_of};
use super::occupancy::{OccupancyGrid, Wall};

/// A point is near a wall within this many cells.
const NEAR: i32 = 4;
/// A wall's direction is taken from those within this many cells.
const NEIGHBOURS: i32 = 3;
/// Two walls were seen from opposite sides if the product of their facings is below this.
const OPPOSITE: f64 = -0.3;
/// A ray ends where it has crossed this many cells that were never seen.
const MOST_UNSEEN: u32 = 30;

const UNSEEN: u32 = 0;
const FREE: u32 = 1;
const FIRST_WALL: u32 = 2;

/// A short piece of wall.
#[derive(Debug, Clone, Copy)]
pub(super) struct Piece {
    pub at: Complex64,
    /// Of length 1, towards the side from which it was seen.
    pub normal: Complex64,
    /// 1 on a straight wall, and 0 on a pole or in clutter.
    pub straightness: f64,
    /// Whether it is straight, and was seen from one side alone.
    has_back: bool,
    /// Whether most beams that reach it end there. Glass, chairs and open doors let them pass.
    is_solid: bool,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Space<'a> {
    Unseen,
    Free,
    Near(&'a Piece),
}

#[derive(Debug)]
pub(crate) struct NearestWalls {
    /// [`UNSEEN`], [`FREE`], or a piece's index plus [`FIRST_WALL`].
    cells: Grid<u32>,
    pieces: Vec<Piece>,
}

impl NearestWalls {
    pub fn new(occupancy: &OccupancyGrid) -> Self {
        let (mut cells, walls) = (Grid::default(), occupancy.walls().collect::<Vec<_>>());
        occupancy.free().for_each(|cell| *cells.at(cell) = FREE);
        (FIRST_WALL..).zip(&walls).for_each(|(mark, wall)| *cells.at(cell_of(wall.at)) = mark);
        let piece = |wall: &Wall| {
            let marks = grid::around(cell_of(wall.at), NEIGHBOURS).map(|cell| cells.get(cell));
            Piece::of(wall, marks.filter_map(|mark| walls.get(mark.checked_sub(FIRST_WALL)? as usize)))
        };
        let pieces = walls.iter().map(piece).collect();
        for (mark, wall) in (FIRST_WALL..).zip(&walls) {
            for cell in grid::around(cell_of(wall.at), NEAR) {
                let square = |wall: &Wall| (wall.at - grid::centre(cell)).norm_sqr();
                if square(wall) >= f64::from(NEAR * NEAR) {
                    continue;
                }
                let held = cells.at(cell);
                let nearest = held.checked_sub(FIRST_WALL).map(|index| square(&walls[index as usize]));
                if nearest.is_none_or(|it| square(wall) < it) {
                    *held = mark;
                }
            }
        }
        Self { cells, pieces }
    }

    #[inline(always)]
    pub(super) fn at(&self, point: Complex64) -> Space<'_> {
        match self.cells.get(cell_of(point)) {
            UNSEEN => Space::Unseen,
            FREE => Space::Free,
            mark => Space::Near(&self.pieces[(mark - FIRST_WALL) as usize]),
        }
    }

    /// The range at which a beam would end. `None` if it meets no wall within `reach`, or leaves the space that was seen.
    pub fn cast(&self, from: Complex64, direction: Complex64, reach: f64) -> Option<f64> {
        let (mut along, mut unseen) = (0.0, 0);
        while along < reach && unseen < MOST_UNSEEN {
            let point = from + direction * along;
            match self.at(point) {
                Space::Unseen => (along, unseen) = (along + 3.0, unseen + 3),
                Space::Free => along += 3.0,
                Space::Near(piece) if (piece.at - point).norm_sqr() < 0.8 => {
                    return Some(along + ((piece.at - point) * direction.conj()).re);
                }
                Space::Near(_) => along += 1.0,
            }
        }
        None
    }

    /// Whether a beam passes through a solid wall, and how much of its length is in space never seen.
    pub(super) fn follow(&self, from: Complex64, end: Complex64) -> (bool, f64) {
        let (length, margin) = ((end - from).norm_sqr().sqrt(), 1.5 * f64::from(NEAR));
        let (direction, mut along, mut unseen, mut is_through) = ((end - from) / length, 0.0, 0.0, false);
        while along < length - margin {
            let point = from + direction * along;
            match self.at(point) {
                Space::Unseen => (along, unseen) = (along + 3.0, unseen + 3.0),
                Space::Free => along += 3.0,
                Space::Near(piece) => {
                    let [before, after] = [from, end].map(|it| piece.offset(it).re);
                    let crosses = before * after < 0.0 && after.abs() > margin && before.abs() > 2.0;
                    is_through |= crosses
                        && piece.is_solid
                        && piece.straightness > 0.8
                        && (piece.at - point).norm_sqr() < 1.0;
                    along += 1.0;
                }
            }
        }
        (is_through, unseen)
    }

    pub(super) fn is_seen(&self, cell: grid::Cell) -> bool {
        self.cells.get(cell) != UNSEEN
    }

    /// Whether a sensor could stand here.
    pub fn is_free(&self, point: Complex64) -> bool {
        matches!(self.at(point), Space::Free)
    }
}

impl Piece {
    /// Fits a line to the neighbours. The two faces of a thin wall are kept apart by the sides that they were seen from.
    fn of<'a>(wall: &Wall, neighbours: impl Iterator<Item = &'a Wall>) -> Self {
        let (mut total, mut sum, mut squares, mut spread) = (0.0, Complex64::ZERO, Complex64::ZERO, 0.0);
        let mut facing = Complex64::ZERO;
        neighbours.filter(|other| (other.facing * wall.facing.conj()).re > OPPOSITE).for_each(|other| {
            let (offset, weight) = (other.at - wall.at, other.hits);
            (total, sum, facing) = (total + weight, sum + weight * offset, facing + weight * other.facing);
            (squares, spread) = (squares + weight * offset * offset, spread + weight * offset.norm_sqr());
        });
        let mean = sum / total;
        // At twice the line's angle. The 0.3 keeps two close cells from making a sure line.
        let line = (squares / total - mean * mean) / (spread / total - mean.norm_sqr() + 0.3);
        let normal = Complex64::cis(line.arg() / 2.0) * Complex64::I;
        let (side, straightness) = ((facing / total * normal.conj()).re, (line.norm() / 0.7).min(1.0));
        Self {
            at: wall.at + normal * (mean * normal.conj()).re * straightness,
            normal: normal * side.signum(),
            straightness,
            is_solid: wall.is_solid,
            has_back: straightness > 0.8 && side.abs() > 0.3,
        }
    }

    /// Whether a sensor there would see only its back.
    pub fn is_hidden_from(&self, sensor: Complex64) -> bool {
        self.has_back && self.offset(sensor).re < -2.0
    }

    /// How far a point is in front of it, and along it.
    #[inline(always)]
    pub fn offset(&self, point: Complex64) -> Complex64 {
        (point - self.at) * self.normal.conj()
    }
}
