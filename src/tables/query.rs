//! A frame in the form that the kernels read, and its sums under one block of tables.

use std::array::from_fn;

use super::centring::Centring;
use super::entries::Tables;
use super::kernel::{self, LANES, Lanes, Padded, Row, SIDE, TOP};
use super::rounded::{Rounded, Slide};
use crate::extract::camera::{SHIFT_COUNT, band_rows};
use crate::extract::laser::DIRECTIONS;
use crate::extract::{Points, Search, list_occupied};
use crate::simd::{self, Kernel, Widen, vectorised};

/// Each list has an item for each view. The buffers are reused from frame to frame.
#[derive(Debug, Clone, Default)]
pub(super) struct Query {
    pub gains: Vec<f32>,
    pictures: Vec<Padded>,
    rounded: Vec<Rounded>,
    points: Vec<Vec<(usize, f32)>>,
}

impl Query {
    pub fn set(&mut self, views: &[Points], centring: &Centring, search: Search) {
        self.gains.clear();
        self.pictures.resize_with(views.len(), Padded::default);
        self.rounded.resize_with(views.len(), Rounded::default);
        self.points.resize_with(views.len(), Vec::new);
        vectorised(
            #[inline(always)]
            || {
                for (view, points) in views.iter().enumerate() {
                    self.gains.push(centring.gain(view, points));
                    let Search::Shifts { is_tall, .. } = search else {
                        list_occupied(points.weights(), &mut self.points[view]);
                        continue;
                    };
                    pad(points, &centring.means[view], &mut self.pictures[view]);
                    if is_tall {
                        self.rounded[view].set(&self.pictures[view].values);
                    }
                }
            },
        );
    }

    /// The sum of each of a view's weights times its cell's entry.
    pub fn in_place(&self, view: usize, rows: &[Row]) -> Lanes {
        simd::dispatch(Gather(rows, &self.points[view]))
    }

    /// Adds what one band gives each place at each shift.
    #[inline(always)]
    pub fn add_band(
        &self,
        (tables, block): (&Tables, usize),
        band: usize,
        is_tall: bool,
        totals: &mut [Lanes; SHIFT_COUNT],
    ) {
        for (view, (picture, gain)) in self.pictures.iter().zip(&self.gains).enumerate() {
            let (table, row_length) = (tables.block(block, view), picture.row_length);
            let band = band_rows(band, table.rows.len() / row_length);
            let (rows, first_row) = (&table.rows[band.start * row_length..band.end * row_length], band.start);
            let sums = match is_tall {
                true => {
                    simd::bytes::dispatch(Slide { rows, picture: &self.rounded[view], row_length, first_row })
                }
                false => simd::dispatch(FloatSlide(rows, picture, first_row)),
            };
            for (total, sum) in totals.iter_mut().zip(sums) {
                *total = from_fn(|lane| total[lane] + gain * table.scales[lane] * sum[lane]);
            }
        }
    }

    /// What the frame adds to each place's bias at each heading.
    #[inline(always)]
    pub fn at_each_heading(&self, tables: &Tables, block: usize) -> [Lanes; DIRECTIONS] {
        let table = tables.block(block, 0);
        let mut sums = simd::dispatch(Turn(table.rows, &self.points[0]));
        for sums in &mut sums {
            *sums = from_fn::<_, LANES, _>(|lane| self.gains[0] * table.scales[lane] * sums[lane]);
        }
        sums
    }
}

/// The mean is taken away before the picture is shifted, so that what is fixed to the camera, such as a lens border, is not shifted.
#[inline(always)]
fn pad(points: &Points, mean: &[f32], picture: &mut Padded) {
    let length = mean.len() / points.sizes()[0];
    picture.row_length = length;
    picture.values.resize((points.sizes()[0] + 2 * TOP) * (length + 2 * SIDE), 0.0);
    let rows = points.weights().chunks_exact(length).zip(mean.chunks_exact(length));
    for (padded, (weights, means)) in picture.values.chunks_exact_mut(length + 2 * SIDE).skip(TOP).zip(rows) {
        for (value, (weight, mean)) in padded[SIDE..].iter_mut().zip(weights.iter().zip(means)) {
            *value = weight - mean;
        }
    }
}

struct Gather<'a>(&'a [Row], &'a [(usize, f32)]);

impl Kernel for Gather<'_> {
    type Output = Lanes;

    #[inline(always)]
    fn run<S: Widen>(self, simd: S) -> Lanes {
        kernel::gather(simd, self.0, self.1)
    }
}

struct FloatSlide<'a>(&'a [Row], &'a Padded, usize);

impl Kernel for FloatSlide<'_> {
    type Output = [Lanes; SHIFT_COUNT];

    #[inline(always)]
    fn run<S: Widen>(self, simd: S) -> Self::Output {
        kernel::slide(simd, self.0, self.1, self.2)
    }
}

struct Turn<'a>(&'a [Row], &'a [(usize, f32)]);

impl Kernel for Turn<'_> {
    type Output = [Lanes; DIRECTIONS];

    #[inline(always)]
    fn run<S: Widen>(self, simd: S) -> Self::Output {
        kernel::turn(simd, self.0, self.1)
    }
}
