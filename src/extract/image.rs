//! A gray picture to points `(row, column, angle of the edge)`.

use super::filter::{self, REACH};
use super::{Config, Points, Rule};

/// The largest working size. Finer detail did not survive a change of light or viewpoint.
pub(super) const MAX_SIZE: (usize, usize) = (256, 144);
pub(super) const MIN_SIDE: usize = 16;

/// Rows and columns of the grid. Cells are wide because a robot sways more than it pitches.
const GRID: (usize, usize) = (18, 16);
pub(crate) const ANGLES: usize = 12;

/// Gradients weaker than this, in gray levels a pixel, are rounding error.
const FLAT: f32 = 1e-3;

/// The size at which frames of this size are differentiated. Tiny ones are enlarged, so that each cell has pixels to count.
pub(super) fn working_size(width: usize, height: usize) -> (usize, usize) {
    let side = |pixels: usize, most: usize| (2 * pixels).clamp(MIN_SIDE, most);
    (side(width, MAX_SIZE.0), side(height, MAX_SIZE.1))
}

pub(super) fn views(config: &Config) -> Vec<Points> {
    let sizes = || vec![config.cells(GRID.0), config.cells(GRID.1), ANGLES];
    match config.rule {
        Rule::Tuned => vec![
            Points::new(&["row", "column", "orientation"], sizes(), true),
            Points::new(&["row", "column", "direction"], sizes(), true),
        ],
        Rule::Literal => vec![Points::new(&["row", "column", "derivative"], sizes(), false)],
    }
}

/// What a gradient is reduced to.
#[derive(Clone, Copy)]
enum Coordinate {
    /// Its angle over half a turn, which stays the same when night swaps light and dark.
    Orientation,
    /// Its angle over a whole turn.
    Direction,
    /// Its horizontal part.
    Derivative,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Scratch {
    width: usize,
    gray: Vec<f32>,
    line: Vec<f32>,
    smooth: Vec<f32>,
    across: Vec<f32>,
    down: Vec<f32>,
    strength: Vec<f32>,
    sample: Vec<u32>,
    columns: Vec<u32>,
    cells: Vec<u32>,
    counts: Vec<u32>,
}

impl Scratch {
    #[inline(always)]
    pub fn points(&mut self, config: &Config, pixels: &[u8], width: usize, views: &mut [Points]) {
        self.width = width;
        self.gray.clear();
        self.gray.extend(pixels.iter().map(|&pixel| f32::from(pixel)));
        let coordinates: &[_] = match config.rule {
            Rule::Tuned => &[Coordinate::Orientation, Coordinate::Direction],
            Rule::Literal => &[Coordinate::Derivative],
        };
        for (octave, (view, &coordinate)) in views.iter_mut().zip(coordinates).enumerate() {
            if octave > 0 {
                self.halve();
            }
            self.blur(0.8);
            self.differentiate(coordinate);
            self.count(config.threshold(), coordinate, view);
        }
    }

    #[inline(always)]
    fn blur(&mut self, sigma: f32) {
        let (kernel, width) = (filter::gaussian(sigma), self.width);
        let last = self.gray.len() / width - 1;
        self.line.resize(width + 2 * REACH, 0.0);
        self.smooth.resize(self.gray.len(), 0.0);
        for (y, out) in self.smooth.chunks_exact_mut(width).enumerate() {
            let rows =
                std::array::from_fn(|at| &self.gray[(y + at).saturating_sub(REACH).min(last) * width..]);
            filter::blend(&kernel, rows, &mut self.line[REACH..REACH + width]);
            filter::smooth(&kernel, &mut self.line, out);
        }
    }

    /// Goes on from the smoothed picture at half its size.
    #[inline(always)]
    fn halve(&mut self) {
        self.gray.clear();
        for pair in self.smooth.chunks_exact(2 * self.width) {
            let (upper, lower) = pair.split_at(self.width);
            let blocks = upper.as_chunks::<2>().0.iter().zip(lower.as_chunks::<2>().0);
            self.gray.extend(blocks.map(|([a, b], [c, d])| 0.25 * (a + b + c + d)));
        }
        self.width /= 2;
    }

    #[inline(always)]
    fn differentiate(&mut self, coordinate: Coordinate) {
        let (width, length) = (self.width, self.smooth.len());
        self.across.resize(length, 0.0);
        self.down.resize(length, 0.0);
        let row = |y: usize| &self.smooth[y * width..][..width];
        let rows = self.across.chunks_exact_mut(width).zip(self.down.chunks_exact_mut(width));
        for (y, (across, down)) in rows.enumerate() {
            filter::differentiate(row(y), across);
            let (above, below) = (y.saturating_sub(1), (y + 1).min(length / width - 1));
            let scale = 1.0 / (below - above) as f32;
            for (slope, (above, below)) in down.iter_mut().zip(row(above).iter().zip(row(below))) {
                *slope = scale * (below - above);
            }
        }
        let vertical = if matches!(coordinate, Coordinate::Derivative) { 0.0 } else { 1.0 };
        self.strength.clear();
        self.strength.extend(self.across.iter().zip(&self.down).map(|(x, y)| x * x + vertical * y * y));
    }

    /// Counts the strong gradients in each cell of `view`.
    #[inline(always)]
    fn count(&mut self, threshold: f32, coordinate: Coordinate, view: &mut Points) {
        let [weakest, strong] = filter::quantiles(&self.strength, [threshold, 0.98], &mut self.sample);
        let (weakest, full_scale) = (weakest.max(FLAT * FLAT), strong.sqrt().max(FLAT));
        let (width, height) = (self.width, self.strength.len() / self.width);
        let (grid_rows, grid_columns) = (view.sizes()[0], view.sizes()[1]);
        self.columns.clear();
        self.columns.extend((0..width).map(|x| (x * grid_columns / width * ANGLES) as u32));
        self.cells.resize(width, 0);
        self.counts.clear();
        self.counts.resize(view.weights.len(), 0);
        for y in 0..height {
            let span = y * width..(y + 1) * width;
            let gradients =
                self.cells.iter_mut().zip(self.across[span.clone()].iter().zip(&self.down[span.clone()]));
            let angle = |turns: f32, laps: f32| {
                let bin = filter::nearest(turns * laps * ANGLES as f32);
                let bin = if bin >= ANGLES as u32 { bin - ANGLES as u32 } else { bin };
                if bin >= ANGLES as u32 { 0 } else { bin }
            };
            match coordinate {
                Coordinate::Orientation => {
                    gradients.for_each(|(cell, (&x, &y))| *cell = angle(filter::turns(x, y), 2.0));
                }
                Coordinate::Direction => {
                    gradients.for_each(|(cell, (&x, &y))| *cell = angle(filter::turns(x, y), 1.0));
                }
                Coordinate::Derivative => {
                    gradients
                        .for_each(|(cell, (x, _))| *cell = filter::level_cell(x / full_scale, ANGLES) as u32);
                }
            }
            let counts = &mut self.counts[y * grid_rows / height * grid_columns * ANGLES..];
            for ((cell, column), strength) in self.cells.iter().zip(&self.columns).zip(&self.strength[span]) {
                counts[(column + cell) as usize] += u32::from(*strength > weakest);
            }
        }
        view.weights.iter_mut().zip(&self.counts).for_each(|(weight, &count)| *weight = count as f32);
        view.merge();
    }
}
