//! Changing the number of samples on an axis: by area when shrinking, linearly when growing.

/// For each new sample, the old ones that it is made from. Kept between frames of one size.
#[derive(Debug, Clone, Default)]
pub(super) struct Resampler {
    lengths: (usize, usize),
    /// The same for every new sample, with zero weights where fewer would do.
    taps: usize,
    starts: Vec<usize>,
    weights: Vec<f32>,
}

impl Resampler {
    /// Both lengths must be at least 1.
    pub fn prepare(&mut self, from: usize, to: usize) {
        if self.lengths == (from, to) {
            return;
        }
        let step = from as f64 / to as f64;
        let window = step.max(1.0);
        let span = |at: usize| {
            let low = ((at as f64 + 0.5) * step - window / 2.0).clamp(0.0, from as f64 - window);
            (low, low + window)
        };
        let taps = |(low, high): (f64, f64)| ((high - 1e-9).ceil() - low.floor()) as usize;
        self.lengths = (from, to);
        self.taps = (0..to).map(|at| taps(span(at))).max().unwrap_or(1).clamp(1, from);
        self.starts.clear();
        self.weights.clear();
        for (low, high) in (0..to).map(span) {
            let start = (low as usize).min(from - self.taps);
            let overlap = |old: usize| (high.min(old as f64 + 1.0) - low.max(old as f64)).max(0.0);
            self.starts.push(start);
            self.weights.extend((start..start + self.taps).map(|old| (overlap(old) / window) as f32));
        }
    }

    /// The first old sample of each new one, and the weights from there on.
    pub fn sources(&self) -> impl Iterator<Item = (usize, &[f32])> {
        self.starts.iter().copied().zip(self.weights.chunks_exact(self.taps.max(1)))
    }

    pub fn apply(&self, old: &[f32], new: &mut [f32]) {
        for (new, (start, weights)) in new.iter_mut().zip(self.sources()) {
            *new = old[start..].iter().zip(weights).map(|(value, weight)| value * weight).sum();
        }
    }

    /// As [`apply`](Self::apply), on several lines at once.
    #[inline(always)]
    pub fn apply_lanes<const LINES: usize>(&self, old: &[[f32; LINES]], new: &mut [[f32; LINES]]) {
        for (new, (start, weights)) in new.iter_mut().zip(self.sources()) {
            let mut sums = [0.0; LINES];
            for (values, weight) in old[start..].iter().zip(weights) {
                sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value * weight);
            }
            *new = sums;
        }
    }
}

/// Resizes gray pictures.
#[derive(Debug, Clone, Default)]
pub(super) struct Resizer {
    across: Resampler,
    down: Resampler,
    rows: Vec<f32>,
    wide: Vec<[f32; STRIP]>,
    narrow: Vec<[f32; STRIP]>,
}

/// Rows that are resampled across together, one in each SIMD lane.
const STRIP: usize = 8;

impl Resizer {
    #[inline(always)]
    pub fn resize(&mut self, old: &[u8], old_width: usize, new: &mut [u8], new_width: usize) {
        self.across.prepare(old_width, new_width);
        self.down.prepare(old.len() / old_width, new.len() / new_width);
        self.rows.resize(STRIP * old_width, 0.0);
        self.wide.resize(old_width, [0.0; STRIP]);
        self.narrow.resize(new_width, [0.0; STRIP]);
        let mut sources = self.down.sources();
        for strip in new.chunks_mut(STRIP * new_width) {
            for (row, (start, weights)) in self.rows.chunks_exact_mut(old_width).zip(&mut sources) {
                row.fill(0.0);
                for (pixels, weight) in old[start * old_width..].chunks_exact(old_width).zip(weights) {
                    row.iter_mut().zip(pixels).for_each(|(sum, &pixel)| *sum += f32::from(pixel) * weight);
                }
            }
            let rows: [&[f32]; STRIP] = std::array::from_fn(|row| &self.rows[row * old_width..][..old_width]);
            for (at, column) in self.wide[..old_width].iter_mut().enumerate() {
                for lane in 0..STRIP {
                    column[lane] = rows[lane][at];
                }
            }
            self.across.apply_lanes(&self.wide, &mut self.narrow);
            for (lane, row) in (0..STRIP).zip(strip.chunks_exact_mut(new_width)) {
                for (pixel, column) in row.iter_mut().zip(&self.narrow) {
                    *pixel = super::filter::nearest(column[lane]) as u8;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resampled(old: &[f32], to: usize) -> Vec<f32> {
        let (mut resampler, mut new) = (Resampler::default(), vec![0.0; to]);
        resampler.prepare(old.len(), to);
        resampler.apply(old, &mut new);
        new
    }

    #[test]
    fn shrinks_by_area_and_grows_linearly() {
        assert_eq!(resampled(&[0.0, 10.0, 20.0, 30.0, 40.0], 2), [8.0, 32.0]);
        assert_eq!(resampled(&[0.0, 4.0], 4), [0.0, 1.0, 3.0, 4.0]);
        assert_eq!(resampled(&[7.0], 3), [7.0; 3]);
    }

    #[test]
    fn resizing_matches_resampling_each_axis() {
        let (mut rng, mut resizer) = (fastrand::Rng::with_seed(3), Resizer::default());
        for _ in 0..200 {
            let [width, height, new_width, new_height] = [(); 4].map(|()| rng.usize(1..40));
            let old: Vec<u8> = (0..width * height).map(|_| rng.u8(..)).collect();
            let mut new = vec![0; new_width * new_height];
            resizer.resize(&old, width, &mut new, new_width);
            let as_floats = |row: &[u8]| row.iter().map(|&pixel| f32::from(pixel)).collect::<Vec<_>>();
            let rows: Vec<_> = old.chunks(width).map(|row| resampled(&as_floats(row), new_width)).collect();
            for x in 0..new_width {
                let column = resampled(&rows.iter().map(|row| row[x]).collect::<Vec<_>>(), new_height);
                for (y, expected) in column.into_iter().enumerate() {
                    assert!((f32::from(new[y * new_width + x]) - expected).abs() < 0.51);
                }
            }
        }
    }
}
