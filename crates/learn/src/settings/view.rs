//! A view: the grid and the box shapes that define a learner's boxes.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::Membership;
use crate::error::{Error, require};
use crate::{MAX_AXES, MAX_SIZE};

/// The most boxes of a view that are listed one by one for every bag.
const MAX_LISTED: f64 = (1 << 22) as f64;

/// A grid, and the shapes of the boxes centred on each of its points.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct View {
    /// The size of each axis: up to 8 axes, of up to 2^32.
    #[serde(default)]
    pub sizes: Vec<u64>,
    /// Which axes are circles. Empty means none.
    #[serde(default)]
    pub cyclic: Vec<bool>,
    /// Each shape's half-width on each axis.
    #[serde(default)]
    pub shapes: Vec<Vec<u64>>,
    /// A factor on each shape's attributes. Empty means 1 for all.
    #[serde(default)]
    pub scales: Vec<f64>,
    /// Each shape's membership. Empty means the 1-norm for all. List a shape again to offer it with another.
    #[serde(default)]
    pub memberships: Vec<Membership>,
    /// Whether to use, in place of `shapes`, every box with its corners on the grid, under each of `memberships`.
    #[serde(default)]
    pub every_box: bool,
    /// For a [real](Self::real) view, what `sizes` and `shapes` stand for. Otherwise empty.
    #[serde(default)]
    pub(crate) ranges: Vec<[f64; 2]>,
    #[serde(default)]
    pub(crate) half_widths: Vec<Vec<f64>>,
    /// For a [sampled](Self::sampled) view, the points that its boxes come from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) sample: Option<Sample>,
}

/// The points that a view's boxes are chosen from, in the view's units.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Sample {
    pub points: Vec<Vec<f64>>,
    /// The number of subsets. The view's check fills it in, as updates need it and counting is slow.
    #[serde(skip)]
    pub(super) subsets: OnceLock<usize>,
}

impl Sample {
    pub fn new(points: Vec<Vec<f64>>) -> Self {
        Self { points, subsets: OnceLock::new() }
    }

    pub(super) fn subsets(&self) -> usize {
        self.subsets.get().copied().unwrap_or(0)
    }
}

impl PartialEq for Sample {
    fn eq(&self, other: &Self) -> bool {
        self.points == other.points
    }
}

impl View {
    /// A grid whose coordinates run from 1 to each of `sizes`. Each of `shapes` is a half-width for each axis.
    ///
    /// Training on a point affects points within about two half-widths of it. Wide boxes therefore need fewer
    /// trials, and narrow boxes learn finer detail.
    pub fn new(sizes: Vec<u64>, shapes: Vec<Vec<u64>>) -> Self {
        Self {
            sizes,
            cyclic: Vec::new(),
            shapes,
            scales: Vec::new(),
            memberships: Vec::new(),
            every_box: false,
            ranges: Vec::new(),
            half_widths: Vec::new(),
            sample: None,
        }
    }

    pub(crate) fn boxes(&self) -> f64 {
        if let Some(sample) = &self.sample {
            return sample.subsets() as f64 * self.layers() as f64;
        }
        if !self.every_box {
            return self.grid_points() * self.shapes.len() as f64;
        }
        let spans = self.sizes.iter().map(|&size| size as f64 * (size as f64 + 1.0) / 2.0);
        spans.product::<f64>() * self.memberships.len().max(1) as f64
    }

    /// The number of shapes, including those that `every_box` generates. A sample has one for each membership.
    pub(crate) fn layers(&self) -> usize {
        if self.sample.is_some() {
            self.memberships.len().max(1)
        } else if self.every_box {
            self.grid_points() as usize * self.memberships.len().max(1)
        } else {
            self.shapes.len()
        }
    }

    fn check_boxes(&self) -> Result<(), Error> {
        let Self { shapes, memberships, .. } = self;
        if self.every_box {
            require(shapes.is_empty() && !self.cyclic.contains(&true), "every_box", || {
                "replaces `shapes`, and allows no cyclic axis, where two corners do not settle a box".into()
            })?;
            require(self.boxes() <= MAX_LISTED, "every_box", || {
                format!(
                    "allows {MAX_LISTED} boxes, not {}: use coarser `sizes`, or list `shapes`",
                    self.boxes()
                )
            })?;
        } else if self.sample.is_none() {
            require(!shapes.is_empty(), "shapes", || "needs at least one shape".into())?;
            require(memberships.is_empty() || memberships.len() == shapes.len(), "memberships", || {
                format!("needs one entry for each of the {} shapes, not {}", shapes.len(), memberships.len())
            })?;
        }
        require(
            self.half_widths.is_empty() || memberships.iter().all(|&kind| kind == Membership::OneNorm),
            "memberships",
            || {
                "must be \"one_norm\" with `ranges`: the others go box by box, so they need `sizes` and `shapes`".into()
            },
        )?;
        for membership in memberships {
            let &Membership::Ramp(slope) = membership else { continue };
            require(slope.is_finite() && slope > 0.0, "memberships", || {
                format!("needs a ramp's slope to be finite and above 0, not {slope}")
            })?;
            require(self.sample.is_some() || self.grid_points() <= MAX_LISTED, "memberships", || {
                format!(
                    "allows a ramp on at most {MAX_LISTED} grid points, as it reaches far outside its box: use coarser `sizes`"
                )
            })?;
        }
        Ok(())
    }

    fn grid_points(&self) -> f64 {
        self.sizes.iter().map(|&size| size as f64).product()
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        match &self.sample {
            Some(sample) => self.check_sample(sample)?,
            None => self.check_units()?,
        }
        let Self { sizes, cyclic, shapes, scales, .. } = self;
        let axes = sizes.len();
        require((1..=MAX_AXES).contains(&axes), "sizes", || {
            format!("needs 1 to {MAX_AXES} axes, not {axes}")
        })?;
        require(sizes.iter().all(|size| (1..=MAX_SIZE).contains(size)), "sizes", || {
            format!("must each be from 1 to {MAX_SIZE}, not {sizes:?}")
        })?;
        require(cyclic.is_empty() || cyclic.len() == axes, "cyclic", || {
            format!("needs one entry for each of the {axes} axes, not {}", cyclic.len())
        })?;
        self.check_boxes()?;
        for shape in shapes {
            require(shape.len() == axes && shape.iter().all(|&half| half <= MAX_SIZE), "shapes", || {
                format!("needs a half-width of at most {MAX_SIZE} for each of the {axes} axes, not {shape:?}")
            })?;
            for ((half, size), &cyclic) in shape.iter().zip(sizes).zip(cyclic) {
                require(!cyclic || 2 * half < *size, "shapes", || {
                    format!(
                        "allows a half-width of at most {} on a cyclic axis of {size}, not {half}",
                        (size - 1) / 2
                    )
                })?;
            }
        }
        require(scales.is_empty() || scales.len() == shapes.len(), "scales", || {
            format!("needs one entry for each of the {} shapes, not {}", shapes.len(), scales.len())
        })?;
        require(scales.iter().all(|&scale| scale.is_finite() && scale > 0.0), "scales", || {
            format!("must each be finite and above 0, not {scales:?}")
        })
    }
}
