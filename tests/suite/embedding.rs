//! What a robot's control loop relies on: a small model, and no allocation.

use nearmark::landmarks::Model;

use crate::common::*;

#[test]
fn a_warm_scorer_allocates_nothing() {
    for sensor in SENSORS {
        let (model, frames) = (train(options("learner.passes = 1"), &lap(sensor, 1)), lap(sensor, 2));
        for mut scorer in [model.scorer(), model.scorer().along_route()] {
            let mut score = |(frame, _): &_| assert!(!scorer.score(frame).unwrap().is_empty());
            assert!(allocation_counter::measure(|| score(&frames[0])).count_total > 0);
            assert_eq!(
                allocation_counter::measure(|| frames.iter().for_each(&mut score)).count_total,
                0,
                "{sensor}"
            );
        }
    }
}

#[test]
fn an_exported_model_is_small_scores_the_same_and_cannot_be_resumed() {
    let site = Site::trained();
    site.ok("export m.nearmark -o small");
    let landmarks = Model::load(site.path("small")).unwrap().landmarks().len();
    assert!(site.read("small").len() < site.read("m.nearmark").len().min(32_000 * landmarks));
    for options in ["--matrix", "--matrix --route"] {
        assert_eq!(
            site.ok(&format!("score small b/run.log {options}")),
            site.ok(&format!("score m.nearmark b/run.log {options}"))
        );
    }
    assert_has(site.fails("train b/run.log --resume small -o more"), "exported");
}

/// Past 256 places, a frame teaches only those near it and a sample of the rest.
#[test]
fn sampled_negatives_still_tell_many_places_apart() {
    let world = nearmark::simulate::World::new(2, 400.0).unwrap();
    let lap = |frames: usize, seed: u64| -> Vec<_> {
        let frame = |pose| (sense(&world, nearmark::input::Sensor::Camera, pose, seed), pose);
        world.lap(frames, seed).into_iter().map(frame).collect()
    };
    let model = train(options("learner.passes = 2").every(0.9), &lap(800, 1));
    assert!(model.landmarks().len() > 300);
    assert!(measure(&model, &lap(60, 2)).recall.unwrap() > 0.85);
}
