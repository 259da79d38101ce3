//! The directions in which tables differ most, found by subspace iteration, and tables' coordinates along them.

use std::array::from_fn;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::centring::Centring;
use super::entries::{Block, Tables};
use super::facing::{self, Turned};
use super::kernel::{LANES, Lanes, Row, sum_pairs};
use crate::extract::Points;
use crate::simd::vectorised;

/// The coordinates that are kept of each table.
pub(super) const AXES: usize = 256;

/// The most tables that the axes are found from, and the rounds of iteration.
const SAMPLE: usize = 4096;
const ROUNDS: usize = 3;

/// Axes are taken [`LANES`] at a time.
const GROUPS: usize = AXES / LANES;

/// For each lane of a block of tables, its coordinates.
type BlockCoordinates = [[Lanes; GROUPS]; LANES];

/// The coordinates of some tables, rounded to bytes.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub(crate) struct Codes {
    /// For each block of places.
    pub scales: Vec<Lanes>,
    /// For each block of places, for each axis.
    #[serde(with = "super::entries::rows")]
    pub entries: Vec<Row>,
}

impl Codes {
    /// From the coordinates of each lane of each block.
    pub(super) fn of(blocks: impl IndexedParallelIterator<Item = [[f32; AXES]; LANES]>) -> Self {
        let rounded = |coordinates: [[f32; AXES]; LANES]| {
            let scales: Lanes = from_fn(|lane| scale_of(&coordinates[lane]));
            (
                scales,
                from_fn::<Row, AXES, _>(|axis| from_fn(|lane| byte(coordinates[lane][axis], scales[lane]))),
            )
        };
        let (scales, entries): (Vec<_>, Vec<_>) = blocks.map(rounded).unzip();
        Self { scales, entries: entries.into_flattened() }
    }

    pub(super) fn coordinates(&self, place: usize) -> [f32; AXES] {
        let (block, lane) = (place / LANES, place % LANES);
        self.entries.as_chunks::<AXES>().0[block].map(|row| self.scales[block][lane] * f32::from(row[lane]))
    }
}

/// Orthonormal directions. Each is held as the table of a place, so looking a frame up in them gives its coordinates.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Axes(pub Tables);

impl Axes {
    fn new(centring: Centring, scales: Vec<Lanes>, entries: Vec<Row>) -> Self {
        Self(Tables { centring, scales, biases: vec![[0.0; LANES]; GROUPS], entries })
    }

    /// From some places of tables that have the same views. There must be at least one.
    pub fn of(places: &[Turned]) -> Self {
        let count = places.len().min(SAMPLE);
        let chosen = Vec::from_iter((0..count).map(|at| places[at * places.len() / count]));
        let mut sample = facing::gather(&chosen);
        // Each table gets length 1, so that all have the same say.
        for block in 0..sample.biases.len() {
            let (lengths, views) = (sample.lengths(block), sample.centring.means.len());
            for scales in &mut sample.scales[block * views..][..views] {
                *scales = from_fn(|lane| scales[lane] / lengths[lane]);
            }
        }
        let mut rng = fastrand::Rng::with_seed(1);
        let random = |_| from_fn(|_| from_fn(|_| from_fn(|_| rng.f32() - 0.5)));
        let mut axes = Self::spanning(&sample, &Vec::from_iter(sample.biases.iter().map(random)));
        for _ in 1..ROUNDS {
            let blocks = (0..sample.biases.len()).into_par_iter();
            axes = Self::spanning(
                &sample,
                &blocks.map(|block| axes.coordinates(&sample, block)).collect::<Vec<_>>(),
            );
        }
        axes
    }

    pub fn is_valid_for(&self, views: &[Points]) -> bool {
        self.0.are_valid_for(views, AXES)
    }

    pub fn codes(&self, places: &[Turned]) -> Codes {
        let of_block = |places| self.coordinates(&facing::gather(places), 0).map(bytemuck::cast);
        Codes::of(places.par_chunks(LANES).with_min_len(4).map(of_block))
    }

