//! The ways in which a point can belong to a box.

use serde::{Deserialize, Serialize};

/// The degree to which a point `p` belongs to the box with centre `c` and half-widths `h`.
/// All but the ramp are 1 at the centre and 0 outside the box.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Membership {
    /// `1 - ‖p - c‖₁ / ‖h‖₁`. Only this one costs no more for a large box than for a small one.
    OneNorm,
    /// `1 - ‖p - c‖₂ / ‖h‖₂`
    TwoNorm,
    /// `1 - ‖p - c‖∞ / ‖h‖∞`
    InfinityNorm,
    /// `exp(-2 Σ ((p - c) / h)²)`, over the axes where `h` is not 0.
    Gaussian,
    /// The mean over the axes of a value that is 1 between the faces, and falls to 0 with this slope beyond them.
    Ramp(f64),
}

impl Membership {
    /// The membership of a point, given its distance from the centre and the half-width on each axis. Except
    /// for a ramp, the point must be inside the box.
    pub(crate) fn of(self, axes: impl ExactSizeIterator<Item = (f64, f64)>) -> f64 {
        let fall = |(distance, radius): (f64, f64)| if radius > 0.0 { 1.0 - distance / radius } else { 1.0 };
        match self {
            Self::OneNorm => fall(axes.fold((0.0, 0.0), |sum, (d, h)| (sum.0 + d, sum.1 + h))),
            Self::TwoNorm => {
                let squares = axes.fold((0.0, 0.0), |sum, (d, h)| (sum.0 + d * d, sum.1 + h * h));
                fall((f64::sqrt(squares.0), f64::sqrt(squares.1)))
            }
            Self::InfinityNorm => fall(axes.fold((0.0, 0.0), |max, (d, h)| (d.max(max.0), h.max(max.1)))),
            Self::Gaussian => {
                (-2.0 * axes.filter(|&(_, h)| h > 0.0).map(|(d, h)| (d / h).powi(2)).sum::<f64>()).exp()
            }
            Self::Ramp(slope) => {
                let count = axes.len() as f64;
                axes.map(|(d, h)| 1.0 - (slope * (d - h)).clamp(0.0, 1.0)).sum::<f64>() / count
            }
        }
    }

    /// Whether it is 0 outside the box.
    pub(crate) fn is_local(self) -> bool {
        !matches!(self, Self::Ramp(_))
    }
}
