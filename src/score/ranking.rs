//! The landmarks that score best.

use std::cmp::Ordering;

use crate::input::Landmark;
use crate::model::Model;

const CHUNK: usize = 64;

/// A landmark, with its score on one frame.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Match<'a> {
    /// Its position in [`Model::landmarks`].
    pub index: usize,
    /// The landmark.
    pub landmark: &'a Landmark,
    /// From 0 to 1.
    pub score: f32,
}

impl Model {
    /// The landmark with the highest of a frame's `scores`; of equals, the first. `None` if no score is above 0.
    pub fn best(&self, scores: &[f32]) -> Option<Match<'_>> {
        self.matches(0, scores).min_by(best_first).filter(|best| best.score > 0.0)
    }

    /// The `count` landmarks with the highest of a frame's `scores`, best first, however low those are.
    pub fn top(&self, scores: &[f32], count: usize) -> Vec<Match<'_>> {
        let keep_best = |matches: &mut Vec<Match>| {
            let next =
                (count < matches.len()).then(|| matches.select_nth_unstable_by(count, best_first).1.score);
            matches.truncate(count);
            next
        };
        // Most of a large model's landmarks are passed over, a chunk at a time.
        let (mut matches, mut floor) = (Vec::new(), None);
        for (first, chunk) in (0..).step_by(CHUNK).zip(scores.chunks(CHUNK)) {
            if floor.is_none_or(|floor| chunk.iter().fold(false, |any, &score| any | (score > floor))) {
                matches.extend(self.matches(first, chunk));
                if matches.len() / 2 > count {
                    floor = keep_best(&mut matches);
                }
            }
        }
        keep_best(&mut matches);
        matches.sort_unstable_by(best_first);
        matches
    }

    /// For the scores of the landmarks from the `first`.
    fn matches<'a>(&'a self, first: usize, scores: &[f32]) -> impl Iterator<Item = Match<'a>> {
        let scored = (first..).zip(self.landmarks().iter().skip(first).zip(scores));
        scored.map(|(index, (landmark, &score))| Match { index, landmark, score })
    }
}

fn best_first(a: &Match, b: &Match) -> Ordering {
    b.score.total_cmp(&a.score).then(a.index.cmp(&b.index))
}
