//! A run's scores, summed up as the times that it came near each landmark.

use std::io::{self, Write};

use super::output::{Cell, Format, Table};

const COLUMNS: [&str; 8] =
    ["run", "landmark", "first_frame", "best_frame", "last_frame", "start", "end", "score"];

/// A visit goes on while the score stays above this share of the threshold, so that one poor frame does not split it.
const HOLD: f32 = 0.5;

/// One stay near a landmark.
#[derive(Clone, Copy)]
pub struct Visit {
    pub landmark: usize,
    /// The first and the last frame above the threshold, and their times.
    first: usize,
    last: usize,
    start: Option<f64>,
    end: Option<f64>,
    /// The frame of the closest approach, and its score.
    best: usize,
    score: f32,
}

/// Finds the visits of one run, frame by frame.
pub struct Visits {
    threshold: f32,
    open: Vec<Option<Visit>>,
    ended: Vec<Visit>,
}

impl Visits {
    pub fn new(threshold: f32) -> Self {
        Self { threshold, open: Vec::new(), ended: Vec::new() }
    }

    pub fn add(&mut self, frame: usize, time: Option<f64>, scores: &[f32]) {
        self.open.resize(scores.len(), None);
        for (landmark, (open, &score)) in self.open.iter_mut().zip(scores).enumerate() {
            if score > self.threshold {
                let new =
                    Visit { landmark, first: frame, last: frame, start: time, end: time, best: frame, score };
                let visit = open.get_or_insert(new);
                (visit.last, visit.end) = (frame, time);
                if score > visit.score {
                    (visit.best, visit.score) = (frame, score);
                }
            } else if score <= HOLD * self.threshold && open.is_some() {
                self.ended.extend(open.take());
            }
        }
    }

    /// The visits, in order of arrival.
    pub fn finish(mut self) -> Vec<Visit> {
        self.ended.extend(self.open.into_iter().flatten());
        self.ended.sort_by_key(|visit| (visit.first, visit.landmark));
        self.ended
    }
}

/// `runs` has each one's name and visits.
pub fn write(out: &mut dyn Write, runs: &[(String, Vec<Visit>)], landmarks: &[&str]) -> io::Result<()> {
    let mut table = Table::new(out, Format::Csv, &COLUMNS);
    for (run, visits) in runs {
        for it in visits {
            let names = [run.as_str(), landmarks[it.landmark]].map(|name| Cell::Text(Some(name)));
            let (frames, times) =
                ([it.first, it.best, it.last].map(Cell::Count), [it.start, it.end].map(Cell::Exact));
            table.row([&names[..], &frames, &times, &[Cell::Score(it.score)]].concat())?;
        }
    }
    table.flush()
}

#[test]
fn a_dip_does_not_split_a_visit_but_leaving_does() {
    let mut visits = Visits::new(0.5);
    for (frame, score) in [0.3, 0.6, 0.4, 0.9, 0.7, 0.3, 0.1, 0.8].into_iter().enumerate() {
        visits.add(frame, None, &[0.0, score]);
    }
    let found = visits.finish().into_iter().map(|it| (it.landmark, it.first, it.best, it.last, it.score));
    assert_eq!(Vec::from_iter(found), [(1, 1, 3, 4, 0.9), (1, 7, 7, 7, 0.8)]);
}
