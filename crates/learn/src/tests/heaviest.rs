//! The heaviest boxes are those that a scan of explicit weights finds.

use std::collections::HashMap;

use super::*;
use crate::{Membership, WeightedBox};

type Place = (usize, Vec<u64>, Vec<u64>);

fn whole(numbers: &[f64]) -> Vec<u64> {
    assert!(numbers.iter().all(|number| number.fract() == 0.0));
    numbers.iter().map(|&number| number as u64).collect()
}

/// Trains the last output beside the naive learner, and returns its weights by view, half-widths and centre.
fn train(learner: &mut Learner, config: &Config, rng: &mut Rng) -> HashMap<Place, f64> {
    let mut boxes = Vec::new();
    for (index, view) in config.views.iter().enumerate() {
        for shape in &view.shapes {
            boxes.extend(naive::grid(view).into_iter().map(|centre| (index, shape.clone(), centre)));
        }
    }
    let mut point = |view: &View| vec![(view.sizes.iter().map(|&size| rng.u64(1..=size)).collect(), 1.0)];
    let frames: Vec<Vec<Points>> = (0..5).map(|_| config.views.iter().map(&mut point).collect()).collect();
    let first_pass = &frames[..usize::from(config.centre)];
    first_pass.iter().for_each(|frame| learner.centre_on(&bags(config, frame)).unwrap());
    let mut naive = Naive::new(config, first_pass);
    for frame in &frames[1..] {
        let labels = [(config.outputs - 1, rng.f64() * f64::from(rng.bool()))];
        learner.learn(&bags(config, frame), &labels).unwrap();
        naive.learn(frame, &labels);
    }
    boxes.into_iter().zip(naive.weights.pop().unwrap()).collect()
}

#[test]
fn matches_a_scan_of_explicit_weights() {
    for seed in 0..90 {
        let rng = &mut Rng::with_seed(seed);
        let view = |_| {
            let axes = rng.usize(1..=3);
            let sizes = (0..axes).map(|_| rng.u64(1..=[60, 16, 7][axes - 1])).collect();
            let mut shapes: Vec<_> = (0..2).map(|_| (0..axes).map(|_| rng.u64(..4)).collect()).collect();
            shapes.dedup();
            View::new(sizes, shapes)
        };
        let mut config = Config::new((0..2).map(view).collect());
        (config.step, config.outputs) = (Step::Fixed(0.05), rng.usize(1..12));
        if rng.bool() {
            (config.algorithm, config.centre) = (Algorithm::Gd, rng.bool());
        }
        let (grid_points, boxes_per_cell) = [(0, 0.0), (0, 3.0), (1000, 0.0)][seed as usize % 3];
        let mut learner =
            Learner::with_crossover(&config, Crossover { grid_points, boxes_per_cell }).unwrap();
        let explicit = train(&mut learner, &config, rng);
        let mut sorted: Vec<f64> = explicit.values().copied().collect();
        sorted.sort_by(|a, b| b.total_cmp(a));
        for count in [0, 1, 9, sorted.len() / 2, sorted.len() + 1] {
            let (found, mut unseen) =
                (learner.heaviest(config.outputs - 1, count).unwrap(), explicit.clone());
            assert_eq!(found.len(), count.min(sorted.len()), "seed {seed}");
            for (found, expected) in found.into_iter().zip(&sorted) {
                let own =
                    unseen.remove(&(found.view, whole(&found.half_widths), whole(&found.centre))).unwrap();
                assert!((found.weight - own).abs().max((own - expected).abs()) < 1e-12, "seed {seed}");
            }
        }
    }
}

#[test]
fn reads_a_huge_grid() {
    let config = Config::new(vec![View::new(vec![1 << 32; 2], vec![vec![1 << 20; 2]])]);
    let mut learner = Learner::new(&config).unwrap();
    assert_eq!(learner.heaviest(0, 3).unwrap().len(), 3);
    let point = [1 << 32, 77];
    learner.learn(&[Bag::of(&[point]).unwrap()], &[(0, 1.0)]).unwrap();
    let distance =
        |found: &WeightedBox| whole(&found.centre).iter().zip(point).map(|(c, p)| c.abs_diff(p)).sum();
    assert_eq!(learner.heaviest(0, 5).unwrap().iter().map(distance).collect::<Vec<u64>>(), [0, 1, 1, 1, 2]);
    assert!(learner.heaviest(1, 1).is_err() && learner.heaviest(0, usize::MAX).is_err());
}

#[test]
fn a_box_is_described_in_the_units_of_its_points() {
    let heaviest = |view: View, point: &[f64]| {
        let mut learner = Learner::new(&Config::new(vec![view.clone()])).unwrap();
        learner.learn(&bag_at(&view, point), &[(0, 1.0)]).unwrap();
        learner.heaviest(0, 9).unwrap()
    };
    let real = View::real(vec![[-5.0, 5.0], [0.0, 360.0]], vec![vec![0.25, 30.0]]).unwrap();
    let WeightedBox { centre, half_widths, .. } = &heaviest(real, &[-1.5, 200.0])[0];
    assert!((centre[0] + 1.5).abs() < 1e-6 && (centre[1] - 200.0).abs() < 1e-6, "{centre:?}");
    assert_eq!(half_widths, &[0.25, 30.0]);

    let memberships = vec![Membership::Gaussian];
    let all = heaviest(View { every_box: true, memberships, ..View::new(vec![2], Vec::new()) }, &[2.0]);
    let places: Vec<_> = all.iter().map(|found| (found.centre[0], found.half_widths[0])).collect();
    assert_eq!(places, [(2.0, 0.0), (1.5, 0.5), (1.0, 0.0)]);
    assert_eq!(all[0].membership, Membership::Gaussian);
}
