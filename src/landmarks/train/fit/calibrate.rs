//! The calibration that gives an exam's frames the least squared error.

use super::exam::Exam;
use crate::input::Sensor;
use crate::landmarks::lookup::Evidence;
use crate::landmarks::map::HORIZON;
use crate::landmarks::score::{Calibration, Contest, Reading};

/// How much a frame counts when it is made to look as if it were from a place never seen.
const UNSEEN_WEIGHT: f32 = 0.3;

const STEPS: usize = 9;

struct Question {
    evidence: Evidence,
    nearness: Vec<f32>,
    weight: f32,
}

pub(super) fn calibrate(
    exam: &Exam,
    evidence: &[Evidence],
    usual: Calibration,
    sensor: Sensor,
) -> Calibration {
    let questions = questions(exam, evidence, usual.reading);
    let mut contest = Contest::default();
    let mut error = |calibration: Calibration| {
        let of_one = |question: &Question| {
            let scores = calibration.scores(&question.evidence, &exam.map, &mut contest);
            question.weight
                * scores.iter().zip(&question.nearness).map(|(a, b)| (a - b) * (a - b)).sum::<f32>()
        };
        questions.iter().map(of_one).sum::<f32>()
    };
    // Light and viewpoint change between runs of a camera, and never within one. Its own run may only lower the threshold.
    // Its own run also shows a scanner few unseen rooms, so that threshold has a floor.
    let may_be_bolder = exam.is_second_run || sensor != Sensor::Camera;
    let (gains, thresholds) = match usual.reading {
        Reading::Direct => ((0.8, 3.0), (0.0, if may_be_bolder { 0.4 } else { 0.1 })),
        Reading::Absolute => ((8.0, 18.0), (if exam.is_second_run { 0.4 } else { 0.55 }, 0.75)),
        Reading::Relative if may_be_bolder => ((1.0, 5.0), (0.0, 4.0)),
        Reading::Relative => ((usual.gain, usual.gain), (0.0, usual.threshold)),
    };
    let along = |(low, high): (f32, f32)| {
        (0..STEPS).map(move |step| low + (high - low) * step as f32 / (STEPS - 1) as f32)
    };
    let mut best = (error(usual), usual);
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

/// Each frame as it is, and again with the places around it silenced, where the right answer is elsewhere.
fn questions(exam: &Exam, evidence: &[Evidence], reading: Reading) -> Vec<Question> {
    let (places, mut questions) = (exam.map.places(), Vec::new());
    for (lesson, evidence) in
        exam.asked.iter().zip(evidence).filter(|(_, evidence)| !evidence.raws.is_empty())
    {
        let around: Vec<_> =
            exam.map.distances(&lesson.whereabouts).filter(|(_, apart)| *apart < HORIZON).collect();
        let mut nearness = vec![0.0; places];
        around.iter().for_each(|&(place, apart)| nearness[place] = (1.0 - apart).max(0.0) as f32);
        questions.push(Question { evidence: evidence.clone(), nearness, weight: 1.0 });

        if reading != Reading::Direct && 2 * around.len() < places {
            let (mut unseen, mut sorted) = (evidence.clone(), evidence.raws.clone());
            let median = *sorted.select_nth_unstable_by(places / 2, f32::total_cmp).1;
            around.iter().for_each(|&(place, _)| unseen.raws[place] = median);
            questions.push(Question { evidence: unseen, nearness: vec![0.0; places], weight: UNSEEN_WEIGHT });
        }
    }
    questions
}
