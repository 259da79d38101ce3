//! The notes and warnings that training gives the user.

use std::collections::BTreeSet;

use super::measure;
use crate::error::{Error, require};
use crate::eval::Measures;
use crate::extract::Tuning;
use crate::input::Pose;
use crate::map::{Basis, Layout, Map, TrainingFrame};
use crate::model::{Config, Model};
use crate::score::Estimate;
use crate::tables::Scope;
use crate::verifier::Outcomes;
use crate::words::counted;

/// Landmarks named in one warning.
const MOST_NAMED: usize = 8;

/// A landmark whose frames' nearness adds up to less than this has about one frame.
const BARELY_SEEN: f64 = 1.2;

/// The share of a landmark's own raw score at which a distant place is mistaken for it.
const ALIKE: f32 = 0.8;

/// Landmarks checked for look-alikes. Each takes as long as scoring a frame.
const MOST_CHECKED: usize = 200;

const OTHER_AXES: &str =
    "check that the landmarks and the runs share their axes and units, or raise the option `radius`";
const NO_POSES: &str =
    "the run has no poses, so its frames stand at x = 0, 1, 2 and so on; give the option `poses`";

/// Says how the landmarks were placed, and how large they are.
pub(crate) fn choices(map: &Map, frames: usize) -> String {
    let Layout { basis, scale, every, landmarks, has_headings, .. } = &map.layout;
    let mut said = format!(
        "learned {} from {frames} frames with {}",
        counted(landmarks.len(), "landmark"),
        basis.name()
    );
    let unit = basis.unit();
    if let Some(every) = every {
        said += &format!(", one every {every} {unit}");
    }
    if *basis != Basis::Labels {
        said += &format!(", radius {} {unit}", scale.radius);
    }
    if *has_headings {
        said += &scale
            .turn
            .map_or(", any heading".into(), |turn| format!(", turn {:.0} degrees", turn.to_degrees()));
    }
    said
}

/// Warns of landmarks that few frames came near, and refuses if none came near any.
pub(crate) fn coverage(map: &Map, frames: &[TrainingFrame]) -> Result<Vec<String>, Error> {
    let mut seen = vec![0.0; map.places()];
    for (place, apart) in frames.iter().flat_map(|frame| map.distances(&frame.location)) {
        seen[place] += (1.0 - apart).max(0.0);
    }
    let those = |test: fn(f64) -> bool| -> Vec<String> {
        map.layout
            .landmarks
            .iter()
            .zip(&seen)
            .filter(|(_, seen)| test(**seen))
            .map(|(it, _)| it.name.clone())
            .collect()
    };
    let (unseen, barely_seen) = (those(|seen| seen == 0.0), those(|seen| seen > 0.0 && seen < BARELY_SEEN));
    require(unseen.len() < map.layout.landmarks.len(), || {
        let remedy = if map.layout.basis == Basis::Order { NO_POSES } else { OTHER_AXES };
        format!("no frame is near any landmark; {remedy}")
    })?;
    let warnings = [
        warning("no frame was near these landmarks, so they are not learned", &unseen),
        warning(
            "these landmarks were barely seen, so record more frames near them or raise the option `radius`",
            &barely_seen,
        ),
    ];
    Ok(warnings.into_iter().flatten().collect())
}

/// Warns of landmarks that seem to be meant for poses that the run does not have.
pub(crate) fn mismatch(map: &Map) -> Option<String> {
    let is_off_the_line = |pose: &Pose| pose.position[1..] != [0.0; 2];
    (map.layout.basis == Basis::Order && map.poses.iter().any(is_off_the_line))
        .then(|| format!("warning: the landmarks have a y or z, but {NO_POSES}"))
}

