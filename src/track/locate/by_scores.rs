//! A pose between the places that a frame is likely to be from.

use rustfft::num_complex::Complex64;

use crate::input::Pose;
use crate::model::{Mode, Model};
use crate::score::{Estimate, lead, standardise_over_map};
use crate::track::fix::Fix;
use crate::track::route::RouteFilter;

/// The error that is left when one place is certain, in radii and in radians.
const LEAST_ERROR: (f64, f64) = (0.2, 0.15);

/// A logistic regression from the log-odds of the places near a pose, the best place's lead and its raw score to
/// whether the pose was right, with its constant.
const WEIGHTS: [f64; 3] = [0.45, 2.5, 3.9];
const BIAS: f64 = -0.5;

/// Along a route, each frame's score at the pose adds to its support what it has above the first of these. The
/// support has a limit, and starts again if the pose jumps by this many radii.
const LEAST_SCORE: f64 = 0.2;
const MOST_SUPPORT: f64 = 3.0;
const MOST_STEP: f64 = 1.5;
/// The support at which the filter is half trusted, and the log-odds that each unit adds.
const TRUST: (f64, f64) = (0.6, 2.5);

/// How well the latest frames have fitted the pose that the route filter holds.
#[derive(Debug, Clone, Copy)]
pub(super) struct Support {
    pose: Pose,
    sum: f64,
}

pub(super) fn alone(model: &Model, estimate: &Estimate) -> Option<Fix> {
    let places = &model.parts.map.poses;
    if estimate.posterior.is_empty() {
        // The places did not compete, so the best score is all that tells how sure it is.
        let (top, total) = estimate.scores.iter().fold((0.0, 1e-9), |(top, sum), it| (it.max(top), sum + it));
        return mean(model, || {
            places.iter().zip(&estimate.scores).map(move |(pose, score)| (pose, score * top / total))
        });
    }
    let chances = || estimate.posterior.iter().enumerate();
    let fix = mean(model, || chances().map(|(at, &chance)| (&places[estimate.lookup.place(at)], chance)))?;
    let is_relative =
        model.parts.settings.calibration.mode == Mode::Relative && model.parts.settings.learning.normalises();
    Some(if is_relative { Fix { confidence: confidence(fix.confidence, estimate), ..fix } } else { fix })
}

/// The filter always prefers some stop, so its pose is trusted only once the frames themselves have scored well there.
pub(super) fn along_route(
    model: &Model,
    estimate: &Estimate,
    route: &RouteFilter,
    support: &mut Option<Support>,
) -> Option<Fix> {
    let fix = mean(model, || route.chances()).filter(|_| !estimate.lookup.raws.is_empty())?;
    let (map, own) = (&model.parts.map, alone(model, estimate));
    let apart = |pose: &Pose| map.layout.scale.apart(pose, &fix.pose);
    let chances = if estimate.posterior.is_empty() { &estimate.scores } else { &estimate.posterior };
    let nearness =
        |place: usize| Some(f64::from(*chances.get(place)?) * (1.0 - apart(&map.poses[place])).max(0.0));
    let score: f64 = map.around(&fix.pose).filter_map(nearness).sum();
    let earlier = support.filter(|it| apart(&it.pose) < MOST_STEP).map_or(0.0, |it| it.sum);
    let sum = (earlier + score - LEAST_SCORE).clamp(0.0, MOST_SUPPORT);
    *support = Some(Support { pose: fix.pose, sum });
    let confidence = fix.confidence / (1.0 + (TRUST.1 * (TRUST.0 - sum)).exp());
    let own = own.filter(|own| apart(&own.pose) < 0.5).map_or(0.0, |own| own.confidence);
    Some(Fix { confidence: confidence.max(own), ..fix })
}

/// The posterior is fitted to give good scores, and is too cautious as the probability of a pose. `near` is its part
/// that lies near the pose.
fn confidence(near: f64, estimate: &Estimate) -> f64 {
    let mut levels = estimate.lookup.raws.clone();
    standardise_over_map(&mut levels, estimate.lookup.sample);
    let (near, top) =
        (near.clamp(1e-3, 1.0 - 1e-3), estimate.lookup.raws.iter().copied().fold(0.0, f32::max));
    let evidence = [(near / (1.0 - near)).ln(), lead(&levels, estimate.lookup.sample).into(), top.into()];
    let log_odds = BIAS + evidence.iter().zip(WEIGHTS).map(|(value, weight)| value * weight).sum::<f64>();
    // However well it fits, another place may fit as well.
    let rivals = (f64::from(estimate.on_map) / near - 1.0).max(0.0);
    let confidence = (1.0 + (-log_odds).exp().max(rivals * rivals)).recip();
    if estimate.fits_nowhere { confidence.min(0.5) } else { confidence }
}

/// The weighted mean of the poses within a radius of the likeliest. Its confidence is their total weight.
fn mean<'a, I: Iterator<Item = (&'a Pose, f32)>>(model: &Model, weighed: impl Fn() -> I) -> Option<Fix> {
    let (layout, axes) = (&model.parts.map.layout, model.axes());
    let (&centre, _) = weighed().max_by(|a, b| a.1.total_cmp(&b.1)).filter(|best| best.1 > 0.0)?;
    let is_near = |(pose, _): &(&Pose, f32)| layout.scale.apart(pose, &centre) < 1.0;
    let near = Vec::from_iter(weighed().filter(is_near).map(|(pose, weight)| (pose, f64::from(weight))));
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
    Some(Fix { pose: Pose { position, heading }, confidence: total.min(1.0), covariance, heading_variance })
}
