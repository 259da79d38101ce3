//! The tracker of pose hypotheses, for scans and clouds. `locate` and the mapper share it. Lengths are in cells.
//!
//! Each hypothesis moves with the robot, and is fitted to the walls again on every frame. A new one is fitted back
//! along the [`Trail`], so all are judged on the same stretch of the drive. The verifier weighs them against each
//! other and against "not in the map". A frame counts by how far the robot then moved, so waiting adds nothing.

use std::collections::VecDeque;
use std::sync::{Arc, LazyLock};

use glam::DMat3;
use rustfft::num_complex::Complex64;
use serde::{Deserialize, Serialize};

use super::fix::Fix;
use super::trail::{STRIDE, Trail};
use crate::extract::Ranging;
use crate::verifier::{Prior, chances, log_odds};
use crate::walls::{
    Agreement, Fit, Outline, Pose2, SECTOR, Site, TURN, diagonal, independence, map_error, outer,
};

/// The hypotheses that are carried on to the next frame, and the new ones that a frame may add.
const HYPOTHESES: usize = 8;
/// Within this many radii and radians, two hypotheses are one, and a pose counts as found.
pub(crate) const CLOSE: (f64, f64) = (0.25, 0.175);
/// Within this many, a pose is right. Hypotheses that are farther apart are rivals.
pub(crate) const RIGHT: (f64, f64) = (1.0, 0.35);
/// The error of odometry, as a share of the distance and the turn that it gives.
pub(crate) const DRIFT: f64 = 0.1;
/// The chance that a robot which was sure of its pose is somewhere else on the map by the next frame.
pub(crate) const CARRIED_OFF: f64 = 0.01;

/// The verifier's for scans. The mapper takes it for clouds too, as only it was fitted to small maps.
pub(crate) static SCANS: LazyLock<Prior> =
    LazyLock::new(|| Prior::from_json(include_str!("../verifier/priors/walls.json")));

/// A cloud's coarse hits fit less tightly than a scan's, even at the right pose.
pub(crate) fn prior(ranging: Ranging) -> &'static Prior {
    static CLOUDS: LazyLock<Prior> =
        LazyLock::new(|| Prior::from_json(include_str!("../verifier/priors/clouds.json")));
    if ranging.is_exact() { &SCANS } else { &CLOUDS }
}

/// What stays the same from frame to frame.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Tracking<'a> {
    pub ranging: Ranging,
    pub radius: f64,
    /// The verifier's.
    pub weights: &'a [f64],
    /// How many the map has.
    pub places: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct PoseHypothesis {
    pub region: usize,
    pub pose: Pose2,
    /// As if the walls were exact.
    pub covariance: DMat3,
    pub measures: Vec<f64>,
    /// The probability that it is right, which includes that of the hypotheses near it.
    pub confidence: f64,
    /// On the last frame, and on each frame of the trail.
    agreement: Agreement,
    earlier: VecDeque<Agreement>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct PoseTracker {
    pub trail: Trail,
    /// The likeliest is first.
    pub hypotheses: Vec<PoseHypothesis>,
    /// The last frame's outline, and the sensor's pose by the wheels then.
    last: Arc<Outline>,
    wheels: Option<Pose2>,
}

/// What a frame did to the trail.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Stride {
    /// The robot has moved this many radii since the last frame that was kept.
    Moved(f64),
    /// The trail starts afresh.
    Broken,
}

