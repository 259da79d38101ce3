//! Real coordinates, as fixed point on a very fine grid.
//!
//! Membership adds the distances along all axes, but a sum of metres and degrees has no meaning. So each axis
//! is scaled until its widest half-width has the same number of grid steps as on the other axes. The results
//! then do not depend on the units.

use super::View;
use crate::learn::MAX_SIZE;
use crate::learn::error::{Error, accept, require};

/// The fewest steps in a range or a half-width, so that rounding moves neither by more than 0.05%.
const MIN_STEPS: f64 = 1000.0;

impl View {
    /// A view of real points: `[low, high]` for each axis, and each shape's half-widths in the same units.
    ///
    /// Distance on each axis is measured in that axis's widest half-width. The grid is as fine as it can be,
    /// so keep [`Initial::Reciprocal`](crate::learn::Initial), and give GD a [`Step::Normalised`](crate::learn::Step).
    ///
    /// ```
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

    /// The grid point, for [`Bag::push`](crate::learn::Bag::push), of a point in this view's own units.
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

#[cfg(test)]
mod tests {
    use crate::learn::{Bag, Config, Learner, View};

    fn bag(view: &View, point: [f64; 2]) -> [Bag; 1] {
        let mut bag = Bag::new(2);
        bag.push(&view.locate(&point).unwrap(), 1.0).unwrap();
        [bag]
    }

    #[test]
    fn an_untrained_learner_gives_the_integral_of_membership() {
        let view = View::real(vec![[-5.0, 5.0], [0.0, 360.0]], vec![vec![0.25, 30.0]]).unwrap();
        let learner = Learner::new(&Config::new(vec![view.clone()])).unwrap();
        let raw = |point| learner.predict(&bag(&view, point)).unwrap()[0].raw;
        // A box covers 1/20 of one axis and 1/6 of the other, and its mean membership is a half.
        assert!((raw([1.0, 100.0]) * 240.0 - 1.0).abs() < 1e-6);
        assert!((raw([5.0, 0.0]) * 960.0 - 1.0).abs() < 1e-6);
    }

    #[test]
    fn axes_count_equally_whatever_their_units_and_ranges() {
        let text =
            r#"{"ranges": [[0, 10], [-9e5, 9e5]], "half_widths": [[1, 500]], "algorithm": "gd", "step": 1}"#;
        let config: Config = serde_json::from_str(text).unwrap();
        let (view, mut learner) = (&config.views[0], Learner::new(&config).unwrap());
        learner.learn(&bag(view, [5.0, 0.0]), &[(0, 1.0)]).unwrap();
        let raw = |point| learner.predict(&bag(view, point)).unwrap()[0].raw;
        // By integration, the dot product of two points' attributes is 1/2 if they are one half-width apart,
        // and 7/6 if they are the same.
        for (point, expected) in [([5.0, 0.0], 1.0), ([6.0, 0.0], 3.0 / 7.0), ([5.0, -500.0], 3.0 / 7.0)] {
            assert!((raw(point) - expected).abs() < 1e-3, "{point:?} gives {}", raw(point));
        }
    }

    #[test]
    fn the_ends_of_a_range_are_inside_it_and_meet_on_a_circle() {
        let mut view = View::real(vec![[0.0, 1.0], [0.0, 360.0]], vec![vec![0.125, 90.0]]).unwrap();
        view.cyclic = vec![false, true];
        assert_eq!(view.locate(&[0.0, 0.0]).unwrap(), [1, 1]);
        assert_eq!(view.locate(&[1.0, 360.0]).unwrap(), [1 << 32, 1]);
        for outside in [-1e-9, 360.1, f64::NAN] {
            let error = view.locate(&[0.5, outside]).unwrap_err().to_string();
            assert!(error.contains("axis 2 runs from 0.0 to 360.0"), "{error}");
        }
    }

    #[test]
    fn bad_units_are_named_with_their_cause() {
        for (keys, cause) in [
            (r#""ranges": [[1, 1]], "half_widths": [[1]]"#, "low under high"),
            (r#""half_widths": [[1]]"#, "`ranges` needs"),
            (r#""ranges": [[0, 1]]"#, "`half_widths` needs"),
            (r#""ranges": [[0, 1]], "half_widths": [[0]]"#, "above 0"),
            (r#""ranges": [[0, 1]], "half_widths": [[1e-9]]"#, "4 million"),
            (r#""ranges": [[0, 1]], "half_widths": [[0.1]], "sizes": [9]"#, "only one pair"),
            (r#""ranges": [[0, 1]], "half_widths": [[0.5]], "cyclic": [true]"#, "under half the range"),
            (
                r#""views": [{"ranges": [[0, 1]], "half_widths": [[0.1]]}], "algorithm": "gd""#,
                "`step` is needed",
            ),
        ] {
            let error = serde_json::from_str::<Config>(&format!("{{{keys}}}")).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
