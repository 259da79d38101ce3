//! Real coordinates, as fixed point on a very fine grid.
//!
//! Membership adds the distances along all axes, but a sum of metres and degrees has no meaning. So each axis
//! is scaled until its widest half-width has the same number of grid steps as on the other axes. The results
//! then do not depend on the units.

use super::View;
use crate::MAX_SIZE;
use crate::error::{Error, accept, require};

/// The fewest steps in a range or a half-width, so that rounding moves neither by more than 0.05%.
const MIN_STEPS: f64 = 1000.0;

impl View {
    /// A view of real points: `[low, high]` for each axis, and each shape's half-widths in the same units.
    ///
    /// Distance on each axis is measured in that axis's widest half-width. The grid is as fine as it can be,
    /// so keep [`Initial::Reciprocal`](crate::Initial), and give GD a [`Step::Normalised`](crate::Step).
    ///
    /// ```
    /// # mod nearmark { pub use nearmark_learn as learn; }
    /// use nearmark::learn::{Bag, View};
    ///
    /// let view = View::real(vec![[-5.0, 5.0], [0.0, 360.0]], vec![vec![0.25, 10.0]])?;
    /// Bag::new(2).push(&view.locate(&[-1.3, 271.5])?, 1.0)?;
    /// # Ok::<(), nearmark::learn::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a range is empty, a half-width is not above 0, or they differ too much in size for one grid.
    pub fn real(ranges: Vec<[f64; 2]>, half_widths: Vec<Vec<f64>>) -> Result<Self, Error> {
        let mut view = Self { ranges, half_widths, ..Self::new(Vec::new(), Vec::new()) };
        (view.sizes, view.shapes) = view.fine_grid()?;
        Ok(view)
    }

    /// The grid point, for [`Bag::push`](crate::Bag::push), of a point in this view's own units.
    ///
    /// # Errors
    /// If the point has the wrong length, or is outside the ranges. With no ranges, if it is not whole numbers from 1 up.
    pub fn locate(&self, point: &[f64]) -> Result<Vec<u64>, Error> {
        accept(point.len() == self.sizes.len(), || {
            format!("a point needs {} coordinates, but has {}", self.sizes.len(), point.len())
        })?;
        if !self.is_real() {
            accept(point.iter().all(|c| c.fract() == 0.0 && *c >= 1.0), || {
                format!("coordinates are whole numbers from 1 up, not {point:?}; for real ones, set `ranges`")
            })?;
            return Ok(point.iter().map(|&c| c as u64).collect());
        }
        let axes = point.iter().zip(&self.ranges).zip(&self.sizes).enumerate();
        axes.map(|(j, ((&x, &[low, high]), &size))| {
            accept((low..=high).contains(&x), || {
                format!("axis {} runs from {low:?} to {high:?}, but has {x:?}: widen `ranges`", j + 1)
            })?;
            let steps = ((x - low) / (high - low) * size as f64) as u64;
            let past_the_end = if self.cyclic.get(j) == Some(&true) { 1 } else { size };
            Ok(if steps < size { steps + 1 } else { past_the_end })
        })
        .collect()
    }

    /// The coordinate, in this view's own units, of a place on `axis` counted from 0.
    pub(crate) fn coordinate(&self, axis: usize, place: f64) -> f64 {
        match self.ranges.get(axis) {
            Some([low, high]) => low + (place + 0.5) / self.sizes[axis] as f64 * (high - low),
            None => place + 1.0,
        }
    }

    pub(super) fn is_real(&self) -> bool {
        !(self.ranges.is_empty() && self.half_widths.is_empty())
    }

    /// Computes `sizes` and `shapes` for a view that has only `ranges`, with `half_widths` or a sample.
    pub(super) fn fill_grid(&mut self) -> Result<(), Error> {
        if self.sample.is_some() {
            if self.sizes.is_empty() {
                self.sizes = vec![MAX_SIZE; self.ranges.len()];
            }
        } else if self.is_real() && self.sizes.is_empty() && self.shapes.is_empty() {
            (self.sizes, self.shapes) = self.fine_grid()?;
        }
        Ok(())
    }

    pub(super) fn check_units(&self) -> Result<(), Error> {
        if !self.is_real() {
            return Ok(());
        }
        let (sizes, shapes) = self.fine_grid()?;
        require(sizes == self.sizes && shapes == self.shapes, "ranges", || {
            "and `half_widths` replace `sizes` and `shapes`: give only one pair".into()
        })?;
        let fits = |shape: &Vec<u64>| {
            shape
                .iter()
                .zip(&sizes)
                .zip(&self.cyclic)
                .all(|((half, size), cyclic)| !cyclic || 2 * half < *size)
        };
        require(shapes.iter().all(fits), "half_widths", || {
            "must be under half the range on a cyclic axis".into()
        })
    }

    /// The length of each range.
    pub(super) fn spans(&self) -> Result<Vec<f64>, Error> {
        let spans: Vec<f64> = self.ranges.iter().map(|[low, high]| high - low).collect();
        require(!spans.is_empty() && positive(&spans), "ranges", || {
            format!("needs a finite [low, high] for each axis, with low under high, not {:?}", self.ranges)
        })?;
        Ok(spans)
    }

    /// The sizes and shapes that stand for the ranges and half-widths. Saved learners rely on this staying as it is.
    fn fine_grid(&self) -> Result<(Vec<u64>, Vec<Vec<u64>>), Error> {
        let (spans, half_widths) = (self.spans()?, &self.half_widths);
        let whole = half_widths.iter().all(|shape| shape.len() == spans.len() && positive(shape));
        require(!half_widths.is_empty() && whole, "half_widths", || {
            format!(
                "needs shapes with a number above 0 for each of the {} axes, not {half_widths:?}",
                spans.len()
            )
        })?;

        let widest: Vec<f64> =
            (0..spans.len()).map(|j| half_widths.iter().map(|shape| shape[j]).fold(0.0, f64::max)).collect();
        let longest = spans.iter().zip(&widest).map(|(span, widest)| span / widest).fold(1.0, f64::max);
        let in_steps = |lengths: &Vec<f64>| -> Result<Vec<u64>, Error> {
            let steps = lengths
                .iter()
                .zip(&widest)
                .map(|(length, widest)| length / widest / longest * MAX_SIZE as f64);
            require(steps.clone().all(|steps| steps >= MIN_STEPS), "half_widths", || {
                "and `ranges` differ over 4 million times in size: narrow the ranges, or change the half-widths".into()
            })?;
            Ok(steps.map(|steps| steps.round() as u64).collect())
        };
        Ok((in_steps(&spans)?, half_widths.iter().map(in_steps).collect::<Result<_, _>>()?))
    }
}

fn positive(values: &[f64]) -> bool {
    values.iter().all(|value| value.is_finite() && *value > 0.0)
}
