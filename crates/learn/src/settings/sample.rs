//! A view whose boxes come from an unlabelled sample of real points.

use std::ops::ControlFlow;

use super::{Sample, View};
use crate::error::{Error, require};
use crate::geometry::{Corner, Region, each_subset};
use crate::{MAX_AXES, MAX_SIZE};

/// The most boxes of a view. Every bag visits them all.
const MAX_BOXES: usize = 1 << 20;

/// The most distinct points, which bounds the time spent on ties. Scattered points pass [`MAX_BOXES`] sooner.
const MAX_POINTS: usize = 1 << 12;

impl View {
    /// A view of real points that needs no shapes. It has one box for each subset of `sample` that an
    /// axis-parallel box can cut out: the smallest box that holds that subset.
    ///
    /// `ranges` has `[low, high]` for each axis, and distance on an axis is measured as a share of its range.
    /// Draw the sample from the same source as the bags. It needs no labels.
    ///
    /// ```
    /// # mod nearmark { pub use nearmark_learn as learn; }
    /// use nearmark::learn::{Config, Learner, View};
    ///
    /// let view = View::sampled(vec![[0.0, 10.0]], vec![vec![1.5], vec![4.0], vec![8.25]])?;
    /// assert_eq!(Learner::new(&Config::new(vec![view]))?.virtual_weights(), 6.0);
    /// # Ok::<(), nearmark::learn::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a range or the sample is empty, a point is outside the ranges, or there are over 4,096 distinct
    /// points or 2^20 boxes. Two axes allow about 100 scattered points.
    pub fn sampled(ranges: Vec<[f64; 2]>, sample: Vec<Vec<f64>>) -> Result<Self, Error> {
        let mut view =
            Self { ranges, sample: Some(Sample::new(sample)), ..Self::new(Vec::new(), Vec::new()) };
        view.fill_grid()?;
        view.check()?;
        Ok(view)
    }

    /// The boxes of a checked view's sample, if it has one. Saved learners rely on their order.
    pub(crate) fn sample_boxes(&self) -> Option<Vec<Region>> {
        let sample = self.sample.as_ref()?;
        let mut boxes = Vec::with_capacity(sample.subsets());
        each_subset(&self.distinct_points(sample).ok()?, self.sizes.len(), |region| {
            boxes.push(region);
            ControlFlow::Continue(())
        });
        boxes.sort_unstable_by(|a, b| a.first.cmp(&b.first).then_with(|| a.last.cmp(&b.last)));
        Some(boxes)
    }

    pub(super) fn check_sample(&self, sample: &Sample) -> Result<(), Error> {
        let axes = self.ranges.len();
        require((1..=MAX_AXES).contains(&axes), "sample", || {
            format!("needs `ranges` with a [low, high] for each of 1 to {MAX_AXES} axes, not {axes}")
        })?;
        self.spans()?;
        let alone = self.shapes.is_empty() && self.half_widths.is_empty() && self.scales.is_empty();
        require(alone && !self.every_box && self.sizes == vec![MAX_SIZE; axes], "sample", || {
            "chooses the boxes: leave out `sizes`, `shapes`, `scales`, `half_widths` and `every_box`".into()
        })?;
        require(!self.cyclic.contains(&true), "sample", || {
            "allows no cyclic axis, where a subset has no single smallest box".into()
        })?;
        let points = self.distinct_points(sample)?;
        require((1..=MAX_POINTS).contains(&points.len()), "sample", || {
            let remedy = if points.is_empty() { "take some from the bags" } else { "use fewer" };
            format!("needs 1 to {MAX_POINTS} distinct points, not {}: {remedy}", points.len())
        })?;
        let subsets = sample.subsets.get_or_init(|| count_subsets(&points, axes));
        require(subsets.saturating_mul(self.layers()) <= MAX_BOXES, "sample", || {
            let remedy =
                if *subsets > MAX_BOXES { "round them so that more tie" } else { "fewer `memberships`" };
            format!(
                "allows {MAX_BOXES} boxes, and its {} distinct points give more: use fewer points, or {remedy}",
                points.len()
            )
        })
    }

    /// The sample's grid positions, each once.
    fn distinct_points(&self, sample: &Sample) -> Result<Vec<Corner>, Error> {
        let mut positions = Vec::new();
        for (number, point) in (1_u64..).zip(&sample.points) {
            let located = self.locate(point).map_err(|cause| Error::Setting {
                key: "sample",
                problem: format!("cannot use point {number}: {cause}"),
            })?;
            let mut position = Corner::default();
            position.iter_mut().zip(located).for_each(|(index, coordinate)| *index = (coordinate - 1) as u32);
            positions.push(position);
        }
        positions.sort_unstable();
        positions.dedup();
        Ok(positions)
    }
}

/// Stops just past the limit, so that a sample with vastly more boxes is refused as quickly.
fn count_subsets(points: &[Corner], axes: usize) -> usize {
    let mut count = 0;
    each_subset(points, axes, |_| {
        count += 1;
        if count > MAX_BOXES { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    count
}
