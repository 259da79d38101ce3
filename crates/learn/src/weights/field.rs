//! The values stored in a partition's slots, with the values of a few outputs next to each other.

use std::array::from_fn;

use super::loops;
use crate::attributes::{Attributes, Patch};
use crate::geometry::{Affine, Piece};
use crate::partition::{Expansion, Source, Split, UNTRAINED};

/// The largest number of outputs in a field. With this many, one slot fills one cache line.
pub(crate) const GROUP: usize = 8;

/// One number for each of a field's outputs.
pub(crate) type Lanes = [f64; GROUP];

/// What has been added to each box's weight (GD) or log-weight (the others), so 0 until it is trained.
///
/// A box in a dense block has one slot. A cell has one for its corner's value, then one for each slope.
#[derive(Debug)]
pub(crate) struct Field {
    /// The outputs in a slot: 1 or [`GROUP`].
    pub width: usize,
    /// Numbers skipped so that no slot lies across two cache lines. Only speed depends on it.
    skip: usize,
    numbers: Vec<f64>,
}

impl Field {
    pub fn new(width: usize, slots: usize) -> Self {
        let numbers = vec![0.0; (slots + 1) * width];
        Self { width, skip: numbers.as_ptr().align_offset(width * size_of::<f64>()).min(width), numbers }
    }

    /// `Σ f x`. The results for lanes that are not `wanted` may be wrong.
    pub fn product(&self, x: &Attributes, wanted: [bool; GROUP]) -> Lanes {
        let numbers = &self.numbers[self.skip..];
        let mut sums = if self.width == GROUP {
            loops::product(numbers.as_chunks().0, x)
        } else {
            widen(loops::product(numbers.as_chunks().0, x))
        };
        for lane in (0..self.width).filter(|&lane| wanted[lane]) {
            for patch in x.patches.iter().filter(|patch| patch.slot != UNTRAINED) {
                sums[lane] += patch.piece.product(&self.on(patch, x.axes, lane), x.axes);
            }
        }
        sums
    }

    /// `Σ exp(f) x` and `Σ exp(f) x²`. The results for lanes that are not `wanted` may be wrong.
    pub fn exponential_moments(&self, x: &Attributes, wanted: [bool; GROUP]) -> (Lanes, Lanes) {
        let numbers = &self.numbers[self.skip..];
        let (mut firsts, mut seconds) = if self.width == GROUP {
            loops::exponential_moments(numbers.as_chunks().0, x)
        } else {
            let (first, second) = loops::exponential_moments(numbers.as_chunks().0, x);
            (widen(first), widen(second))
        };
        for lane in (0..self.width).filter(|&lane| wanted[lane]) {
            for patch in &x.patches {
                let (first, second) = patch.piece.exponential_moments(&self.on(patch, x.axes, lane), x.axes);
                firsts[lane] += first;
                seconds[lane] += second;
            }
        }
        (firsts, seconds)
    }

    /// `Σ w`, `Σ w x` and `Σ w x²` over the boxes that `x` lists, where `w = exp(sign f - shift)`.
    pub fn shifted_moments(&self, x: &Attributes, lane: usize, sign: f64, shift: f64) -> [f64; 3] {
        let (mut mass, mut first, mut second) = (0.0, 0.0, 0.0);
        for (&slot, &x) in x.slots.iter().zip(&x.values) {
            let weight = (sign * self.get(slot, lane) - shift).exp();
            (mass, first, second) = (mass + weight, first + weight * x, second + weight * x * x);
        }
        for patch in &x.patches {
            let f = self.on(patch, x.axes, lane);
            let f = Affine { value: sign * f.value - shift, slopes: f.slopes.map(|slope| sign * slope) };
            let ones = Piece { x: Affine::ONE, ..patch.piece };
            let moments = patch.piece.exponential_moments(&f, x.axes);
            mass += ones.exponential_moments(&f, x.axes).0;
            (first, second) = (first + moments.0, second + moments.1);
        }
        [mass, first, second]
    }

    /// `f += step x`. Each patch must be a whole cell.
    pub fn add(&mut self, x: &Attributes, steps: Lanes) {
        let numbers = &mut self.numbers[self.skip..];
        if self.width == GROUP {
            loops::add(numbers.as_chunks_mut().0, x, steps);
        } else {
            loops::add(numbers.as_chunks_mut().0, x, [steps[0]]);
        }
        for lane in (0..self.width).filter(|&lane| steps[lane] != 0.0) {
            for Patch { slot, piece, .. } in &x.patches {
                let at = *slot as usize * self.width + lane;
                numbers[at] += steps[lane] * piece.x.value;
                for j in 0..x.axes {
                    numbers[at + (1 + j) * self.width] += steps[lane] * piece.x.slopes[j];
                }
            }
        }
    }

    /// The field at one box.
    pub fn at(&self, source: &Source, lane: usize) -> f64 {
        let along = (source.slot + 1..).zip(source.offsets).filter(|(_, offset)| *offset > 0);
        along.fold(self.get(source.slot, lane), |f, (slope, offset)| {
            f + self.get(slope, lane) * f64::from(offset)
        })
    }

    pub fn get(&self, slot: u32, lane: usize) -> f64 {
        self.numbers[self.index(slot) + lane]
    }

    /// Grows to `slots`, and sets one lane of some of them.
    pub fn load<'a>(&mut self, slots: usize, lane: usize, values: impl Iterator<Item = (u32, &'a f64)>) {
        self.split(slots, &[]);
        for (slot, &value) in values {
            let index = self.index(slot) + lane;
            self.numbers[index] = value;
        }
    }

    /// Grows to `slots`, and copies the upper part of each cell in `splits` to its new slots. No weight
    /// changes.
    pub fn split(&mut self, slots: usize, splits: &[Split]) {
        self.numbers.resize((slots + 1) * self.width, 0.0);
        for split in splits {
            let (from, to) = (self.index(split.from), self.index(split.to));
            self.numbers.copy_within(from..from + (1 + split.axes) * self.width, to);
            for lane in 0..self.width {
                self.numbers[to + lane] +=
                    self.numbers[to + (1 + split.axis) * self.width + lane] * f64::from(split.offset);
            }
        }
    }

    /// Writes the values of a tile's cells into its new dense block, and sets the old cells to 0.
    pub fn expand(&mut self, expansion: &Expansion) {
        let block = self.index(expansion.block);
        self.numbers.resize((expansion.block as usize + expansion.sources.len() + 1) * self.width, 0.0);
        for (index, source) in expansion.sources.iter().enumerate() {
            for lane in 0..self.width {
                self.numbers[block + index * self.width + lane] = self.at(source, lane);
            }
        }
        for &cell in &expansion.freed {
            let start = self.index(cell);
            self.numbers[start..][..(1 + expansion.axes) * self.width].fill(0.0);
        }
    }

    fn index(&self, slot: u32) -> usize {
        self.skip + slot as usize * self.width
    }

    /// The field on a patch, as an affine function whose origin is the patch's first corner.
    fn on(&self, patch: &Patch, axes: usize, lane: usize) -> Affine {
        let slopes = from_fn(|j| if j < axes { self.get(patch.slot + 1 + j as u32, lane) } else { 0.0 });
        let cell = Affine { value: self.get(patch.slot, lane), slopes };
        Affine { value: cell.at(&patch.offsets, axes), slopes }
    }
}

fn widen([only]: [f64; 1]) -> Lanes {
    [only; GROUP]
}
