//! What extraction gives: weighted points on a small grid.

/// One view of a frame: a bag of points on a grid. Points that fall in one cell are merged.
#[derive(Debug, Clone, PartialEq)]
pub struct Points {
    axes: &'static [&'static str],
    sizes: Vec<usize>,
    cyclic: bool,
    channel: Option<u32>,
    /// One for each cell, last axis fastest.
    pub(super) weights: Vec<f32>,
    is_empty: bool,
}

impl Points {
    pub(super) fn new(axes: &'static [&'static str], sizes: Vec<usize>, cyclic: bool) -> Self {
        Self {
            axes,
            weights: vec![0.0; sizes.iter().product()],
            sizes,
            cyclic,
            channel: None,
            is_empty: true,
        }
    }

    pub(super) fn in_channel(self, channel: Option<u32>) -> Self {
        Self { channel, ..self }
    }

    /// What each axis measures. For a picture, a ping or a scan, the last is the derivative.
    pub fn axes(&self) -> &[&'static str] {
        self.axes
    }

    /// The cells on each axis.
    pub fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    /// Whether the last axis is an angle, whose ends meet.
    pub fn is_cyclic(&self) -> bool {
        self.cyclic
    }

    /// In colour, the coordinate that all of the view's points share: 1 for red, 2 for green and 3 for blue.
    pub fn channel(&self) -> Option<u32> {
        self.channel
    }

    /// Whether the frame was flat or silent.
    pub fn is_empty(&self) -> bool {
        self.is_empty
    }

    /// Each point's coordinates, counted from 1, and its weight. The weights add up to 1.
    pub fn iter(&self) -> impl Iterator<Item = (Vec<u32>, f32)> {
        self.occupied().map(|(cell, weight)| {
            let mut point = vec![0; self.sizes.len()];
            self.locate(cell, &mut point);
            (point, weight)
        })
    }

    /// The weight in every cell, last axis fastest.
    pub(crate) fn weights(&self) -> &[f32] {
        &self.weights
    }

    fn occupied(&self) -> impl Iterator<Item = (usize, f32)> {
        self.weights.iter().copied().enumerate().filter(|&(_, weight)| weight > 0.0)
    }

    /// Writes a cell's coordinates, counted from 1.
    pub(crate) fn locate(&self, mut cell: usize, point: &mut [u32]) {
        for (coordinate, size) in point.iter_mut().zip(&self.sizes).rev() {
            *coordinate = (cell % size) as u32 + 1;
            cell /= size;
        }
    }

    /// Takes the square root of each cell's total, so that one long edge does not outweigh all the others, and scales the sum to 1.
    #[inline(always)]
    pub(super) fn merge(&mut self) {
        self.weights.iter_mut().for_each(|weight| *weight = weight.sqrt());
        self.normalise();
    }

    /// Scales the sum to 1.
    #[inline(always)]
    pub(super) fn normalise(&mut self) {
        let total = super::quantise::sum(&self.weights);
        self.is_empty = !total.is_normal();
        if self.is_empty {
            self.weights.fill(0.0);
        } else {
            let share = total.recip();
            self.weights.iter_mut().for_each(|weight| *weight *= share);
        }
    }
}

/// The three cells nearest to a share of an axis, each with its part of a point. A point that is spread so changes
/// smoothly as it moves, which a grid of few cells needs.
#[inline(always)]
pub(super) fn spread(share: f32, cells: usize, width: f32) -> impl Iterator<Item = (usize, f32)> + Clone {
    let at = share.clamp(0.0, 1.0) * (cells - 1) as f32;
    let middle = (at + 0.5) as usize;
    let part = |cell: usize| (-0.5 * ((cell as f32 - at) / width).powi(2)).exp();
    let parts = [middle.wrapping_sub(1), middle, middle + 1].map(|cell| (cell, part(cell)));
    parts.into_iter().filter(move |&(cell, _)| cell < cells)
}

/// Writes the index and the weight of each cell whose weight is above 0.
#[inline(always)]
pub(crate) fn list_occupied(weights: &[f32], points: &mut Vec<(usize, f32)>) {
    points.clear();
    points.reserve(weights.len() + 16);
    for (start, chunk) in (0..).step_by(16).zip(weights.chunks(16)) {
        // Most of a scan's grid is empty, so whole chunks are skipped. Within a chunk, a branch would often be mispredicted.
        if chunk.iter().fold(0, |bits, weight| bits | weight.to_bits()) != 0 {
            let mut count = points.len();
            points.extend([(0, 0.0); 16]);
            for (cell, &weight) in (start..).zip(chunk) {
                points[count] = (cell, weight);
                count += usize::from(weight > 0.0);
            }
            points.truncate(count);
        }
    }
}
