//! A finished learner as look-up tables: for each place, what a point in each cell adds to its raw score.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::centring::Centring;
use super::kernel::{LANES, Lanes, Row};
use crate::error::Error;
use crate::extract::Points;
use crate::learn::Learner;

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
    /// Rounds each table to bytes. `offset` is what the learner takes from its raw output.
    pub fn from_learner(
        learner: &Learner,
        places: usize,
        centring: Centring,
        offset: f64,
    ) -> Result<Self, Error> {
        let (views, blocks) = (centring.means.len(), places.div_ceil(LANES));
        let cells: usize = centring.means.iter().map(Vec::len).sum();
        let mut entries = vec![[0; LANES]; blocks * cells];
        let (mut scales, mut biases) = (vec![[0.0; LANES]; blocks * views], vec![[0.0; LANES]; blocks]);
        let parts = (entries.par_chunks_mut(cells), scales.par_chunks_mut(views), biases.par_iter_mut());
        parts.into_par_iter().enumerate().try_for_each(|(block, (rows, scales, biases))| {
            for (lane, place) in (block * LANES..places).take(LANES).enumerate() {
                let (mut rows, mut bias) = (rows.iter_mut(), -offset);
                for (view, mean) in centring.means.iter().enumerate() {
                    let table = learner.table(place, view)?;
                    let at_mean: f64 =
                        table.iter().zip(mean).map(|(value, &mean)| value * f64::from(mean)).sum();
                    // Unscaled weights add up to 1, so a level common to all cells can move into the bias.
                    let level =
                        if centring.normalise { 0.0 } else { table.iter().sum::<f64>() / mean.len() as f64 };
                    if !centring.normalise {
                        bias +=
                            at_mean + level * (1.0 - mean.iter().map(|&mean| f64::from(mean)).sum::<f64>());
                    }
                    let peak = table.iter().fold(1e-30_f64, |peak, value| peak.max((value - level).abs()));
                    scales[view][lane] = (peak / 127.0) as f32;
                    for (value, row) in table.iter().zip(&mut rows) {
                        row[lane] = ((value - level) / peak * 127.0).round() as i8;
                    }
                }
                biases[lane] = bias as f32;
            }
            Ok::<_, Error>(())
        })?;
        Ok(Self { centring, scales, biases, entries })
    }

    /// The tables of some places of other tables, which have the same views, in a new order.
    pub fn gather(centring: Centring, places: &[(&Self, usize)]) -> Self {
        let (views, blocks) = (centring.means.len(), places.len().div_ceil(LANES));
        let cells: usize = centring.means.iter().map(Vec::len).sum();
        let mut entries = vec![[0; LANES]; blocks * cells];
        let (mut scales, mut biases) = (vec![[0.0; LANES]; blocks * views], vec![[0.0; LANES]; blocks]);
        for (to, &(source, from)) in places.iter().enumerate() {
            copy_lane(&source.entries, from, &mut entries, to, cells);
            copy_lane(&source.scales, from, &mut scales, to, views);
            copy_lane(&source.biases, from, &mut biases, to, 1);
        }
        Self { centring, scales, biases, entries }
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
