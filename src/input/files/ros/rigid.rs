//! A rigid transform: a translation and a rotation in three dimensions.

use std::array::from_fn;

use crate::input::Pose;

/// Where one coordinate frame lies in another.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Rigid {
    shift: [f64; 3],
    /// A unit quaternion: x, y, z, w.
    rotation: [f64; 4],
}

impl Rigid {
    pub(super) const IDENTITY: Self = Self { shift: [0.0; 3], rotation: [0.0, 0.0, 0.0, 1.0] };

    /// `None` unless all values are finite. An all-zero quaternion, which was never set, is read as the
    /// identity.
    pub(super) fn new(shift: [f64; 3], rotation: [f64; 4]) -> Option<Self> {
        let length = rotation.iter().map(|part| part * part).sum::<f64>().sqrt();
        let rotation =
            if length > 0.0 { rotation.map(|part| part / length) } else { Self::IDENTITY.rotation };
        (length.is_finite() && shift.iter().all(|part| part.abs() < 1e100))
            .then_some(Self { shift, rotation })
    }

    pub(super) fn rotate(&self, vector: [f64; 3]) -> [f64; 3] {
        let [x, y, z, w] = self.rotation;
        let [a, b, c] = vector;
        let [a, b, c, _] = product(product(self.rotation, [a, b, c, 0.0]), [-x, -y, -z, w]);
        [a, b, c]
    }

    /// Where a point of the inner frame lies in the outer one.
    pub(super) fn apply(&self, point: [f64; 3]) -> [f64; 3] {
        let turned = self.rotate(point);
        from_fn(|axis| self.shift[axis] + turned[axis])
    }

    /// Composes two transforms: `inner` is applied first, and then `self`.
    pub(super) fn then(&self, inner: &Self) -> Self {
        Self { shift: self.apply(inner.shift), rotation: product(self.rotation, inner.rotation) }
    }

    pub(super) fn inverse(&self) -> Self {
        let [x, y, z, w] = self.rotation;
        let back = Self { rotation: [-x, -y, -z, w], ..Self::IDENTITY };
        Self { shift: back.rotate(self.shift.map(|part| -part)), ..back }
    }

    /// Interpolates from `self` (`share` 0) to `other` (`share` 1), along the shorter rotation.
    pub(super) fn towards(&self, other: &Self, share: f64) -> Self {
        let sign = self.rotation.iter().zip(other.rotation).map(|(a, b)| a * b).sum::<f64>().signum();
        let mix = |a: f64, b: f64| a + (b - a) * share;
        let rotation = from_fn(|part| mix(self.rotation[part], sign * other.rotation[part]));
        Self::new(from_fn(|axis| mix(self.shift[axis], other.shift[axis])), rotation).unwrap_or(*self)
    }

    /// In ROS, x is ahead and z is up.
    pub(super) fn heading(&self) -> f64 {
        let [x, y, _] = self.rotate([1.0, 0.0, 0.0]);
        y.atan2(x)
    }

    pub(super) fn pose(&self) -> Pose {
        let [x, y, z] = self.shift;
        Pose::at(x, y, z).facing(self.heading())
    }
}

fn product([x, y, z, w]: [f64; 4], [a, b, c, d]: [f64; 4]) -> [f64; 4] {
    [
        w * a + x * d + y * c - z * b,
        w * b - x * c + y * d + z * a,
        w * c + x * b - y * a + z * d,
        w * d - x * a - y * b - z * c,
    ]
}
