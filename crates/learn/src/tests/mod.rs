//! Compares each kind of storage with the naive learner. These tests are inside the crate because users
//! cannot choose the storage.

mod boxes;
mod heaviest;
mod library;
mod naive;
mod real;
mod sample;
mod saving;
mod updates;

use boxes::{AGGREGATIONS, MEMBERSHIPS};
use fastrand::Rng;
use naive::{Naive, Points};

use super::weights::Crossover;
use super::{
    Aggregation, Algorithm, Bag, Config, Error, Initial, Learner, Loss, Step, Transfer, Trial, View,
};

const CELLS: Crossover = Crossover { grid_points: 0, boxes_per_cell: 0.0 };
const DENSE_TILES: Crossover = Crossover { grid_points: 0, boxes_per_cell: f64::INFINITY };
const SWITCHING: Crossover = Crossover { grid_points: 0, boxes_per_cell: 3.0 };
const MIXED: Crossover = Crossover { grid_points: 40, boxes_per_cell: 3.0 };

const ALGORITHMS: [Algorithm; 4] = [Algorithm::Gd, Algorithm::Egu, Algorithm::Eg, Algorithm::EgPlusMinus];
const CLAMP: Transfer = Transfer::Clamp { offset: 0.2, floor: -0.3 };
const SIGMOID: Transfer = Transfer::Sigmoid { offset: 0.4 };
/// Every loss with every transfer that it allows.
const RULES: [(Loss, Transfer); 7] = [
    (Loss::Square, Transfer::Identity),
    (Loss::Square, CLAMP),
    (Loss::Square, SIGMOID),
    (Loss::Absolute, Transfer::Identity),
    (Loss::Absolute, CLAMP),
    (Loss::Absolute, SIGMOID),
    (Loss::Log, SIGMOID),
];

fn random_view(rng: &mut Rng) -> View {
    let axes = [1, 1, 2, 2, 2, 3, 3, 4, 6][rng.usize(..9)];
    let sizes: Vec<u64> = (0..axes).map(|_| rng.u64(1..=[60, 18, 8, 5, 0, 3][axes - 1])).collect();
    let cyclic: Vec<bool> = sizes.iter().map(|_| rng.u8(..3) == 0).collect();
    let widest = |j: usize| if cyclic[j] { (sizes[j] - 1) / 2 } else { sizes[j] / 2 + 2 };
    let shapes: Vec<Vec<u64>> =
        (0..rng.usize(1..=2)).map(|_| (0..axes).map(|j| rng.u64(..=widest(j))).collect()).collect();
    let scales = shapes.iter().map(|_| 0.3 + rng.f64()).collect();
    View { cyclic, scales, ..View::new(sizes, shapes) }
}

const COMBINATIONS: usize = AGGREGATIONS.len() * ALGORITHMS.len() * RULES.len();

fn random_config(rng: &mut Rng) -> Config {
    let combination = rng.usize(..COMBINATIONS);
    config_for(rng, combination)
}

/// Each `combination` below [`COMBINATIONS`] is another aggregation, algorithm, loss and transfer.
fn config_for(rng: &mut Rng, combination: usize) -> Config {
    let mut config = Config::new((0..rng.usize(1..=2)).map(|_| random_view(rng)).collect());
    config.outputs = [1, 2, 5, 19][rng.usize(..4)];
    config.algorithm = ALGORITHMS[combination % ALGORITHMS.len()];
    if config.algorithm == Algorithm::Gd {
        (config.step, config.centre) = (Step::Fixed(0.002), rng.bool());
    }
    if rng.bool() {
        config.step = Step::Normalised(0.5);
    }
    if rng.bool() {
        config.initial = Initial::Uniform(0.1 * rng.f64() + 0.01);
    }
    (config.loss, config.transfer) = RULES[combination / ALGORITHMS.len() % RULES.len()];
    config.aggregation = AGGREGATIONS[combination / ALGORITHMS.len() / RULES.len() % AGGREGATIONS.len()];
    if (config.aggregation, config.transfer) == (Aggregation::MinComplement, CLAMP) {
        config.transfer = Transfer::Clamp { offset: 0.2, floor: 0.0 };
    }
    config.dead_zone = [0.0, 0.05][rng.usize(..2)];
    config.unit_norm = rng.bool();
    config
}

/// Bags from empty to full, so that both ways of working out dense attributes run.
fn random_frame(rng: &mut Rng, config: &Config) -> Vec<Points> {
    let bag = |view: &View| {
        let points = [0, 1, 2, 3, 6, 25][rng.usize(..6)];
        (0..points)
            .map(|_| (view.sizes.iter().map(|&size| rng.u64(1..=size)).collect(), 0.1 + rng.f64()))
            .collect()
    };
    config.views.iter().map(bag).collect()
}

