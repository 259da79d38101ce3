//! Following a route: a Bayes filter over where the robot is on the training runs, and how fast it goes.
//!
//! The states are the stops of the `graph`, each at several speeds, and "elsewhere". For each frame, the `belief`
//! moves along the graph and is then weighed by the likelihoods from the `observation` model.

mod belief;
mod graph;
mod observation;

use crate::extract::Search;
use crate::input::Pose;
use crate::map::is_finite;
use crate::model::{Mode, Model};
use crate::score::Estimate;
use belief::Belief;
use graph::Graph;
use observation::ObservationModel;

/// The share of a score that comes from the filter. The rest is the frame's own, for a robot that is off the tracks.
const FILTER_SHARE: f32 = 0.8;

/// When the filter agrees with a scan's best score, that score moves this share of the way to [`RAISED_SCORE`].
const RAISE: f32 = 0.4;
const RAISED_SCORE: f32 = 0.9;

#[derive(Debug)]
pub(crate) struct RouteFilter {
    graph: Graph,
    observation: ObservationModel,
    belief: Belief,
    /// Whether one frame tells the position better than the tracks can.
    only_confirms: bool,
    /// For each landmark, its expected nearness under the belief.
    expected: Vec<f32>,
    /// The odometry at the frame before the last, at the last, and at the next.
    odometry: [Option<Pose>; 3],
}

impl RouteFilter {
    pub fn new(model: &Model) -> Self {
        let (map, calibration) = (&model.parts.map, model.parts.settings.calibration);
        let graph = Graph::new(map);
        Self {
            observation: ObservationModel::new(map.places(), calibration),
            belief: Belief::new(&graph),
            only_confirms: calibration.mode == Mode::Absolute
                && model.parts.settings.learning.search == Search::Headings,
            expected: vec![0.0; map.layout.landmarks.len()],
            graph,
            odometry: [None; 3],
        }
    }

    pub fn reset(&mut self) {
        self.observation.reset();
        self.belief.reset();
        self.odometry = [None; 3];
    }

    pub fn set_odometry(&mut self, pose: Option<Pose>) {
        self.odometry[2] = pose.filter(is_finite);
    }

    /// At the last frame.
    pub fn odometry(&self) -> Option<Pose> {
        self.odometry[1]
    }

    /// The odometry at the last two frames.
    pub fn motion(&self) -> Option<[Pose; 2]> {
        Some([self.odometry[0]?, self.odometry[1]?])
    }

    /// Each stop's pose, with the probability that the robot is there.
    pub fn chances(&self) -> impl Iterator<Item = (&Pose, f32)> {
        let stops = self.graph.stops.iter().zip(self.belief.at_each_stop());
        stops.filter_map(|(stop, chance)| Some((stop.pose.as_ref()?, chance)))
    }

    /// Takes in the next frame, and revises its scores by the frames before it.
    pub fn update(&mut self, estimate: &mut Estimate) {
        self.odometry = [self.odometry[1], self.odometry[2], None];
        let moved =
            self.motion().zip(self.graph.scale).map(|([from, to], scale)| scale.apart(&from, &to) as f32);
        if estimate.lookup.raws.is_empty() {
            return self.belief.predict(&self.graph, moved, 1.0, &[]);
        }
        let likelihood = self.observation.observe(estimate, &self.graph);
        self.belief.predict(&self.graph, moved, likelihood.novelty, likelihood.log_odds);
        self.belief.correct(likelihood.log_odds);

        let scores = &mut estimate.scores;
        self.expected.fill(0.0);
        for (stop, chance) in self.graph.stops.iter().zip(self.belief.at_each_stop()) {
            for &(landmark, nearness) in stop.near.iter().take_while(|(place, _)| *place < scores.len()) {
                self.expected[landmark] += chance * nearness;
            }
        }
        if self.only_confirms {
            return self.confirm(scores);
        }
        for (score, expected) in scores.iter_mut().zip(&self.expected) {
            *score = (*score + FILTER_SHARE * (expected - *score)).clamp(0.0, 1.0);
        }
    }

    /// A single scan is more accurate than the filter, because a robot with a scanner often leaves the tracks.
    /// So the filter keeps the landmarks in their order, and only raises the scores if it agrees with the best.
    fn confirm(&self, scores: &mut [f32]) {
        let best = scores.iter().zip(&self.expected).max_by(|a, b| a.0.total_cmp(b.0));
        if let Some((&top, agreement)) = best.filter(|(top, _)| (1e-4..RAISED_SCORE).contains(*top)) {
            let factor = 1.0 + RAISE * agreement.min(1.0) * (RAISED_SCORE / top - 1.0);
            scores.iter_mut().for_each(|score| *score *= factor);
        }
    }
}
