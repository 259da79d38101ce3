//! The strength of a picture's derivative in each cell and orientation, with the local contrast divided out.

use std::array::from_fn;

use super::{Camera, edges};
use crate::extract::{Signal, quantise};
use crate::simd::vectorised;

pub(crate) const ROWS: usize = 18;
pub(crate) const COLUMNS: usize = 32;
pub(crate) const ORIENTATIONS: usize = 8;
/// Pixels are first added up in squares of this side.
const SQUARE: usize = 4;
/// Contrast that is under this share of the picture's mean is not raised further, as it is mostly noise.
const FAINT: f32 = 0.15;

pub(crate) type Cell = [f32; ORIENTATIONS];

/// One picture's, with the buffers that are reused for the next.
#[derive(Debug, Clone, Default)]
pub(crate) struct Cells {
    smooth: Vec<f32>,
    /// For each pixel of a row, the lower of two orientations, and its strength in each.
    row: Vec<(u32, f32, f32)>,
    squares: Vec<Cell>,
    columns: usize,
    totals: Vec<f32>,
    around: Vec<f32>,
    line: Vec<f32>,
    pooled: Vec<Cell>,
}

impl Cells {
    /// Of a colour picture it takes the green.
    pub fn set(&mut self, &Camera { width, height, .. }: &Camera, signal: &Signal) {
        let pixels = &signal.bytes[signal.bytes.len() / (width * height) / 2 * width * height..];
        vectorised(
            #[inline(always)]
            || {
                self.add_up(&pixels[..width * height], width);
                self.totals.clear();
                self.totals.extend(self.squares.iter().map(|it| it.iter().sum::<f32>()));
                edges::blur_with(edges::WIDE, &self.totals, self.columns, &mut self.line, &mut self.around);
                let floor = FAINT * self.totals.iter().sum::<f32>() / self.totals.len() as f32 + edges::FLAT;
                for (square, around) in self.squares.iter_mut().zip(&self.around) {
                    *square = square.map(|it| it / (around + floor));
                }
            },
        );
    }

    #[inline(always)]
    fn add_up(&mut self, pixels: &[u8], width: usize) {
        edges::blur(pixels, width, &mut self.line, &mut self.smooth);
        let (height, smooth) = (pixels.len() / width, &self.smooth);
        self.columns = width.div_ceil(SQUARE);
        self.squares.clear();
        self.squares.resize(height.div_ceil(SQUARE) * self.columns, [0.0; ORIENTATIONS]);
        self.row.resize(width, (0, 0.0, 0.0));
        for y in 1..height - 1 {
            let row = |y: usize| &smooth[y * width..][..width];
            let (above, below) = (&row(y - 1)[1..width - 1], &row(y + 1)[1..width - 1]);
            let (left, right, out) = (&row(y)[..width - 2], &row(y)[2..], &mut self.row[1..width - 1]);
            for x in 0..width - 2 {
                let (across, down) = (right[x] - left[x], below[x] - above[x]);
                let angle = quantise::turns(across, down) * (2 * ORIENTATIONS) as f32;
                let (lower, strength) =
                    (quantise::nearest(angle - 0.5), (across * across + down * down).sqrt());
                let upper = strength * (angle - lower as i32 as f32);
                out[x] = (lower, strength - upper, upper);
            }
            let squares = &mut self.squares[y / SQUARE * self.columns..];
            for (square, pixels) in squares.iter_mut().zip(self.row.chunks(SQUARE)) {
                for &(at, lower, upper) in pixels {
                    square[at as usize % ORIENTATIONS] += lower;
                    square[(at as usize + 1) % ORIENTATIONS] += upper;
                }
            }
        }
    }

    /// Calls `put` with the row, the column and the square roots of each cell. The grid is `zoom` times as wide and high as the
    /// picture, and its cells that lie outside are left out.
    #[inline(always)]
    pub fn pool(&mut self, zoom: [f32; 2], mut put: impl FnMut(usize, usize, Cell)) {
        let Self { squares, columns, pooled, .. } = self;
        let across: [_; COLUMNS] = from_fn(|at| taps(at, COLUMNS, *columns, zoom[0]));
        for row in 0..ROWS {
            let Some(down) = taps(row, ROWS, squares.len() / *columns, zoom[1]) else { continue };
            pooled.clear();
            pooled.extend((0..*columns).map(|at| blend(down, |row| squares[row * *columns + at])));
            for (column, taps) in across.iter().enumerate() {
                let Some(taps) = *taps else { continue };
                put(row, column, blend(taps, |at| pooled[at]).map(|it| it.max(0.0).sqrt()));
            }
        }
    }
}

/// Squares along one axis, each with its weight.
type Taps = [(usize, f32); 6];

/// A Gaussian around a cell's middle, with a deviation of half a cell.
fn taps(cell: usize, cells: usize, squares: usize, zoom: f32) -> Option<Taps> {
    let (size, end) = (zoom * squares as f32 / cells as f32, squares as f32);
    let middle = (cell as f32 + 0.5 - cells as f32 / 2.0) * size + end / 2.0;
    let taps: Taps = from_fn(|tap| {
        let at = middle.round() + tap as f32 - 3.0;
        let weight = (-2.0 * ((at + 0.5 - middle) / size.max(1.0)).powi(2)).exp();
        if (0.0..end).contains(&at) { (at as usize, weight) } else { (0, 0.0) }
    });
    let total: f32 = taps.iter().map(|it| it.1).sum();
    (0.0..end).contains(&middle).then(|| taps.map(|(at, weight)| (at, weight / total)))
}

#[inline(always)]
fn blend(taps: Taps, square: impl Fn(usize) -> Cell) -> Cell {
    let mut sum = [0.0; ORIENTATIONS];
    for (at, weight) in taps {
        let square = square(at);
        for at in 0..ORIENTATIONS {
            sum[at] += weight * square[at];
        }
    }
    sum
}
