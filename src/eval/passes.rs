//! How each landmark did when the robot passed it.

use std::collections::BTreeMap;

use super::changes::changed_since;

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
    is_stale: bool,
}

impl Passes {
    /// Whether its latest passes all missed it while its neighbours were found, and more of them than chance explains.
    /// The robot should then be driven there again.
    pub fn is_stale(&self) -> bool {
        self.is_stale
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct PassCounts {
    landmarks: BTreeMap<usize, Passes>,
    /// The landmarks that the last frame was passing, and whether each is found yet.
    passing: BTreeMap<usize, bool>,
    /// The frames for each pair of a landmark and the one that was taken for it.
    confusions: BTreeMap<(usize, usize), usize>,
    /// For each landmark, whether each pass found it. A miss counts only between two finds in one run.
    histories: BTreeMap<usize, Vec<bool>>,
    /// The landmarks that were missed since this run's last find, if it has had one.
    missed: Option<Vec<usize>>,
}

impl PassCounts {
    /// `distances` are in radii, and `limit` is the tolerance.
    pub fn add(&mut self, distances: &[f64], limit: f64, best: Option<(usize, f32)>) {
        let best = best.filter(|(_, score)| *score >= LEAST_SCORE).map(|(landmark, _)| landmark);
        let is_right = best.is_some_and(|best| distances[best] <= limit);
        let before = std::mem::take(&mut self.passing);
        let left = before.iter().filter(|&(&landmark, &is_found)| !is_found && distances[landmark] > limit);
        self.missed.iter_mut().for_each(|missed| missed.extend(left.clone().map(|it| *it.0)));
        for landmark in is_right.then(|| self.missed.replace(Vec::new())).flatten().into_iter().flatten() {
            self.histories.entry(landmark).or_default().push(false);
        }
        for landmark in (0..distances.len()).filter(|&landmark| distances[landmark] <= limit) {
            let (passes, was_found) = (self.landmarks.entry(landmark).or_default(), before.get(&landmark));
            passes.passed += usize::from(was_found.is_none());
            if is_right && was_found != Some(&true) {
                passes.found += 1;
                self.histories.entry(landmark).or_default().push(true);
            }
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
        self.missed = None;
    }

    pub fn all(&self, landmarks: usize) -> Vec<Passes> {
        let histories = (0..landmarks).map(|it| self.histories.get(&it).cloned().unwrap_or_default());
        let passes = |(landmark, since): (usize, Option<usize>)| Passes {
            is_stale: since.is_some(),
            ..self.landmarks.get(&landmark).copied().unwrap_or_default()
        };
        changed_since(&Vec::from_iter(histories)).into_iter().enumerate().map(passes).collect()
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
        let expected = Passes { passed: 2, found: 1, confused_with: Some(1), confusions: 1, is_stale: false };
        assert_eq!(counts.all(2)[0], expected);
        counts.end_run();
        counts.add(&near, 0.5, None);
        assert_eq!(counts.all(2)[0].passed, 3);
    }

    #[test]
    fn a_late_change_is_stale_and_dark_runs_make_nothing_so() {
        let mut counts = PassCounts::default();
        for run in 0..12 {
            for at in 0..8 {
                let distances = Vec::from_iter((0..8).map(|landmark: usize| landmark.abs_diff(at) as f64));
                let is_found = run < 6 || run < 9 && at != 4;
                counts.add(&distances, 0.5, is_found.then_some((at, 0.9)));
            }
            counts.end_run();
        }
        assert_eq!(Vec::from_iter((0..8).filter(|&at| counts.all(8)[at].is_stale())), [4]);
    }
}
