//! How far a scanner moved, from fitting each frame to the walls that the last few saw. Lengths are in cells.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::submaps::walls_of;
use crate::extract::{Ranging, Signal, Stage};
use crate::walls::{Fit, Outline, Pose2, TURN, Walls};

/// The frames that the walls are drawn from.
const RECENT: usize = 6;
/// The headings that are tried on each side of the last, in groups of three.
const SECTORS: i32 = 6;
const FITS: usize = 4;
/// What a fit loses for each radius, and each radian, that it is from where the robot was expected.
const SURPRISE: (f64, f64) = (0.1, 0.03);
/// A cloud's walls are coarser, so it slides along them more easily.
const CLOUD_SURPRISE: f64 = 0.8;
/// What a point in free space, or a beam through a wall, counts against one on a wall.
const AGAINST: f64 = 1.5;
/// A fit that is worse than this is no fit.
const LEAST_QUALITY: f64 = 0.1;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Odometry {
    pub pose: Pose2,
    /// The last move, as seen from where it began.
    pub step: Pose2,
    pub recent: VecDeque<(Pose2, Signal)>,
    /// Drawn from `recent` when they are first needed.
    #[serde(skip)]
    walls: Option<Arc<Walls>>,
}

impl Odometry {
    /// Moves on to the next frame, and gives the step. `None` if the frame does not fit. The wheels may `suggest` a
    /// step, and otherwise the last one is expected again.
    pub fn follow(
        &mut self,
        stage: &Stage,
        (ranging, radius): (Ranging, f64),
        outline: &Outline,
        suggested: Option<Pose2>,
    ) -> Option<Pose2> {
        self.recent.back()?;
        let recent = self.recent.iter().map(|(pose, signal)| (*pose, signal));
        let walls = self.walls.get_or_insert_with(|| Arc::new(walls_of(recent, stage, ranging, radius)));
        let expected = self.pose.then(suggested.unwrap_or(self.step));
        let middle = if suggested.is_some() { expected } else { self.pose };
        let around =
            |sector: i32| walls.search(outline, middle.plus([0.0, 0.0, f64::from(3 * sector) * TURN]), 3);
        let mut fits = walls.best_fits(outline, (-SECTORS..=SECTORS).map(around).collect(), FITS);
        fits.push(Fit::icp(&walls.field, outline, expected));

        let (through, per_radius) =
            if ranging.is_exact() { (1.0, SURPRISE.0) } else { (0.0, CLOUD_SURPRISE) };
        let quality = |fit: &Fit| {
            let [x, y, turn] = fit.pose.minus(expected).to_array();
            let surprise = per_radius * x.hypot(y) / radius + SURPRISE.1 * turn.abs();
            fit.on_wall - AGAINST * (fit.in_free + through * fit.through) - surprise
        };
        let best = fits.iter().max_by(|a, b| quality(a).total_cmp(&quality(b)))?;
        (quality(best) > LEAST_QUALITY).then(|| {
            (self.step, self.pose) = (best.pose.seen_from(self.pose), best.pose);
            self.step
        })
    }

    /// Fits another outline to the recent walls, from a pose as seen from the last frame.
    pub fn fit(&self, outline: &Outline, relative: Pose2) -> Option<Fit> {
        self.walls.as_ref().map(|walls| Fit::icp(&walls.field, outline, self.pose.then(relative)))
    }

    /// Draws the last frame too.
    pub fn keep(&mut self, signal: &Signal) {
        self.recent.push_back((self.pose, signal.clone()));
        self.recent.drain(..self.recent.len().saturating_sub(RECENT));
        self.walls = None;
    }
}