impl PoseTracker {
    /// Takes in the next frame. `propose` gives fits from a search of the whole site, and is told whether the robot has
    /// moved on.
    pub fn update<S: Site>(
        &mut self,
        (site, tracking): (&mut S, Tracking),
        outline: &Outline,
        wheels: Option<Pose2>,
        propose: impl FnOnce(&mut S, bool) -> Vec<(usize, Fit)>,
    ) -> Stride {
        let Tracking { ranging, radius, .. } = tracking;
        let wheels =
            wheels.zip(std::mem::replace(&mut self.wheels, wheels)).map(|(to, from)| to.seen_from(from));
        if outline.points.is_empty() || *outline == *self.last {
            // A scanner that is covered or frozen says nothing, so the wheels alone move the hypotheses.
            let step = wheels.unwrap_or_default();
            self.trail.advance(step);
            self.hypotheses.iter_mut().for_each(|it| it.advance(step, radius));
            return Stride::Moved(0.0);
        }
        self.last = Arc::new(outline.clone());
        let step = self.trail.step_to(outline, wheels, (ranging, radius));
        let was_sure = step.is_some() && self.is_sure();
        match step {
            Some(step) => self.follow(site, tracking, step),
            None => (self.trail, self.hypotheses) = Default::default(),
        }
        let mut fits = propose(site, self.trail.moved(radius) >= STRIDE);
        fits.sort_by(|(_, a), (_, b)| b.agreement.net().total_cmp(&a.agreement.net()));
        fits.truncate(HYPOTHESES);

        let fit_of = |it: &Agreement| log_odds(tracking.weights, &it.measures(0.0, tracking.places, 0.0));
        let is_beaten = |held: &PoseHypothesis| {
            fits.iter().any(|(_, fit)| fit_of(&fit.agreement) + CARRIED_OFF.ln() > fit_of(&held.agreement))
        };
        let is_elsewhere = |site: &mut S, held: &PoseHypothesis| {
            let alone = Self::alone(site, tracking, &fits);
            let [(chart, pose), (its_chart, its_pose)] =
                [held, &alone.hypotheses[0]].map(|it| site.charted(it.region, it.pose));
            alone.is_sure() && !(chart == its_chart && pose.is_within(CLOSE.0 * radius, CLOSE.1, its_pose))
        };
        if was_sure && is_beaten(&self.hypotheses[0]) && is_elsewhere(site, &self.hypotheses[0]) {
            // The robot was carried off, or its step was mismatched.
            (self.trail, self.hypotheses) = Default::default();
        }
        let held = was_sure && !self.hypotheses.is_empty();
        self.add(site, tracking, &fits);
        self.weigh(site, tracking, held);
        let (moved, is_broken) = (self.trail.moved(radius), self.trail.frames.is_empty());
        if moved >= STRIDE {
            self.trail.keep(Arc::clone(&self.last));
            for it in &mut self.hypotheses {
                it.earlier.push_front(it.agreement);
                it.earlier.truncate(self.trail.frames.len());
            }
        }
        if is_broken { Stride::Broken } else { Stride::Moved(moved) }
    }

    /// The hypotheses of one frame, with no trail.
    pub fn alone(site: &mut impl Site, tracking: Tracking, fits: &[(usize, Fit)]) -> Self {
        let mut tracker = Self::default();
        tracker.add(site, tracking, fits);
        tracker.weigh(site, tracking, false);
        tracker
    }

    pub fn is_sure(&self) -> bool {
        self.hypotheses.first().is_some_and(|best| best.confidence >= Fix::DEFAULT_MIN_CONFIDENCE)
    }

    /// Whether one from a file is sound, on a site of so many regions.
    pub fn is_valid_for(&self, ranging: Ranging, regions: usize) -> bool {
        self.trail.is_valid_for(ranging)
            && self.wheels.is_none_or(Pose2::is_valid)
            && self.hypotheses.iter().all(|it| it.region < regions && it.pose.is_valid())
    }

    fn follow(&mut self, site: &mut impl Site, tracking: Tracking, step: Pose2) {
        self.trail.advance(step);
        for it in &mut self.hypotheses {
            it.advance(step, tracking.radius);
            let walls;
            (it.region, walls) = site.walls(it.region, it.pose);
            it.correct(Fit::icp(&walls.field, &self.last, it.pose), tracking.ranging);
        }
    }

    fn add(
        &mut self,
        site: &mut impl Site,
        Tracking { ranging, radius, .. }: Tracking,
        fits: &[(usize, Fit)],
    ) {
        for &(region, fit) in fits {
            let (chart, charted) = site.charted(region, fit.pose);
            let is_held = |it: &PoseHypothesis| {
                let (its_chart, pose) = site.charted(it.region, it.pose);
                its_chart == chart
                    && pose.is_within(1.0, TURN / 4.0, charted)
                    && it.agreement.net() >= fit.agreement.net() - 0.05
            };
            if self.hypotheses.iter().any(is_held) {
                continue;
            }
            let mut then = (region, fit.pose);
            let earlier = self.trail.backwards().map(|(step, outline)| {
                let (region, walls) = site.walls(then.0, then.1.then(step));
                let fit = Fit::icp(&walls.field, outline, then.1.then(step));
                then = (region, fit.pose);
                fit.agreement
            });
            let covariance = diagonal((radius / 2.0).powi(2), SECTOR * SECTOR);
            let (earlier, agreement) = (earlier.collect(), fit.agreement);
            let mut new = PoseHypothesis {
                region,
                pose: fit.pose,
                covariance,
                measures: Vec::new(),
                confidence: 0.0,
                agreement,
                earlier,
            };
            new.correct(fit, ranging);
            self.hypotheses.push(new);
        }
    }

