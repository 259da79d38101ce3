//! Learns to rank images by how strongly they show a texture, without being told where it is.
//!
//! `cargo run --release --no-default-features --example scenes`

use std::collections::BTreeSet;
use std::error::Error;

use nearmark::extract::Blobs;
use nearmark::input::Image;
use nearmark::learn::{Aggregation, Algorithm, Bag, Config, Initial, Learner, Step, View};

const SIDE: usize = 24;
const PATCH: usize = 8;
const TAUGHT: usize = 600;
const UNSEEN: usize = 200;

fn main() -> Result<(), Box<dyn Error>> {
    let blobs = Blobs::new(SIDE, SIDE, 8)?;
    let mut config = Config::new(vec![View::new(blobs.sizes().to_vec(), vec![vec![0; 5]])]);
    config.aggregation = Aggregation::Max;
    (config.algorithm, config.step) = (Algorithm::Gd, Step::Normalised(0.5));
    config.initial = Initial::Uniform(0.0);
    let mut learner = Learner::new(&config)?;

    let mut rng = fastrand::Rng::with_seed(1);
    let mut example = || -> Result<_, Box<dyn Error>> {
        let strength = rng.f64();
        let image = Image::gray(SIDE, SIDE, scene(strength, &mut rng))?;
        // A repeated point adds nothing to a max.
        let points = Vec::from_iter(BTreeSet::from_iter(blobs.points(&image)));
        Ok(([Bag::of(&points)?], strength))
    };
    for _ in 0..TAUGHT {
        let (bags, strength) = example()?;
        learner.learn(&bags, &[(0, strength)])?;
    }
    let (mut truths, mut predictions) = (Vec::new(), Vec::new());
    for _ in 0..UNSEEN {
        let (bags, strength) = example()?;
        truths.push(strength);
        predictions.push(learner.predict(&bags)?[0].value);
    }

    let correlation = rank_correlation(&truths, &predictions);
    println!("rank correlation on {UNSEEN} unseen images, after learning {TAUGHT}: {correlation:.3}");
    if correlation >= 0.8 { Ok(()) } else { Err("the texture was not learned".into()) }
}

/// A noisy slope of light with a patch of checks on it, and a patch of stripes to mislead the learner.
fn scene(strength: f64, rng: &mut fastrand::Rng) -> Vec<u8> {
    let (light, tilt) = (110.0 + 36.0 * rng.f64(), [(); 2].map(|()| 3.0 * (rng.f64() - 0.5)));
    let backdrop = |x: usize, y: usize| light + tilt[0] * (x as f64 - 12.0) + tilt[1] * (y as f64 - 12.0);
    let mut grays: Vec<f64> = (0..SIDE * SIDE).map(|at| backdrop(at % SIDE, at / SIDE)).collect();
    for (contrast, is_checked) in [(rng.f64(), false), (strength, true)] {
        let (left, top) = (rng.usize(..=SIDE - PATCH), rng.usize(..=SIDE - PATCH));
        for (x, y) in (0..PATCH * PATCH).map(|at| (at % PATCH, at / PATCH)) {
            let square = x / 2 + if is_checked { y / 2 } else { 0 };
            let sign = if square % 2 == 0 { 1.0 } else { -1.0 };
            grays[(top + y) * SIDE + left + x] = backdrop(left + x, top + y) + 110.0 * contrast * sign;
        }
    }
    grays.into_iter().map(|gray| (gray + 16.0 * (rng.f64() - 0.5)) as u8).collect()
}

/// Spearman's: the correlation of the ranks, with ties sharing theirs.
fn rank_correlation(a: &[f64], b: &[f64]) -> f64 {
    let centred_ranks = |values: &[f64]| -> Vec<f64> {
        let rank = |value: &f64| values.iter().map(|other| f64::from(value.total_cmp(other) as i8)).sum();
        values.iter().map(rank).collect()
    };
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let (a, b) = (centred_ranks(a), centred_ranks(b));
    dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt()
}
