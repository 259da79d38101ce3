//! The directions in which a site's patches differ, scaled so that what the whole site shares counts for little.

use std::array::from_fn;

use serde::{Deserialize, Serialize};

use crate::extract::Signal;
use crate::extract::camera::Camera;
use crate::extract::camera::cells::{COLUMNS, Cell, Cells, ORIENTATIONS, ROWS};
use crate::simd::vectorised;
use crate::tables::sum_pairs;

/// The cells along a patch's side, its numbers, and those that are left once it is whitened.
pub(super) const SIDE: usize = 4;
const LENGTH: usize = SIDE * SIDE * ORIENTATIONS;
pub(super) const AXES: usize = 32;
/// This share of the mean variance is added to each, so that the weak directions are not raised too far.
const RIDGE: f32 = 0.3;

pub(super) type Grid = [[Cell; COLUMNS]; ROWS];
type Patch = [f32; LENGTH];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Whitening {
    mean: Cell,
    /// For each number of a patch, its weight in each axis.
    weights: Vec<[f32; AXES]>,
}

impl Whitening {
    pub fn of<'a>(camera: &Camera, signals: impl Iterator<Item = &'a Signal>) -> Self {
        let (mut cells, mut it) = (Cells::default(), Self { mean: [0.0; _], weights: Vec::new() });
        let mut grids = Vec::from_iter(signals.map(|signal| {
            cells.set(camera, signal);
            it.centred(&mut cells, [1.0; 2])
        }));
        let all = grids.as_flattened_mut().as_flattened_mut();
        it.mean = from_fn(|at| all.iter().map(|cell| cell[at]).sum::<f32>() / all.len().max(1) as f32);
        all.iter_mut().for_each(|cell| *cell = from_fn(|at| cell[at] - it.mean[at]));

        let covariance = covariance(&grids);
        let ridge = RIDGE * (0..LENGTH).map(|at| covariance[at][at]).sum::<f32>() / LENGTH as f32 + 1e-9;
        let axes = principal_axes(&covariance, ridge);
        it.weights = (0..LENGTH).map(|at| from_fn(|axis| axes[axis].0[at] / axes[axis].1.sqrt())).collect();
        it
    }

    pub fn is_valid(&self) -> bool {
        self.weights.len() == LENGTH
            && self.weights.iter().flatten().chain(&self.mean).all(|it| it.abs() < 1e9)
    }

    /// The cells less their mean. Those outside the picture are 0.
    #[inline(always)]
    pub(super) fn centred(&self, cells: &mut Cells, zoom: [f32; 2]) -> Grid {
        let mut grid = [[[0.0; ORIENTATIONS]; COLUMNS]; ROWS];
        cells.pool(
            zoom,
            #[inline(always)]
            |row, column, cell| grid[row][column] = from_fn(|at| cell[at] - self.mean[at]),
        );
        grid
    }

    /// The patch whose first cell is here, at length 1.
    #[inline(always)]
    pub(super) fn point(&self, grid: &Grid, row: usize, column: usize) -> [f32; AXES] {
        let mut sums = [0.0; AXES];
        for (cells, weights) in grid[row..].iter().zip(self.weights.as_chunks::<{ SIDE * ORIENTATIONS }>().0)
        {
            for (value, weights) in cells[column..][..SIDE].as_flattened().iter().zip(weights) {
                for axis in 0..AXES {
                    sums[axis] += value * weights[axis];
                }
            }
        }
        let scale = (sum_pairs(&sums, &sums, |a, b| a * b) + 1e-9).sqrt().recip();
        sums.iter_mut().for_each(|it| *it *= scale);
        sums
    }
}

fn covariance(grids: &[Grid]) -> Vec<Patch> {
    let (mut sums, count) =
        (vec![[0.0; LENGTH]; LENGTH], (grids.len() * (ROWS / SIDE) * (COLUMNS / SIDE)) as f32);
    vectorised(
        #[inline(always)]
        || {
            for rows in grids.iter().flat_map(|grid| grid[1..].as_chunks::<SIDE>().0) {
                for column in (0..COLUMNS).step_by(SIDE) {
                    let patch: Patch = from_fn(|at| {
                        rows[at / (LENGTH / SIDE)][column..].as_flattened()[at % (LENGTH / SIDE)]
                    });
                    for (sums, own) in sums.iter_mut().zip(patch.map(|it| it / count)) {
                        sums.iter_mut().zip(&patch).for_each(|(sum, other)| *sum += own * other);
                    }
                }
            }
        },
    );
    sums
}

/// By orthogonal iteration. Each comes with its variance, to which `ridge` is added.
fn principal_axes(covariance: &[Patch], ridge: f32) -> [(Patch, f32); AXES] {
    let (mut rng, dot) = (fastrand::Rng::with_seed(0), |a: &Patch, b: &Patch| sum_pairs(a, b, |a, b| a * b));
    let mut axes: [(Patch, f32); AXES] = from_fn(|_| (from_fn(|_| rng.f32() - 0.5), 0.0));
    for at in (0..AXES).cycle().take(AXES * AXES) {
        let mut axis: Patch = from_fn(|row| dot(&covariance[row], &axes[at].0) + ridge * axes[at].0[row]);
        for (earlier, _) in &axes[..at] {
            let shared = dot(&axis, earlier);
            axis.iter_mut().zip(earlier).for_each(|(own, along)| *own -= shared * along);
        }
        let length = dot(&axis, &axis).sqrt().max(1e-18);
        axes[at] = (axis.map(|it| it / length), length);
    }
    axes
}
