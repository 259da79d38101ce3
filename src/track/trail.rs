//! The last stretch of a scanner's drive: a few outlines, placed by scan matching each against those before it.
//! Lengths are in cells.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::extract::Ranging;
use crate::walls::{Fit, OccupancyGrid, Outline, Pose2, SECTOR, Walls};

/// A frame is kept once the robot has moved this many radii. So many are kept, and the next is matched to the latest few.
pub(crate) const STRIDE: f64 = 0.2;
const LENGTH: usize = 16;
const MATCHED: usize = 6;
/// A match needs this share of the outline for it, and the wheels are believed if less than this is against them.
const LEAST_SHARE: f64 = 0.1;
/// The share that a match loses for each radius that it is from where the robot was expected, if hits are exact and
/// there are no wheels, and otherwise.
const SURPRISE: (f64, f64) = (0.1, 0.8);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Trail {
    /// The sensor's, from where the trail began.
    pub pose: Pose2,
    /// The last move, as seen from where it began.
    step: Pose2,
    /// The latest is first.
    pub frames: VecDeque<(Pose2, Arc<Outline>)>,
    #[serde(skip)]
    walls: Option<Arc<Walls>>,
}

impl Trail {
    /// The step to this frame, or `None` if it does not follow on from the trail. The `wheels` may suggest one.
    pub fn step_to(
        &mut self,
        outline: &Outline,
        wheels: Option<Pose2>,
        (ranging, radius): (Ranging, f64),
    ) -> Option<Pose2> {
        self.frames.front()?;
        let walls = self.walls(radius);
        let expected = self.pose.then(wheels.unwrap_or(self.step));
        let near = Fit::icp(&walls.field, outline, expected);
        let is_believed = wheels.is_some() && near.agreement.against() < LEAST_SHARE;
        if is_believed && near.agreement.net() > LEAST_SHARE {
            return Some(near.pose.seen_from(self.pose));
        }
        // Up to a quarter turn each way.
        let middle = if wheels.is_some() { expected } else { self.pose };
        let around =
            |sector: i32| walls.search(outline, middle.plus([0.0, 0.0, f64::from(sector) * SECTOR]), 4);
        let mut found = Vec::from_iter((-6..=6).map(around));
        found.sort_by(|a, b| b.score.total_cmp(&a.score));
        let fits = found.iter().take(MATCHED).map(|it| walls.refine(outline, it.pose)).chain([near]);
        let surprise = if wheels.is_none() && ranging.is_exact() { SURPRISE.0 } else { SURPRISE.1 };
        let quality =
            |fit: &Fit| fit.agreement.net() - surprise * (fit.pose.at - expected.at).norm() / radius;
        // Standing still always overlaps most, so where hits are exact, what speaks against a match counts three times.
        let rank = |fit: &Fit| quality(fit) - 2.0 * f64::from(ranging.is_exact()) * fit.agreement.against();
        let best = fits.max_by(|a, b| rank(a).total_cmp(&rank(b))).filter(|fit| quality(fit) > LEAST_SHARE);
        best.map(|fit| fit.pose.seen_from(self.pose)).or(wheels.filter(|_| is_believed))
    }

    /// Those that the latest frames saw.
    pub fn walls(&mut self, radius: f64) -> Arc<Walls> {
        let latest = self.frames.iter().take(MATCHED).map(|(pose, outline)| (*pose, &**outline));
        Arc::clone(self.walls.get_or_insert_with(|| Arc::new(Walls::new(&OccupancyGrid::of(latest), radius))))
    }

    pub fn advance(&mut self, step: Pose2) {
        (self.pose, self.step) = (self.pose.then(step), step);
    }

    /// The radii from the last frame that was kept.
    pub fn moved(&self, radius: f64) -> f64 {
        self.frames.front().map_or(f64::INFINITY, |(pose, _)| pose.apart(self.pose, radius))
    }

    pub fn keep(&mut self, outline: Arc<Outline>) {
        self.frames.push_front((self.pose, outline));
        self.frames.truncate(LENGTH);
        self.walls = None;
    }

    /// For each frame, its pose as seen from the next, and its outline.
    pub fn backwards(&self) -> impl Iterator<Item = (Pose2, &Outline)> {
        let later = [self.pose].into_iter().chain(self.frames.iter().map(|it| it.0));
        self.frames.iter().zip(later).map(|((pose, outline), later)| (pose.seen_from(later), &**outline))
    }

    /// Whether one from a file is sound.
    pub fn is_valid_for(&self, ranging: Ranging) -> bool {
        self.frames.iter().map(|it| it.0).chain([self.pose, self.step]).all(Pose2::is_valid)
            && self.frames.iter().all(|(_, outline)| outline.is_valid_for(ranging))
    }
}
