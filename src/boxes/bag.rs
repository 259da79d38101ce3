//! A picture's points, as bytes in the order that the kernel reads them.

use super::whitening::{AXES, SIDE, Whitening};
use crate::extract::Signal;
use crate::extract::camera::Camera;
use crate::extract::camera::cells::{COLUMNS, Cells, ROWS};
use crate::simd::vectorised;

/// The points down and across a picture.
pub(super) const HEIGHT: usize = ROWS - SIDE + 1;
pub(super) const WIDTH: usize = COLUMNS - SIDE + 1;
/// The moves of a box along a row, and how many of them are to the left. Rows are padded by that many.
pub(super) const ACROSS: usize = 16;
pub(super) const LEFT: usize = 7;
/// The bytes that stand for 1 in a point and in a box, and for 0 in a box.
pub(super) const POINT_UNIT: f32 = 127.0;
pub(super) const BOX_UNIT: f32 = 90.0;
pub(super) const BOX_ZERO: i32 = 64;

#[derive(Debug, Clone, Copy)]
pub(super) struct Row {
    /// For each four axes, those of each point.
    pub fours: [[[i8; 4]; WIDTH + ACROSS]; AXES / 4],
    /// What takes [`BOX_ZERO`] out of a product with each point.
    pub offsets: [i32; WIDTH + ACROSS],
}

#[derive(Debug, Clone)]
pub(crate) struct Bag(pub(super) Box<[Row; HEIGHT]>);

impl Default for Bag {
    fn default() -> Self {
        Self(Box::new([Row { fours: [[[0; 4]; _]; _], offsets: [0; _] }; HEIGHT]))
    }
}

impl Bag {
    /// `column` counts the padding.
    pub(super) fn point(&self, row: usize, column: usize) -> [i8; AXES] {
        bytemuck::cast(self.0[row].fours.each_ref().map(|four| four[column]))
    }
}

/// Turns pictures into bags.
#[derive(Debug, Clone, Default)]
pub(crate) struct Patches(Cells);

impl Patches {
    pub fn set(&mut self, camera: &Camera, signal: &Signal) {
        self.0.set(camera, signal);
    }

    /// The points of a picture as it is.
    pub fn bag(&mut self, camera: &Camera, whitening: &Whitening, signal: &Signal) -> Bag {
        let mut bag = Bag::default();
        self.set(camera, signal);
        self.fill(whitening, [1.0; 2], &mut bag);
        bag
    }

    /// The points of the last picture, if it shows things `zoom` times as large as the keyframes do.
    pub fn fill(&mut self, whitening: &Whitening, zoom: [f32; 2], bag: &mut Bag) {
        vectorised(
            #[inline(always)]
            || {
                let grid = whitening.centred(&mut self.0, zoom);
                for (y, row) in bag.0.iter_mut().enumerate() {
                    for x in 0..WIDTH {
                        let (point, mut bytes) = (whitening.point(&grid, y, x), [0_i8; AXES]);
                        for axis in 0..AXES {
                            // Adding 1.5 · 2^23 leaves the nearest whole number in the low bits.
                            bytes[axis] = (point[axis] * POINT_UNIT + 12_582_912.0).to_bits() as i8;
                        }
                        row.fours
                            .iter_mut()
                            .zip(bytes.as_chunks().0)
                            .for_each(|(four, own)| four[LEFT + x] = *own);
                        row.offsets[LEFT + x] =
                            -BOX_ZERO * bytes.iter().map(|&it| i32::from(it)).sum::<i32>();
                    }
                }
            },
        );
    }
}
