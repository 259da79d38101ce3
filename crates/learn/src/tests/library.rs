//! The learner as a library: its loss bounds, huge grids and refusals.

use super::*;

const SIZE: u64 = 400;
const HALF: u64 = 4;
const CONCEPT: [[u64; 2]; 3] = [[20, 30], [100, 250], [390, 7]];

fn bag(points: &[[u64; 2]]) -> [Bag; 1] {
    [Bag::of(points).unwrap()]
}

fn membership(centre: [u64; 2], point: [u64; 2]) -> f64 {
    let (dx, dy) = (centre[0].abs_diff(point[0]), centre[1].abs_diff(point[1]));
    if dx.max(dy) <= HALF { 1.0 - (dx + dy) as f64 / (2 * HALF) as f64 } else { 0.0 }
}

/// The total loss of a learner, and of the concept itself, on bags around the concept's boxes.
fn losses(algorithm: Algorithm, eta: f64, noise: f64) -> (f64, f64) {
    let mut config = Config::new(vec![View::new(vec![SIZE; 2], vec![vec![HALF; 2]])]);
    (config.algorithm, config.step) = (algorithm, Step::Fixed(eta));
    let (mut learner, mut rng) = (Learner::new(&config).unwrap(), Rng::with_seed(7));
    let (mut loss, mut concept_loss, mut idle_loss) = (0.0, 0.0, 0.0);
    for _ in 0..6000 {
        let points = [(); 2].map(|()| CONCEPT[rng.usize(..3)].map(|c| c + rng.u64(..=10) - 5));
        let truth = points.iter().flat_map(|&p| CONCEPT.map(|c| membership(c, p))).sum::<f64>() / 2.0;
        let label = (truth + noise * (rng.f64() - 0.5)).clamp(0.0, 1.0);
        let prediction = learner.learn(&bag(&points), &[(0, label)]).unwrap()[0];
        loss += (label - prediction.value).powi(2);
        concept_loss += (label - truth).powi(2);
        idle_loss += label * label;
    }
    assert!(idle_loss > 3.0 * (concept_loss + 70.0), "a learner that did nothing would pass");
    (loss, concept_loss)
}

#[test]
fn egu_keeps_its_loss_bounds() {
    let (k, boxes) = (CONCEPT.len() as f64, (SIZE * SIZE) as f64);
    let divergence = k * boxes.ln() - k + 1.0;
    let (loss, _) = losses(Algorithm::Egu, 0.5, 0.0);
    assert!(loss <= 2.0 * divergence, "{loss}");
    for noise in [0.0, 0.3] {
        let (loss, concept_loss) = losses(Algorithm::Egu, 1.0 / 3.0, noise);
        assert!(loss <= 3.0 * (concept_loss + divergence), "{loss}");
    }
}

#[test]
fn gd_keeps_its_loss_bounds() {
    let (k, boxes) = (CONCEPT.len() as f64, (SIZE * SIZE) as f64);
    // No bag has longer attributes than a single point.
    let longest: f64 = (0..81).map(|i| membership([4, 4], [i / 9, i % 9]).powi(2)).sum();
    let distance = longest * (k * (1.0 - 1.0 / boxes).powi(2) + (boxes - k) / boxes.powi(2));
    let (loss, _) = losses(Algorithm::Gd, 0.5 / longest, 0.0);
    assert!(loss <= distance, "{loss}");
    for noise in [0.0, 0.3] {
        let (loss, concept_loss) = losses(Algorithm::Gd, 0.25 / longest, noise);
        assert!(loss <= 2.0 * (concept_loss + distance), "{loss}");
    }
}

#[test]
fn the_far_end_of_a_huge_cyclic_axis_is_exact() {
    let (size, half) = (1_u64 << 32, 100_000);
    let mut view = View::new(vec![size, 1], vec![vec![half, 0]]);
    view.cyclic = vec![true, false];
    let mut config = Config::new(vec![view]);
    config.initial = Initial::Uniform(1e-6);
    let mut learner = Learner::new(&config).unwrap();
    let first = learner.learn(&bag(&[[size, 1]]), &[(0, 1.0)]).unwrap()[0].raw;
    assert!((first - 0.1).abs() < 1e-14);

    let tent = |distance: i64| (1.0 - distance.abs() as f64 / half as f64).max(0.0);
    let weight = |c: i64| 1e-6 * (2.0 / 3.0 * 0.9 * tent(c)).exp();
    let expected: f64 = (-200_000..200_000).map(|c| weight(c) * tent(c - 777)).sum();
    assert!((learner.predict(&bag(&[[777, 1]])).unwrap()[0].raw - expected).abs() < 1e-13);
    assert_eq!(
        (learner.virtual_weights(), learner.stored_weights()),
        (size as f64, 2 * 3),
        "a cell each side of the seam"
    );
}

