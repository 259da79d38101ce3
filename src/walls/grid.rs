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

/// The cells of so many points that are a `step` apart. Whole numbers are quicker to round than floats.
#[inline(always)]
pub(super) fn along(from: Complex64, step: Complex64, count: u32) -> impl Iterator<Item = Cell> {
    let fixed = |it: Complex64| [it.re, it.im].map(|it| (it * 2_f64.powi(32)) as i64);
    let (from, step) = (fixed(from + Complex64::new(MIDDLE, MIDDLE)), fixed(step));
    (0..i64::from(count))
        .map(move |at| [0, 1].map(|axis| (from[axis].wrapping_add(step[axis].wrapping_mul(at)) >> 32) as u32))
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

/// Tiles that are this many apart share a shortcut.
const SHORTCUTS: u32 = 32;

#[derive(Debug)]
pub(super) struct Grid<T> {
    pub tiles: Vec<(Cell, Box<[T; AREA]>)>,
    indices: FxHashMap<Cell, u32>,
    /// Indices of tiles, which spare most look-ups the hashing.
    shortcuts: Box<[u32; (SHORTCUTS * SHORTCUTS) as usize]>,
}

impl<T> Default for Grid<T> {
    fn default() -> Self {
        Self { tiles: Vec::new(), indices: FxHashMap::default(), shortcuts: Box::new([u32::MAX; _]) }
    }
}

impl<T: Copy + Default> Grid<T> {
    #[inline(always)]
    pub fn tile(&self, key: Cell) -> Option<&[T; AREA]> {
        match self.tiles.get(self.shortcuts[shortcut(key)] as usize)? {
            (own, cells) if *own == key => Some(cells),
            _ => Some(&self.tiles[*self.indices.get(&key)? as usize].1),
        }
    }

    #[inline(always)]
    pub fn get(&self, cell: Cell) -> T {
        let (key, index) = split(cell);
        self.tile(key).map_or(T::default(), |cells| cells[index])
    }

    #[inline(always)]
    pub fn at(&mut self, cell: Cell) -> &mut T {
        let (key, index) = split(cell);
        if self.tiles.get(self.shortcuts[shortcut(key)] as usize).is_none_or(|tile| tile.0 != key) {
            self.open(key);
        }
        &mut self.tiles[self.shortcuts[shortcut(key)] as usize].1[index]
    }

    #[cold]
    fn open(&mut self, key: Cell) {
        self.shortcuts[shortcut(key)] = *self.indices.entry(key).or_insert_with(|| {
            self.tiles.push((key, Box::new([T::default(); AREA])));
            self.tiles.len() as u32 - 1
        });
    }
}

#[inline(always)]
fn shortcut([x, y]: Cell) -> usize {
    (x % SHORTCUTS * SHORTCUTS + y % SHORTCUTS) as usize
}

#[test]
fn a_grid_holds_what_a_plain_map_does() {
    let (mut rng, mut grid, mut plain) = (fastrand::Rng::with_seed(1), Grid::default(), FxHashMap::default());
    for value in 1..2000_u32 {
        let [read, written] =
            [(); 2].map(|()| [(); 2].map(|()| rng.u32(..3) * SHORTCUTS * SIDE + rng.u32(60..68)));
        assert_eq!(grid.get(read), plain.get(&read).copied().unwrap_or(0));
        *grid.at(written) = value;
        plain.insert(written, value);
    }
}

#[test]
fn a_ray_passes_the_cells_of_its_points() {
    let (from, step) = (Complex64::new(-20.3, 7.6), Complex64::new(0.75, -0.125));
    assert!(along(from, step, 400).eq((0..400).map(|at| cell_of(from + step * f64::from(at)))));
}