    fn coordinates(&self, tables: &Tables, block: usize) -> BlockCoordinates {
        let mut coordinates = [[[0.0; LANES]; GROUPS]; LANES];
        for view in 0..tables.centring.means.len() {
            let (places, mut floats) = (tables.block(block, view), Vec::new());
            floats.extend(places.rows.iter().map(|row| row.map(f32::from)));
            for group in 0..GROUPS {
                let Block { rows, scales } = self.0.block(group, view);
                for (lane, (totals, sums)) in coordinates.iter_mut().zip(products(&floats, rows)).enumerate()
                {
                    let total = &mut totals[group];
                    *total = from_fn(|axis| total[axis] + places.scales[lane] * scales[axis] * sums[axis]);
                }
            }
        }
        coordinates
    }

    /// Axes that span the sums of the tables, where each axis weighs each table by its coordinate.
    fn spanning(tables: &Tables, weights: &[BlockCoordinates]) -> Self {
        let (views, cells) = (tables.centring.means.len(), tables.cells());
        let of_group = |group: usize| {
            let mut sums = vec![[0.0; LANES]; cells];
            for (block, weights) in weights.iter().enumerate() {
                let mut rest = &mut sums[..];
                for Block { rows, scales } in (0..views).map(|view| tables.block(block, view)) {
                    let (sums, others) = rest.split_at_mut(rows.len());
                    add_weighted(
                        sums,
                        rows,
                        &from_fn(|lane| weights[lane][group].map(|it| it * scales[lane])),
                    );
                    rest = others;
                }
            }
            (0..LANES).map(move |lane| sums.iter().map(|sums| sums[lane]).collect())
        };
        let mut axes: Vec<Vec<f32>> = (0..GROUPS).into_par_iter().flat_map_iter(of_group).collect();
        orthonormalise(&mut axes);

        let (mut scales, mut entries) = (Vec::new(), Vec::new());
        for group in axes.as_chunks::<LANES>().0 {
            let scale: Lanes = from_fn(|lane| scale_of(&group[lane]));
            scales.extend(std::iter::repeat_n(scale, views));
            entries.extend(
                (0..cells).map(|cell| -> Row { from_fn(|lane| byte(group[lane][cell], scale[lane])) }),
            );
        }
        Self::new(tables.centring.clone(), scales, entries)
    }
}

/// For each lane of `a`, its dot product with each lane of `b`.
fn products(a: &[Lanes], b: &[Row]) -> [Lanes; LANES] {
    vectorised(
        #[inline(always)]
        || {
            let mut sums = [[0.0; LANES]; LANES];
            for (a, b) in a.iter().zip(b) {
                let b: Lanes = from_fn(|lane| f32::from(b[lane]));
                for (sums, a) in sums.iter_mut().zip(a) {
                    *sums = from_fn(|lane| sums[lane] + a * b[lane]);
                }
            }
            sums
        },
    )
}

/// Adds to each cell's sums each of its entries times the weights for that lane.
fn add_weighted(sums: &mut [Lanes], rows: &[Row], weights: &[Lanes; LANES]) {
    vectorised(
        #[inline(always)]
        || {
            for (sums, row) in sums.iter_mut().zip(rows) {
                let mut total = *sums;
                for (&entry, weights) in row.iter().zip(weights) {
                    total = from_fn(|axis| total[axis] + f32::from(entry) * weights[axis]);
                }
                *sums = total;
            }
        },
    );
}

/// A direction that lies among the earlier ones becomes zeros.
fn orthonormalise(directions: &mut [Vec<f32>]) {
    for at in 0..directions.len() {
        let (earlier, rest) = directions.split_at_mut(at);
        let direction = &mut rest[0][..];
        vectorised(
            #[inline(always)]
            || {
                let before = sum_pairs(direction, direction, |a, b| a * b);
                for other in earlier {
                    let amount = sum_pairs(direction, other, |a, b| a * b);
                    direction.iter_mut().zip(other).for_each(|(value, along)| *value -= amount * *along);
                }
                let square = sum_pairs(direction, direction, |a, b| a * b);
                let scale = if square > 1e-8 * before { square.sqrt().recip() } else { 0.0 };
                direction.iter_mut().for_each(|value| *value *= scale);
            },
        );
    }
}

/// The step at which the largest of the values is 127 steps.
fn scale_of(values: &[f32]) -> f32 {
    values.iter().fold(1e-30, |peak, value| if value.abs() > peak { value.abs() } else { peak }) / 127.0
}

fn byte(value: f32, scale: f32) -> i8 {
    (value / scale).round() as i8
}
