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
}

/// Resizes gray pictures: down first, where whole rows go through SIMD, and then across.
#[derive(Debug, Clone, Default)]
pub(super) struct Resizer {
    across: Resampler,
    down: Resampler,
    /// The weights across, in 65,536ths.
    fixed: Vec<u64>,
    rows: [Vec<f32>; 2],
    /// Two rows side by side in the halves of a word, in 256ths of a gray level, so that one multiplication serves both.
    wide: Vec<u64>,
    narrow: Vec<u64>,
}

impl Resizer {
    #[inline(always)]
    pub fn resize(&mut self, old: &[u8], old_width: usize, new: &mut [u8], new_width: usize) {
        self.prepare((old_width, old.len() / old_width), (new_width, new.len() / new_width));
        let mut sources = self.down.sources();
        for pair in new.chunks_mut(2 * new_width) {
            for (row, (start, weights)) in self.rows.iter_mut().zip(&mut sources) {
                blend_rows(&old[start * old_width..], weights, row);
            }
            let level = |gray: f32| u64::from(super::quantise::nearest(256.0 * gray));
            for (word, (&upper, &lower)) in self.wide.iter_mut().zip(self.rows[0].iter().zip(&self.rows[1])) {
                *word = level(upper) | level(lower) << 32;
            }
            let (taps, words, out) = (self.across.taps, &self.wide[..], &mut self.narrow[..]);
            // The usual numbers of taps get loops of their own, unrolled.
            match taps {
                2 => blend_words(2, &self.across.starts, &self.fixed, words, out),
                3 => blend_words(3, &self.across.starts, &self.fixed, words, out),
                4 => blend_words(4, &self.across.starts, &self.fixed, words, out),
                _ => blend_words(taps, &self.across.starts, &self.fixed, words, out),
            }
            for (row, shift) in pair.chunks_exact_mut(new_width).zip([24, 56]) {
                for (pixel, word) in row.iter_mut().zip(&self.narrow) {
                    *pixel = (word >> shift) as u8;
                }
            }
        }
    }

    fn prepare(&mut self, old: (usize, usize), new: (usize, usize)) {
        self.down.prepare(old.1, new.1);
        if self.across.lengths == (old.0, new.0) {
            return;
        }
        self.across.prepare(old.0, new.0);
        self.fixed.clear();
        for (_, weights) in self.across.sources() {
            // Rounding the running total keeps the sum of the weights exact.
            let (whole, mut total, mut given) =
                (weights.iter().map(|&it| f64::from(it)).sum::<f64>(), 0.0, 0);
            for &weight in weights {
                total += f64::from(weight);
                let before = std::mem::replace(&mut given, (total / whole * 65_536.0).round() as u64);
                self.fixed.push(given - before);
            }
        }
        self.rows.iter_mut().for_each(|row| row.resize(old.0, 0.0));
        self.wide.resize(old.0, 0);
        self.narrow.resize(new.0, 0);
    }
}

#[inline(always)]
fn blend_rows(pixels: &[u8], weights: &[f32], out: &mut [f32]) {
    let width = out.len();
    // Three rows at a time, the last repeated with no weight where there are fewer.
    for (group, weights) in weights.chunks(3).enumerate() {
        let row = |at: usize| &pixels[(3 * group + at.min(weights.len() - 1)) * width..][..width];
        let weight = |at: usize| weights.get(at).copied().unwrap_or(0.0);
        let (a, b, c, [wa, wb, wc]) = (row(0), row(1), row(2), [weight(0), weight(1), weight(2)]);
        let kept = if group == 0 { 0.0 } else { 1.0 };
        for (sum, ((&a, &b), &c)) in out.iter_mut().zip(a.iter().zip(b).zip(c)) {
            *sum = kept * *sum + wa * f32::from(a) + wb * f32::from(b) + wc * f32::from(c);
        }
    }
}

#[inline(always)]
fn blend_words(taps: usize, starts: &[usize], weights: &[u64], words: &[u64], out: &mut [u64]) {
    const HALVES: u64 = 1 << 55 | 1 << 23;
    for (out, (&start, weights)) in out.iter_mut().zip(starts.iter().zip(weights.chunks_exact(taps))) {
        *out = HALVES;
        for (word, weight) in words[start..start + taps].iter().zip(weights) {
            *out = out.wrapping_add(word.wrapping_mul(*weight));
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
