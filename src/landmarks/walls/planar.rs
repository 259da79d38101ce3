//! A pose on the ground.

use std::f64::consts::TAU;

use rustfft::num_complex::Complex64;

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(crate) struct Planar {
    pub at: Complex64,
    pub heading: f64,
}

impl Planar {
    /// Turns a point as seen from here into a point on the map.
    #[inline(always)]
    pub fn placing(self) -> impl Fn(Complex64) -> Complex64 + Copy {
        let turn = Complex64::cis(self.heading);
        move |point| self.at + turn * point
    }

    /// The pose that lies at `relative` as seen from here.
    pub fn then(self, relative: Self) -> Self {
        Self { at: self.placing()(relative.at), heading: self.heading + relative.heading }
    }

    /// The reverse of [`then`](Self::then).
    pub fn seen_from(self, other: Self) -> Self {
        Self { at: (self.at - other.at) * Complex64::cis(-other.heading), heading: self.minus(other)[2] }
    }

    /// The differences in x, y and heading. The last is the short way round.
    pub fn minus(self, other: Self) -> [f64; 3] {
        let (offset, turn) = (self.at - other.at, self.heading - other.heading);
        [offset.re, offset.im, turn - TAU * (turn / TAU).round()]
    }

    pub fn plus(self, [x, y, turn]: [f64; 3]) -> Self {
        Self { at: self.at + Complex64::new(x, y), heading: self.heading + turn }
    }

    pub fn is_within(self, distance: f64, turn: f64, other: Self) -> bool {
        (self.at - other.at).norm_sqr() <= distance * distance && self.minus(other)[2].abs() <= turn
    }
}
