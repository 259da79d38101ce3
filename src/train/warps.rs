//! What a tilt, turn or zoom of the camera does to the mean frame. It says nothing of the place, so it is not learned.
//!
//! Scoring subtracts the mean frame as it was in training. When the camera has moved on its mount, what is left holds
//! the difference between the moved mean and the old one, and that would favour the same few places on every frame.

use crate::extract::Points;
use crate::simd::vectorised;
use crate::tables::sum_pairs;

/// The most cells by which the mean is shifted, each way.
const MOST_SHIFT: i8 = 2;
const ZOOMS: [f32; 4] = [0.8, 0.9, 1.1, 1.2];
/// In radians.
const ROLLS: [f32; 2] = [-0.14, 0.14];
/// A cell's width over its height.
const ASPECT: f32 = 1.7;

/// A direction that keeps less than this share of its length, once the earlier ones are taken out, is among them.
const LEAST_NEW: f32 = 1e-3;

#[derive(Clone, Copy)]
struct Warp {
    down: f32,
    across: f32,
    zoom: f32,
    roll: f32,
}

/// Orthonormal directions over the cells of all views, one view after another.
#[derive(Debug, Default)]
pub(super) struct Warps(Vec<Vec<f32>>);

impl Warps {
    pub fn of(views: &[Points], means: &[Vec<f32>]) -> Self {
        let none = Warp { down: 0.0, across: 0.0, zoom: 1.0, roll: 0.0 };
        let steps = || (-MOST_SHIFT..=MOST_SHIFT).map(f32::from);
        let warps = steps()
            .flat_map(|down| steps().map(move |across| Warp { down, across, ..none }))
            .chain(ZOOMS.map(|zoom| Warp { zoom, ..none }))
            .chain(ROLLS.map(|roll| Warp { roll, ..none }));
        let warped = warps.map(|warp| {
            views.iter().zip(means).flat_map(|(view, mean)| warp.apply(mean, view.sizes())).collect()
        });
        // With each view's constant among the directions, what is left of a view adds up to 0.
        let constants = (0..views.len()).map(|chosen| {
            let of_view = |view: usize| vec![f32::from(view == chosen); means[view].len()];
            (0..views.len()).flat_map(of_view).collect::<Vec<f32>>()
        });
        let mut basis = Self::default();
        for mut direction in constants.chain(warped) {
            let before = dot(&direction, &direction).sqrt();
            // A second round takes out the rounding error of the first.
            basis.remove_from(&mut direction);
            basis.remove_from(&mut direction);
            let length = dot(&direction, &direction).sqrt();
            if length > LEAST_NEW * before {
                basis.0.push(direction.into_iter().map(|value| value / length).collect());
            }
        }
        basis
    }

    pub fn remove_from(&self, values: &mut [f32]) {
        for direction in &self.0 {
            let amount = dot(values, direction);
            values.iter_mut().zip(direction).for_each(|(value, along)| *value -= amount * along);
        }
    }
}

pub(super) fn dot(a: &[f32], b: &[f32]) -> f32 {
    vectorised(
        #[inline(always)]
        || sum_pairs(a, b, |a, b| a * b),
    )
}

impl Warp {
    /// Resamples a grid of rows, columns and angles. Beyond its edge are zeros, as in scoring.
    fn apply(self, grid: &[f32], sizes: &[usize]) -> Vec<f32> {
        let (rows, columns, depth) = (sizes[0], sizes[1], sizes[2]);
        let ((sin, cos), middle) = (self.roll.sin_cos(), |size: usize| (size - 1) as f32 / 2.0);
        let neighbours = |offset: f32, size: usize| {
            let at = middle(size) + offset;
            let inside =
                [at.floor(), at.floor() + 1.0].into_iter().filter(move |it| (0.0..size as f32).contains(it));
            inside.map(move |it| (it as usize, 1.0 - (at - it).abs()))
        };
        let mut warped = vec![0.0; grid.len()];
        for (cell, out) in warped.chunks_exact_mut(depth).enumerate() {
            let (y, x) = ((cell / columns) as f32 - middle(rows), (cell % columns) as f32 - middle(columns));
            for (row, row_share) in neighbours(self.zoom * (cos * y - sin * x * ASPECT) + self.down, rows) {
                let across = self.zoom * (cos * x + sin * y / ASPECT) + self.across;
                for (column, share) in neighbours(across, columns) {
                    let from = &grid[(row * columns + column) * depth..][..depth];
                    out.iter_mut().zip(from).for_each(|(out, from)| *out += row_share * share * from);
                }
            }
        }
        warped
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::extract::{Config, Stage};
    use crate::input::{Frame, Image};

    #[test]
    fn a_shifted_mean_is_removed_and_a_place_is_kept() {
        let frame = Frame::Image(Image::gray(32, 32, vec![0; 1024]).unwrap());
        let (views, mut rng) =
            (Stage::for_frame(&Config::default(), &frame).unwrap().views(), fastrand::Rng::with_seed(1));
        let mut random = |length: usize| (0..length).map(|_| rng.f32() - 0.5).collect::<Vec<_>>();
        let means: Vec<_> = views.iter().map(|view| random(view.weights().len())).collect();
        let (warps, row) = (Warps::of(&views, &means), means[0].len() / views[0].sizes()[0]);
        let share_left = |mut values: Vec<f32>| {
            let before = dot(&values, &values);
            warps.remove_from(&mut values);
            dot(&values, &values) / before
        };
        let raised = means.iter().flat_map(|mean| [&mean[row..], &vec![0.0; row]].concat());
        assert!(share_left(raised.collect()) < 1e-8);
        assert!(share_left(random(2 * means[0].len())) > 0.98);
    }
}
