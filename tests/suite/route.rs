//! Following a route, and knowing when a frame is from somewhere else.

use nearmark::input::{Frame, Image, Pose, Sensor};
use nearmark::landmarks::{Evaluation, Measures, Model, Scorer, Truth};

use crate::common::*;

fn measure_with(model: &Model, mut scorer: Scorer, drive: &[&(Frame, Pose)]) -> Measures {
    let mut evaluation = Evaluation::new(model);
    for (frame, pose) in drive {
        evaluation.add(&Truth::Pose(*pose), scorer.score(frame).unwrap()).unwrap();
    }
    evaluation.measures()
}

/// A lap in which the last quarter looks exactly like the second.
fn with_a_twin(seed: u64) -> Vec<(Frame, Pose)> {
    let (mut frames, quarter) = (lap(Sensor::Camera, seed), LAP_FRAMES / 4);
    for at in 0..quarter {
        frames[3 * quarter + at].0 = frames[quarter + at].0.clone();
    }
    frames
}

#[test]
fn a_route_tells_twins_apart_through_stops_and_round_the_loop() {
    let (model, second) = (train(options(""), &with_a_twin(1)), with_a_twin(2));
    let stop = std::iter::repeat_n(&second[50], 30);
    let drive: Vec<_> =
        second[..50].iter().chain(stop).chain(&second[50..]).chain(second.iter().step_by(2)).collect();
    let alone = measure_with(&model, model.scorer(), &drive).recall.unwrap();
    let along = measure_with(&model, model.scorer().along_route(), &drive).recall.unwrap();
    assert!(alone < 0.9 && along > 0.93, "{alone} and {along}");
}

#[test]
fn a_robot_that_is_carried_off_is_found_again_within_a_few_frames() {
    for sensor in [Sensor::Camera, Sensor::Laser] {
        let (model, second) = (usual_model(sensor), lap(sensor, 2));
        let mut scorer = model.scorer().along_route();
        for (frame, _) in second[..20].iter().chain(&second[50..54]) {
            scorer.score(frame).unwrap();
        }
        let after: Vec<_> = second[54..64].iter().collect();
        assert_eq!(measure_with(&model, scorer, &after).recall, Some(1.0), "{sensor}");
    }
}

#[test]
fn a_parked_camera_keeps_its_pose_and_grows_no_surer() {
    let (model, second) = (usual_model(Sensor::Camera), lap(Sensor::Camera, 2));
    let mut rng = fastrand::Rng::with_seed(1);
    for stop in [20, 45, 70] {
        let (mut scorer, (scene, truth)) = (model.scorer().along_route(), &second[stop]);
        second[stop - 15..stop].iter().for_each(|(frame, _)| _ = scorer.locate(frame).unwrap());
        let mut look = || scorer.locate(&noisy(scene, 1.0, 4, &mut rng)).unwrap().unwrap();
        let arrival = look();
        assert!(arrival.pose.distance(truth) < 1.0, "{stop}: {arrival:?}");
        for fix in std::iter::repeat_with(look).take(200) {
            assert!(
                fix.pose.distance(&arrival.pose) < 0.05 && (fix.confidence - arrival.confidence).abs() < 0.02,
                "{stop}: {fix:?}"
            );
        }
    }
}

#[test]
fn a_frozen_camera_gives_no_far_pose_while_the_wheels_go_on() {
    let (mut scorer, second) = (usual_model(Sensor::Camera).scorer().along_route(), lap(Sensor::Camera, 2));
    for (at, (_, truth)) in second[..45].iter().enumerate() {
        scorer.set_odometry(*truth);
        let error = scorer.locate(&second[at.min(20)].0).unwrap().map(|fix| fix.pose.distance(truth));
        assert!(error < Some(2.0) && (error.is_some() || at != 20), "{at}: {error:?}");
    }
}

#[test]
fn frames_unlike_the_site_score_low_with_and_without_a_route() {
    let (model, mut rng) = (usual_model(Sensor::Camera), fastrand::Rng::with_seed(1));
    for mut scorer in [model.scorer(), model.scorer().along_route()] {
        for _ in 0..30 {
            let noise =
                Frame::Image(Image::gray(64, 36, (0..64 * 36).map(|_| rng.u8(..)).collect()).unwrap());
            assert!(scorer.score(&noise).unwrap().iter().all(|&score| score < 0.3));
        }
    }
}

#[test]
fn the_route_is_causal_and_the_same_in_a_batch_as_frame_by_frame() {
    let site = Site::trained();
    let whole = site.ok("score m.nearmark b/run.log --route --matrix");
    assert_ne!(whole, site.ok("score m.nearmark b/run.log --matrix"));
    let mut scorer = Model::load(site.path("m.nearmark")).unwrap().scorer().along_route();
    let run = nearmark::input::Run::open(site.path("b/run.log"), &Default::default()).unwrap();
    for (record, row) in run.zip(whole.lines().skip(1)) {
        let scores = scorer.score(&record.unwrap().decode().unwrap()).unwrap();
        for (score, printed) in scores.iter().zip(row.split(',').skip(4)) {
            assert!((score - printed.parse::<f32>().unwrap()).abs() < 1e-6);
        }
    }
}
