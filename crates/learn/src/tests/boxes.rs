//! Checks every aggregation and membership against its definition, and against the loss bounds.

use fastrand::Rng;

use super::naive::{Naive, Points, grid};
use super::{CELLS, DENSE_TILES, SWITCHING, assert_refused, bags, random_view, read};
use crate::weights::Crossover;
use crate::{Aggregation, Algorithm, Config, Error, Initial, Learner, Membership, Prediction, Step, View};

pub const AGGREGATIONS: [Aggregation; 4] =
    [Aggregation::Average, Aggregation::Max, Aggregation::Min, Aggregation::MinComplement];

pub const MEMBERSHIPS: [Membership; 5] = [
    Membership::OneNorm,
    Membership::TwoNorm,
    Membership::InfinityNorm,
    Membership::Gaussian,
    Membership::Ramp(0.3),
];

/// The membership of `point` in the box that has these lowest and highest coordinates.
fn membership(view: &View, kind: Membership, faces: &[(f64, f64)], point: &[u64]) -> f64 {
    let (mut distances, mut halves, mut ramps) = (Vec::new(), Vec::new(), 0.0);
    for (j, &(low, high)) in faces.iter().enumerate() {
        let turn = if view.cyclic.get(j) == Some(&true) { view.sizes[j] as f64 } else { 0.0 };
        let away = |p: &f64| (p - (low + high) / 2.0).abs();
        let images = [-turn, 0.0, turn].map(|turn| point[j] as f64 + turn);
        let p = images.into_iter().min_by(|a, b| away(a).total_cmp(&away(b))).unwrap();
        if let Membership::Ramp(slope) = kind {
            ramps += 1.0 - (slope * (p - high)).clamp(0.0, 1.0) - (slope * (low - p)).clamp(0.0, 1.0);
        } else if p < low || p > high {
            return 0.0;
        } else if low < high {
            distances.push(away(&p));
            halves.push((high - low) / 2.0);
        }
    }
    let by_norm = |norm: fn(&[f64]) -> f64| 1.0 - norm(&distances) / norm(&halves);
    match kind {
        Membership::Ramp(_) => ramps / faces.len() as f64,
        _ if halves.is_empty() => 1.0,
        Membership::OneNorm => by_norm(|v| v.iter().sum()),
        Membership::TwoNorm => by_norm(|v| v.iter().copied().fold(0.0, f64::hypot)),
        Membership::InfinityNorm => by_norm(|v| v.iter().copied().fold(0.0, f64::max)),
        Membership::Gaussian => {
            distances.iter().zip(&halves).map(|(d, h)| (-2.0 * d * d / (h * h)).exp()).product()
        }
    }
}

fn faces(centre: &[u64], halves: &[u64]) -> Vec<(f64, f64)> {
    centre.iter().zip(halves).map(|(&c, &h)| (c as f64 - h as f64, (c + h) as f64)).collect()
}

pub fn aggregate(aggregation: Aggregation, bag: &Points, mu: impl Fn(&[u64]) -> f64) -> f64 {
    let total: f64 = bag.iter().map(|(_, weight)| weight).sum();
    let present = bag.iter().filter(|(_, weight)| *weight > 0.0);
    match aggregation {
        Aggregation::Average => present.map(|(point, weight)| weight / total * mu(point)).sum(),
        Aggregation::Min => present.map(|(point, _)| mu(point)).reduce(f64::min).unwrap_or(0.0),
        _ => present.map(|(point, _)| mu(point)).fold(0.0, f64::max),
    }
}

pub fn attributes(view: &View, aggregation: Aggregation, bag: &Points) -> Vec<f64> {
    let attribute =
        |kind, faces: &[(f64, f64)]| aggregate(aggregation, bag, |p| membership(view, kind, faces, p));
    let (grid, mut x) = (grid(view), Vec::new());
    for (shape, halves) in view.shapes.iter().enumerate() {
        let scale = view.scales.get(shape).unwrap_or(&1.0);
        let kind = *view.memberships.get(shape).unwrap_or(&Membership::OneNorm);
        x.extend(grid.iter().map(|centre| scale * attribute(kind, &faces(centre, halves))));
    }
    for low in grid.iter().filter(|_| view.every_box) {
        for high in &grid {
            let faces: Vec<_> = low.iter().zip(high).map(|(&low, &high)| (low as f64, high as f64)).collect();
            if faces.iter().all(|(low, high)| low <= high) {
                x.extend(view.memberships.iter().map(|&kind| attribute(kind, &faces)));
            }
        }
    }
    x
}

/// Points within `spread` of a random place, so that their boxes overlap. Some have the weight 0.
fn cluster(rng: &mut Rng, view: &View, spread: u64) -> Points {
    let place: Vec<u64> = view.sizes.iter().map(|&size| rng.u64(..size)).collect();
    (0..[0, 1, 2, 2, 3, 9][rng.usize(..6)])
        .map(|_| {
            let point = place.iter().zip(&view.sizes).map(|(c, size)| (c + rng.u64(..=spread)) % size + 1);
            (point.collect(), f64::from(rng.u8(..5)))
        })
        .collect()
}

