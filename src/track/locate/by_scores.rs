//! A pose between the places that a frame is likely to be from, and the verifier's confidence in it.

use std::sync::LazyLock;

use rustfft::num_complex::Complex64;

use crate::input::{Pose, Sensor};
use crate::map::{HORIZON, SPACING};
use crate::model::{Mode, Model, by_chance};
use crate::score::{Estimate, standardise_over_map};
use crate::track::fix::Fix;
use crate::track::route::RouteFilter;
use crate::verifier::{Case, Hypothesis, Prior, chances, log_odds};

/// The error that is left when one place is certain, in radii and in radians.
const LEAST_ERROR: (f64, f64) = (0.2, 0.15);

/// The verifier's priors for this model's sensor: for a frame alone, and along a route.
pub(crate) fn priors(model: &Model) -> &'static [Prior; 2] {
    macro_rules! both {
        ($name:literal) => {
            [
                include_str!(concat!("../../verifier/priors/", $name, ".json")),
                include_str!(concat!("../../verifier/priors/", $name, "-route.json")),
            ]
        };
    }
    static PRIORS: LazyLock<[[Prior; 2]; 5]> = LazyLock::new(|| {
        [both!("boxes"), both!("picture"), both!("ping"), both!("ring"), both!("echoes")]
            .map(|it| it.map(Prior::from_json))
    });
    let [boxes, picture, ping, ring, other] = &*PRIORS;
    match (model.parts.settings.calibration.mode, model.stage().sensor()) {
        (Mode::Relative, _) if model.parts.boxes.is_some() => boxes,
        (Mode::Relative, Sensor::Camera) => picture,
        (Mode::Relative, _) => ping,
        (_, Sensor::Laser) if model.stage().tuning().is_sparse => ring,
        _ => other,
    }
}

/// With a `route`, which has taken in this frame, earlier frames count too.
pub(super) fn best(model: &Model, estimate: &Estimate, route: Option<&RouteFilter>) -> Option<Fix> {
    let [alone, along_route] = priors(model);
    let weights = if route.is_some() { &along_route.weights } else { model.parts.settings.weights(alone) };
    let all = hypotheses(model, estimate, route);
    let chances = chances(all.iter().map(|(_, measures)| log_odds(weights, measures)));
    let fixes = all.into_iter().zip(chances).map(|((fix, _), confidence)| Fix { confidence, ..fix });
    fixes.max_by(|a, b| a.confidence.total_cmp(&b.confidence))
}

/// What the verifier learns from. A frame with no `truth` is from a place that the map lacks.
pub(crate) fn case(
    model: &Model,
    estimate: &Estimate,
    route: Option<&RouteFilter>,
    truth: Option<&Pose>,
) -> Case {
    let is_within =
        |radii: f64, pose: &Pose| truth.is_some_and(|it| it.distance(pose) <= radii * model.radius());
    let judged = |(Fix { pose, .. }, measures)| Hypothesis {
        measures,
        is_right: is_within(1.0, &pose),
        is_close: is_within(SPACING, &pose),
    };
    Case {
        hypotheses: hypotheses(model, estimate, route).into_iter().map(judged).collect(),
        is_revisit: model.parts.map.poses.iter().any(|pose| is_within(SPACING, pose)),
    }
}

