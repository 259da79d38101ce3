//! Following a route: a causal filter over where the robot is on the training runs, and how fast it goes.

mod belief;
mod network;
mod witness;

use belief::Belief;
use network::Network;
pub(crate) use network::{Track, tracks};
use witness::Witness;

use super::calibration::{Calibration, Reading};
use super::evidence::Evidence;
use super::map::Map;

pub(super) fn knob(name: &str, usual: f32) -> f32 {
    std::env::var(name).map_or(usual, |value| value.parse().unwrap_or(usual))
}

#[derive(Debug)]
pub(super) struct Follower {
    network: Network,
    witness: Witness,
    belief: Belief,
    /// The share of a score that comes from the filter. The rest is the frame's own, for a robot that is off the tracks.
    trust: f32,
    expected: Vec<f32>,
}

impl Follower {
    pub fn new(map: &Map, calibration: Calibration) -> Self {
        let network = Network::new(map);
        Self {
            witness: Witness::new(map.places(), calibration),
            belief: Belief::new(&network),
            trust: if calibration.reading == Reading::Relative { knob("TR", 0.9) } else { knob("TA", 0.5) },
            expected: vec![0.0; map.plan.landmarks.len()],
            network,
        }
    }

    /// Takes a frame's own scores, and revises them by where the frames before it have been.
    pub fn revise(&mut self, evidence: &Evidence, scores: &mut [f32]) {
        if evidence.raws.is_empty() {
            return self.belief.advance(&self.network, 1.0);
        }
        let testimony = self.witness.hear(evidence, &self.network);
        self.belief.advance(&self.network, testimony.novelty);
        self.belief.weigh(testimony.log_odds);

        self.expected.fill(0.0);
        for (stop, chance) in self.network.stops.iter().zip(self.belief.at_each_stop()) {
            for &(landmark, nearness) in stop.near.iter().take_while(|(place, _)| *place < scores.len()) {
                self.expected[landmark] += chance * nearness;
            }
        }
        for (score, expected) in scores.iter_mut().zip(&self.expected) {
            *score = (*score + self.trust * (expected - *score)).clamp(0.0, 1.0);
        }
    }
}
