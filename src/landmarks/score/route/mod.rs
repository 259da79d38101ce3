//! Following a route: a causal filter over where the robot is on the training runs, and how fast it goes.

mod belief;
mod network;
mod witness;

use belief::Belief;
use network::Network;

use witness::Witness;

use super::Reading;
use crate::landmarks::Model;
use crate::landmarks::lookup::Evidence;

/// The share of a score that comes from the filter. The rest is the frame's own, for a robot that is off the tracks.
const TRUST: f32 = 0.8;

/// How far the filter may lift a scan's best score, and towards what.
const LIFT: f32 = 0.4;
const SURE: f32 = 0.9;

#[derive(Debug)]
pub(super) struct Follower {
    network: Network,
    witness: Witness,
    belief: Belief,

    expected: Vec<f32>,
}

impl Follower {
    pub fn new(model: &Model) -> Self {
        let (map, calibration) = (&model.parts.map, model.parts.settings.calibration);
        let network = Network::new(map);
        Self {
            witness: Witness::new(map.places(), calibration),
            belief: Belief::new(&network),

            expected: vec![0.0; map.plan.landmarks.len()],
            network,
        }
    }

    /// Takes a frame's own scores, and revises them by where the frames before it have been.
    pub fn revise(&mut self, evidence: &Evidence, scores: &mut [f32]) {
        if evidence.raws.is_empty() {
            return self.belief.advance(&self.network, 1.0, &[]);
        }
        let testimony = self.witness.hear(evidence, &self.network);
        self.belief.advance(&self.network, testimony.novelty, testimony.log_odds);
        self.belief.weigh(testimony.log_odds);

        self.expected.fill(0.0);
        for (stop, chance) in self.network.stops.iter().zip(self.belief.at_each_stop()) {
            for &(landmark, nearness) in stop.near.iter().take_while(|(place, _)| *place < scores.len()) {
                self.expected[landmark] += chance * nearness;
            }
        }
        if self.witness.calibration.reading == Reading::Absolute {
            return self.confirm(scores);
        }
        for (score, expected) in scores.iter_mut().zip(&self.expected) {
            *score = (*score + TRUST * (expected - *score)).clamp(0.0, 1.0);
        }
    }

    /// One scan finds its place better than the tracks can, as a robot roams off them. So the filter
    /// leaves the landmarks in their order, and only makes a match that it agrees with surer.
    fn confirm(&self, scores: &mut [f32]) {
        let best = scores.iter().zip(&self.expected).max_by(|a, b| a.0.total_cmp(b.0));
        if let Some((&top, agreement)) = best.filter(|(top, _)| (1e-4..SURE).contains(*top)) {
            let factor = 1.0 + LIFT * agreement.min(1.0) * (SURE / top - 1.0);
            scores.iter_mut().for_each(|score| *score *= factor);
        }
    }
}