/// The likeliest pose and its best rival, each with its measures.
fn hypotheses(model: &Model, estimate: &Estimate, route: Option<&RouteFilter>) -> Vec<(Fix, Vec<f64>)> {
    let (settings, map, lookup) = (&model.parts.settings, &model.parts.map, &estimate.lookup);
    let pose = |at: usize| &map.poses[lookup.place(at)];
    let own = if estimate.posterior.is_empty() { &estimate.scores } else { &estimate.posterior };
    // The frame's own places stand in as far as the filter has lost the robot.
    let stops = || route.into_iter().flat_map(RouteFilter::chances);
    let lost = (1.0 - stops().map(|it| it.1).sum::<f32>()).max(0.0);
    let own = own.iter().enumerate().map(|(at, &chance)| (pose(at), lost * chance));
    let mut weighed = Vec::from_iter(own.chain(stops()).filter(|_| !lookup.raws.is_empty()));
    let mut levels = lookup.raws.clone();
    standardise_over_map(&mut levels, lookup.sample);

    let mut by_tables = Vec::from_iter(lookup.raws.iter().zip(&lookup.agreements).map(|(raw, it)| raw - it));
    standardise_over_map(&mut by_tables, lookup.sample.filter(|_| !lookup.agreements.is_empty()));

    let next = || {
        let (&centre, _) = *weighed.iter().max_by(|a, b| a.1.total_cmp(&b.1)).filter(|best| best.1 > 0.0)?;
        let apart = |pose: &Pose| map.layout.scale.apart(pose, &centre);
        let near = weighed.iter().filter(|it| apart(it.0) < 1.0).map(|&(pose, it)| (pose, f64::from(it)));
        let fix = mean(model, &Vec::from_iter(near));
        weighed.retain(|it| apart(it.0) >= HORIZON);

        // A true match raises the places on each side too, so their levels are summed as a matched filter sums them.
        let (mut sum, mut squares, mut closest) = (0.0, f64::MIN_POSITIVE, Vec::new());
        for (at, &level) in levels.iter().enumerate() {
            let nearness = (1.0 - apart(pose(at))).max(0.0);
            (sum, squares) = (sum + nearness * f64::from(level), squares + nearness * nearness);
            closest.extend((nearness > 1.0 - SPACING).then_some(at));
        }
        let best =
            |values: &[f32]| closest.iter().filter_map(|&at| values.get(at).copied()).fold(0.0, f32::max);
        let raw = settings.calibration.nearness(best(&lookup.raws)) - best(&lookup.agreements);
        let mut alone = vec![1.0, sum / squares.sqrt(), raw.into()];
        if !lookup.agreements.is_empty() {
            // Chance gives a higher level in a larger map.
            alone[1] -= f64::from(by_chance(map.places() as f32));
            alone.push(f64::from(best(&lookup.agreements)).sqrt());
            // The tables make other mistakes than the boxes, so they must stand out by themselves too.
            alone.push(f64::from(best(&by_tables) - by_chance(map.places() as f32)));
        }
        if route.is_none() {
            return Some((fix, alone));
        }
        let belief = f64::from(stops().filter(|it| apart(it.0) < 1.0).map(|it| it.1).sum::<f32>().min(1.0));
        let odds = (belief + 1e-6) / (1.0 - belief + 1e-6);
        Some((fix, vec![1.0, odds.ln(), log_odds(settings.weights(&priors(model)[0]), &alone)]))
    };
    std::iter::from_fn(next).take(2).collect()
}

/// The weighted mean of some poses, with no confidence yet.
fn mean(model: &Model, near: &[(&Pose, f64)]) -> Fix {
    let (layout, axes) = (&model.parts.map.layout, model.axes());
    let near = || near.iter().copied();
    let total: f64 = near().map(|(_, weight)| weight).sum();
    let mean =
        |value: &dyn Fn(&Pose) -> f64| near().map(|(pose, weight)| weight * value(pose)).sum::<f64>() / total;
    let position = [0, 1, 2].map(|axis| mean(&|pose| pose.position[axis]));
    let covariance = [0, 1].map(|row| {
        [0, 1].map(|column| {
            let (Some(&a), Some(&b)) = (axes.get(row), axes.get(column)) else { return 0.0 };
            let least = if a == b { (LEAST_ERROR.0 * layout.scale.radius).powi(2) } else { 0.0 };
            least + mean(&|pose| (pose.position[a] - position[a]) * (pose.position[b] - position[b]))
        })
    });
    let facing: Complex64 =
        near().filter_map(|(pose, weight)| Some(Complex64::from_polar(weight / total, pose.heading?))).sum();
    let heading = (layout.has_headings && facing.norm() > 0.0).then(|| facing.arg());
    let heading_variance = heading.map(|_| LEAST_ERROR.1.powi(2) - 2.0 * facing.norm().min(1.0).ln());
    Fix { pose: Pose { position, heading }, confidence: 0.0, covariance, heading_variance }
}
