//! Locates stretches of a run of scans or clouds among the walls that the rest of it saw.

use rayon::prelude::*;

use super::wall_map::{Drawn, drawn, floors_of};
use crate::extract::{Extractor, Variation};
use crate::map::{Scale, Spread, TrainingFrame, placing, stretches};
use crate::model::{Model, WallMap};
use crate::score::Proposer;
use crate::track::{CLOSE, PoseHypothesis, PoseTracker, RIGHT, Tracking, prior};
use crate::verifier::{Case, Hypothesis};
use crate::walls::{Pose2, best_fits};

/// The run is cut into this many parts, and at most so many frames of each are located.
const PARTS: usize = 4;
const MOST_LOCATED: usize = 60;
/// The most stretches of a run that are used.
const LONGEST: usize = 4000;

/// Each part is held back in turn. Its frames are revisits or in unseen space, as a later run's will be. A single lap
/// has no revisits, so short stretches all along the run are held back too. The cases of those come second.
pub(super) fn cases(
    model: &Model,
    wall_map: &WallMap,
    frames: &[TrainingFrame],
    second_run: &[TrainingFrame],
) -> [Vec<Case>; 2] {
    // A part of a long run shows as much as the whole would, unless a second run may go anywhere in it.
    let frames = if second_run.is_empty() { &frames[..first_frames(model, frames)] } else { frames };
    let [own, second] = [frames, second_run].map(|it| drawn(wall_map, model.stage(), &model.parts.map, it));
    if !second.is_empty() {
        return [located(model, wall_map, own.iter().collect(), second.iter().collect()), Vec::new()];
    }
    let with = |is_held: &dyn Fn(usize) -> bool| {
        let (held, known): (Vec<_>, Vec<_>) = (0..own.len()).partition(|&at| is_held(at));
        let [known, held] = [known, held].map(|it| Vec::from_iter(it.into_iter().map(|at| &own[at])));
        located(model, wall_map, known, held)
    };
    let mut driven = vec![0.0];
    own.array_windows().for_each(|[a, b]| {
        driven.push(driven[driven.len() - 1] + a.pose.apart(b.pose, wall_map.radius).min(1.0))
    });
    rayon::join(
        || (0..PARTS).into_par_iter().flat_map(|part| with(&|at| at * PARTS / own.len() == part)).collect(),
        || with(&|at| driven[at] as usize % PARTS == 1),
    )
    .into()
}

/// How many frames the run takes for its first [`LONGEST`] stretches.
fn first_frames(model: &Model, frames: &[TrainingFrame]) -> usize {
    stretches(frames, model.parts.map.layout.scale).take(LONGEST).map(<[_]>::len).sum()
}

/// Cases in small maps, such as a mapper starts with: the rest of the run is located in a short part of it.
pub(super) fn in_small_maps(model: &Model, wall_map: &WallMap, frames: &[TrainingFrame]) -> Vec<Case> {
    let own = drawn(wall_map, model.stage(), &model.parts.map, frames);
    let length = own.len().div_ceil(4 * PARTS).max(1);
    let parts = own.chunks(length).zip(0..).step_by(PARTS + 1);
    let case = |(known, part): (&[Drawn], usize)| {
        let others = own.chunks(length).zip(0..).filter(|it| it.1 != part).flat_map(|it| it.0);
        located(model, wall_map, known.iter().collect(), others.collect())
    };
    parts.flat_map(case).collect()
}

fn located(model: &Model, whole: &WallMap, known: Vec<&Drawn>, held: Vec<&Drawn>) -> Vec<Case> {
    let (parts, radius) = (&*model.parts, whole.radius);
    let rest = WallMap {
        floors: floors_of(whole, known.iter().copied()),
        floor_of: whole.floor_of.clone(),
        all_round: None,
        ..*whole
    };
    let mut path = Spread::new(Scale { radius, turn: None }, placing::SPACING, []);
    known.iter().for_each(|it| _ = path.push(whole.charted(it.floor, it.pose.at)));
    let is_known = |floor: usize, pose: Pose2| path.first_near(&whole.charted(floor, pose.at)).is_some();
    // The learner has seen the held frames, so it may propose only the places that the rest would have started.
    let wanted = Vec::from_iter(
        parts
            .map
            .poses
            .iter()
            .zip(&whole.floor_of)
            .map(|(pose, &floor)| is_known(floor, whole.sensor_at(pose))),
    );

    let places = wanted.iter().filter(|it| **it).count();
    let tracking =
        Tracking { ranging: whole.ranging, radius, weights: &prior(whole.ranging).weights, places };
    let start = || (Extractor::new(model.stage().clone()), Proposer::new(whole));
    let case = |(extractor, proposer): &mut (Extractor, Proposer), truth: &&Drawn| {
        let seen = (extractor.points(&truth.frame.signal, Variation::default()), &truth.outline);
        let fits = best_fits(
            &mut &rest,
            &truth.outline,
            &proposer.propose(parts, whole, seen, &|place| wanted[place]),
        );
        let hypothesis = |it: PoseHypothesis| {
            let is_within = |(radii, radians): (f64, f64)| {
                it.region == truth.floor && it.pose.is_within(radii * radius, radians, truth.pose)
            };
            Hypothesis { is_right: is_within(RIGHT), is_close: is_within(CLOSE), measures: it.measures }
        };
        let hypotheses = PoseTracker::alone(&mut &rest, tracking, &fits).hypotheses;
        Case {
            hypotheses: hypotheses.into_iter().map(hypothesis).collect(),
            is_revisit: is_known(truth.floor, truth.pose),
        }
    };
    held.par_iter().step_by(held.len().div_ceil(MOST_LOCATED).max(1)).map_init(start, case).collect()
}
