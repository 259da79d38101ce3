//! Weighs the poses at which a frame fits the walls: against each other, against elsewhere, and by where the robot was.

use rustfft::num_complex::Complex64;

use super::Motion;
use crate::input::Pose;
use crate::landmarks::estimate::Estimate;
use crate::landmarks::model::Site;
use crate::landmarks::walls::{Fit, Matrix, Outline, Planar, TURN, independence, map_error};
use crate::landmarks::{Fix, Model};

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
pub(super) struct Track {
    pose: Planar,
    covariance: Matrix,
}

pub(super) fn alone(model: &Model, site: &Site, estimate: &Estimate) -> Option<Fix> {
    weigh(site, &estimate.outline, &estimate.fits, None).map(|found| fix(model, site, found))
}

pub(super) fn tracked(
    model: &Model,
    site: &Site,
    estimate: &Estimate,
    motion: Motion,
    track: &mut Option<Track>,
) -> Option<Fix> {
    let (outline, mut fits) = (&estimate.outline, estimate.fits.clone());
    let expected = track.map(|track| track.moved(site, motion));
    let expected = expected
        .filter(|it| it.covariance.0[0][0] + it.covariance.0[1][1] < 2.0 * (LOST * site.radius).powi(2));
    if let Some(Track { pose, covariance }) = expected.filter(|_| !outline.points.is_empty()) {
        let walls = site.walls();
        let sectors = (3.0 * covariance.0[2][2].sqrt() / TURN / 5.0).min(8.0) as i32;
        let around =
            |sector: i32| walls.search(outline, pose.plus([0.0, 0.0, f64::from(5 * sector) * TURN]), 5);
        fits.extend(walls.best_fits(outline, (-sectors..=sectors).map(around).collect(), 3));
        fits.push(Fit::new(&walls.field, outline, pose));
    }
    let found = weigh(site, outline, &fits, expected);
    *track = found.filter(|found| found.1 >= TRACKED).map(|found| found.0).or(expected);
    found.map(|found| fix(model, site, found))
}

impl Track {
    fn moved(self, site: &Site, motion: Motion) -> Self {
        let Some([from, to]) = motion else {
            return Self { covariance: self.covariance + variances(site, UNKNOWN_MOVE), ..self };
        };
        // Odometry is always in the x-y plane.
        let sensor = |pose: Pose| {
            site.sensor_at(&site.ground.moved(pose, Complex64::new(pose.position[0], pose.position[1])))
        };
        let step = sensor(to).seen_from(sensor(from));
        let (pose, length) = (self.pose.then(step), step.at.norm());
        let aside = (pose.at - self.pose.at) * Complex64::I;
        let turn = DRIFT * (step.heading.abs() + length / site.radius) + 0.01;
        let noise = Matrix::diagonal((DRIFT * length + 0.5).powi(2), turn * turn);
        Self {
            pose,
            covariance: self.covariance
                + noise
                + Matrix::outer([aside.re, aside.im, 0.0], self.covariance.0[2][2]),
        }
    }
}

fn variances(site: &Site, (radii, radians): (f64, f64)) -> Matrix {
    Matrix::diagonal((radii * site.radius).powi(2), radians * radians)
}

/// The likeliest pose, and its probability.
fn weigh(site: &Site, outline: &Outline, fits: &[Fit], expected: Option<Track>) -> Option<(Track, f64)> {
    let weighed = |fit: &Fit| {
        let information = fit.information.scaled(independence(site.ranging));
        let own = Track {
            pose: fit.pose,
            covariance: (information + variances(site, PROPOSAL_ERROR).inverse()).inverse(),
        };
        let (track, gain) =
            expected.map_or((own, 0.0), |expected| with_expected(site, own, information, expected));
        (track, (fit.log_odds(outline, site.ranging) + gain).exp())
    };
    let mut all: Vec<(Track, f64)> = fits.iter().map(weighed).collect();
    all.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut distinct: Vec<(Track, f64)> = Vec::new();
    for (track, odds) in all {
        if !distinct.iter().any(|(other, _)| other.pose.is_within(SAME.0 * site.radius, SAME.1, track.pose)) {
            distinct.push((track, odds));
        }
    }
    let mut best = distinct.first()?.0;
    let is_close = |track: &Track| track.pose.is_within(CLOSE.0 * site.radius, CLOSE.1, best.pose);
    let own: f64 = distinct.iter().filter(|it| is_close(&it.0)).map(|it| it.1).sum();
    let total = 1.0 + distinct.iter().map(|it| it.1).sum::<f64>();
    // A rival nearby, as along a corridor, also makes the covariance long.
    for (rival, odds) in
        distinct.iter().filter(|it| it.0.pose.is_within(2.0 * site.radius, SAME.1, best.pose))
    {
        best.covariance = best.covariance + Matrix::outer(rival.pose.minus(best.pose), odds / total);
    }
    Some((best, own / (total + UNSEEN_RIVALS * (total - 1.0 - own).max(0.0))))
}

/// A fit combined with where the robot was expected, if the two agree, and the log-odds that it gains.
fn with_expected(site: &Site, own: Track, information: Matrix, expected: Track) -> (Track, f64) {
    let (offset, spread) =
        (own.pose.minus(expected.pose), own.covariance + expected.covariance + map_error(site.ranging));
    let sharpness = (variances(site, UNKNOWN_MOVE).determinant() / spread.determinant()).ln() / 2.0;
    let level = EXPECTED + sharpness.min(2.0) - spread.inverse().square_of(offset) / 2.0;
    if level > 0.0 {
        let covariance = (information + expected.covariance.inverse()).inverse();
        (Track { pose: expected.pose.plus(covariance.times(information.times(offset))), covariance }, level)
    } else {
        (own, 0.0)
    }
}

fn fix(model: &Model, site: &Site, (Track { pose, covariance }, confidence): (Track, f64)) -> Fix {
    let square = |place: &&Pose| (site.ground.flat(place) / site.ranging.cell() - pose.at).norm_sqr();
    let nearest = model.parts.map.poses.iter().min_by(|a, b| square(a).total_cmp(&square(b)));
    // Walls that were seen only from afar are less exact.
    let remoteness = 1.0 + REMOTE * nearest.map_or(0.0, |place| square(&place)) / site.radius.powi(2);
    let (Matrix(all), area) =
        (covariance + map_error(site.ranging).scaled(remoteness), site.ranging.cell().powi(2));
    Fix {
        pose: site.robot_at(pose, nearest.copied().unwrap_or_default()),
        confidence,
        covariance: [0, 1].map(|row| [0, 1].map(|column| area * all[row][column])),
        heading_variance: Some(all[2][2]),
    }
}
