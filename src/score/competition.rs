//! Raw scores to scores.
//!
//! The places compete in a softmax, and share the probability that the frame is on the map at all. A landmark's score
//! is its expected nearness under those probabilities.

use super::estimate::Estimate;
use crate::map::Map;
use crate::model::{Calibration, Mode, OnMap, by_chance};
use crate::tables::{Lookup, Sample, count_places, sum_over_map};

/// Places less likely than this change no printed score.
const NEGLIGIBLE: f32 = 1e-7;

impl Calibration {
    /// Fills in the estimate's posterior and scores from its raw scores.
    pub fn apply(&self, estimate: &mut Estimate, map: &Map) {
        let Estimate { lookup, posterior, on_map, scores, .. } = estimate;
        let Lookup { raws, agreements, sample, cosine, correlation, unfamiliarity, .. } = &*lookup;
        let penalty = self.unfamiliar_margin * unfamiliarity;
        scores.clear();
        scores.resize(map.layout.landmarks.len(), 0.0);
        posterior.clear();
        if self.mode == Mode::Direct || raws.is_empty() {
            *on_map = f32::from(!raws.is_empty());
            for (at, raw) in raws.iter().enumerate() {
                scores
                    .get_mut(lookup.place(at))
                    .into_iter()
                    .for_each(|it| *it = self.nearness(raw - penalty));
            }
            return;
        }
        posterior.extend(raws);
        if self.mode == Mode::Relative {
            standardise_over_map(posterior, *sample);
        }
        // Taking away the greatest keeps the exponentials finite.
        let top = posterior.iter().copied().fold(f32::MIN, f32::max);
        posterior.iter_mut().for_each(|level| *level = (self.gain * (*level - top)).exp());
        let (total, OnMap { bias, all, best, boxes }) =
            (sum_over_map(posterior, *sample, |it| it), self.on_map);
        let log_odds = bias + (all + best) * self.gain * (top - self.threshold - penalty) + all * total.ln();
        let agreement = agreements.iter().copied().reduce(f32::max);
        let log_odds = log_odds + agreement.map_or(0.0, |it| boxes.0 * ((it + f32::EPSILON) / boxes.1).ln());
        *on_map = (1.0 + (-log_odds).min(60.0).exp()).recip();
        for (at, probability) in posterior.iter_mut().enumerate() {
            let near = if *probability > NEGLIGIBLE { map.landmarks_near(lookup.place(at)) } else { &[] };
            *probability *= *on_map / total;
            for &(landmark, nearness) in near {
                let score = &mut scores[landmark as usize];
                *score = (*score + *probability * nearness).min(1.0);
            }
        }
        if let Some(limit) = self.limit {
            let limit = limit.at(*cosine, *correlation, top - by_chance(count_places(raws, *sample)));
            let factor = limit / scores.iter().copied().fold(limit, f32::max);
            scores.iter_mut().chain(posterior).chain([on_map]).for_each(|it| *it *= factor);
        }
    }
}

/// Shifts and scales to a mean of 0 and a standard deviation of 1.
pub(crate) fn standardise(values: &mut [f32]) {
    standardise_over_map(values, None);
}

pub(crate) fn standardise_over_map(values: &mut [f32], sample: Option<Sample>) {
    let count = count_places(values, sample);
    let mean = sum_over_map(values, sample, |value| value) / count;
    let variance = sum_over_map(values, sample, |value| (value - mean) * (value - mean)) / count;
    let scale = variance.sqrt().max(1e-6).recip();
    values.iter_mut().for_each(|value| *value = (*value - mean) * scale);
}

#[test]
fn a_clear_scan_scores_as_high_in_a_large_map_as_in_a_small_one() {
    use crate::extract::{Search, Stage};
    use crate::input::{Frame, Pose, Scan};
    let stage =
        Stage::for_frame(&Default::default(), &Frame::Scan(Scan::new(0.0, 0.02, vec![1.0; 90]).unwrap()))
            .unwrap();
    let [small, large] = [500, 20_000].map(|places| {
        let poses = Vec::from_iter((0..places).map(|at| Pose::at(f64::from(at), 0.0, 0.0)));
        let (map, mut estimate) =
            (Map::of_positions(&poses, 1.0, crate::map::GroundPlane::XY).unwrap(), Estimate::default());
        estimate.lookup.raws = (0..places).map(|at| if at == 0 { 0.8 } else { -0.1 }).collect();
        Calibration::default_for(Search::Headings, &stage, &map).apply(&mut estimate, &map);
        estimate.scores[0]
    });
    assert!(small > 0.7 && large >= small, "{small} and {large}");
}
