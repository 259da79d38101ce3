//! What is particular to the algorithms, losses and transfers.

use super::*;

/// Labels that the learner cannot reach push the total above the largest float, and then down again by as
/// much.
#[test]
fn the_total_weight_survives_a_long_rise_and_fall() {
    for algorithm in [Algorithm::Eg, Algorithm::EgPlusMinus] {
        for (crossover, size) in [(CELLS, 3), (CELLS, 40), (DENSE_TILES, 40), (Crossover::MEASURED, 3)] {
            let mut view = View::new(vec![size], vec![vec![5]]);
            (view.cyclic, view.scales) = (vec![false], vec![0.5]);
            let config = Config { algorithm, step: Step::Fixed(2.0), ..Config::new(vec![view]) };
            let mut learner = Learner::with_crossover(&config, crossover).unwrap();
            let (frame, mut naive) = ([vec![(vec![2], 1.0)]], Naive::new(&config, &[]));
            let bags = bags(&config, &frame);
            // Explicit weights underflow sooner, so they are followed for a shorter rise.
            for label in [[1.0; 100], [0.0; 100], [0.0; 100], [0.45; 100]].concat() {
                let expected = naive.learn(&frame, &[(0, label)])[0];
                let raw = learner.learn(&bags, &[(0, label)]).unwrap()[0].raw;
                assert!((raw - expected).abs() < 1e-10, "{algorithm:?} at {size}: {raw}, not {expected}");
            }
            learner.learn_batch(&[Trial::new(&bags, &[(0, 1.0)]); 1500]).unwrap();
            assert!((learner.predict(&bags).unwrap()[0].raw - 0.5).abs() < 1e-9);
        }
    }
}

const GRID: &str = r#""sizes": [9], "shapes": [[1]], "#;

#[test]
fn keys_choose_the_update() {
    let parse = |keys: &str| read(&format!("{GRID}{keys}")).unwrap();
    let Config { algorithm, loss, transfer, .. } =
        parse(r#""algorithm": "eg_plus_minus", "loss": "log", "transfer": "sigmoid", "offset": 0.4"#);
    assert_eq!((algorithm, loss, transfer), (Algorithm::EgPlusMinus, Loss::Log, SIGMOID));
    assert_eq!(parse(r#""offset": 0.2, "floor": -0.3"#).transfer, CLAMP);
    assert_eq!(parse(r#""transfer": "clamp""#).transfer, Transfer::Clamp { offset: 0.0, floor: 0.0 });
}

#[test]
fn updates_that_cannot_be_done_are_refused_with_the_reason() {
    assert_refused(
        GRID,
        &[
            (r#""loss": "log""#, "its step is infinite"),
            (r#""algorithm": "eg", "centre": true"#, "exponentials"),
            (r#""algorithm": "eg_plus_minus", "initial": 0"#, "multiply"),
            (r#""transfer": "sigmoid", "floor": -1"#, "`floor` needs the transfer \"clamp\""),
            (r#""transfer": "identity", "offset": 1"#, "`offset` needs the transfer"),
        ],
    );
}

#[test]
fn losses_have_their_values() {
    assert_eq!([Loss::Square, Loss::Absolute].map(|loss| loss.of(0.25, 0.75)), [0.25, 0.5]);
    assert!((Loss::Log.of(0.25, 0.75) - 1.111_641_288_952_863).abs() < 1e-12);
    assert_eq!(
        [Loss::Log.of(1.0, 1.0), Loss::Log.of(0.0, 0.0), Loss::Log.of(0.0, 1.0).round()],
        [0.0, 0.0, 36.0]
    );
}

/// Kivinen and Warmuth's bound, `3/2 (L + D)`, against all of the weight on one box.
#[test]
fn eg_keeps_its_loss_bound_on_a_huge_grid() {
    let view = View::new(vec![1 << 32], vec![vec![8]]);
    let config = Config { algorithm: Algorithm::Eg, step: Step::Fixed(2.0 / 3.0), ..Config::new(vec![view]) };
    for noise in [0.0, 0.3] {
        let (mut learner, mut rng) = (Learner::new(&config).unwrap(), Rng::with_seed(3));
        let (mut loss, mut idle_loss, mut bound) = (0.0, 0.0, 1.5 * config.boxes().ln());
        for _ in 0..1000 {
            let point = rng.u64(92..=108);
            let truth = 1.0 - point.abs_diff(100) as f64 / 8.0;
            let label = (truth + noise * (rng.f64() - 0.5)).clamp(0.0, 1.0);
            let bags = bags(&config, &[vec![(vec![point], 1.0)]]);
            loss += config.loss.of(label, learner.learn(&bags, &[(0, label)]).unwrap()[0].value);
            bound += 1.5 * config.loss.of(label, truth);
            idle_loss += config.loss.of(label, 0.0);
        }
        assert!(loss <= bound && bound < idle_loss, "{loss}, {bound}, {idle_loss}");
    }
}
