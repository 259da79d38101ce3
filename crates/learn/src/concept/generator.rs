//! Seeded bags that a concept labels.

use fastrand::Rng;

use super::{Concept, FuzzyBox};
use crate::error::{Error, accept};
use crate::{Aggregation, Bag, MAX_SIZE};

/// The largest distance from a box's centre to a bag's middle, and from that middle to the bag's points, in
/// half-widths.
const BAG_OFFSET: f64 = 1.0;
const POINT_SPREAD: f64 = 0.3;
const MAX_POINTS: usize = 1 << 20;

/// A seeded source of bags that a [`Concept`] labels.
///
/// Each bag is a small cluster in one of the concept's boxes. On a large grid, points drawn uniformly would
/// almost never fall inside a box.
#[derive(Debug, Clone)]
pub struct Generator {
    concept: Concept,
    sizes: Vec<u64>,
    aggregation: Aggregation,
    points: usize,
    noise: f64,
    outliers: f64,
    rng: Rng,
}

impl Generator {
    /// Bags of 4 points on a grid of `sizes`, with no noise.
    pub fn new(concept: &Concept, sizes: &[u64], aggregation: Aggregation, seed: u64) -> Self {
        let (concept, sizes, rng) = (concept.clone(), sizes.into(), Rng::with_seed(seed));
        Self { concept, sizes, aggregation, points: 4, noise: 0.0, outliers: 0.0, rng }
    }

    /// Sets the number of points in a bag, up to 2^20.
    #[must_use]
    pub fn points(self, points: usize) -> Self {
        Self { points, ..self }
    }

    /// Moves each label by a uniform amount of up to `noise` either way, but not out of `0..=1`.
    #[must_use]
    pub fn noise(self, noise: f64) -> Self {
        Self { noise, ..self }
    }

    /// Sets the chance that a point is moved to anywhere on the grid after its bag was labelled.
    #[must_use]
    pub fn outliers(self, outliers: f64) -> Self {
        Self { outliers, ..self }
    }

    /// The next bag, and its label.
    ///
    /// # Errors
    /// If a box's centre is not on the grid, or a setting is out of range.
    pub fn draw(&mut self) -> Result<(Bag, f64), Error> {
        self.check()?;
        let Self { concept, sizes, rng, .. } = self;
        let boxes: Vec<_> = concept.boxes().collect();
        let FuzzyBox { centre, shape } = boxes[rng.usize(..boxes.len())];
        let near = |rng: &mut Rng, middle: &[u64], reach: f64| -> Vec<u64> {
            let coordinate = |j: usize| {
                let reach = (reach * shape[j] as f64).round() as u64;
                rng.u64(middle[j].saturating_sub(reach).max(1)..=(middle[j] + reach).min(sizes[j]))
            };
            (0..sizes.len()).map(coordinate).collect()
        };
        let middle = near(rng, centre, BAG_OFFSET);
        let (mut clean, mut shown) = (Bag::new(sizes.len()), Bag::new(sizes.len()));
        for _ in 0..self.points {
            // Both are always drawn, so that a seed gives the same clean bags at every level of noise.
            let point = near(rng, &middle, POINT_SPREAD);
            let outlier: Vec<u64> = sizes.iter().map(|&size| rng.u64(1..=size)).collect();
            clean.push(&point, 1.0)?;
            shown.push(if rng.f64() < self.outliers { &outlier } else { &point }, 1.0)?;
        }
        let label = concept.label(&clean, self.aggregation)? + self.noise * (2.0 * rng.f64() - 1.0);
        Ok((shown, label.clamp(0.0, 1.0)))
    }

    fn check(&self) -> Result<(), Error> {
        let Self { concept, sizes, points, noise, outliers, .. } = self;
        concept.check_axes(sizes.len())?;
        for FuzzyBox { centre, .. } in concept.boxes() {
            accept(centre.iter().zip(sizes).all(|(c, size)| (*c..=MAX_SIZE).contains(size)), || {
                format!("the sizes must each be from the centre {centre:?} to {MAX_SIZE}, not {sizes:?}")
            })?;
        }
        accept(*points <= MAX_POINTS, || format!("a bag can have up to {MAX_POINTS} points, not {points}"))?;
        accept((0.0..=1.0).contains(noise) && (0.0..=1.0).contains(outliers), || {
            format!("noise and outliers run from 0 to 1, but are {noise} and {outliers}")
        })
    }
}
