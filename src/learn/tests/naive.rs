//! The definitions, with every weight and attribute written out.

use crate::learn::{Algorithm, Config, Initial, Step, Transfer, View};

/// A bag as points with weights.
pub type Points = Vec<(Vec<u64>, f64)>;

pub struct Naive {
    config: Config,
    /// For each view.
    mean: Vec<Vec<f64>>,
    /// For each output.
    weights: Vec<Vec<f64>>,
}

/// Every point of a grid, last axis fastest.
pub fn grid(view: &View) -> Vec<Vec<u64>> {
    view.sizes.iter().fold(vec![Vec::new()], |heads, &size| {
        heads.iter().flat_map(|head| (1..=size).map(move |c| [head.as_slice(), &[c]].concat())).collect()
    })
}

fn membership(view: &View, shape: &[u64], centre: &[u64], point: &[u64]) -> f64 {
    let mut total = 0;
    for j in 0..shape.len() {
        let straight = centre[j].abs_diff(point[j]);
        let distance = if view.cyclic[j] { straight.min(view.sizes[j] - straight) } else { straight };
        if distance > shape[j] {
            return 0.0;
        }
        total += distance;
    }
    if total == 0 { 1.0 } else { 1.0 - total as f64 / shape.iter().sum::<u64>() as f64 }
}

fn attributes(view: &View, bag: &Points) -> Vec<f64> {
    let total: f64 = bag.iter().map(|(_, weight)| weight).sum();
    let mut x = Vec::new();
    for (shape, scale) in view.shapes.iter().zip(&view.scales) {
        for centre in grid(view) {
            x.push(
                bag.iter()
                    .map(|(p, weight)| scale * weight / total * membership(view, shape, &centre, p))
                    .sum(),
            );
        }
    }
    x
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Naive {
    pub fn new(config: &Config, first_pass: &[Vec<Points>]) -> Self {
        let mut mean: Vec<_> = config.views.iter().map(|view| attributes(view, &Vec::new())).collect();
        for frame in first_pass {
            for ((view, bag), mean) in config.views.iter().zip(frame).zip(&mut mean) {
                mean.iter_mut()
                    .zip(attributes(view, bag))
                    .for_each(|(mean, x)| *mean += x / first_pass.len() as f64);
            }
        }
        let boxes = mean.iter().map(Vec::len).sum();
        let initial = match config.initial {
            Initial::Reciprocal => 1.0 / boxes as f64,
            Initial::Uniform(weight) => weight,
        };
        Self { config: config.clone(), mean, weights: vec![vec![initial; boxes]; config.outputs] }
    }

    /// Every output's `raw` before the update.
    pub fn learn(&mut self, frame: &[Points], labels: &[(usize, f64)]) -> Vec<f64> {
        let config = &self.config;
        let mut x = Vec::new();
        for ((view, bag), mean) in config.views.iter().zip(frame).zip(&self.mean) {
            let centred: Vec<f64> =
                attributes(view, bag).iter().zip(mean).map(|(x, mean)| x - mean).collect();
            let norm =
                if config.unit_norm { (frame.len() as f64 * dot(&centred, &centred)).sqrt() } else { 1.0 };
            x.extend(centred.iter().map(|x| if norm > 1e-9 { x / norm } else { 0.0 }));
        }
        let raws: Vec<f64> = self.weights.iter().map(|w| dot(w, &x)).collect();
        for &(output, label) in labels {
            let (w, raw) = (&mut self.weights[output], raws[output]);
            let estimate = match (config.transfer, config.algorithm) {
                (Transfer::Clamp { offset, floor }, _) => (raw - offset).clamp(floor, 1.0),
                (Transfer::Identity, Algorithm::Gd) => raw,
                (Transfer::Identity, Algorithm::Egu) => raw.min(1.0),
            };
            let error = label - estimate;
            if error.abs() <= config.dead_zone || dot(&x, &x) < 1e-18 {
                continue;
            }
            let g = match (config.step, config.algorithm) {
                (Step::Fixed(eta), _) => 2.0 * eta * error,
                (Step::Normalised(step), Algorithm::Gd) => step * error / dot(&x, &x),
                (Step::Normalised(step), Algorithm::Egu) => {
                    let cap = 2.0 / x.iter().copied().fold(0.0, f64::max);
                    (step * error / w.iter().zip(&x).map(|(w, x)| w * x * x).sum::<f64>()).clamp(-cap, cap)
                }
            };
            for (w, x) in w.iter_mut().zip(&x) {
                match config.algorithm {
                    Algorithm::Gd => *w += g * x,
                    Algorithm::Egu => *w *= (g * x).exp(),
                }
            }
        }
        raws
    }
}
