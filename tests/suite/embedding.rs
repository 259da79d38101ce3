//! What a robot's control loop relies on: a small model, and no allocation.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use nearmark::ErrorKind;
use nearmark::input::Sensor;
use nearmark::landmarks::{Model, Scorer, Trainer, Truth};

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
        let frame = |pose| (sense(&world, Sensor::Camera, pose, seed), pose);
        world.lap(frames, seed).into_iter().map(frame).collect()
    };
    let model = train(options("learner.passes = 2").every(0.9), &lap(800, 1));
    assert!(model.landmarks().len() > 300);
    assert!(measure(&model, &lap(60, 2)).recall.unwrap() > 0.85);
}

fn released_model() -> Model {
    Model::from_bytes(&fixture("models/1/laser-exported.nearmark")).unwrap()
}

#[test]
fn the_best_landmarks_come_in_order_and_ties_go_to_the_first() {
    let model = released_model();
    let mut scores = vec![0.0; model.landmarks().len()];
    assert_eq!(model.best(&scores), None);
    (scores[7], scores[2], scores[5]) = (0.5, 0.25, 0.5);
    let best = model.best(&scores).unwrap();
    assert_eq!((best.index, best.landmark.name.as_str(), best.score), (5, "L0005", 0.5));
    let top = |count| Vec::from_iter(model.top(&scores, count).iter().map(|it| it.index));
    assert_eq!((top(0), top(4), top(9999).len()), (vec![], vec![5, 7, 2, 0], scores.len()));

    let mut rng = fastrand::Rng::with_seed(1);
    for count in (0..20).cycle().take(200) {
        scores.fill_with(|| f32::from(rng.u8(..6)) / 5.0);
        let mut plain = Vec::from_iter(0..scores.len());
        plain.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        plain.truncate(count);
        assert_eq!(Vec::from_iter(model.top(&scores, count).iter().map(|it| it.index)), plain);
    }
}

#[test]
fn a_reset_route_scores_as_a_new_one() {
    let (model, frames) = (usual_model(Sensor::Camera), lap(Sensor::Camera, 2));
    let drive = |scorer: &mut Scorer| {
        Vec::from_iter(frames[..9].iter().map(|it| scorer.score(&it.0).unwrap().to_vec()))
    };
    let mut scorer = model.scorer().along_route();
    let first = drive(&mut scorer);
    assert_ne!(drive(&mut scorer), first);
    scorer.reset_route();
    assert_eq!(drive(&mut scorer), first);
}

#[test]
fn training_can_be_cancelled_while_fitting_or_learning() {
    for task in ["fitting", "learning"] {
        let flag = Arc::new(AtomicBool::new(false));
        let mut trainer = Trainer::new(options("learner.fit = true").cancel_flag(flag.clone())).unwrap();
        lap(Sensor::Camera, 1)[..24]
            .iter()
            .for_each(|(frame, pose)| trainer.add_frame(frame, Truth::Pose(*pose)).unwrap());
        let error = trainer.train(|progress| {
            assert!(!flag.swap(progress.task == task, Ordering::Relaxed), "training went on");
        });
        assert_eq!(error.unwrap_err().kind(), ErrorKind::Cancelled);
    }
}

#[test]
fn errors_have_kinds() {
    assert_eq!(Model::load("missing.nearmark").unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(Model::from_bytes(b"text").unwrap_err().kind(), ErrorKind::Content);
    assert_eq!(Trainer::new(options("").radius(-1.0)).unwrap_err().kind(), ErrorKind::Options);
    let image = &lap(Sensor::Camera, 1)[0].0;
    assert_eq!(released_model().scorer().score(image).unwrap_err().kind(), ErrorKind::Sensor);
}