    /// If the first hypothesis is `held`, the drive has already ruled out the others.
    fn weigh(&mut self, site: &impl Site, Tracking { radius, weights, places, .. }: Tracking, held: bool) {
        let counts = Vec::from_iter(
            self.trail.backwards().map(|(step, _)| step.apart(Pose2::default(), radius).min(1.0)),
        );
        let total = |it: &PoseHypothesis| {
            it.earlier.iter().zip(&counts).fold(it.agreement, |sum, (each, &count)| sum.plus(count, *each))
        };
        let totals = Vec::from_iter(self.hypotheses.iter().map(total));
        let charted = Vec::from_iter(self.hypotheses.iter().map(|it| site.charted(it.region, it.pose)));
        let are_within = |(radii, radians): (f64, f64), a: usize, b: usize| {
            charted[a].0 == charted[b].0 && charted[a].1.is_within(radii * radius, radians, charted[b].1)
        };
        // Of two that are one, that with the higher density stays. In a corridor it is the one that came with the robot.
        let density = |at: usize| {
            log_odds(weights, &totals[at].measures(0.0, places, 0.0))
                - self.hypotheses[at].covariance.determinant().ln() / 2.0
        };
        let (mut order, mut distinct) =
            (Vec::from_iter((0..totals.len()).map(|at| (density(at), at))), Vec::new());
        order.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, at) in order {
            if !distinct.iter().any(|&other| are_within(CLOSE, at, other)) {
                distinct.push(at);
            }
        }
        let measures = Vec::from_iter(distinct.iter().map(|&at| {
            let slack = self.hypotheses[at].variance().sqrt() / radius;
            let rivals = distinct.iter().filter(|&&other| !are_within(RIGHT, at, other));
            totals[at].measures(rivals.map(|&other| totals[other].net()).fold(0.0, f64::max), places, slack)
        }));
        let handicap = |at: usize| match held {
            true if are_within(CLOSE, at, 0) => 0.0,
            true => CARRIED_OFF.ln(),
            false => site.prior_odds(charted[at]).ln(),
        };
        let chances =
            chances(distinct.iter().zip(&measures).map(|(&at, it)| log_odds(weights, it) + handicap(at)));
        let weighed = distinct.iter().zip(measures).zip(&chances).map(|((&at, measures), &chance)| {
            let mut it = PoseHypothesis { measures, confidence: 0.0, ..self.hypotheses[at].clone() };
            for (&other, chance) in
                distinct.iter().zip(&chances).filter(|(other, _)| are_within(RIGHT, at, **other))
            {
                it.confidence += chance;
                // As along a corridor, one that is near makes the covariance long.
                it.covariance += outer(charted[other].1.minus(charted[at].1), *chance);
            }
            (chance, it)
        });
        let mut weighed = Vec::from_iter(weighed);
        weighed.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.hypotheses = weighed.into_iter().take(HYPOTHESES).map(|(_, it)| it).collect();
    }
}

impl PoseHypothesis {
    /// The confidence that is left once the uncertainty of its position is allowed for.
    pub fn certainty(&self, radius: f64) -> f64 {
        let certainty = self.confidence.min(1.0 - (-radius * radius / self.variance()).exp());
        if certainty > 0.0 { certainty } else { 0.0 }
    }

    /// Of its position.
    fn variance(&self) -> f64 {
        self.covariance.x_axis.x + self.covariance.y_axis.y
    }

    /// With the error of the walls, which counts `times` over.
    pub fn covariance_on_map(&self, ranging: Ranging, times: f64) -> DMat3 {
        self.covariance + map_error(ranging) * times
    }

    /// A Kalman filter's prediction.
    fn advance(&mut self, step: Pose2, radius: f64) {
        let (pose, length) = (self.pose.then(step), step.at.norm());
        let (aside, turn) =
            ((pose.at - self.pose.at) * Complex64::I, DRIFT * (step.heading.abs() + length / radius));
        self.covariance += outer([aside.re, aside.im, 0.0], self.covariance.z_axis.z)
            + diagonal((DRIFT * length).powi(2), turn * turn);
        self.pose = pose;
    }

    /// Its correction. ICP has already left the pose where it was along whatever the walls do not settle.
    fn correct(&mut self, fit: Fit, ranging: Ranging) {
        let before = self.covariance + map_error(ranging);
        self.covariance = (fit.information * independence(ranging) + before.inverse()).inverse();
        (self.pose, self.agreement) = (fit.pose, fit.agreement);
    }
}
