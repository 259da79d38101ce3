//! How each landmark did when the robot passed it.

use std::collections::BTreeMap;

/// The best score counts as an answer from this level up.
const LEAST_SCORE: f32 = 0.3;

/// How one landmark did. A pass is a stretch of frames that are within the tolerance of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct Passes {
    /// The times that it was passed.
    pub passed: usize,
    /// The passes in which a frame's best-scored landmark was right, with a score of at least 0.3.
    pub found: usize,
    /// The index of the landmark, over a radius away, that most often scored best in its place.
    pub confused_with: Option<usize>,
    /// The frames on which that one did.
    pub confusions: usize,
}

impl Passes {
    /// Whether it was missed more often than it was found, so that the robot should be driven there again.
    pub fn is_stale(&self) -> bool {
        2 * self.found < self.passed
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct PassCounts {
    landmarks: BTreeMap<usize, Passes>,
    /// The landmarks that the last frame was passing, and whether each is found yet.
    passing: BTreeMap<usize, bool>,
    /// The frames for each pair of a landmark and the one that was taken for it.
    confusions: BTreeMap<(usize, usize), usize>,
}

impl PassCounts {
    /// `distances` are in radii, and `limit` is the tolerance.
    pub fn add(&mut self, distances: &[f64], limit: f64, best: Option<(usize, f32)>) {
        let best = best.filter(|(_, score)| *score >= LEAST_SCORE).map(|(landmark, _)| landmark);
        let is_right = best.is_some_and(|best| distances[best] <= limit);
        let before = std::mem::take(&mut self.passing);
        for landmark in (0..distances.len()).filter(|&landmark| distances[landmark] <= limit) {
            let (passes, was_found) = (self.landmarks.entry(landmark).or_default(), before.get(&landmark));
            passes.passed += usize::from(was_found.is_none());
            passes.found += usize::from(is_right && was_found != Some(&true));
            self.passing.insert(landmark, is_right || was_found == Some(&true));
            if let Some(other) = best.filter(|&best| distances[best] > limit.max(1.0)) {
                let frames = self.confusions.entry((landmark, other)).or_default();
                *frames += 1;
                if *frames > passes.confusions {
                    (passes.confused_with, passes.confusions) = (Some(other), *frames);
                }
            }
        }
    }

    pub fn end_run(&mut self) {
        self.passing.clear();
    }

    pub fn of(&self, landmark: usize) -> Passes {
        self.landmarks.get(&landmark).copied().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_counts_once_and_a_weak_answer_is_none() {
        let (mut counts, near, far) = (PassCounts::default(), [0.1, 3.0], [3.0, 3.0]);
        for (distances, best) in
            [(near, (1, 0.9)), (near, (0, 0.9)), (near, (0, 0.9)), (far, (0, 0.9)), (near, (0, 0.2))]
        {
            counts.add(&distances, 0.5, Some(best));
        }
        assert_eq!(counts.of(0), Passes { passed: 2, found: 1, confused_with: Some(1), confusions: 1 });
        assert!(!counts.of(0).is_stale() && !counts.of(1).is_stale());
        counts.end_run();
        counts.add(&near, 0.5, None);
        assert!(counts.of(0).passed == 3 && counts.of(0).is_stale());
    }
}
