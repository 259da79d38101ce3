//! Positions on a grid, and axis-aligned regions of them.

use std::array::from_fn;

use crate::MAX_AXES;

/// A grid position counted from 0. Axes that the grid lacks stay 0.
pub(crate) type Corner = [u32; MAX_AXES];

/// The positions from `first` to `last`, both included.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Region {
    pub first: Corner,
    pub last: Corner,
}

impl Region {
    pub fn len(&self, axis: usize) -> f64 {
        f64::from(self.last[axis] - self.first[axis]) + 1.0
    }

    pub fn half_width(&self, axis: usize) -> f64 {
        f64::from(self.last[axis] - self.first[axis]) / 2.0
    }

    pub fn centre(&self, axis: usize) -> f64 {
        f64::from(self.first[axis]) + self.half_width(axis)
    }

    pub fn holds(&self, point: &[u32]) -> bool {
        point.iter().enumerate().all(|(j, &p)| self.first[j] <= p && p <= self.last[j])
    }

    pub fn volume(&self, axes: usize) -> f64 {
        (0..axes).map(|j| self.len(j)).product()
    }

    pub fn meets(&self, other: &Self) -> bool {
        (0..MAX_AXES).all(|j| self.first[j] <= other.last[j] && other.first[j] <= self.last[j])
    }

    /// Every position, in row-major order: the last axis changes fastest.
    pub fn positions(self, axes: usize) -> impl Iterator<Item = Corner> {
        std::iter::successors(Some(self.first), move |position| {
            let mut next = *position;
            for j in (0..axes).rev() {
                if next[j] < self.last[j] {
                    next[j] += 1;
                    return Some(next);
                }
                next[j] = self.first[j];
            }
            None
        })
    }

    /// Where `position` comes in [`positions`](Self::positions). Only for regions small enough to store.
    pub fn index_of(&self, position: &Corner, axes: usize) -> u32 {
        (0..axes)
            .fold(0, |index, j| index * (self.last[j] - self.first[j] + 1) + (position[j] - self.first[j]))
    }

    pub fn offsets_of(&self, position: &Corner) -> Corner {
        from_fn(|j| position[j] - self.first[j])
    }
}
