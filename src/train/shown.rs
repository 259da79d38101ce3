//! What a report shows of a model's training.

use crate::input::{Frame, Pose};
use crate::map::{TrainingFrame, nearest_to_each_place};
use crate::model::Model;

/// The frames that a model keeps. An exported one has none.
pub(crate) struct TrainingFrames<'a> {
    model: &'a Model,
    frames: Vec<TrainingFrame>,
}

impl<'a> TrainingFrames<'a> {
    pub fn of(model: &'a Model) -> Self {
        Self { model, frames: model.kept_frames().unwrap_or_default() }
    }

    pub fn nearest(&self, pose: &Pose) -> Option<Frame> {
        let scale = self.model.parts.map.layout.scale;
        let apart =
            self.frames.iter().filter_map(|frame| Some((scale.apart(pose, frame.location.pose()?), frame)));
        self.model.stage().likeness(&apart.min_by(|a, b| a.0.total_cmp(&b.0))?.1.signal)
    }

    pub fn of_landmark(&self, landmark: usize) -> Option<Frame> {
        let nearest = nearest_to_each_place(&self.frames, &self.model.parts.map)[landmark]?;
        self.model.stage().likeness(&self.frames[nearest].signal)
    }
}

impl Model {
    /// A point on the ground for each piece of wall.
    pub(crate) fn walls(&self) -> Vec<[f64; 2]> {
        let Some(wall_map) = &self.parts.wall_map else { return Vec::new() };
        let points = wall_map.floors.iter().flat_map(|floor| floor.occupancy.points());
        points.map(|at| [at.re, at.im].map(|it| it * wall_map.ranging.cell())).collect()
    }
}
