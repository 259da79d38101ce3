//! The learner's input: bags of points, with labels.

use super::error::{Error, accept};
use super::{MAX_SIZE, View};

/// A multiset of weighted grid points. For real points, see [`View::locate`].
#[derive(Debug, Clone, PartialEq)]
pub struct Bag {
    axes: usize,
    /// Each coordinate minus 1, so that the largest coordinate, 2^32, fits in a `u32`.
    coordinates: Vec<u32>,
    weights: Vec<f64>,
    total: f64,
    pub(super) gain: f64,
}

impl Bag {
    /// An empty bag for points of `axes` coordinates.
    pub fn new(axes: usize) -> Self {
        Self { axes, coordinates: Vec::new(), weights: Vec::new(), total: 0.0, gain: 1.0 }
    }

    /// A bag of these points, each with the weight 1, such as `Bag::of(&[[3, 4], [5, 5]])`.
    ///
    /// # Errors
    /// If a coordinate is outside `1..=2^32`.
    pub fn of<C: Copy + TryInto<u64>, const AXES: usize>(points: &[[C; AXES]]) -> Result<Self, Error> {
        let mut bag = Self::new(AXES);
        points.iter().try_for_each(|point| bag.push(point, 1.0))?;
        Ok(bag)
    }

    /// Adds a point, whose coordinates count from 1. For a plain average, give every point the weight 1.
    ///
    /// # Errors
    /// If the point has the wrong length, a coordinate is outside `1..=2^32`, or the weight is negative or not finite.
    pub fn push<C: Copy + TryInto<u64>>(&mut self, point: &[C], weight: f64) -> Result<(), Error> {
        accept(point.len() == self.axes, || {
            format!("a point needs {} coordinates, but has {}", self.axes, point.len())
        })?;
        for coordinate in point.iter().map(|&c| c.try_into()) {
            let coordinate = coordinate.map_err(|_| {
                Error::Input(
                    "coordinates run from 1 to their axis's size, but one is negative or vast".into(),
                )
            })?;
            accept((1..=MAX_SIZE).contains(&coordinate), || {
                format!("coordinates run from 1 to their axis's size, but one is {coordinate}")
            })?;
        }
        accept(weight >= 0.0 && (self.total + weight).is_finite(), || {
            format!("weights must be 0 or more with a finite sum, but one is {weight:?}")
        })?;
        self.coordinates.extend(point.iter().map(|&c| c.try_into().map_or(0, |c| (c - 1) as u32)));
        self.weights.push(weight);
        self.total += weight;
        Ok(())
    }

    /// Sets a factor on this bag's attributes, applied after any centring and scaling to unit length.
    #[doc(hidden)]
    pub fn set_gain(&mut self, gain: f64) -> Result<(), Error> {
        accept(gain >= 0.0 && gain.is_finite(), || {
            format!("a gain must be finite and 0 or more, not {gain}")
        })?;
        self.gain = gain;
        Ok(())
    }

    /// Removes every point, but keeps the memory.
    pub fn clear(&mut self) {
        self.coordinates.clear();
        self.weights.clear();
        self.total = 0.0;
        self.gain = 1.0;
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        self.weights.len()
    }

    /// Whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.weights.is_empty()
    }

    /// Each point with its weight, as they were added.
    pub fn points(&self) -> impl Iterator<Item = (Vec<u64>, f64)> {
        let points = self.indices().map(|point| point.iter().map(|&index| u64::from(index) + 1).collect());
        points.zip(self.weights.iter().copied())
    }

    fn indices(&self) -> impl Iterator<Item = &[u32]> {
        self.coordinates.chunks_exact(self.axes.max(1))
    }

    /// Each point whose weight is above 0, with its fraction of the total weight. Coordinates count from 0.
    pub(super) fn shares(&self) -> impl Iterator<Item = (&[u32], f64)> {
        self.indices()
            .zip(&self.weights)
            .filter(|(_, weight)| **weight > 0.0)
            .map(|(p, weight)| (p, weight / self.total))
    }

    pub(super) fn check(&self, view: &View) -> Result<(), Error> {
        accept(self.axes == view.sizes.len(), || {
            format!("the grid has {} axes, but the bag has {}", view.sizes.len(), self.axes)
        })?;
        for (number, point) in (1_u64..).zip(self.indices()) {
            for (&index, &size) in point.iter().zip(&view.sizes) {
                let coordinate = u64::from(index) + 1;
                accept(coordinate <= size, || {
                    format!(
                        "point {number} has the coordinate {coordinate} on an axis that runs from 1 to {size}"
                    )
                })?;
            }
        }
        Ok(())
    }
}

/// One entry of a [batch](super::Learner::learn_batch).
#[derive(Debug, Clone, Copy)]
pub struct Trial<'a> {
    pub(super) bags: &'a [Bag],
    pub(super) labels: &'a [(usize, f64)],
}

impl<'a> Trial<'a> {
    /// Takes the same arguments as [`Learner::learn`](super::Learner::learn).
    pub fn new(bags: &'a [Bag], labels: &'a [(usize, f64)]) -> Self {
        Self { bags, labels }
    }
}