fn update(learner: &mut Learner, config: &Config, bag: &Points, label: f64) -> Prediction {
    let bags = bags(config, std::slice::from_ref(bag));
    let before = learner.predict(&bags).unwrap()[0];
    let answer = learner.learn(&bags, &[(0, label)]).unwrap()[0];
    assert!((before.value - answer.value).abs() < 1e-12);
    answer
}

/// Trains each kind of storage, and compares it with the naive learner on clustered bags.
fn matches_definition(rng: &mut Rng, view: &View, aggregation: Aggregation) {
    let (algorithm, eta) = if rng.bool() { (Algorithm::Gd, 0.002) } else { (Algorithm::Egu, 0.3) };
    let config = Config { aggregation, algorithm, step: Step::Fixed(eta), ..Config::new(vec![view.clone()]) };
    let mut learners = [Crossover::MEASURED, CELLS, DENSE_TILES, SWITCHING]
        .map(|crossover| Learner::with_crossover(&config, crossover).unwrap());
    let mut naive = Naive::new(&config, &[]);
    let flip = |y: f64| if aggregation == Aggregation::MinComplement { 1.0 - y } else { y };
    for spread in [1, 3, 60, 2, 1, 5] {
        let (bag, label) = (cluster(rng, view, spread), rng.f64());
        let raw = naive.learn(std::slice::from_ref(&bag), &[(0, label)])[0];
        for learner in &mut learners {
            let answer = update(learner, &config, &bag, label);
            assert!(
                (answer.raw - raw).abs() < 1e-12 * (1.0 + raw.abs()),
                "{answer:?}, not {raw}: {config:?} on {bag:?}"
            );
            assert!((answer.value - flip(raw.clamp(0.0, 1.0))).abs() < 1e-12);
        }
    }
}

#[test]
fn every_aggregation_matches_its_definition() {
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let view = random_view(rng);
        AGGREGATIONS.into_iter().for_each(|aggregation| matches_definition(rng, &view, aggregation));
    }
}

#[test]
fn every_membership_matches_its_definition_alone_and_in_a_menu() {
    for seed in 0..25 {
        let rng = &mut Rng::with_seed(seed);
        let mut view = random_view(rng);
        let menu = [MEMBERSHIPS[seed as usize % 5], MEMBERSHIPS[seed as usize / 5]];
        view.memberships = menu[..view.shapes.len()].to_vec();
        AGGREGATIONS.into_iter().for_each(|aggregation| matches_definition(rng, &view, aggregation));
    }
}

#[test]
fn every_box_matches_a_list_of_all_pairs_of_corners() {
    let rng = &mut Rng::with_seed(5);
    for sizes in [vec![9], vec![4, 3], vec![2, 1, 3]] {
        for menu in MEMBERSHIPS.chunks(1).chain([&MEMBERSHIPS[1..4]]) {
            let view =
                View { every_box: true, memberships: menu.to_vec(), ..View::new(sizes.clone(), Vec::new()) };
            AGGREGATIONS.into_iter().for_each(|aggregation| matches_definition(rng, &view, aggregation));
        }
    }
}

