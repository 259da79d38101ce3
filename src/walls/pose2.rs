//! A pose on the ground, and matrices over its x, y and heading.

use std::f64::consts::TAU;

use glam::{DMat3, DVec3};
use rustfft::num_complex::Complex64;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
#[serde(from = "[f64; 3]", into = "[f64; 3]")]
pub(crate) struct Pose2 {
    pub at: Complex64,
    pub heading: f64,
}

impl Pose2 {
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
        Self { at: (self.at - other.at) * Complex64::cis(-other.heading), heading: self.minus(other).z }
    }

    /// The differences in x, y and heading. The last is the short way round.
    pub fn minus(self, other: Self) -> DVec3 {
        let (offset, turn) = (self.at - other.at, self.heading - other.heading);
        DVec3::new(offset.re, offset.im, turn - TAU * (turn / TAU).round())
    }

    pub fn plus(self, step: impl Into<[f64; 3]>) -> Self {
        let [x, y, turn] = step.into();
        Self { at: self.at + Complex64::new(x, y), heading: self.heading + turn }
    }

    /// The distance in radii, where a quarter turn counts as one.
    pub fn apart(self, other: Self, radius: f64) -> f64 {
        ((self.at - other.at).norm() / radius).hypot(self.minus(other).z / (TAU / 4.0))
    }

    pub fn is_valid(self) -> bool {
        self.at.norm() < 1e9 && self.heading.abs() < 1e9
    }

    pub fn is_within(self, distance: f64, turn: f64, other: Self) -> bool {
        (self.at - other.at).norm_sqr() <= distance * distance && self.minus(other).z.abs() <= turn
    }
}

impl From<[f64; 3]> for Pose2 {
    fn from(numbers: [f64; 3]) -> Self {
        Self::default().plus(numbers)
    }
}

impl From<Pose2> for [f64; 3] {
    fn from(Pose2 { at, heading }: Pose2) -> Self {
        [at.re, at.im, heading]
    }
}

pub(crate) fn diagonal(position: f64, heading: f64) -> DMat3 {
    DMat3::from_diagonal(DVec3::new(position, position, heading))
}

/// `weight · v vᵀ`
#[inline(always)]
pub(crate) fn outer(v: impl Into<DVec3>, weight: f64) -> DMat3 {
    let v = v.into();
    DMat3::from_cols(weight * v.x * v, weight * v.y * v, weight * v.z * v)
}
