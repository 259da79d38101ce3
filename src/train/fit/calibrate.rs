//! Finds the calibration that gives the held-out frames the least squared error.

use super::validation::ValidationSplit;
use crate::extract::Tuning;
use crate::model::{Calibration, Mode};
use crate::score::Estimate;

/// How much a frame counts when it is made to look as if it were from a place never seen.
const UNSEEN_WEIGHT: f32 = 0.3;

const STEPS: usize = 9;

struct Case {
    estimate: Estimate,
    nearness: Vec<f32>,
    weight: f32,
}

pub(super) fn calibrate(
    split: &ValidationSplit,
    estimates: &[Estimate],
    default: Calibration,
    tuning: &Tuning,
) -> Calibration {
    let mut cases = cases(split, estimates, default.mode);
    let mut error = |calibration: Calibration| {
        let of_one = |case: &mut Case| {
            calibration.apply(&mut case.estimate, &split.map);
            let scores = &case.estimate.scores;
            case.weight * scores.iter().zip(&case.nearness).map(|(a, b)| (a - b) * (a - b)).sum::<f32>()
        };
        cases.iter_mut().map(of_one).sum::<f32>()
    };
    // If frames vary between runs, a threshold fitted on the training run would reject another run, so a relative
    // one stays, and a direct one may rise only a little.
    // The training run also has few unseen rooms for a scanner to reject, so an absolute threshold has a floor.
    let may_be_stricter = split.is_second_run || !tuning.varies_between_runs;
    let (gains, thresholds) = match default.mode {
        Mode::Direct => ((0.8, 3.0), (0.0, if may_be_stricter { 0.4 } else { 0.1 })),
        // A higher threshold would suit single frames, and make the route filter lose its place.
        Mode::Absolute if tuning.is_sparse => ((default.gain, 12.0), (default.threshold, default.threshold)),
        Mode::Absolute if split.is_second_run => ((5.5, 12.0), (0.5, 0.75)),
        Mode::Absolute => ((default.gain, default.gain), (default.threshold, 0.75)),
        Mode::Relative if may_be_stricter => ((1.0, 5.0), (0.0, 4.0)),
        Mode::Relative => return default,
    };
    let along = |(low, high): (f32, f32)| {
        (0..STEPS).map(move |step| low + (high - low) * step as f32 / (STEPS - 1) as f32)
    };
    let mut best = (error(default), default);
    for _ in 0..2 {
        let start = best.1;
        let by_threshold = along(thresholds).map(|threshold| Calibration { threshold, ..start });
        best = by_threshold.map(|it| (error(it), it)).fold(best, lesser);
        let start = best.1;
        best = along(gains)
            .map(|gain| Calibration { gain, ..start })
            .map(|it| (error(it), it))
            .fold(best, lesser);
    }
    best.1
}

fn lesser(a: (f32, Calibration), b: (f32, Calibration)) -> (f32, Calibration) {
    if b.0 < a.0 { b } else { a }
}

/// Each frame as it is, and again as if it were from an unseen place, whose right scores are all 0.
fn cases(split: &ValidationSplit, estimates: &[Estimate], mode: Mode) -> Vec<Case> {
    let (places, mut cases) = (split.map.places(), Vec::new());
    for (frame, estimate) in
        split.held_out.iter().zip(estimates).filter(|(_, estimate)| !estimate.lookup.raws.is_empty())
    {
        let mut nearness = vec![0.0; places];
        for (place, apart) in split.map.distances(&frame.location) {
            nearness[place] = (1.0 - apart).max(0.0) as f32;
        }
        cases.push(Case { estimate: estimate.clone(), nearness, weight: 1.0 });
        if let Some(estimate) = split.as_unseen(frame, estimate).filter(|_| mode != Mode::Direct) {
            cases.push(Case { estimate, nearness: vec![0.0; places], weight: UNSEEN_WEIGHT });
        }
    }
    cases
}
