//! A pose from the fits of a scan or cloud to a model's walls.

use rustfft::num_complex::Complex64;

use crate::input::Pose;
use crate::model::{Model, WallMap};
use crate::score::Estimate;
use crate::track::fix::Fix;
use crate::track::poses::{PoseTracker, Tracking, prior};
use crate::track::route::RouteFilter;

/// How the tracker works on this model.
fn tracking<'a>(model: &'a Model, wall_map: &WallMap) -> Tracking<'a> {
    let WallMap { ranging, radius, .. } = *wall_map;
    Tracking {
        ranging,
        radius,
        places: model.parts.map.places(),
        weights: model.parts.settings.weights(prior(ranging)),
    }
}

pub(super) fn alone(model: &Model, mut wall_map: &WallMap, estimate: &Estimate) -> Option<Fix> {
    let tracking = tracking(model, wall_map);
    fix(model, wall_map, &PoseTracker::alone(&mut wall_map, tracking, &estimate.fits))
}

pub(super) fn tracked(
    model: &Model,
    mut wall_map: &WallMap,
    estimate: &Estimate,
    route: &RouteFilter,
    tracker: &mut PoseTracker,
) -> Option<Fix> {
    // Odometry is always in the x-y plane.
    let flat = |pose: Pose| wall_map.ground.moved(pose, Complex64::new(pose.position[0], pose.position[1]));
    let wheels = route.odometry().map(|pose| wall_map.sensor_at(&flat(pose))).filter(|pose| pose.is_valid());
    let (is_sure, tracking) = (tracker.is_sure(), tracking(model, wall_map));
    // In a large map a sure tracker gets fits only now and then, so it takes them all.
    let propose = |_: &mut _, has_moved| {
        if has_moved || !is_sure || route.is_local() { estimate.fits.clone() } else { Vec::new() }
    };
    tracker.update((&mut wall_map, tracking), &estimate.outline, wheels, propose);
    fix(model, wall_map, tracker).filter(|_| !estimate.outline.points.is_empty())
}

fn fix(model: &Model, wall_map: &WallMap, tracker: &PoseTracker) -> Option<Fix> {
    let (best, cell) = (tracker.hypotheses.first()?, wall_map.ranging.cell());
    let square = |place: &Pose| (wall_map.ground.flat(place) / cell - best.pose.at).norm_sqr();
    let nearest = wall_map.nearest_place(&model.parts.map, best.region, best.pose.at)?;
    // Walls that were seen only from afar are less exact: their error doubles at one radius from the nearest place.
    let all = best
        .covariance_on_map(wall_map.ranging, 1.0 + 3.0 * square(nearest) / wall_map.radius.powi(2))
        .to_cols_array_2d();
    Some(Fix {
        pose: wall_map.robot_at(best.pose, *nearest),
        confidence: best.certainty(wall_map.radius),
        covariance: [0, 1].map(|row| [0, 1].map(|column| cell * cell * all[row][column])),
        heading_variance: Some(all[2][2]),
    })
}
