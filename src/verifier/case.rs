//! The hypotheses for one frame, and how often the likeliest is right.

use serde::{Deserialize, Serialize};

/// A place or pose that a frame may be from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Hypothesis {
    /// What was measured of it. One measure is always 1.
    pub measures: Vec<f64>,
    /// Whether it is within a radius of the truth.
    pub is_right: bool,
    /// Whether it is near enough for the robot to count as found.
    pub is_close: bool,
}

/// A frame whose true pose is known.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Case {
    /// They are distinct from each other.
    pub hypotheses: Vec<Hypothesis>,
    /// Whether the map has been where the frame was taken.
    pub is_revisit: bool,
}

/// How some cases went.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Outcomes {
    /// The share of the revisits that get a close pose.
    pub found: f64,
    /// The share of the poses given that are wrong.
    pub wrong: f64,
}

pub(crate) fn log_odds(weights: &[f64], measures: &[f64]) -> f64 {
    weights.iter().zip(measures).map(|(weight, measure)| weight * measure).sum()
}

/// The probability of each hypothesis, from its log-odds. What is left of 1 is that of "not in the map".
pub(crate) fn chances(log_odds: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let levels = Vec::from_iter(log_odds);
    // Taking away the greatest keeps the exponentials finite.
    let top = levels.iter().copied().fold(0.0, f64::max);
    let total = (-top).exp() + levels.iter().map(|level| (level - top).exp()).sum::<f64>();
    levels.iter().map(|level| (level - top).exp() / total).collect()
}

impl Case {
    pub(super) fn chances(&self, weights: &[f64]) -> Vec<f64> {
        chances(self.hypotheses.iter().map(|it| log_odds(weights, &it.measures)))
    }

    /// The likeliest hypothesis, if it has the `least` confidence. Right ones are near each other, and so add up.
    fn answer(&self, weights: &[f64], least: f64) -> Option<&Hypothesis> {
        let all = Vec::from_iter(self.chances(weights).into_iter().zip(&self.hypotheses));
        let &(own, best) = all.iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
        let confidence =
            if best.is_right { all.iter().filter(|it| it.1.is_right).map(|it| it.0).sum() } else { own };
        (confidence >= least).then_some(best)
    }
}

impl Outcomes {
    /// If a pose needs the `least` confidence.
    pub fn of<'a>(cases: impl IntoIterator<Item = &'a Case>, weights: &[f64], least: f64) -> Self {
        let [mut revisits, mut found, mut given, mut wrong] = [0.0; 4];
        for case in cases {
            let answer = case.answer(weights, least);
            revisits += f64::from(case.is_revisit);
            found += f64::from(case.is_revisit && answer.is_some_and(|it| it.is_close));
            given += f64::from(answer.is_some());
            wrong += f64::from(answer.is_some_and(|it| !it.is_right));
        }
        Self { found: found / f64::max(revisits, 1.0), wrong: wrong / f64::max(given, 1.0) }
    }
}

impl std::fmt::Display for Outcomes {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (found, wrong) = (100.0 * self.found, 100.0 * self.wrong);
        write!(out, "about {found:.0}% of revisits to be found, and {wrong:.0}% of poses to be wrong")
    }
}
