//! Subtracts the mean attributes `μ` and scales to unit length. `x` is sparse but `x - μ` is not, so `x - μ`
//! is never stored: only sums and dot products are corrected.

use super::field::{Field, GROUP};
use crate::attributes::Attributes;

/// If `‖x - μ‖²` is below this fraction of `‖x‖² + ‖μ‖²`, it is only rounding error and is treated as 0.
const NOISE: f64 = 1e-12;

/// The mean attributes of the frames seen so far, or 0 before any.
#[derive(Debug)]
pub(crate) struct Mean {
    /// The sum of the attributes. It is absent unless the learner centres.
    pub total: Option<Field>,
    pub frames: u64,
    /// For each view, the sum and the squared norm of `total`.
    pub moments: Vec<(f64, f64)>,
}

/// One view of a frame after centring and scaling. It represents `gain (x - μ)`.
#[derive(Debug)]
pub(crate) struct Centred {
    pub x: Attributes,
    pub gain: f64,
    /// `Σ (x - μ)`
    pub sum: f64,
    /// `‖x - μ‖²`
    pub square: f64,
    /// `μ·x`
    pub mean_product: f64,
    /// `‖μ‖²`
    pub mean_square: f64,
}

impl Mean {
    pub fn new(total: Option<Field>, views: usize) -> Self {
        Self { total, frames: 0, moments: vec![(0.0, 0.0); views] }
    }

    pub fn include(&mut self, frame: &[Attributes]) {
        let Some(total) = &mut self.total else { return };
        for (x, (sum, square)) in frame.iter().zip(&mut self.moments) {
            *sum += x.sum;
            *square += 2.0 * total.product(x, [true; GROUP])[0] + x.square;
            total.add(x, [1.0; GROUP]);
        }
        self.frames += 1;
    }

    /// One over the number of frames: `μ` is `total` times this.
    pub fn share(&self) -> f64 {
        (self.frames.max(1) as f64).recip()
    }

    /// `Σ μ` and `‖μ‖²` for one view.
    pub fn moments(&self, view: usize) -> (f64, f64) {
        let (sum, square) = self.moments[view];
        (sum * self.share(), square * self.share() * self.share())
    }

    pub fn centre(&self, frame: Vec<Attributes>, unit_norm: bool) -> Vec<Centred> {
        let views = frame.len() as f64;
        let centre = |(view, x): (usize, Attributes)| {
            let (mean_sum, mean_square) = self.moments(view);
            let mean_product =
                self.total.as_ref().map_or(0.0, |total| total.product(&x, [true; GROUP])[0] * self.share());
            let square = x.square - 2.0 * mean_product + mean_square;
            let square = if square > NOISE * (x.square + mean_square) { square } else { 0.0 };
            let gain = match (unit_norm, square > 0.0) {
                (false, _) => 1.0,
                (true, true) => (views * square).sqrt().recip(),
                (true, false) => 0.0,
            };
            Centred { gain: gain * x.gain, sum: x.sum - mean_sum, square, mean_product, mean_square, x }
        };
        frame.into_iter().enumerate().map(centre).collect()
    }
}