#[test]
fn boxes_are_read_from_a_config_or_refused_with_the_reason() {
    let config = read(r#""sizes": [4, 3], "every_box": true, "memberships": ["two_norm", {"ramp": 0.5}]"#);
    let learner = Learner::new(&config.unwrap()).unwrap();
    assert_eq!(learner.virtual_weights(), 120.0);
    assert_eq!(Learner::from_bytes(&learner.to_bytes().unwrap()).unwrap().config(), learner.config());
    assert!(learner.table(0, 0).unwrap_err().to_string().contains("one_norm"));
    assert_refused(
        "",
        &[
            (r#""sizes": [9], "shapes": [[1]], "every_box": true"#, "replaces `shapes`"),
            (r#""ranges": [[0, 1]], "half_widths": [[0.1]], "memberships": ["gaussian"]"#, "box by box"),
            (r#""sizes": [9], "cyclic": [true], "every_box": true"#, "no cyclic axis"),
            (r#""sizes": [99, 99], "every_box": true"#, "not 24502500"),
            (r#""sizes": [9], "shapes": [[1], [2]], "memberships": ["gaussian"]"#, "each of the 2 shapes"),
            (r#""sizes": [9], "shapes": [[1]], "memberships": [{"ramp": 0}]"#, "above 0"),
            (r#""sizes": [5000000], "shapes": [[1]], "memberships": [{"ramp": 1}]"#, "far outside"),
            (r#""views": [{"sizes": [9], "shapes": [[1]]}], "memberships": ["gaussian"]"#, "into a view"),
            (
                r#""sizes": [9], "shapes": [[1]], "aggregation": "min_complement", "floor": -1"#,
                "out of reach",
            ),
        ],
    );
}

#[test]
fn the_far_end_of_the_largest_grid_learns_like_a_small_one() {
    for aggregation in AGGREGATIONS {
        let [small, large] = [100, 1 << 32].map(|size| {
            let mut config = Config::new(vec![View::new(vec![size, size], vec![vec![9, 14]])]);
            (config.aggregation, config.initial) = (aggregation, Initial::Uniform(1e-3));
            let (mut learner, mut rng) = (Learner::new(&config).unwrap(), Rng::with_seed(3));
            [(); 8].map(|()| {
                let bag = (0..3).map(|_| (vec![size - rng.u64(..12), size - rng.u64(..12)], 1.0)).collect();
                update(&mut learner, &config, &bag, rng.f64()).raw
            })
        });
        assert!(small.iter().zip(large).all(|(small, large)| *small > 0.0 && (small - large).abs() < 1e-12));
    }
}

#[test]
fn clipping_the_update_keeps_egu_within_its_bound() {
    let view = View::new(vec![400], vec![vec![0]]);
    let config = Config { aggregation: Aggregation::Max, ..Config::new(vec![view]) };
    let all: Points = (1..=400).map(|p| (vec![p], 1.0)).collect();
    let (mut learner, mut loss) = (Learner::new(&config).unwrap(), 0.0);
    for point in all.iter().flat_map(|point| [point; 12]) {
        loss += (1.0 - update(&mut learner, &config, &vec![point.clone()], 1.0).value).powi(2);
    }
    loss += update(&mut learner, &config, &all, 0.0).value.powi(2);
    assert_eq!(loss.round(), 3101.0);
    assert!((update(&mut learner, &config, &all[..1].to_vec(), 1.0).raw - 0.491_875).abs() < 1e-6);
}

/// The bounds are relative to a learner with the weight `1/k` on each of the `k` boxes of a union. Labels are
/// tried with and without noise.
#[test]
fn max_and_min_keep_the_loss_bounds() {
    let (view, halves) = (View::new(vec![24], vec![vec![4]]), [4]);
    let targets: [&[u64]; 2] = [&[7], &[6, 17]];
    for aggregation in [Aggregation::Max, Aggregation::Min] {
        let usual = Config { aggregation, ..Config::new(vec![view.clone()]) };
        for (centres, noise) in targets.into_iter().flat_map(|centres| [(centres, 0.0), (centres, 0.2)]) {
            let (rng, k, n) = (&mut Rng::with_seed(4), centres.len() as f64, 24.0_f64);
            let (mut trials, mut best, mut z2) = (Vec::new(), 0.0, 0.0_f64);
            for _ in 0..600 {
                let bag = cluster(rng, &view, 2);
                let union = |p: &[u64]| {
                    centres
                        .iter()
                        .map(|&c| membership(&view, Membership::OneNorm, &faces(&[c], &halves), p))
                        .fold(0.0, f64::max)
                };
                let label = (aggregate(aggregation, &bag, union) + noise * (rng.f64() - 0.5)).clamp(0.0, 1.0);
                let x = attributes(&view, aggregation, &bag);
                best += (label - centres.iter().map(|&c| x[c as usize - 1] / k).sum::<f64>()).powi(2);
                z2 = z2.max(x.iter().map(|x| x * x).sum());
                trials.push((bag, label));
            }
            let (d, q) = ((n / k).ln(), z2 * (1.0 / k - 1.0 / n));
            let mut bounds = vec![
                (Algorithm::Egu, 1.0 / 3.0, 3.0 * (best + d)),
                (Algorithm::Gd, 0.25 / z2, 2.0 * (best + q)),
            ];
            if k == 1.0 && noise == 0.0 {
                bounds.extend([(Algorithm::Egu, 0.5, 2.0 * d), (Algorithm::Gd, 0.5 / z2, q)]);
            }
            for (algorithm, eta, bound) in bounds {
                let config = Config { algorithm, step: Step::Fixed(eta), ..usual.clone() };
                let mut learner = Learner::with_crossover(&config, CELLS).unwrap();
                let loss: f64 = trials
                    .iter()
                    .map(|(bag, y)| (y - update(&mut learner, &config, bag, *y).value).powi(2))
                    .sum();
                assert!(loss <= bound, "{loss} is over {bound} with noise {noise}: {config:?}");
            }
        }
    }
}

#[test]
fn what_cannot_be_exact_is_refused_with_the_reason() {
    let view = View::new(vec![9], vec![vec![2]]);
    let config = Config { aggregation: Aggregation::Max, ..Config::new(vec![view]) };
    let error = Learner::new(&config).unwrap().table(0, 0).unwrap_err();
    assert!(error.to_string().contains("sum over points"));

    let view = View::new(vec![1 << 32; 2], vec![vec![1 << 30; 2]]);
    let error = Learner::new(&Config::new(vec![view.clone()])).unwrap().table(0, 0).unwrap_err();
    assert!(error.to_string().contains("too large"));

    let config = Config { views: vec![view], memory_mb: 1, ..config };
    let crossing = vec![(vec![1 << 30, 1 << 30], 1.0), (vec![3 << 29, 3 << 29], 1.0)];
    let error = Learner::new(&config).unwrap().predict(&bags(&config, &[crossing])).unwrap_err();
    assert_eq!(error, Error::Memory { memory_mb: 1 });
}
