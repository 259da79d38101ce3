//! A finished learner as look-up tables: for each place, what a point in each cell adds to its raw score.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::centring::Centring;
use super::kernel::{LANES, Lanes, Row};
use crate::error::Error;
use crate::extract::Points;

/// A place's raw score is its bias plus, for each view, `gain · scale · Σ (weight - mean) · entry`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tables {
    pub centring: Centring,
    /// For each block of places, for each view.
    pub scales: Vec<Lanes>,
    /// For each block of places.
    pub biases: Vec<Lanes>,
    /// For each block of places, for each cell of each view.
    #[serde(with = "rows")]
    pub entries: Vec<Row>,
}

/// One view's tables for [`LANES`] places.
pub(crate) struct Block<'a> {
    pub rows: &'a [Row],
    pub scales: &'a Lanes,
}

impl Tables {
    /// Of zeros.
    pub fn blank(centring: Centring, places: usize) -> Self {
        let (views, blocks) = (centring.means.len(), places.div_ceil(LANES));
        let entries = vec![[0; LANES]; blocks * centring.means.iter().map(Vec::len).sum::<usize>()];
        Self {
            centring,
            scales: vec![[0.0; LANES]; blocks * views],
            biases: vec![[0.0; LANES]; blocks],
            entries,
        }
    }

    /// Rounds to bytes each table that is `learned` for a place and a view, and leaves the others. `offset` is what the
    /// learner takes from its raw output.
    pub fn fill(
        &mut self,
        places: usize,
        offset: f64,
        learned: impl Fn(usize, usize) -> Option<Result<Vec<f64>, Error>> + Sync,
    ) -> Result<(), Error> {
        let (cells, Self { centring, scales, biases, entries }) = (self.cells(), self);
        let parts = (
            entries.par_chunks_mut(cells),
            scales.par_chunks_mut(centring.means.len()),
            biases.par_iter_mut(),
        );
        parts.into_par_iter().enumerate().try_for_each(|(block, (rows, scales, biases))| {
            for (lane, place) in (block * LANES..places).take(LANES).enumerate() {
                let (mut rows, mut bias) = (rows.iter_mut(), -offset);
                for (view, mean) in centring.means.iter().enumerate() {
                    let Some(table) = learned(place, view).transpose()? else { break };
                    let mut level = 0.0;
                    if !centring.normalise {
                        // Unscaled weights add up to 1, so a level common to all cells can move into the bias.
                        level = table.iter().sum::<f64>() / mean.len() as f64;
                        bias += level
                            + table
                                .iter()
                                .zip(mean)
                                .map(|(it, &mean)| (it - level) * f64::from(mean))
                                .sum::<f64>();
                    }
                    // The bits of positive floats sort as the floats do, and those of NaN come last.
                    let peak = table
                        .iter()
                        .map(|it| (it - level).abs().to_bits())
                        .fold(1e-30_f64.to_bits(), u64::max);
                    let steps = 127.0 / f64::from_bits(peak);
                    (scales[view][lane], biases[lane]) = (steps.recip() as f32, bias as f32);
                    for (value, row) in table.iter().zip(&mut rows) {
                        row[lane] = (((value - level) * steps + 128.5) as u8).wrapping_sub(128) as i8;
                    }
                }
            }
            Ok(())
        })
    }

    /// The tables of some places of other tables, which have the same views, in a new order.
    pub fn gather(centring: Centring, places: &[(&Self, usize)]) -> Self {
        let mut tables = Self::blank(centring, places.len());
        let (views, cells) = (tables.centring.means.len(), tables.cells());
        for (to, &(source, from)) in places.iter().enumerate() {
            copy_lane(&source.entries, from, &mut tables.entries, to, cells);
            copy_lane(&source.scales, from, &mut tables.scales, to, views);
            copy_lane(&source.biases, from, &mut tables.biases, to, 1);
        }
        tables
    }

    /// Whether the tables are finite, and of the size that these views and places need.
    pub fn are_valid_for(&self, views: &[Points], places: usize) -> bool {
        let (means, blocks) = (&self.centring.means, places.div_ceil(LANES));
        let mut numbers = self.scales.iter().chain(&self.biases).flatten();
        means.iter().map(Vec::len).eq(views.iter().map(|view| view.weights().len()))
            && (0.0..=1.0).contains(&self.centring.familiar)
            && self.biases.len() == blocks
            && self.scales.len() == blocks * views.len()
            && self.entries.len() == blocks * self.cells()
            && numbers.all(|number| number.abs() < 1e12)
            && means.iter().flatten().all(|mean| (0.0..=1.0).contains(mean))
    }

    /// For each place of a block, the length of its table as a vector. A raw score over that is a cosine.
    pub fn lengths(&self, block: usize) -> Lanes {
        let mut squares = [0.0; LANES];
        for Block { rows, scales } in (0..self.centring.means.len()).map(|view| self.block(block, view)) {
            let mut sums = [0.0; LANES];
            for row in rows {
                sums.iter_mut()
                    .zip(row)
                    .for_each(|(sum, &entry)| *sum += f32::from(entry) * f32::from(entry));
            }
            squares = std::array::from_fn(|lane| squares[lane] + sums[lane] * scales[lane] * scales[lane]);
        }
        squares.map(|square: f32| square.sqrt().max(1e-12))
    }

    pub fn cells(&self) -> usize {
        self.centring.means.iter().map(Vec::len).sum()
    }

    #[inline(always)]
    pub fn block(&self, block: usize, view: usize) -> Block<'_> {
        let means = &self.centring.means;
        let start = block * self.cells() + means[..view].iter().map(Vec::len).sum::<usize>();
        Block {
            rows: &self.entries[start..][..means[view].len()],
            scales: &self.scales[block * means.len() + view],
        }
    }
}

/// Copies one place's values, where each block of places has `length` rows.
fn copy_lane<T: Copy>(source: &[[T; LANES]], from: usize, rows: &mut [[T; LANES]], to: usize, length: usize) {
    for (row, source) in
        rows[to / LANES * length..][..length].iter_mut().zip(&source[from / LANES * length..])
    {
        row[to % LANES] = source[from % LANES];
    }
}

/// Saves rows as one run of bytes, which is much faster than a list of arrays.
pub(super) mod rows {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    use super::Row;

    pub fn serialize<S: Serializer>(rows: &[Row], out: S) -> Result<S::Ok, S::Error> {
        out.serialize_bytes(bytemuck::cast_slice(rows))
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(source: D) -> Result<Vec<Row>, D::Error> {
        bytemuck::try_cast_slice(<&[u8]>::deserialize(source)?).map(<[Row]>::to_vec).map_err(Error::custom)
    }
}
