//! Locates the held-out frames, which shows the verifier how alike this site's places look.

use super::validation::ValidationSplit;
use crate::input::Pose;
use crate::map::TrainingFrame;
use crate::model::{Calibration, Model};
use crate::score::Estimate;
use crate::tables::{Lookup, Scope};
use crate::track::{Fix, case, priors};
use crate::train::measure;
use crate::verifier::{Case, Outcomes};

/// The share of a held-out picture's raw scores that the same view keeps on another day.
const KEPT: f32 = 0.5;

/// Each held-out frame as it is, and again as if it were from an unseen place.
pub(super) fn cases(
    model: &Model,
    split: &ValidationSplit,
    estimates: &[Estimate],
    calibration: Calibration,
) -> Vec<Case> {
    let mut estimates = estimates.to_vec();
    if is_too_easy(model, split) {
        degrade(model, &split.held_out, &mut estimates);
    }
    let (mut cases, trained) = (Vec::new(), || split.training.iter().filter_map(|it| it.location.pose()));
    for (frame, estimate) in split.held_out.iter().zip(estimates) {
        // Where each place has one frame, holding that out leaves nothing to find.
        let is_seen = |pose: &&Pose| trained().any(|it| split.map.layout.scale.apart(it, pose) < 1.0);
        let Some(pose) = frame.location.pose().filter(is_seen) else { continue };
        let unseen = split.as_unseen(frame, &estimate).map(|it| (it, None));
        for (mut estimate, truth) in unseen.into_iter().chain([(estimate, Some(pose))]) {
            calibration.apply(&mut estimate, &split.map);
            cases.push(case(model, &estimate, None, truth));
        }
    }
    cases
}

/// The weights for this site, unless it is to keep the prior's, and what to expect of them.
pub(super) fn weights(
    model: &Model,
    split: &ValidationSplit,
    cases: &[Case],
) -> (Option<Vec<f64>>, Option<Outcomes>) {
    let [prior, _] = priors(model);
    // In one light, false matches are stronger too. Weights that suit them would reject most of another day's frames.
    let own = (!cases.is_empty() && !is_too_easy(model, split))
        .then(|| prior.updated(&Vec::from_iter(cases.iter().map(|case| (case, 1.0)))).weights);
    let expected = Outcomes::of(cases, own.as_ref().unwrap_or(&prior.weights), Fix::DEFAULT_MIN_CONFIDENCE);
    (own, (!cases.is_empty()).then_some(expected))
}

fn is_too_easy(model: &Model, split: &ValidationSplit) -> bool {
    model.stage().tuning().varies_between_runs && !split.is_second_run
}

/// A second lap differs more from the first than the first does from itself. So a part of each picture's match gives
/// way to that of the picture upside down, which has the site's kind of detail and is of no place.
fn degrade(model: &Model, frames: &[&TrainingFrame], estimates: &mut [Estimate]) {
    let mut turned = Vec::from_iter(frames.iter().copied().cloned());
    turned.iter_mut().for_each(|frame| frame.signal.bytes.reverse());
    for (estimate, turned) in
        estimates.iter_mut().zip(measure::look_up(model, &Vec::from_iter(&turned), Scope::All))
    {
        let (Lookup { raws, agreements, .. }, turned) = (&mut estimate.lookup, turned.lookup);
        let others = [turned.raws, turned.agreements].concat();
        for (raw, other) in [raws, agreements].into_iter().flatten().zip(others) {
            *raw = KEPT * *raw + (1.0 - KEPT * KEPT).sqrt() * other;
        }
    }
}
