//! The definitions, with every weight and attribute written out.

use super::{boxes, sample};
use crate::{Aggregation, Algorithm, Config, Initial, Loss, Step, Transfer, View};

/// A bag as points with weights.
pub type Points = Vec<(Vec<u64>, f64)>;

pub struct Naive {
    config: Config,
    /// For each view.
    mean: Vec<Vec<f64>>,
    /// For each output. EG± has a second weight for each box, after all of the first.
    pub weights: Vec<Vec<f64>>,
}

/// Every point of a grid, last axis fastest.
pub fn grid(view: &View) -> Vec<Vec<u64>> {
    view.sizes.iter().fold(vec![Vec::new()], |heads, &size| {
        heads.iter().flat_map(|head| (1..=size).map(move |c| [head.as_slice(), &[c]].concat())).collect()
    })
}

fn attributes(view: &View, aggregation: Aggregation, bag: &Points) -> Vec<f64> {
    match view.sample {
        Some(_) => sample::attributes(view, aggregation, bag),
        None => boxes::attributes(view, aggregation, bag),
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Naive {
    pub fn new(config: &Config, first_pass: &[Vec<Points>]) -> Self {
        let mut mean: Vec<_> =
            config.views.iter().map(|view| attributes(view, config.aggregation, &Vec::new())).collect();
        for frame in first_pass {
            for ((view, bag), mean) in config.views.iter().zip(frame).zip(&mut mean) {
                mean.iter_mut()
                    .zip(attributes(view, config.aggregation, bag))
                    .for_each(|(mean, x)| *mean += x / first_pass.len() as f64);
            }
        }
        let boxes = mean.iter().map(Vec::len).sum();
        let initial = match config.initial {
            Initial::Reciprocal => 1.0 / boxes as f64,
            Initial::Uniform(weight) => weight,
        };
        let weights = match config.algorithm {
            Algorithm::EgPlusMinus => vec![initial / 2.0; 2 * boxes],
            _ => vec![initial; boxes],
        };
        Self { config: config.clone(), mean, weights: vec![weights; config.outputs] }
    }

    /// Every output's `raw` before the update.
    pub fn learn(&mut self, frame: &[Points], labels: &[(usize, f64)]) -> Vec<f64> {
        let config = &self.config;
        let mut x = Vec::new();
        for ((view, bag), mean) in config.views.iter().zip(frame).zip(&self.mean) {
            let centred: Vec<f64> = attributes(view, config.aggregation, bag)
                .iter()
                .zip(mean)
                .map(|(x, mean)| x - mean)
                .collect();
            let norm =
                if config.unit_norm { (frame.len() as f64 * dot(&centred, &centred)).sqrt() } else { 1.0 };
            x.extend(centred.iter().map(|x| if norm > 1e-9 { x / norm } else { 0.0 }));
        }
        if config.algorithm == Algorithm::EgPlusMinus {
            x.extend(x.clone().iter().map(|x| -x));
        }
        let raws: Vec<f64> = self.weights.iter().map(|w| dot(w, &x)).collect();
        for &(output, label) in labels {
            let (w, raw) = (&mut self.weights[output], raws[output]);
            let label = if config.aggregation == Aggregation::MinComplement { 1.0 - label } else { label };
            let estimate = match (config.transfer, config.algorithm) {
                (Transfer::Clamp { offset, floor }, _) => (raw - offset).clamp(floor, 1.0),
                (Transfer::Sigmoid { offset }, _) => 1.0 / (1.0 + (offset - raw).exp()),
                (Transfer::Identity, Algorithm::Egu) => raw.min(1.0),
                (Transfer::Identity, _) => raw,
            };
            let error = label - estimate;
            if error.abs() <= config.dead_zone || dot(&x, &x) < 1e-18 {
                continue;
            }
            let descent = match config.loss {
                Loss::Square => 2.0 * error,
                Loss::Absolute => error.signum(),
                Loss::Log => label / estimate - (1.0 - label) / (1.0 - estimate),
            } * match config.transfer {
                Transfer::Sigmoid { .. } => estimate * (1.0 - estimate),
                _ => 1.0,
            };
            let (error, total) = (descent / 2.0, w.iter().sum::<f64>());
            let g = match (config.step, config.algorithm) {
                (Step::Fixed(eta), _) => 2.0 * eta * error,
                (Step::Normalised(step), Algorithm::Gd) => step * error / dot(&x, &x),
                (Step::Normalised(step), _) => {
                    let cap = 2.0 / x.iter().copied().fold(0.0, f64::max);
                    (step * error / w.iter().zip(&x).map(|(w, x)| w * x * x).sum::<f64>()).clamp(-cap, cap)
                }
            };
            for (w, x) in w.iter_mut().zip(&x) {
                match config.algorithm {
                    Algorithm::Gd => *w += g * x,
                    _ => *w *= (g * x).exp(),
                }
            }
            if matches!(config.algorithm, Algorithm::Eg | Algorithm::EgPlusMinus) {
                let factor = total / w.iter().sum::<f64>();
                w.iter_mut().for_each(|w| *w *= factor);
            }
        }
        raws
    }
}