fn random_labels(rng: &mut Rng, config: &Config) -> Vec<(usize, f64)> {
    let floor = config.transfer.floor();
    let mut labels: Vec<_> =
        (0..config.outputs).map(|output| (output, floor + (1.0 - floor) * rng.f64())).collect();
    rng.shuffle(&mut labels);
    labels.truncate(rng.usize(1..=config.outputs));
    labels
}

fn bags(config: &Config, frame: &[Points]) -> Vec<Bag> {
    let bag = |(view, points): (&View, &Points)| {
        let mut bag = Bag::new(view.sizes.len());
        points.iter().for_each(|(point, weight)| bag.push(point, *weight).unwrap());
        bag
    };
    config.views.iter().zip(frame).map(bag).collect()
}

fn read(keys: &str) -> serde_json::Result<Config> {
    serde_json::from_str(&format!("{{{keys}}}"))
}

/// Each case has the keys that follow the `shared` ones in a config, and a part of its error.
#[track_caller]
fn assert_refused(shared: &str, cases: &[(&str, &str)]) {
    for (keys, cause) in cases {
        let error = read(&format!("{shared}{keys}")).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

/// A bag of one point in the view's own units.
fn bag_at(view: &View, point: &[f64]) -> [Bag; 1] {
    let mut bag = Bag::new(point.len());
    bag.push(&view.locate(point).unwrap(), 1.0).unwrap();
    [bag]
}

fn raw_by_table(learner: &Learner, config: &Config, frame: &[Points], output: usize) -> f64 {
    let centred = learner.centred(&bags(config, frame)).unwrap();
    let view_raw = |(view, points): (usize, &Points)| {
        let (table, grid) = (learner.table(output, view).unwrap(), naive::grid(&config.views[view]));
        let total: f64 = points.iter().map(|(_, weight)| weight).sum();
        let at = |point| table[grid.iter().position(|p| p == point).unwrap()];
        let ((group, lane), (sum, square)) =
            (learner.weights.output(output), learner.weights.mean.moments(view));
        let centring = &group.centring_sums[view];
        let constant =
            centring.steps[lane] * square - centring.mean_product[lane] - config.initial_weight() * sum;
        centred[view].gain * (constant + points.iter().map(|(p, weight)| weight / total * at(p)).sum::<f64>())
    };
    frame.iter().enumerate().map(view_raw).sum()
}

fn follows_naive(seed: usize, rng: &mut Rng, config: &Config, crossover: Crossover, trials: usize) {
    let first_pass: Vec<_> =
        (0..if config.centre { 4 } else { 0 }).map(|_| random_frame(rng, config)).collect();
    let mut naive = Naive::new(config, &first_pass);
    let mut learner = Learner::with_crossover(config, crossover).unwrap();
    for frame in &first_pass {
        learner.centre_on(&bags(config, frame)).unwrap();
    }
    for trial in 0..trials {
        let (frame, labels) = (random_frame(rng, config), random_labels(rng, config));
        let (bags, expected) = (bags(config, &frame), naive.learn(&frame, &labels));
        let check = |how: &str, output: usize, raw: f64| {
            let expected = expected[output];
            let close = (raw - expected).abs() < 1e-10 * (1.0 + expected.abs());
            assert!(close, "seed {seed}, trial {trial}: {how} gives {raw}, not {expected}");
        };
        let predictions = learner.predict(&bags).unwrap();
        assert_eq!(predictions.len(), config.outputs);
        predictions
            .iter()
            .enumerate()
            .for_each(|(output, prediction)| check("predict", output, prediction.raw));
        if config.aggregation == Aggregation::Average && config.views[0].memberships.is_empty() {
            check("table", labels[0].0, raw_by_table(&learner, config, &frame, labels[0].0));
        }
        let predictions = learner.learn(&bags, &labels).unwrap();
        labels
            .iter()
            .zip(predictions)
            .for_each(|(&(output, _), prediction)| check("learn", output, prediction.raw));
    }
}

fn matches_naive(crossover: Crossover) {
    // The average is the most used aggregation, so it is tested twice.
    for seed in 0..150.max(COMBINATIONS) {
        let rng = &mut Rng::with_seed(seed as u64);
        let config = config_for(rng, seed);
        follows_naive(seed, rng, &config, crossover, 10);
    }
}

#[test]
fn every_other_membership_matches_the_naive_learner_in_every_combination() {
    let others = &MEMBERSHIPS[1..];
    for seed in 0..others.len() * COMBINATIONS {
        let rng = &mut Rng::with_seed(seed as u64);
        let mut config = config_for(rng, seed % COMBINATIONS);
        config.views[0].memberships = vec![others[seed / COMBINATIONS]; config.views[0].shapes.len()];
        let crossover = [Crossover::MEASURED, CELLS, DENSE_TILES, SWITCHING][rng.usize(..4)];
        follows_naive(seed, rng, &config, crossover, 4);
    }
}

#[test]
fn cells_match_the_naive_learner() {
    matches_naive(CELLS);
}

#[test]
fn dense_grids_match_the_naive_learner() {
    crate::simd::with_each_set(|| matches_naive(Crossover::MEASURED));
}

#[test]
fn dense_tiles_match_the_naive_learner() {
    matches_naive(DENSE_TILES);
}

#[test]
fn tiles_that_switch_match_the_naive_learner() {
    matches_naive(SWITCHING);
}

#[test]
fn dense_and_tiled_views_together_match_the_naive_learner() {
    crate::simd::with_each_set(|| matches_naive(MIXED));
}

#[test]
fn a_tile_cut_to_pieces_turns_dense() {
    let config = Config::new(vec![View::new(vec![16, 16], vec![vec![7, 7]])]);
    let mut learner = Learner::with_crossover(&config, SWITCHING).unwrap();
    let rng = &mut Rng::with_seed(1);
    let mut learn_a_point = || {
        let bags = bags(&config, &[vec![(vec![rng.u64(2..16), rng.u64(2..16)], 1.0)]]);
        learner.learn(&bags, &[(0, 1.0)]).unwrap();
        learner.stored_weights()
    };
    assert_eq!(learn_a_point(), 4 * 3);
    let stored: Vec<u64> = (0..50).map(|_| learn_a_point()).collect();
    assert_eq!(stored.last(), Some(&(16 * 16)));
}

#[test]
fn a_batch_gives_the_bits_of_single_trials_on_any_thread_count() {
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let (config, crossover) = (random_config(rng), [Crossover::MEASURED, MIXED][seed as usize % 2]);
        let frames: Vec<_> = (0..20).map(|_| bags(&config, &random_frame(rng, &config))).collect();
        let labels: Vec<_> = frames.iter().map(|_| random_labels(rng, &config)).collect();
        let trials: Vec<_> =
            frames.iter().zip(&labels).map(|(bags, labels)| Trial::new(bags, labels)).collect();
        let fresh = || {
            let mut learner = Learner::with_crossover(&config, crossover).unwrap();
            frames.iter().for_each(|bags| assert_eq!(learner.centre_on(bags).is_ok(), config.centre));
            learner
        };
        let mut learner = fresh();
        let singly: Vec<_> =
            trials.iter().flat_map(|trial| learner.learn(trial.bags, trial.labels).unwrap()).collect();
        for threads in [1, 3] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            assert_eq!(pool.install(|| fresh().learn_batch(&trials).unwrap()), singly, "seed {seed}");
        }
    }
}

