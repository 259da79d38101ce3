//! Scans whose poses are wrong, or that say nothing new, never make a model or a mapper sure and wrong.

use std::f64::consts::{FRAC_PI_2, TAU};

use nearmark::input::{Frame, Pose, Scan, Sensor};
use nearmark::landmarks::{Error, Mapper, Model, Trained, Trainer, Truth};
use nearmark::simulate::World;

use crate::common::*;

fn trained(frames: impl IntoIterator<Item = (Frame, Pose)>) -> Result<Trained, Error> {
    let mut trainer = Trainer::new(options("learner.fit = false"))?;
    frames.into_iter().try_for_each(|(frame, pose)| trainer.add_frame(&frame, Truth::Pose(pose)))?;
    trainer.train(|_| ())
}

/// The distance from the truth of each pose that is given.
fn errors(model: &Model, frames: &[(Frame, Pose)]) -> Vec<f64> {
    let mut scorer = model.scorer();
    frames
        .iter()
        .filter_map(|(frame, truth)| Some(scorer.locate(frame).unwrap()?.pose.distance(truth)))
        .collect()
}

#[test]
fn sound_poses_get_no_warning_and_the_share_that_is_found_is_foreseen() {
    let Trained { model, notes, .. } = trained(lap(Sensor::Laser, 1)).unwrap();
    assert!(!notes.iter().any(|it| it.contains("disagree") || it.contains("jump")), "{notes:?}");
    let said =
        notes.iter().find_map(|it| it.strip_prefix("expect about ")?.split('%').next()?.parse::<f64>().ok());
    let found = 100.0 * errors(&model, &lap(Sensor::Laser, 2)).len() as f64 / LAP_FRAMES as f64;
    assert!((said.unwrap() - found).abs() < 15.0, "{said:?}, {found}");
    assert!(model.export().summary().iter().any(|it| it.0 == "expect"));
}

#[test]
fn each_usual_mistake_in_the_poses_is_named() {
    type Change = fn(Pose, f64) -> Pose;
    let mistakes: [(Change, &str); 5] = [
        (|it, heading| Pose::at(it.position[0], -it.position[1], 0.0).facing(-heading), "mirrored"),
        (|it, heading| it.facing(FRAC_PI_2 - heading), "from 90 degrees"),
        (|it, heading| it.facing(heading - TAU / 2.0), "face 180 degrees"),
        (|it, _| it.facing(0.0), "no orientation"),
        (|it, heading| Pose::at(it.position[0] / 2.0, it.position[1] / 2.0, 0.0).facing(heading), "units"),
    ];
    for (change, cause) in mistakes {
        let frames = lap(Sensor::Laser, 1)
            .into_iter()
            .map(|(frame, pose)| (frame, change(pose, pose.heading.unwrap())));
        assert_has(trained(frames).map(|it| it.notes).unwrap_err(), cause);
    }
}

#[test]
fn a_late_clock_and_a_jump_are_mended() {
    let first = lap(Sensor::Laser, 1);
    let late = first.iter().zip(&first[3..]).map(|((frame, _), (_, pose))| (frame.clone(), *pose)).collect();
    let mut jumped = first.clone();
    jumped[..15].iter_mut().for_each(|(_, pose)| pose.position[0] += 7.0);
    for (frames, cause) in [(late, "clocks differ by -3.0 frames"), (jumped, "jump after 15 frames")] {
        let Trained { model, notes, .. } = trained(frames).unwrap();
        assert_has(notes.join("\n"), cause);
        let errors = errors(&model, &lap(Sensor::Laser, 2));
        assert!(errors.len() > 50 && errors.iter().all(|&it| it < 0.3), "{cause}: {errors:?}");
    }
}

#[test]
fn each_floor_has_its_own_walls() {
    let floor = |site: u64, seed: u64| {
        let (world, height) = (World::new(site, 20.0).unwrap(), 3.5 * site as f64);
        let raised = |mut pose: Pose| {
            let frame = sense(&world, Sensor::Laser, pose, seed);
            pose.position[2] = height;
            (frame, pose)
        };
        Vec::from_iter(world.lap(60, seed).into_iter().map(raised))
    };
    let model = trained([floor(1, 1), floor(2, 1)].concat()).unwrap().model;
    let model = Model::from_bytes(&model.edit(&Default::default()).unwrap().to_bytes().unwrap()).unwrap();
    for site in [1, 2] {
        let errors = errors(&model, &floor(site, 2));
        assert!(errors.len() > 40 && errors.iter().all(|&it| it < 0.3), "{errors:?}");
    }
}

#[test]
fn a_frozen_scanner_leaves_the_pose_to_the_wheels() {
    let (second, mut scorer) = (lap(Sensor::Laser, 2), usual_model(Sensor::Laser).scorer().along_route());
    for (step, (_, truth)) in second[..50].iter().enumerate() {
        scorer.set_odometry(*truth);
        let fix = scorer.locate(&second[if (10..40).contains(&step) { 9 } else { step }].0).unwrap();
        assert!(
            fix.map_or((15..41).contains(&step), |fix| fix.pose.distance(truth) < 0.5),
            "{step}: {fix:?}"
        );
    }
}

#[test]
fn waiting_closes_no_loop_and_a_cover_at_the_start_loses_none() {
    let (world, mut rng) = (world(), fastrand::Rng::with_seed(1));
    let closures = |frames: Vec<Frame>| {
        let mut mapper = Mapper::new(Default::default()).unwrap();
        frames.iter().filter_map(|frame| mapper.add(frame, None).unwrap().closure).count()
    };
    let poses = world.lap(160, 1);
    let waited = poses[..40].iter().chain([&poses[40]; 100]).chain(&poses[40..60]);
    assert_eq!(
        closures(waited.zip(0..).map(|(pose, seed)| sense(&world, Sensor::Laser, *pose, seed)).collect()),
        0
    );

    let mut covered =
        || Frame::Scan(Scan::new(-1.5, 0.02, (0..150).map(|_| 0.3 + 0.02 * rng.f32()).collect()).unwrap());
    let laps = [1, 2].into_iter().flat_map(|seed| lap(Sensor::Laser, seed)).map(|it| it.0);
    assert!(closures((0..40).map(|_| covered()).chain(laps).collect()) > 70);
}
