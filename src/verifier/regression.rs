//! Bayesian logistic regression over competing hypotheses, by Newton's method.

use serde::{Deserialize, Serialize};

use super::case::{Case, log_odds};

/// The cases that one site counts as in a prior.
const WORTH: f64 = 200.0;

/// A normal distribution over a verifier's weights.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Prior {
    /// Its mean.
    pub weights: Vec<f64>,
    /// The inverse of its covariance, by rows.
    pub information: Vec<Vec<f64>>,
}

impl Prior {
    /// What some sites have in common. Together they count as much as a few hundred cases at a new site.
    pub fn over(sites: &[Vec<Case>]) -> Self {
        let count =
            sites.iter().flatten().flat_map(|case| &case.hypotheses).next().map_or(0, |it| it.measures.len());
        let each = |site: &Vec<Case>| WORTH / site.len() as f64;
        let cases =
            Vec::from_iter(sites.iter().flat_map(|site| site.iter().map(move |case| (case, each(site)))));
        let mut prior = Self::vague(count).updated(&cases);
        // A new site differs from the others as much as one of them does, however many they are.
        prior.information.iter_mut().flatten().for_each(|entry| *entry /= sites.len().max(1) as f64);
        prior
    }

    /// One that says almost nothing about so many weights.
    fn vague(count: usize) -> Self {
        let row = |row| (0..count).map(|column| if row == column { 0.001 } else { 0.0 }).collect();
        Self { weights: vec![0.0; count], information: (0..count).map(row).collect() }
    }

    /// From a file that `examples/fit_priors.rs` wrote. A test reads each of those.
    pub(crate) fn from_json(text: &str) -> Self {
        serde_json::from_str(text).unwrap_or_else(|_| Self::vague(0))
    }

    /// The posterior after these cases, each of which counts by its weight.
    #[must_use]
    pub fn updated(&self, cases: &[(&Case, f64)]) -> Self {
        let (mut weights, mut at) = (self.weights.clone(), self.expansion(cases, &self.weights));
        for _ in 0..100 {
            let step = solved(at.curvature.clone(), at.slope.clone());
            // Far from the best weights a whole step may overshoot.
            let mut shorter = (0..20).map(|halvings| {
                let next = Vec::from_iter(
                    weights.iter().zip(&step).map(|(w, by)| w - by / f64::from(1 << halvings)),
                );
                (self.expansion(cases, &next), next)
            });
            let Some(better) = shorter.find(|(next, _)| next.loss <= at.loss) else { break };
            let gain = at.loss - better.0.loss;
            (at, weights) = better;
            if gain < 1e-3 {
                break;
            }
        }
        Self { weights, information: at.curvature }
    }

    fn expansion(&self, cases: &[(&Case, f64)], weights: &[f64]) -> Expansion {
        let offset = Vec::from_iter(weights.iter().zip(&self.weights).map(|(a, b)| a - b));
        let mut slope = Vec::from_iter(self.information.iter().map(|row| log_odds(row, &offset)));
        let (mut loss, mut curvature) = (log_odds(&slope, &offset) / 2.0, self.information.clone());
        let add = |sum: &mut [f64], factor: f64, values: &[f64]| {
            sum.iter_mut().zip(values).for_each(|(sum, it)| *sum += factor * it)
        };
        for &(case, count) in cases {
            let (chances, mut mean) = (case.chances(weights), vec![0.0; weights.len()]);
            let all = || case.hypotheses.iter().zip(&chances);
            let right = match all().filter(|it| it.0.is_right).map(|it| *it.1).reduce(|a, b| a + b) {
                Some(chance) => chance,
                None => 1.0 - chances.iter().sum::<f64>(),
            };
            loss -= count * (right + f64::EPSILON).ln();
            for (it, &chance) in all() {
                add(&mut mean, chance, &it.measures);
                let given_truth = if it.is_right { chance / (right + f64::MIN_POSITIVE) } else { 0.0 };
                add(&mut slope, count * (chance - given_truth), &it.measures);
                curvature
                    .iter_mut()
                    .zip(&it.measures)
                    .for_each(|(row, own)| add(row, count * chance * own, &it.measures));
            }
            curvature.iter_mut().zip(&mean).for_each(|(row, own)| add(row, -count * own, &mean));
        }
        Expansion { loss, slope, curvature }
    }
}

/// Minus the log of the posterior, with its first two derivatives.
struct Expansion {
    loss: f64,
    slope: Vec<f64>,
    curvature: Vec<Vec<f64>>,
}

/// Gauss-Jordan elimination. A positive definite matrix needs no pivoting.
fn solved(mut matrix: Vec<Vec<f64>>, mut values: Vec<f64>) -> Vec<f64> {
    for pivot in 0..values.len() {
        let row = matrix[pivot].clone();
        for other in (0..values.len()).filter(|&other| other != pivot) {
            let factor = matrix[other][pivot] / row[pivot];
            matrix[other].iter_mut().zip(&row).for_each(|(entry, by)| *entry -= factor * by);
            values[other] -= factor * values[pivot];
        }
    }
    values.iter().enumerate().map(|(at, value)| value / matrix[at][at]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verifier::case::{Hypothesis, chances};

    #[test]
    fn it_finds_the_weights_that_made_the_cases_and_a_few_cases_only_nudge_a_prior() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut cases_of = |weights: [f64; 3], count| {
            let case = |_| {
                let measures = [(); 3].map(|()| vec![1.0, 4.0 * rng.f64(), 4.0 * rng.f64()]);
                let mut left = rng.f64();
                let right = chances(measures.iter().map(|it| log_odds(&weights, it))).into_iter().position(
                    |chance| {
                        left -= chance;
                        left < 0.0
                    },
                );
                let hypothesis =
                    |(at, measures)| Hypothesis { measures, is_right: right == Some(at), is_close: true };
                Case {
                    hypotheses: measures.into_iter().enumerate().map(hypothesis).collect(),
                    is_revisit: true,
                }
            };
            Vec::from_iter((0..count).map(case))
        };
        let fit = |prior: &Prior, cases: Vec<Case>| {
            prior.updated(&Vec::from_iter(cases.iter().map(|it| (it, 1.0))))
        };
        let prior = fit(&Prior::vague(3), cases_of([-3.0, 2.0, -1.0], 4000));
        assert!(prior.weights.iter().zip([-3.0, 2.0, -1.0]).all(|(a, b)| (a - b).abs() < 0.2), "{prior:?}");
        let moved = fit(&prior, cases_of([-6.0, 2.0, -1.0], 100)).weights[0] - prior.weights[0];
        assert!((-0.3..0.0).contains(&moved), "{moved}");
    }
}
