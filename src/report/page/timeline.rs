//! Bins any number of frames and landmarks into a limited number of columns and rows.

use super::comparison::Comparison;
use crate::input::Pose;

/// Even, as columns merge in pairs.
const MAX_COLUMNS: usize = 800;
const MAX_ROWS: usize = 300;

/// A summary of consecutive frames.
#[derive(Debug, Clone, Default)]
pub struct Column {
    pub frames: usize,
    /// The number of frames whose ground truth is known.
    pub evaluated: usize,
    /// The number of frames that are near a landmark, but whose best-scored landmark is wrong.
    pub wrong: usize,
    /// The sum of the frames' best scores.
    pub score: f64,
    /// The sum of the evaluated frames' nearness to their nearest landmark.
    pub nearness: f64,
    /// The first pose.
    pub pose: Option<Pose>,
    /// The highest score in each row.
    pub scores: Vec<f32>,
    /// The highest true nearness in each row.
    pub truths: Vec<f32>,
}

impl Column {
    pub fn mean_score(&self) -> f64 {
        self.score / self.frames as f64
    }

    fn merged(mut self, next: &Self) -> Self {
        self.frames += next.frames;
        self.evaluated += next.evaluated;
        self.wrong += next.wrong;
        self.score += next.score;
        self.nearness += next.nearness;
        self.pose = self.pose.or(next.pose);
        let cells = self.scores.iter_mut().zip(&next.scores).chain(self.truths.iter_mut().zip(&next.truths));
        cells.for_each(|(cell, &other)| *cell = cell.max(other));
        self
    }
}

#[derive(Debug)]
pub struct Timeline {
    pub frames: usize,
    pub columns: Vec<Column>,
    pub frames_per_column: usize,
    pub landmarks_per_row: usize,
}

impl Timeline {
    pub fn new(landmarks: usize) -> Self {
        let landmarks_per_row = landmarks.div_ceil(MAX_ROWS);
        Self { frames: 0, columns: Vec::new(), frames_per_column: 1, landmarks_per_row }
    }

    pub fn add(&mut self, scores: &[f32], pose: Option<Pose>, comparison: Option<&Comparison>) {
        let highest = |values: &[f32]| values.iter().copied().fold(0.0, f32::max);
        let rows = |values: &[f32]| values.chunks(self.landmarks_per_row).map(highest).collect::<Vec<_>>();
        let scores = rows(scores);
        let mut column = Column {
            frames: 1,
            evaluated: comparison.is_some().into(),
            wrong: comparison.is_some_and(|it| it.is_near && !it.is_right).into(),
            score: highest(&scores).into(),
            nearness: comparison.map_or(0.0, |it| it.nearest.nearness.into()),
            pose,
            truths: comparison.map_or_else(|| vec![0.0; scores.len()], |it| rows(&it.nearness)),
            scores,
        };
        if self.frames == MAX_COLUMNS * self.frames_per_column {
            let pairs = self.columns.as_chunks().0.iter();
            self.columns = pairs.map(|[first, second]| first.clone().merged(second)).collect();
            self.frames_per_column *= 2;
        }
        if let Some(unfilled) = self.columns.pop_if(|last| last.frames < self.frames_per_column) {
            column = unfilled.merged(&column);
        }
        self.columns.push(column);
        self.frames += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_cell_holds_the_highest_score_of_its_frames_and_landmarks() {
        let mut random = fastrand::Rng::with_seed(1);
        for (frames, landmarks) in [(1, 1), (800, 300), (801, 301), (3333, 7)] {
            let scores: Vec<Vec<f32>> =
                (0..frames).map(|_| (0..landmarks).map(|_| random.f32()).collect()).collect();
            let mut timeline = Timeline::new(landmarks);
            scores.iter().for_each(|frame| timeline.add(frame, None, None));
            let (across, down) = (timeline.frames_per_column, timeline.landmarks_per_row);
            let mut naive = vec![vec![0.0_f32; landmarks.div_ceil(down)]; scores.len().div_ceil(across)];
            for (frame, scores) in scores.iter().enumerate() {
                for (landmark, &score) in scores.iter().enumerate() {
                    let cell = &mut naive[frame / across][landmark / down];
                    *cell = cell.max(score);
                }
            }
            assert!(naive.len() <= MAX_COLUMNS && naive[0].len() <= MAX_ROWS);
            assert!(timeline.columns.iter().map(|column| &column.scores).eq(&naive));
        }
    }
}
