//! A second run against a model without walls, as `examples/fit_places.rs` measures it.

use crate::error::Error;
use crate::eval::Evaluation;
use crate::input::{Frame, Pose};
use crate::map::Location;
use crate::model::Model;
use crate::score::{Estimate, FrameScorer};
use crate::tables::Scope;
use crate::track::{FilterSettings, RouteFilter, case};
use crate::verifier::Case;

/// Frames with their true poses, each scored once.
#[derive(Debug)]
pub struct Drive {
    model: Model,
    frames: Vec<(Estimate, Pose)>,
}

impl Drive {
    /// Scores the frames.
    pub fn new(model: &Model, frames: &[(Frame, Pose)]) -> Result<Self, Error> {
        model.check_locating()?;
        let mut scorer = FrameScorer::new(model);
        let score =
            |(frame, pose): &_| scorer.score(frame, Scope::All).map(|()| (scorer.estimate.clone(), *pose));
        Ok(Self { model: model.clone(), frames: frames.iter().map(score).collect::<Result<_, _>>()? })
    }

    /// What the verifier is fitted to.
    pub fn cases(&self, along_route: bool) -> Vec<Case> {
        let mut route = along_route.then(|| RouteFilter::new(&self.model));
        let of_frame = |(mut estimate, pose): (Estimate, Pose)| {
            route.iter_mut().for_each(|route| route.update(&mut estimate));
            case(&self.model, &estimate, route.as_ref(), Some(&pose))
        };
        self.frames.iter().cloned().map(of_frame).collect()
    }

    /// The skill along a route, if the robot goes round the frames at these speeds.
    pub fn skill(&self, settings: FilterSettings, speeds: &[f64]) -> f64 {
        let (mut route, mut evaluation) = (RouteFilter::new(&self.model), Evaluation::new(&self.model));
        route.settings = settings;
        let mut driven = 0.0;
        for speed in speeds {
            driven += speed;
            let (mut estimate, pose) = self.frames[driven as usize % self.frames.len()].clone();
            route.update(&mut estimate);
            evaluation.add_at(&Location::At(pose), &estimate.scores);
        }
        evaluation.measures().skill.unwrap_or(0.0)
    }
}
