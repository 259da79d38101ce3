//! A run's scores, summed up as the times that it came near each landmark.

use std::io::{self, Write};

use nearmark::input::Landmark;

use crate::cli::output::csv_text;

/// A visit goes on while the score stays above this share of the threshold, so that one poor frame does not split it.
const HOLD: f32 = 0.5;

/// A frame's number, and its time if it has one.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Moment {
    /// Counted from 0.
    frame: usize,
    /// Seconds.
    time: Option<f64>,
}

/// One stay near a landmark.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Visit {
    /// The index of the landmark.
    pub landmark: usize,
    /// The first frame above the threshold.
    first: Moment,
    /// The closest approach.
    best: Moment,
    /// The last frame above the threshold.
    last: Moment,
    /// The score at the closest approach.
    score: f32,
}

/// Finds the [`Visit`]s of one run, frame by frame.
#[derive(Debug, Clone)]
pub struct Visits {
    threshold: f32,
    open: Vec<Option<Visit>>,
    ended: Vec<Visit>,
}

impl Visits {
    /// A visit starts when a score passes `threshold`, and ends when it falls to half of that.
    pub fn new(threshold: f32) -> Self {
        Self { threshold, open: Vec::new(), ended: Vec::new() }
    }

    /// Takes the next frame's scores.
    pub fn add(&mut self, frame: usize, time: Option<f64>, scores: &[f32]) {
        let now = Moment { frame, time };
        self.open.resize(self.open.len().max(scores.len()), None);
        for (landmark, (open, &score)) in self.open.iter_mut().zip(scores).enumerate() {
            if score > self.threshold {
                let visit = open.get_or_insert(Visit { landmark, first: now, best: now, last: now, score });
                visit.last = now;
                if score > visit.score {
                    (visit.best, visit.score) = (now, score);
                }
            } else if score <= HOLD * self.threshold && open.is_some() {
                self.ended.extend(open.take());
            }
        }
    }

    /// The visits, in order of arrival.
    pub fn finish(mut self) -> Vec<Visit> {
        self.ended.extend(self.open.into_iter().flatten());
        self.ended.sort_by_key(|visit| (visit.first.frame, visit.landmark));
        self.ended
    }
}

/// `runs` has each one's name and visits.
pub fn write(out: &mut dyn Write, runs: &[(String, Vec<Visit>)], landmarks: &[Landmark]) -> io::Result<()> {
    writeln!(out, "run,landmark,first_frame,best_frame,last_frame,start,end,score")?;
    for (run, visits) in runs {
        for Visit { landmark, first, best, last, score } in visits {
            let [run, landmark] = [run, &landmarks[*landmark].name].map(|name| csv_text(name));
            let [start, end] =
                [first, last].map(|it| it.time.map(|time| time.to_string()).unwrap_or_default());
            let [first, best, last] = [first, best, last].map(|it| it.frame);
            writeln!(out, "{run},{landmark},{first},{best},{last},{start},{end},{score:.6}")?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dip_does_not_split_a_visit_but_leaving_does() {
        let mut visits = Visits::new(0.5);
        for (frame, score) in [0.3, 0.6, 0.4, 0.9, 0.7, 0.3, 0.1, 0.8].into_iter().enumerate() {
            visits.add(frame, None, &[0.0, score]);
        }
        let summary = |visit: &Visit| {
            (visit.landmark, visit.first.frame, visit.best.frame, visit.last.frame, visit.score)
        };
        assert_eq!(
            visits.finish().iter().map(summary).collect::<Vec<_>>(),
            [(1, 1, 3, 4, 0.9), (1, 7, 7, 7, 0.8)]
        );
    }
}
