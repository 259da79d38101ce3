//! Models that are large enough to have an index.

use std::sync::OnceLock;

use nearmark::input::{Frame, Pose, Sensor};
use nearmark::landmarks::{Edit, Mapper, Model, TrainOptions};
use nearmark::simulate::World;
use rayon::prelude::*;

use crate::common::*;

fn large_lap(sensor: Sensor, frames: usize, seed: u64) -> Vec<(Frame, Pose)> {
    let world = World::new(2, 2400.0).unwrap();
    world.lap(frames, seed).into_par_iter().map(|pose| (sense(&world, sensor, pose, seed), pose)).collect()
}

fn large_model(sensor: Sensor) -> &'static Model {
    static MODELS: [OnceLock<Model>; 2] = [const { OnceLock::new() }; 2];
    let options = options("extract.detail = 0.5\nlearner.passes = 2").every(0.8);
    MODELS[usize::from(sensor == Sensor::Laser)].get_or_init(|| train(options, &large_lap(sensor, 2600, 1)))
}

fn has_index(model: &Model) -> bool {
    model.summary().iter().any(|(name, _)| *name == "index")
}

#[test]
fn the_index_gives_the_best_landmarks_of_the_full_search() {
    for sensor in [Sensor::Camera, Sensor::Laser] {
        let (model, frames) = (large_model(sensor), large_lap(sensor, 100, 2));
        let loaded = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        let (mut whole, mut indexed, mut again) = (model.scorer(), model.scorer(), loaded.scorer());
        let (mut same, mut gap, mut is_estimate) = (0, 0.0, false);
        for (frame, _) in &frames {
            let (exact, found) = (model.top(whole.score(frame).unwrap(), 3), indexed.top(frame, 3).unwrap());
            assert_eq!(found, again.top(frame, 3).unwrap());
            same += usize::from(exact[0].index == found[0].index);
            gap += (exact[0].score - found[0].score).abs() / 100.0;
            is_estimate |= exact != found;
        }
        assert!(same >= 98 && gap < 0.02 && is_estimate, "{sensor}: {same} are the same, {gap} apart");
        indexed.top(&frames[0].0, usize::MAX).unwrap();
        assert!(
            indexed
                .scores()
                .iter()
                .zip(whole.score(&frames[0].0).unwrap())
                .all(|(a, b)| (a - b).abs() < 1e-4)
        );

        let mut locator = model.scorer().min_confidence(0.0);
        let is_found = |(frame, pose): &&(Frame, Pose)| {
            locator.locate(frame).unwrap().is_some_and(|fix| fix.pose.distance(pose) < 1.0)
        };
        let found = frames.iter().filter(is_found).count();
        assert!(found >= 70, "{sensor}: {found}");
    }
}

#[test]
fn a_matrix_does_without_the_index() {
    let (site, model) = (Site::new(), large_model(Sensor::Camera));
    model.export().save(site.path("m")).unwrap();
    let world = World::new(2, 2400.0).unwrap();
    crate::record::record(&world, &site.path("run"), Sensor::Camera, &world.lap(2000, 2)[..8], 2).unwrap();
    let highest = |line: &str, from: usize| -> Vec<f32> {
        let most = |row: &Vec<String>| row[from..].iter().map(|it| it.parse().unwrap()).fold(0.0, f32::max);
        table(&site.ok(&format!("score m run/run.csv {line}")))[1..].iter().map(most).collect()
    };
    assert_eq!(highest("--route", 5), highest("--route --matrix", 4));
    let (indexed, exact) = (highest("", 5), highest("--matrix", 4));
    assert!(indexed != exact && indexed.iter().zip(&exact).all(|(a, b)| (a - b).abs() < 0.1));

    let open = || nearmark::input::Run::open(site.path("run/run.csv"), &model.run_options()).unwrap();
    let mut scorer = model.scorer();
    for (record, exact) in open().zip(exact) {
        let scores = scorer.score(&record.unwrap().decode().unwrap()).unwrap();
        assert!((model.best(scores).unwrap().score - exact).abs() < 1e-6);
    }
    // The frames after the first were scored with the index before the route began.
    let mut late = model.score_run(open()).top(1);
    late.next();
    assert_eq!(late.along_route().locating(0.5).unwrap().flatten().count(), 7);
}

#[test]
fn a_tracked_robot_looks_only_around_itself_and_is_found_again_when_carried_off() {
    let world = World::new(2, 2400.0).unwrap();
    let lap = world.lap(4800, 2);
    let poses = [&lap[100..160], &lap[3000..3060]].concat();
    for sensor in [Sensor::Camera, Sensor::Laser] {
        let (model, frames) =
            (large_model(sensor), poses.iter().map(|&pose| (sense(&world, sensor, pose, 2), pose)));
        let [mut scorer, mut locator] = [(); 2].map(|()| model.scorer().along_route());
        let (mut right, mut alone, mut found, mut scored) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (frame, pose) in frames {
            let scores = scorer.score(&frame).unwrap();
            scored.push(scores.iter().filter(|&&score| score > 0.0).count());
            let is_right = |scores: &[f32]| {
                model.best(scores).is_some_and(|it| it.landmark.pose.unwrap().distance(&pose) < 2.0)
            };
            right.push(is_right(scores));
            alone.push(is_right(model.scorer().score(&frame).unwrap()));
            found.push(locator.locate(&frame).unwrap().is_some_and(|fix| fix.pose.distance(&pose) < 2.0));
        }
        for leg in [15..60, 75..120] {
            let count = |marks: &[bool]| marks[leg.clone()].iter().filter(|&&it| it).count();
            let [right, alone, found] = [&right, &alone, &found].map(|marks| count(marks));
            // A filter may lag by a frame where a single one does not.
            assert!(right + 2 >= alone && found >= 40, "{sensor}: {right} against {alone}, and {found}");
        }
        scored.sort_unstable();
        assert!(scored[100] < model.landmarks().len() / 5, "{sensor}: {scored:?}");
    }
}

#[test]
fn only_a_large_model_has_an_index_and_an_edit_keeps_it() {
    let model = large_model(Sensor::Camera).export();
    let edited = model.edit(&Edit::default().remove(&model.landmarks()[0].name)).unwrap();
    assert!(has_index(&model) && has_index(&edited) && !has_index(&usual_model(Sensor::Camera)));
}

#[test]
fn a_mapper_that_is_carried_off_finds_its_place_in_one_frame() {
    let (model, frames) = (large_model(Sensor::Camera), large_lap(Sensor::Camera, 40, 2));
    let mut mapper = Mapper::resume(model, TrainOptions::default()).unwrap();
    let mut again = Mapper::resume(&mapper.model().unwrap(), TrainOptions::default()).unwrap();
    let (mut scorer, mut same) = (model.scorer(), 0);
    for (frame, _) in &frames {
        let scores = mapper.add(frame, None).unwrap().scores;
        assert_eq!(scores, again.add(frame, None).unwrap().scores);
        let best = |scores: &[f32]| model.top(scores, 1)[0].index;
        same += usize::from(best(&scores).abs_diff(best(scorer.score(frame).unwrap())) <= 1);
    }
    assert!(same >= 38, "{same}");
}
