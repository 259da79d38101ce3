//! An unbounded grid that stores only the tiles in use.

use rustc_hash::FxHashMap;
use rustfft::num_complex::Complex64;

/// The cells along a tile's side.
pub(super) const SIDE: u32 = 64;
pub(super) const AREA: usize = (SIDE * SIDE) as usize;

/// The coordinate of the cell at 0. Coordinates are then positive, so a cast rounds them down.
const MIDDLE: f64 = (1 << 30) as f64;

pub(super) type Cell = [u32; 2];

#[inline(always)]
pub(super) fn cell_of(at: Complex64) -> Cell {
    [(at.re + MIDDLE) as u32, (at.im + MIDDLE) as u32]
}

pub(super) fn corner([x, y]: Cell) -> Complex64 {
    Complex64::new(f64::from(x) - MIDDLE, f64::from(y) - MIDDLE)
}

pub(super) fn centre(cell: Cell) -> Complex64 {
    corner(cell) + Complex64::new(0.5, 0.5)
}

/// The cells within `reach` of one on each axis.
pub(super) fn around([x, y]: Cell, reach: i32) -> impl Iterator<Item = Cell> {
    (-reach..=reach).flat_map(move |dx| {
        (-reach..=reach).map(move |dy| [x.wrapping_add_signed(dx), y.wrapping_add_signed(dy)])
    })
}

/// A cell's tile, and its index there.
#[inline(always)]
pub(super) fn split([x, y]: Cell) -> (Cell, usize) {
    ([x / SIDE, y / SIDE], (x % SIDE * SIDE + y % SIDE) as usize)
}

/// The reverse of [`split`].
pub(super) fn join([x, y]: Cell, index: usize) -> Cell {
    let (row, column) = (index as u32 / SIDE % SIDE, index as u32 % SIDE);
    [x.wrapping_mul(SIDE) + row, y.wrapping_mul(SIDE) + column]
}

#[derive(Debug, Default)]
pub(super) struct Grid<T>(pub FxHashMap<Cell, Box<[T; AREA]>>);

impl<T: Copy + Default> Grid<T> {
    #[inline(always)]
    pub fn get(&self, cell: Cell) -> T {
        let (tile, index) = split(cell);
        self.0.get(&tile).map_or(T::default(), |cells| cells[index])
    }

    #[inline(always)]
    pub fn at(&mut self, cell: Cell) -> &mut T {
        let (tile, index) = split(cell);
        &mut self.0.entry(tile).or_insert_with(|| Box::new([T::default(); AREA]))[index]
    }
}
