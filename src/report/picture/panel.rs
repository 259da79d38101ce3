//! The parts of a picture: their colours, sizes and places.

use super::canvas::{Canvas, Colour, LETTER, Spot, WIDTH};
use crate::extract::Points;

/// Blue and orange from Okabe and Ito's palette, which stay apart with any colour blindness.
pub const FOR: Colour = [0, 114, 178];
pub const AGAINST: Colour = [230, 159, 0];
pub const INK: Colour = [20; 3];
pub const GRAY: Colour = [110; 3];
pub const FAINT: Colour = [215; 3];
pub const WHITE: Colour = [255; 3];

pub const MARGIN: f32 = 24.0;
pub const PANEL: f32 = WIDTH - 2.0 * MARGIN;
pub const TALLEST: f32 = 480.0;

#[derive(Clone, Copy)]
pub struct Panel {
    pub corner: Spot,
    pub size: [f32; 2],
}

impl Panel {
    /// The pixel at these fractions of the panel's width and height.
    pub fn at(&self, shares: [f32; 2]) -> Spot {
        [0, 1].map(|axis| self.corner[axis] + shares[axis] * self.size[axis])
    }

    pub fn label_ends(&self, canvas: &mut Canvas, left: &str, right: &str) {
        let [x, y] = self.at([1.0, 1.0]);
        canvas.text([self.corner[0], y + 3.0], left);
        canvas.text([x - LETTER * right.len() as f32, y + 3.0], right);
    }
}

/// How far along an axis the middle of a cell is, from 0 to 1.
pub fn share(view: &Points, cell: usize, axis: usize) -> f32 {
    let (size, stride) = (view.sizes()[axis], view.sizes()[axis + 1..].iter().product::<usize>());
    ((cell / stride % size) as f32 + 0.5) / size as f32
}

/// The least and the greatest, with 0 between them.
pub fn bounds(values: impl Iterator<Item = f32>) -> (f32, f32) {
    values.fold((0.0, 0.0), |(low, high), value| (low.min(value), high.max(value)))
}
