//! One bag's attributes, each with the slot that holds its box's weight.

mod array;
mod box_by_box;
mod envelope;
mod overlay;
mod piecewise;

pub(super) use array::sweep;

use super::error::{Budget, Error};
use super::geometry::{Affine, Corner, Piece};
use super::layer::Layer;
use super::{Aggregation, Bag};

/// The values of a dense block that are checked for zeros together.
const CHUNK: usize = 16;

/// A piece of attributes that lies within one cell of weights.
#[derive(Debug, Clone, Copy)]
pub(super) struct Patch {
    /// The cell's first slot.
    pub slot: u32,
    /// How far the piece starts from the cell's first corner.
    pub offsets: Corner,
    pub piece: Piece,
}

/// The attributes of one view that are not 0. They are worked out once, for all outputs.
#[derive(Debug, Default)]
pub(super) struct Attributes {
    pub axes: usize,
    /// The boxes that have a weight of their own, and their attributes.
    pub slots: Vec<u32>,
    pub values: Vec<f64>,
    pub patches: Vec<Patch>,
    /// For each tiled layer, its index in the view and the pieces whose slots the partition has not looked up
    /// yet.
    pub unplaced: Vec<(usize, Vec<Piece>)>,
    /// `Σ x`
    pub sum: f64,
    /// `‖x‖²`
    pub square: f64,
    /// `max x`
    pub peak: f64,
    /// The bag's gain. The fields above are not multiplied by it.
    pub gain: f64,
}

impl Attributes {
    pub fn new(layers: &[Layer], bag: &Bag, aggregation: Aggregation, budget: Budget) -> Result<Self, Error> {
        let mut attributes = Self { gain: bag.gain, ..Self::default() };
        attributes.slots.reserve(Self::most_listed(layers, bag) + CHUNK);
        attributes.values.reserve(Self::most_listed(layers, bag) + CHUNK);
        for (index, layer) in layers.iter().enumerate() {
            attributes.axes = layer.axes.len();
            match (layer.block, layer.is_affine()) {
                (Some(block), true) => {
                    attributes.add_block(block, &array::attributes(layer, bag, aggregation))
                }
                (Some(block), false) => {
                    attributes.add_block(block, &box_by_box::array(layer, bag, aggregation))
                }
                (None, true) => {
                    attributes.add_pieces(index, piecewise::attributes(layer, bag, aggregation, budget)?)
                }
                (None, false) => {
                    attributes.add_pieces(index, box_by_box::pieces(layer, bag, aggregation, budget)?)
                }
            }
        }
        Ok(attributes)
    }

    /// An upper bound on the number of boxes that contain a point of `bag`, in the layers that are one dense
    /// block.
    pub fn most_listed(layers: &[Layer], bag: &Bag) -> usize {
        let dense = layers.iter().filter(|layer| layer.block.is_some());
        dense.map(|layer| layer.cover().saturating_mul(bag.len()).min(layer.volume())).sum()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.slots.as_slice())
            + size_of_val(self.values.as_slice())
            + size_of_val(self.patches.as_slice())
    }

    fn add_block(&mut self, block: u32, values: &[f64]) {
        let start = self.values.len();
        // Most of a sparse bag's grid is 0, so whole chunks are skipped.
        for (first, chunk) in (block..).step_by(CHUNK).zip(values.chunks(CHUNK)) {
            if chunk.iter().fold(0, |bits, x| bits | x.to_bits()) == 0 {
                continue;
            }
            // Write every value, but advance only past those above 0. This avoids a branch that the processor
            // cannot predict.
            let (mut slots, mut kept, mut count) = ([0; CHUNK], [0.0; CHUNK], 0_usize);
            for (at, &x) in chunk.iter().enumerate() {
                (slots[count % CHUNK], kept[count % CHUNK]) = (first.wrapping_add(at as u32), x);
                count = count.wrapping_add(usize::from(x > 0.0));
            }
            // Copying a fixed length and then cutting it is faster than copying a varying one.
            let end = self.values.len() + count;
            self.slots.extend(slots);
            self.values.extend(kept);
            self.slots.truncate(end);
            self.values.truncate(end);
        }
        let (mut sum, mut square, mut peak) = (0.0, 0.0, self.peak);
        for &x in &self.values[start..] {
            sum += x;
            square += x * x;
            peak = if x > peak { x } else { peak };
        }
        (self.sum, self.square, self.peak) = (self.sum + sum, self.square + square, peak);
    }

    fn add_pieces(&mut self, layer: usize, pieces: Vec<Piece>) {
        for piece in &pieces {
            self.sum += piece.product(&Affine::ONE, self.axes);
            self.square += piece.product(&piece.x, self.axes);
            self.peak = self.peak.max(piece.peak(self.axes));
        }
        self.unplaced.push((layer, pieces));
    }
}