#[test]
fn a_trial_over_budget_leaves_no_trace() {
    let view = View::new(vec![600, 600], vec![vec![2, 2], vec![20, 20]]);
    let config = Config { outputs: 16, memory_mb: 3, ..Config::new(vec![view.clone(), view]) };
    let [mut learner, mut twin] = [(); 2].map(|()| Learner::new(&config).unwrap());
    let rng = &mut Rng::with_seed(2);
    let mut frame = |points: [usize; 2]| {
        bags(
            &config,
            &points.map(|count| (0..count).map(|_| (vec![rng.u64(1..200), rng.u64(1..200)], 1.0)).collect()),
        )
    };
    for _ in 0..8 {
        let (small, large) = (frame([2, 2]), frame([3, 150]));
        let labels = [(0, 1.0), (9, 0.5)];
        assert_eq!(learner.learn(&small, &labels).unwrap(), twin.learn(&small, &labels).unwrap());
        let error = learner.learn(&large, &[(0, 1.0)]).unwrap_err();
        assert!(matches!(error, Error::Memory { memory_mb: 3 }) && error.to_string().contains("`memory_mb`"));
        assert_eq!((learner.stored_weights(), learner.trials()), (twin.stored_weights(), twin.trials()));
        assert_eq!(learner.predict(&large).unwrap(), twin.predict(&large).unwrap());
    }
}
