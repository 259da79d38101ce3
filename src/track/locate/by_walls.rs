//! Weighs the poses at which a frame fits the walls: against each other, against elsewhere, and by where the robot was.

use glam::DMat3;
use rustfft::num_complex::Complex64;

use crate::input::Pose;
use crate::model::{Model, WallMap};
use crate::score::Estimate;
use crate::track::fix::Fix;
use crate::walls::{Fit, Outline, Pose2, TURN, diagonal, independence, map_error, outer};

/// Fits within this many radii and radians of each other are one pose.
const SAME: (f64, f64) = (0.25, 0.17);
/// Fits within this many radii and radians of the best support it. The others are its rivals.
const CLOSE: (f64, f64) = (0.75, 0.26);
/// Where the model has one look-alike, the parts of the site that it never saw are taken to have this many.
const UNSEEN_RIVALS: f64 = 10.0;

/// The walls' variance grows by this many times itself at one radius from the nearest place.
const REMOTE: f64 = 3.0;
/// What is known of a pose from its proposal alone, in radii and in radians.
const PROPOSAL_ERROR: (f64, f64) = (0.4, 0.2);

/// How far the robot moves between frames if it has no odometry, in radii and in radians.
const UNKNOWN_MOVE: (f64, f64) = (0.35, 0.4);
/// The error of odometry, as a share of the distance and the turn that it gives.
const DRIFT: f64 = 0.1;
/// The log-odds that a fit gains from being exactly where the robot was expected after an unknown move.
const EXPECTED: f64 = 6.0;
/// A pose with this confidence is tracked.
const TRACKED: f64 = 0.75;
/// A track is given up once its position is unsure by this many radii.
const LOST: f64 = 1.0;

/// Where the robot was at the last frame.
#[derive(Debug, Clone, Copy)]
pub(super) struct PoseBelief {
    pose: Pose2,
    covariance: DMat3,
}

pub(super) fn alone(model: &Model, wall_map: &WallMap, estimate: &Estimate) -> Option<Fix> {
    weigh(wall_map, &estimate.outline, &estimate.fits, None).map(|found| fix(model, wall_map, found))
}

pub(super) fn tracked(
    model: &Model,
    wall_map: &WallMap,
    estimate: &Estimate,
    motion: Option<[Pose; 2]>,
    track: &mut Option<PoseBelief>,
) -> Option<Fix> {
    let (outline, mut fits) = (&estimate.outline, estimate.fits.clone());
    let expected = track.map(|track| track.moved(wall_map, motion));
    let expected = expected.filter(|it| {
        it.covariance.x_axis.x + it.covariance.y_axis.y < 2.0 * (LOST * wall_map.radius).powi(2)
    });
    if let Some(PoseBelief { pose, covariance }) = expected.filter(|_| !outline.points.is_empty()) {
        let walls = wall_map.walls();
        let sectors = (3.0 * covariance.z_axis.z.sqrt() / TURN / 5.0).min(8.0) as i32;
        let around =
            |sector: i32| walls.search(outline, pose.plus([0.0, 0.0, f64::from(5 * sector) * TURN]), 5);
        fits.extend(walls.best_fits(outline, (-sectors..=sectors).map(around).collect(), 3));
        fits.push(Fit::icp(&walls.field, outline, pose));
    }
    let found = weigh(wall_map, outline, &fits, expected);
    *track = found.filter(|found| found.1 >= TRACKED).map(|found| found.0).or(expected);
    found.map(|found| fix(model, wall_map, found))
}

impl PoseBelief {
    fn moved(self, wall_map: &WallMap, motion: Option<[Pose; 2]>) -> Self {
        let Some([from, to]) = motion else {
            return Self { covariance: self.covariance + variances(wall_map, UNKNOWN_MOVE), ..self };
        };
        // Odometry is always in the x-y plane.
        let sensor = |pose: Pose| {
            wall_map
                .sensor_at(&wall_map.ground.moved(pose, Complex64::new(pose.position[0], pose.position[1])))
        };
        let step = sensor(to).seen_from(sensor(from));
        let (pose, length) = (self.pose.then(step), step.at.norm());
        let aside = (pose.at - self.pose.at) * Complex64::I;
        let turn = DRIFT * (step.heading.abs() + length / wall_map.radius) + 0.01;
        let noise = diagonal((DRIFT * length + 0.5).powi(2), turn * turn);
        Self {
            pose,
            covariance: self.covariance + noise + outer([aside.re, aside.im, 0.0], self.covariance.z_axis.z),
        }
    }
}

