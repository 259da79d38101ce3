//! How well poses agree with the truth.

use serde::Serialize;

use crate::input::Pose;
use crate::model::Model;
use crate::numbers::median;
use crate::track::Fix;

/// For scans and clouds, a pose is close within the first of these angles, and wrong beyond the second.
const TURNS: (f64, f64) = (10_f64.to_radians(), 20_f64.to_radians());

/// The accuracy of a model's poses on a run. A figure is `None` where the run gives nothing to measure it on.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PoseMeasures {
    /// The frames that got a pose.
    pub located: usize,
    /// Of the frames within the tolerance of the training path, the share that got a close pose.
    pub found: Option<f64>,
    /// Of the poses, the share that are more than the radius out or, for scans and clouds, more than 20°.
    pub wrong: Option<f64>,
    /// The median distance of the poses from the truth.
    pub error: Option<f64>,
    /// The median error of their headings, in radians.
    pub heading_error: Option<f64>,
}

impl Fix {
    pub(crate) fn is_wrong(&self, truth: &Pose, model: &Model) -> bool {
        let (distance, turn) = (self.pose.distance(truth), self.pose.angle_to(truth));
        distance > model.radius() || model.parts.wall_map.is_some() && turn > Some(TURNS.1)
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct PoseErrors {
    on_path: usize,
    found: usize,
    wrong: usize,
    distances: Vec<f64>,
    turns: Vec<f64>,
}

impl PoseErrors {
    pub fn add(&mut self, model: &Model, tolerance: f64, truth: &Pose, fix: Option<&Fix>) {
        let (map, tolerance) = (&model.parts.map, tolerance + 1e-9);
        let is_on_path = map.around(truth).any(|place| map.poses[place].distance(truth) <= tolerance);
        self.on_path += usize::from(is_on_path);
        let Some(fix) = fix else { return };
        let (distance, turn) = (fix.pose.distance(truth), fix.pose.angle_to(truth));
        let is_close = match model.parts.wall_map {
            Some(_) => distance <= tolerance / 2.0 && turn <= Some(TURNS.0),
            None => distance <= tolerance,
        };
        self.found += usize::from(is_on_path && is_close);
        self.wrong += usize::from(fix.is_wrong(truth, model));
        self.distances.push(distance);
        self.turns.extend(turn);
    }

    pub fn measures(&self) -> PoseMeasures {
        let share = |part: usize, all: usize| (all > 0).then(|| part as f64 / all as f64);
        PoseMeasures {
            located: self.distances.len(),
            found: share(self.found, self.on_path),
            wrong: share(self.wrong, self.distances.len()),
            error: median(self.distances.iter().copied()),
            heading_error: median(self.turns.iter().copied()),
        }
    }
}
