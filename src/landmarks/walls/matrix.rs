//! Symmetric matrices over x, y and heading.

use std::array::from_fn;
use std::ops::Add;

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(crate) struct Matrix(pub [[f64; 3]; 3]);

impl Matrix {
    pub fn diagonal(position: f64, heading: f64) -> Self {
        Self([[position, 0.0, 0.0], [0.0, position, 0.0], [0.0, 0.0, heading]])
    }

    /// `weight · v vᵀ`
    #[inline(always)]
    pub fn outer(v: [f64; 3], weight: f64) -> Self {
        Self(v.map(|a| v.map(|b| weight * a * b)))
    }

    pub fn scaled(self, factor: f64) -> Self {
        Self(self.0.map(|row| row.map(|value| factor * value)))
    }

    pub fn times(self, v: [f64; 3]) -> [f64; 3] {
        self.0.map(|row| dot(row, v))
    }

    /// `vᵀ M v`
    pub fn square_of(self, v: [f64; 3]) -> f64 {
        dot(self.times(v), v)
    }

    /// The same quantity on axes that are turned anticlockwise by `angle`.
    pub fn on_axes_at(self, angle: f64) -> Self {
        let (sin, cos) = angle.sin_cos();
        let axes = [[cos, sin, 0.0], [-sin, cos, 0.0], [0.0, 0.0, 1.0]];
        Self(axes.map(|row| axes.map(|column| dot(row, self.times(column)))))
    }

    pub fn determinant(self) -> f64 {
        dot(self.0[0], self.cofactors().0[0])
    }

    /// It must be positive definite.
    pub fn inverse(self) -> Self {
        self.cofactors().scaled(self.determinant().recip())
    }

    fn cofactors(self) -> Self {
        let at = |row: usize, column: usize| self.0[row % 3][column % 3];
        Self(from_fn(|i| {
            from_fn(|j| at(i + 1, j + 1) * at(i + 2, j + 2) - at(i + 1, j + 2) * at(i + 2, j + 1))
        }))
    }
}

impl Add for Matrix {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(from_fn(|i| from_fn(|j| self.0[i][j] + other.0[i][j])))
    }
}

fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}
