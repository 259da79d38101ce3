//! Looks at a cloud from above, and keeps the columns in which its height steps: walls, trunks, poles and cars.

use rustfft::num_complex::Complex32;

use crate::extract::quantise;

/// The columns on each side of the grid, and those within the range that takes in 95% of the points.
/// Each frame sets its own scale, so clouds may be in any unit.
const SIDE: usize = 192;
const USUAL_COLUMNS: f32 = 48.0;
pub(super) const MOST_COLUMNS: usize = SIDE * SIDE;

/// A column is cut into 64 slices that are half as high as it is wide. This many are below the sensor.
const SLICES_BELOW: f32 = 20.0;
/// Slices with no more than this between them are on one upright thing. A floor and its ceiling are not.
const WIDEST_GAP: u32 = 6;
/// A column has a step if it is this many slices high.
const LEAST_STEP: u32 = 3;
/// If less than this share of the columns have a step, the sensor is flat, and all of them count.
const FLAT_SHARE: f32 = 0.01;
/// The columns on each side that give a wall's direction.
const NEIGHBOURS: usize = 3;

/// Something upright, as seen from above.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Column {
    pub at: Complex32,
    /// Above the sensor.
    pub top: f32,
    pub step: f32,
    /// At twice the wall's angle, as a wall has no front. Its length is 1 on a straight wall, and 0 in a bush.
    pub wall: Complex32,
}

impl Column {
    pub(super) const VALUES: usize = 6;

    pub fn all(values: &[f32]) -> impl Iterator<Item = Self> + Clone {
        values.as_chunks().0.iter().map(|&[x, y, top, step, cos, sin]| Self {
            at: Complex32::new(x, y),
            top,
            step,
            wall: Complex32::new(cos, sin),
        })
    }
}

#[derive(Debug, Clone, Copy, Default)]
struct Cell {
    slices: u64,
    /// In columns.
    sum: Complex32,
    count: f32,
    is_kept: bool,
}

/// The grid and its buffers.
#[derive(Debug, Default)]
pub(super) struct Columns {
    cells: Vec<Cell>,
    occupied: Vec<usize>,
    /// A cell, and its top and step in slices.
    kept: Vec<(usize, u32, u32)>,
    ranges: Vec<f32>,
    sample: Vec<u32>,
}

impl Columns {
    /// Writes the values of each [`Column`].
    pub fn find(&mut self, points: &[[f32; 3]], out: &mut Vec<f32>) {
        out.clear();
        let Some(width) = self.width(points) else { return };
        // Room for every column, so that a later cloud with more allocates nothing.
        out.reserve(MOST_COLUMNS * Column::VALUES);
        self.fill(points, width);
        self.keep_steps();
        for &(cell, top, step) in &self.kept {
            let (at, wall) = (self.middle(cell) * width, self.wall(cell));
            let [top, step] =
                [top as f32 + 0.5 - SLICES_BELOW, step as f32].map(|slices| slices * width / 2.0);
            out.extend([at.re, at.im, top, step, wall.re, wall.im]);
        }
    }

    fn width(&mut self, points: &[[f32; 3]]) -> Option<f32> {
        self.ranges.clear();
        self.ranges.reserve(2048);
        self.ranges.extend(points.iter().step_by((points.len() / 1024) | 1).map(|[x, y, _]| x.hypot(*y)));
        self.sample.clear();
        self.sample.reserve(2048);
        let far = (!points.is_empty())
            .then(|| quantise::quantiles(&self.ranges, [0.95; 2], &mut self.sample)[0])?;
        (1e-6..1e9).contains(&far).then_some(far / USUAL_COLUMNS)
    }

    fn fill(&mut self, points: &[[f32; 3]], width: f32) {
        self.cells.resize(MOST_COLUMNS, Cell::default());
        self.occupied.drain(..).for_each(|cell| self.cells[cell] = Cell::default());
        self.occupied.reserve(MOST_COLUMNS);
        let (scale, half) = (width.recip(), (SIDE / 2) as f32);
        // The border stays empty, so that every column has all of its neighbours.
        let inside = half - NEIGHBOURS as f32 - 1.0;
        for point in points {
            let [x, y, z] = point.map(|length| length * scale);
            if x.abs() < inside && y.abs() < inside {
                let index =
                    quantise::nearest(x + half) as usize * SIDE + quantise::nearest(y + half) as usize;
                let cell = &mut self.cells[index];
                if cell.slices == 0 {
                    self.occupied.push(index);
                }
                cell.slices |= 1 << quantise::nearest((2.0 * z + SLICES_BELOW - 0.5).clamp(0.0, 63.0));
                cell.sum += Complex32::new(x, y);
                cell.count += 1.0;
            }
        }
    }