fn variances(wall_map: &WallMap, (radii, radians): (f64, f64)) -> DMat3 {
    diagonal((radii * wall_map.radius).powi(2), radians * radians)
}

/// The likeliest pose, and its probability.
fn weigh(
    wall_map: &WallMap,
    outline: &Outline,
    fits: &[Fit],
    expected: Option<PoseBelief>,
) -> Option<(PoseBelief, f64)> {
    let weighed = |fit: &Fit| {
        let information = fit.information * independence(wall_map.ranging);
        let own = PoseBelief {
            pose: fit.pose,
            covariance: (information + variances(wall_map, PROPOSAL_ERROR).inverse()).inverse(),
        };
        let (track, gain) =
            expected.map_or((own, 0.0), |expected| with_expected(wall_map, own, information, expected));
        (track, (fit.log_odds(outline, wall_map.ranging) + gain).exp())
    };
    let mut all: Vec<(PoseBelief, f64)> = fits.iter().map(weighed).collect();
    all.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut distinct: Vec<(PoseBelief, f64)> = Vec::new();
    for (track, odds) in all {
        if !distinct
            .iter()
            .any(|(other, _)| other.pose.is_within(SAME.0 * wall_map.radius, SAME.1, track.pose))
        {
            distinct.push((track, odds));
        }
    }
    let mut best = distinct.first()?.0;
    let is_close = |track: &PoseBelief| track.pose.is_within(CLOSE.0 * wall_map.radius, CLOSE.1, best.pose);
    let own: f64 = distinct.iter().filter(|it| is_close(&it.0)).map(|it| it.1).sum();
    let total = 1.0 + distinct.iter().map(|it| it.1).sum::<f64>();
    // A rival nearby, as along a corridor, also makes the covariance long.
    for (rival, odds) in
        distinct.iter().filter(|it| it.0.pose.is_within(2.0 * wall_map.radius, SAME.1, best.pose))
    {
        best.covariance += outer(rival.pose.minus(best.pose), odds / total);
    }
    Some((best, own / (total + UNSEEN_RIVALS * (total - 1.0 - own).max(0.0))))
}

/// A fit combined with where the robot was expected, if the two agree, and the log-odds that it gains.
fn with_expected(
    wall_map: &WallMap,
    own: PoseBelief,
    information: DMat3,
    expected: PoseBelief,
) -> (PoseBelief, f64) {
    let (offset, spread) =
        (own.pose.minus(expected.pose), own.covariance + expected.covariance + map_error(wall_map.ranging));
    let sharpness = (variances(wall_map, UNKNOWN_MOVE).determinant() / spread.determinant()).ln() / 2.0;
    let level = EXPECTED + sharpness.min(2.0) - offset.dot(spread.inverse() * offset) / 2.0;
    if level > 0.0 {
        let covariance = (information + expected.covariance.inverse()).inverse();
        (PoseBelief { pose: expected.pose.plus(covariance * (information * offset)), covariance }, level)
    } else {
        (own, 0.0)
    }
}

fn fix(
    model: &Model,
    wall_map: &WallMap,
    (PoseBelief { pose, covariance }, confidence): (PoseBelief, f64),
) -> Fix {
    let square = |place: &&Pose| (wall_map.ground.flat(place) / wall_map.ranging.cell() - pose.at).norm_sqr();
    let nearest = model.parts.map.poses.iter().min_by(|a, b| square(a).total_cmp(&square(b)));
    // Walls that were seen only from afar are less exact.
    let remoteness = 1.0 + REMOTE * nearest.map_or(0.0, |place| square(&place)) / wall_map.radius.powi(2);
    let (all, area) = (
        (covariance + map_error(wall_map.ranging) * remoteness).to_cols_array_2d(),
        wall_map.ranging.cell().powi(2),
    );
    Fix {
        pose: wall_map.robot_at(pose, nearest.copied().unwrap_or_default()),
        confidence,
        covariance: [0, 1].map(|row| [0, 1].map(|column| area * all[row][column])),
        heading_variance: Some(all[2][2]),
    }
}