/// Warns of landmarks whose own training frames suit a distant place nearly as well.
pub(crate) fn look_alikes(
    model: &Model,
    frames: &[TrainingFrame],
    nearest: &[Option<usize>],
) -> Option<String> {
    let (map, landmarks) = (&model.parts.map, model.landmarks());

    let seen = (0..landmarks.len()).filter_map(|landmark| Some((landmark, &frames[nearest[landmark]?])));
    let (checked, samples): (Vec<usize>, Vec<&TrainingFrame>) =
        seen.step_by(landmarks.len().div_ceil(MOST_CHECKED)).unzip();
    let mut pairs = BTreeSet::new();
    let estimates = measure::look_up(model, &samples, Scope::Best(1, &[]));
    for ((own, frame), Estimate { lookup, .. }) in checked.into_iter().zip(&samples).zip(estimates) {
        let raws = || lookup.raws.iter().zip(0..).map(|(&raw, at)| (lookup.place(at), raw));
        let Some((_, level)) = raws().find(|it| it.0 == own) else { continue };
        let near = Vec::from_iter(map.distances(&frame.location).filter(|it| it.1 < 1.5).map(|it| it.0));
        let rival = raws().filter(|it| !near.contains(&it.0)).max_by(|a, b| a.1.total_cmp(&b.1));
        if let Some((rival, _)) = rival.filter(|it| it.1 > (ALIKE * level).max(0.1)) {
            pairs.insert((own.min(rival), own.max(rival).min(landmarks.len())));
        }
    }
    let name =
        |place: usize| landmarks.get(place).map_or("another part of the run", |landmark| &landmark.name);
    let pairs: Vec<String> = pairs.into_iter().map(|(a, b)| format!("{} and {}", name(a), name(b))).collect();
    warning("these look alike, and the option `route` can tell them apart where one frame cannot", &pairs)
}

/// Says which settings fitting moved from the usual.
pub(crate) fn changes(chosen: &Config, fitted: &Config) -> Option<String> {
    let ((extract, learner), mut said) = ((&fitted.extract, &fitted.learner), Vec::new());
    said.extend(
        extract.detail.filter(|_| chosen.extract.detail.is_none()).map(|it| format!("extract.detail = {it}")),
    );
    said.extend(
        learner
            .shapes
            .as_ref()
            .filter(|_| chosen.learner.shapes.is_none())
            .map(|it| format!("learner.shapes = {it:?}")),
    );
    said.extend(
        learner.step.filter(|_| chosen.learner.step.is_none()).map(|it| format!("learner.step = {it}")),
    );
    (!said.is_empty())
        .then(|| format!("these settings suit the frames better than the usual: {}", said.join(", ")))
}

/// Only a second run measures accuracy. Frames held out of the first have the same light and follow the same path.
pub(crate) fn accuracy(tuning: &Tuning, second_run: Option<Measures>, held_back: Option<Measures>) -> String {
    let figures = |it: Measures| {
        let [recall, precision, skill] = [it.recall, it.average_precision, it.skill]
            .map(|it| it.map_or("none".into(), |it| format!("{it:.2}")));
        format!("recall {recall}, average precision {precision}, skill {skill}")
    };
    let remedy = "measure accuracy on a second run, by evaluating the model or with the option `validate`";
    match (second_run, held_back) {
        (Some(it), None) => format!("measured on the validation run: {}", figures(it)),
        (Some(it), Some(_)) => {
            format!("measured on the validation run, which also chose the settings: {}", figures(it))
        }
        (None, Some(it)) => format!(
            "on held-back frames of the training run: {}; another run will score {}; {remedy}",
            figures(it),
            if tuning.is_sensitive_to_gaps { "differently" } else { "lower" }
        ),
        (None, None) => remedy.into(),
    }
}

fn warning(what: &str, names: &[String]) -> Option<String> {
    (!names.is_empty()).then(|| format!("warning: {what}: {}", listed(names)))
}

fn listed(names: &[String]) -> String {
    match names.split_at_checked(MOST_NAMED) {
        Some((named, rest)) if !rest.is_empty() => format!("{} and {} more", named.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

pub(super) fn expectation(expected: Outcomes) -> String {
    match expected.found < 0.25 {
        true => format!(
            "warning: it cannot locate most of its own run, so expect {expected}; \
             check that the frames and the poses agree"
        ),
        false => format!("expect {expected}"),
    }
}
