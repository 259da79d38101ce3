//! The few frames that were scored worst, each with a picture.

use std::io;

use html_escape::encode_text;

use super::comparison::{Candidate, Comparison};
use super::thumbnail;
use crate::input::{Landmark, Record};
use crate::train::TrainingFrames;

const MAX_MISTAKES: usize = 6;
/// A frame whose scores are this close to the true nearness is not listed, even if the wrong landmark scored
/// highest.
const SCORE_TOLERANCE: f32 = 0.1;

#[derive(Debug)]
struct Mistake {
    run: String,
    record: Record,
    best: Candidate,
    nearest: Candidate,
    error: f32,
}

/// The worst mistakes so far, with the largest error first.
#[derive(Debug, Default)]
pub struct Mistakes(Vec<Mistake>);

impl Mistakes {
    pub fn consider(&mut self, run: &str, record: Record, comparison: &Comparison) {
        let Comparison { best, nearest, is_right, .. } = *comparison;
        let error = (best.score - best.nearness).max(nearest.nearness - nearest.score);
        // Consecutive frames often make the same mistake, so only the worst of them is kept.
        let is_same = |other: &Mistake| {
            other.best.landmark == best.landmark
                || (other.nearest.landmark == nearest.landmark
                    && nearest.nearness.min(other.nearest.nearness) > 0.0)
        };
        if is_right
            || error <= SCORE_TOLERANCE
            || self.0.iter().any(|other| is_same(other) && other.error >= error)
        {
            return;
        }
        self.0.retain(|other| !is_same(other));
        let rank = self.0.partition_point(|other| other.error >= error);
        self.0.insert(rank, Mistake { run: run.into(), record, best, nearest, error });
        self.0.truncate(MAX_MISTAKES);
    }

    pub fn cards(&self, landmarks: &[Landmark], training: &TrainingFrames) -> io::Result<String> {
        let cards = self.0.iter().map(|mistake| mistake.card(landmarks, training));
        Ok(thumbnail::cards(cards.collect::<io::Result<_>>()?))
    }
}

impl Mistake {
    fn card(&self, landmarks: &[Landmark], training: &TrainingFrames) -> io::Result<String> {
        let taken_for = training.of_landmark(self.best.landmark).filter(|_| self.best.score > 0.0);
        let row = |role: &str, candidate: Candidate, strength: f32| {
            if strength <= 0.0 {
                return format!("<tr><th>{role}<td>none<td><td>");
            }
            let name = encode_text(&landmarks[candidate.landmark].name);
            format!("<tr><th>{role}<td>{name}<td>{:.2}<td>{:.2}", candidate.score, candidate.nearness)
        };
        let best = row("best scored", self.best, self.best.score);
        let nearest = row("nearest", self.nearest, self.nearest.nearness);
        let table = format!("<table><tr><th><th>landmark<th>score<th>truth{best}{nearest}</table>");
        thumbnail::card(&self.run, &self.record, taken_for, &table)
    }
}
