//! Affine functions on axis-aligned regions, and their sums in closed form.

use std::array::from_fn;

use super::{Corner, Region};
use crate::MAX_AXES;

/// A value at a region's first corner, and a slope along each axis.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Affine {
    pub value: f64,
    pub slopes: [f64; MAX_AXES],
}

impl Affine {
    pub const ONE: Self = Self { value: 1.0, slopes: [0.0; MAX_AXES] };

    pub fn scale(&mut self, factor: f64) {
        self.value *= factor;
        self.slopes.iter_mut().for_each(|slope| *slope *= factor);
    }

    pub fn at(&self, offsets: &Corner, axes: usize) -> f64 {
        (0..axes).fold(self.value, |value, j| value + self.slopes[j] * f64::from(offsets[j]))
    }
}

/// A region of boxes whose attribute `x` is affine.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Piece {
    pub region: Region,
    pub x: Affine,
}

impl Piece {
    /// The part inside `bounds`, which must meet it.
    pub fn clipped(&self, bounds: &Region, axes: usize) -> Self {
        let region = Region {
            first: from_fn(|j| self.region.first[j].max(bounds.first[j])),
            last: from_fn(|j| self.region.last[j].min(bounds.last[j])),
        };
        Self {
            region,
            x: Affine { value: self.x.at(&self.region.offsets_of(&region.first), axes), ..self.x },
        }
    }

    /// Keeps the part before `at`, which must be inside, and returns the rest.
    pub fn split_off(&mut self, axis: usize, at: u32) -> Self {
        let mut upper = *self;
        upper.x.value += upper.x.slopes[axis] * f64::from(at - upper.region.first[axis]);
        upper.region.first[axis] = at;
        self.region.last[axis] = at - 1;
        upper
    }

    /// The largest `x`.
    pub fn peak(&self, axes: usize) -> f64 {
        (0..axes).fold(self.x.value, |peak, j| peak + self.x.slopes[j].max(0.0) * (self.region.len(j) - 1.0))
    }

    /// `Σ f x` over the region.
    pub fn product(&self, f: &Affine, axes: usize) -> f64 {
        let (mut volume, mut mean_f, mut mean_x, mut covariance) = (1.0, f.value, self.x.value, 0.0);
        for j in 0..axes {
            let n = self.region.len(j);
            volume *= n;
            mean_f += f.slopes[j] * (n - 1.0) / 2.0;
            mean_x += self.x.slopes[j] * (n - 1.0) / 2.0;
            covariance += f.slopes[j] * self.x.slopes[j] * (n * n - 1.0);
        }
        volume * (mean_f * mean_x + covariance / 12.0)
    }

    /// `Σ exp(f) x` and `Σ exp(f) x²` over the region.
    pub fn exponential_moments(&self, f: &Affine, axes: usize) -> (f64, f64) {
        let (mut highest, mut mass, mut mean, mut variance) = (f.value, 1.0, self.x.value, 0.0);
        for j in 0..axes {
            let (n, mut slope) = (self.region.len(j), self.x.slopes[j]);
            // Start at the end where `f` is largest, so that the terms of each series shrink and cannot
            // overflow.
            if f.slopes[j] > 0.0 {
                highest += f.slopes[j] * (n - 1.0);
                mean += slope * (n - 1.0);
                slope = -slope;
            }
            let series = Geometric::new(f.slopes[j].abs(), n);
            mass *= series.mass;
            mean += slope * series.mean;
            variance += slope * slope * series.variance;
        }
        let mass = mass * highest.exp();
        (mass * mean, mass * (mean * mean + variance))
    }
}

/// The distribution of `t` in `0..n` under the weights `exp(-decay t)`.
struct Geometric {
    mass: f64,
    mean: f64,
    variance: f64,
}

impl Geometric {
    fn new(decay: f64, n: f64) -> Self {
        if decay == 0.0 || n == 1.0 {
            return Self { mass: n, mean: (n - 1.0) / 2.0, variance: (n * n - 1.0) / 12.0 };
        }
        let span = n * decay;
        let (drop_one, drop_all) = ((-decay).exp_m1(), (-span).exp_m1());
        let mass = drop_all / drop_one;
        if span >= 0.25 {
            let (a, b) = (-(1.0 + drop_one) / drop_one, -(1.0 + drop_all) / drop_all);
            return Self { mass, mean: a - n * b, variance: a * (1.0 + a) - n * n * b * (1.0 + b) };
        }
        // For a small span, the formulas above subtract huge and nearly equal terms, which loses precision.
        // Use the Taylor series of 1/expm1(u) - 1/u + 1/2 and its derivative instead.
        let even =
            |u: f64, terms: [f64; 5]| terms.iter().rev().fold(0.0, |sum, term| sum * u * u + term.recip());
        let f = |u| u * even(u, [12.0, -720.0, 30_240.0, -1_209_600.0, 47_900_160.0]);
        let df = |u| even(u, [12.0, -240.0, 6048.0, -172_800.0, 5_322_240.0]);
        Self { mass, mean: (n - 1.0) / 2.0 + f(decay) - n * f(span), variance: n * n * df(span) - df(decay) }
    }
}