#[test]
fn a_batch_with_one_bad_trial_teaches_nothing() {
    let mut learner = Learner::new(&Config::new(vec![View::new(vec![9, 9], vec![vec![1, 1]])])).unwrap();
    let (good, outside) = (bag(&[[9, 9]]), bag(&[[1, 1], [1, 10]]));
    let before = learner.predict(&good).unwrap();
    for (trial, cause) in [
        (Trial::new(&outside, &[]), "point 2 has the coordinate 10"),
        (Trial::new(&[], &[]), "one bag for each"),
        (Trial::new(&[Bag::new(3)], &[]), "2 axes"),
        (Trial::new(&good, &[(1, 0.5)]), "outputs run from 0 to 0"),
        (Trial::new(&good, &[(0, f64::NAN)]), "labels run from 0 to 1"),
        (Trial::new(&good, &[(0, 0.5), (0, 0.6)]), "two labels"),
    ] {
        let error = learner.learn_batch(&[Trial::new(&good, &[(0, 1.0)]), trial]).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(learner.predict(&good).unwrap(), before);
}

#[test]
fn too_many_outputs_are_refused_before_they_are_allocated() {
    for (size, outputs) in [(300, 100_000), (1 << 32, usize::MAX)] {
        let mut config = Config::new(vec![View::new(vec![size; 2], vec![vec![1, 1]])]);
        config.outputs = outputs;
        assert!(matches!(Learner::new(&config), Err(Error::Memory { .. })));
    }
}

#[test]
fn a_saved_learner_of_each_format_is_saved_again_with_the_same_contents() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/learners");
    let read = |name: &str| std::fs::read(format!("{folder}/{name}.learner")).unwrap();
    let resaved = |name: &str| Learner::from_bytes(&read(name)).unwrap().to_bytes().unwrap();
    assert!(resaved("2") == read("2"));
    // The settings in `1.learner` leave out `every_box` and `memberships`, which are now always written.
    let old = read("1-resaved");
    for new in ["1", "1-resaved"].map(resaved) {
        assert_eq!(new[16..22], [2, 0, 0, 0, 1, 0], "format 2, and one view with no sample");
        assert!(new[22..new.len() - 4] == old[20..old.len() - 4]);
    }
}

#[test]
fn the_heaviest_box_of_a_sample_is_the_planted_one() {
    let sample = [[-3.0, 100.0], [1.0, 300.0], [0.0, 40.0], [4.0, 220.0], [-1.5, 350.0]];
    let view = View::sampled(vec![[-5.0, 5.0], [0.0, 360.0]], sample.map(Vec::from).into()).unwrap();
    let (mut learner, mut rng) = (Learner::new(&Config::new(vec![view.clone()])).unwrap(), Rng::with_seed(7));
    for _ in 0..2000 {
        let point = [rng.f64() * 10.0 - 5.0, rng.f64() * 360.0];
        // The box between the first two points of the sample, with distances as shares of the ranges.
        let (dx, dy) = ((point[0] + 1.0).abs() / 10.0, (point[1] - 200.0).abs() / 360.0);
        let (hx, hy) = (2.0 / 10.0, 100.0 / 360.0);
        let label = if dx <= hx && dy <= hy { 1.0 - (dx + dy) / (hx + hy) } else { 0.0 };
        learner.learn(&bag_at(&view, &point), &[(0, label)]).unwrap();
    }
    let best = learner.heaviest(0, 1).unwrap().remove(0);
    let found = best.centre.iter().chain(&best.half_widths);
    assert!(found.zip([-1.0, 200.0, 2.0, 100.0]).all(|(a, b)| (a - b).abs() < 1e-6), "{best:?}");
    assert!(best.weight > 0.5, "{best:?}");
}

#[test]
fn a_bag_takes_any_integers_and_gives_them_back() {
    let mut bag = Bag::of(&[[3, 4]]).unwrap();
    bag.push(&[1_u64 << 32, 1], 0.5).unwrap();
    for outside in [-1_i64, 0, (1 << 32) + 1] {
        assert!(bag.push(&[1, outside], 1.0).unwrap_err().to_string().contains("run from 1"));
    }
    assert_eq!(Vec::from_iter(bag.points()), [(vec![3, 4], 1.0), (vec![1 << 32, 1], 0.5)]);
}

#[test]
fn weights_that_diverge_give_an_error_and_never_a_number() {
    let mut config = Config::new(vec![View::new(vec![30, 30], vec![vec![9, 9]])]);
    config.algorithm = Algorithm::Gd;
    let (mut learner, bags) = (Learner::new(&config).unwrap(), bag(&[[15, 15]]));
    assert_eq!((0..1000).find_map(|_| learner.learn(&bags, &[(0, 1.0)]).err()), Some(Error::Diverged));
    assert_eq!(learner.predict(&bags), Err(Error::Diverged));
}
