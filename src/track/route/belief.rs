//! The chance of being at each stop at each speed, or elsewhere.

use super::graph::{Graph, Leg};

/// Multiples of the training run's pace, each with its prior probability.
const SPEEDS: [(f32, f32); 9] = [
    (-1.0, 0.02),
    (0.0, 0.14),
    (0.2, 0.04),
    (0.5, 0.14),
    (1.0, 0.34),
    (1.5, 0.14),
    (2.0, 0.13),
    (3.0, 0.04),
    (5.0, 0.01),
];

/// Chances in one frame: of a new speed, of taking a branch, and of taking one where the track ends.
const NEW_SPEED: f32 = 0.2;
const BRANCH: f32 = 0.15;
const BRANCH_AT_END: f32 = 0.8;
/// Chances in one frame: of being carried to any stop, of leaving the tracks, and of coming back to them.
const CARRIED: f32 = 0.02;
const LEAVE: f32 = 0.01;
const RETURN: f32 = 0.05;
/// [`CARRIED`], [`LEAVE`] and [`RETURN`] are multiplied by how badly the frames match the belief, and at least by this.
const LEAST_MISMATCH: f32 = 1e-12;
/// The chance of going one stop more, or one less, for each stop moved.
const SLIP: f32 = 0.1;

/// Keeps every state possible, and out of the slow range of denormal numbers.
const LEAST_CHANCE: f32 = 1e-22;

type Speeds = [f32; SPEEDS.len()];

#[derive(Debug)]
pub(super) struct Belief {
    stops: Vec<Speeds>,
    elsewhere: f32,
    next: Vec<Speeds>,
}

impl Belief {
    pub fn new(graph: &Graph) -> Self {
        let stops = vec![[0.0; SPEEDS.len()]; graph.stops.len()];
        let mut belief = Self { next: stops.clone(), stops, elsewhere: 0.0 };
        belief.reset();
        belief
    }

    /// Half is on the tracks, spread evenly, and half is elsewhere.
    pub fn reset(&mut self) {
        let count = self.stops.len() as f32;
        self.stops.fill(SPEEDS.map(|(_, prior)| 0.5 * prior / count));
        self.elsewhere = 0.5;
    }

    pub fn at_each_stop(&self) -> impl Iterator<Item = f32> {
        self.stops.iter().map(|speeds| speeds.iter().sum())
    }

    /// Moves on by one frame. Jumps are made less likely in two cases. A frame that is like the last cannot be from
    /// far away. And while frames match the believed stop, a similar place that matches better must not take over.
    pub fn predict(&mut self, graph: &Graph, moved: Option<f32>, novelty: f32, log_odds: &[f32]) {
        self.take_branches(graph);
        self.drive(graph, moved);
        let on_track: f32 = self.at_each_stop().sum();
        let fitting: f32 = self
            .at_each_stop()
            .zip(log_odds)
            .filter(|(_, odds)| **odds > 0.0)
            .map(|(chance, _)| chance)
            .sum();
        let mismatch = (1.0 - 2.0 * fitting).max(LEAST_MISMATCH);
        let [carried, leave, back] =
            [CARRIED * mismatch, LEAVE * mismatch, RETURN * mismatch].map(|chance| chance * novelty);
        let arriving = (carried * on_track + back * self.elsewhere) / self.stops.len() as f32;
        self.elsewhere = (1.0 - back) * self.elsewhere + leave * on_track;
        for speeds in &mut self.stops {
            let choosing = NEW_SPEED * speeds.iter().sum::<f32>();
            for (chance, (_, prior)) in speeds.iter_mut().zip(SPEEDS) {
                *chance = (1.0 - carried - leave) * ((1.0 - NEW_SPEED) * *chance + choosing * prior)
                    + arriving * prior;
            }
        }
    }

    /// From `stops` into `next`.
    fn take_branches(&mut self, graph: &Graph) {
        self.next.fill([0.0; SPEEDS.len()]);
        for Leg { stops: track, .. } in &graph.legs {
            for at in track.clone() {
                let (branches, speeds) = (&graph.stops[at].branches, self.stops[at]);
                let leaving = match branches.len() {
                    0 => 0.0,
                    _ if at + 1 == track.end => BRANCH_AT_END,
                    _ => BRANCH,
                };
                let shares = branches.iter().map(|&branch| (branch, leaving / branches.len() as f32));
                for (to, share) in shares.chain([(at, 1.0 - leaving)]) {
                    self.next[to].iter_mut().zip(speeds).for_each(|(sum, chance)| *sum += share * chance);
                }
            }
        }
    }

    /// From `next` back into `stops`. If odometry gives the radii `moved`, a speed only says which way.
    fn drive(&mut self, graph: &Graph, moved: Option<f32>) {
        self.stops.fill([0.0; SPEEDS.len()]);
        for Leg { stops: track, pace, spacing } in &graph.legs {
            for (speed, (multiple, _)) in SPEEDS.into_iter().enumerate() {
                let (first, shares) =
                    spread(moved.map_or(multiple * pace, |it| (it / spacing).min(1e6).copysign(multiple)));
                for at in track.clone() {
                    for (step, share) in (first..).zip(shares) {
                        let to = at.saturating_add_signed(step).clamp(track.start, track.end - 1);
                        self.stops[to][speed] += share * self.next[at][speed];
                    }
                }
            }
        }
    }

    /// Bayes' rule, with each stop's log-odds against elsewhere.
    pub fn correct(&mut self, log_odds: &[f32]) {
        let top = log_odds.iter().copied().fold(0.0, f32::max);

        let likelihood = |log_odds: f32| (log_odds - top).max(-30.0).exp();
        self.elsewhere *= likelihood(0.0);
        for (speeds, &log_odds) in self.stops.iter_mut().zip(log_odds) {
            let likelihood = likelihood(log_odds);
            speeds.iter_mut().for_each(|chance| *chance *= likelihood);
        }
        let scale = (self.elsewhere + self.at_each_stop().sum::<f32>()).recip();
        self.elsewhere = (self.elsewhere * scale).max(LEAST_CHANCE);
        self.stops
            .as_flattened_mut()
            .iter_mut()
            .for_each(|chance| *chance = (*chance * scale).max(LEAST_CHANCE));
    }
}

/// Splits a fractional move over four consecutive whole moves. Gives the smallest of them, and their probabilities.
fn spread(stops: f32) -> (isize, [f32; 4]) {
    let (whole, slip) = (stops.floor(), SLIP * stops.abs().min(2.0));
    let (short, long, hold) = (1.0 - (stops - whole), stops - whole, 1.0 - 2.0 * slip);
    (whole as isize - 1, [short * slip, short * hold + long * slip, short * slip + long * hold, long * slip])
}