    fn keep_steps(&mut self) {
        let Self { cells, occupied, kept, .. } = self;
        let with_heights = |&cell: &usize| {
            let around = around(cell, 1).fold(0, |slices, other| slices | cells[other].slices);
            let (top, step) = tallest(cells[cell].slices, around);
            (cell, top, step)
        };
        kept.clear();
        kept.reserve(MOST_COLUMNS);
        kept.extend(occupied.iter().map(with_heights));
        let has_step = |column: &(usize, u32, u32)| column.2 >= LEAST_STEP;
        if kept.iter().filter(|it| has_step(it)).count() as f32 >= FLAT_SHARE * kept.len() as f32 {
            kept.retain(has_step);
        }
        kept.iter().for_each(|column| cells[column.0].is_kept = true);
    }

    fn middle(&self, cell: usize) -> Complex32 {
        self.cells[cell].sum / self.cells[cell].count
    }

    /// From the covariance of the kept columns around it.
    fn wall(&self, cell: usize) -> Complex32 {
        let (own, mut count, mut spread) = (self.middle(cell), 0.0, 0.0);
        let (mut sum, mut squares) = (Complex32::ZERO, Complex32::ZERO);
        for other in around(cell, NEIGHBOURS).filter(|&other| self.cells[other].is_kept) {
            let offset = self.middle(other) - own;
            (count, sum) = (count + 1.0, sum + offset);
            (squares, spread) = (squares + offset * offset, spread + offset.norm_sqr());
        }
        // The 1 keeps two or three columns from counting as a sure wall.
        (squares - sum * sum / count) / (spread - sum.norm_sqr() / count + 1.0)
    }
}

fn around(cell: usize, reach: usize) -> impl Iterator<Item = usize> {
    let corner = cell - reach * SIDE - reach;
    (0..=2 * reach).flat_map(move |row| corner + row * SIDE..corner + row * SIDE + 2 * reach + 1)
}

/// Of the chains of slices in `around` that hold one of `own`, the tallest: its top own slice, and its height.
fn tallest(own: u64, mut around: u64) -> (u32, u32) {
    let mut best = (0, 0);
    while around != 0 {
        let bottom = around.trailing_zeros();
        let mut top = bottom;
        while around != 0 && around.trailing_zeros() <= top + WIDEST_GAP {
            top = around.trailing_zeros();
            around &= around - 1;
        }
        let within = own & (u64::MAX >> (63 - top)) & (u64::MAX << bottom);
        if within != 0 && top - bottom >= best.1 {
            best = (within.ilog2(), top - bottom);
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    fn columns(points: &[[f32; 3]]) -> Vec<Column> {
        let mut values = Vec::new();
        Columns::default().find(points, &mut values);
        Column::all(&values).collect()
    }

    #[test]
    fn a_wall_is_kept_and_a_floor_and_ceiling_are_not() {
        let along = || (-50..=50).map(|at| at as f32 / 10.0);
        let flat = along().flat_map(|x| along().flat_map(move |y| [[x, y, -0.5], [x, y, 2.0]]));
        let wall = along().flat_map(|y| (-5..=20).map(move |z| [3.0, y, z as f32 / 10.0]));
        let found = columns(&flat.chain(wall).collect::<Vec<_>>());
        assert!(found.len() > 70 && found.iter().all(|it| (it.at.re - 3.0).abs() < 0.25), "{found:?}");
        let middle = found.iter().min_by(|a, b| a.at.im.abs().total_cmp(&b.at.im.abs())).unwrap();
        assert!((middle.step - 2.5).abs() < 0.1 && (middle.top - 2.0).abs() < 0.1, "{middle:?}");
        // It runs along y, and twice that angle is half a turn.
        assert!(middle.wall.re < -0.6 && middle.wall.im.abs() < 0.1, "{middle:?}");
    }

    #[test]
    fn a_flat_sensor_keeps_every_detection() {
        assert_eq!(columns(&[[1.0, 0.0, 0.0], [5.0, 2.0, 0.0], [9.0, -3.0, 0.0]]).len(), 3);
        assert_eq!(columns(&[]), []);
        assert_eq!(columns(&[[0.0, 0.0, 1.0]]), []);
        assert_eq!(columns(&[[f32::MAX; 3]]), []);
    }

    #[test]
    fn slices_chain_across_small_gaps_only() {
        assert_eq!(tallest(0b1001, 0b100_1001), (3, 6));
        assert_eq!(tallest(1 | 1 << 40, 1 | 1 << 40), (40, 0));
        assert_eq!(tallest(1 << 63, 0b1111 | 0b101 << 61), (63, 2));
    }
}
