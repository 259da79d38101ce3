//! Poses: their accuracy, their covariance, tracking, and the files that hold them.

use std::f64::consts::PI;

use nearmark::input::{Frame, Pose, Scan, Sensor};
use nearmark::landmarks::{Fix, Model, Scorer};

use crate::common::*;

fn errors(mut scorer: Scorer, frames: &[(Frame, Pose)]) -> Vec<(f64, f64)> {
    let fixes = frames.iter().filter_map(|(frame, truth)| {
        scorer.locate(frame).unwrap().map(|fix| (fix.pose.distance(truth), fix.pose.angle_to(truth)))
    });
    fixes.map(|(distance, turn)| (distance, turn.unwrap())).collect()
}

#[test]
fn scans_and_clouds_are_located_from_headings_that_training_never_had() {
    for (sensor, most) in [(Sensor::Laser, 0.08), (Sensor::Lidar, 0.2)] {
        let (model, world, mut rng) = (usual_model(sensor), world(), fastrand::Rng::with_seed(1));
        let turned = |pose: Pose| {
            let pose = pose.facing(PI * (2.0 * rng.f64() - 1.0));
            (sense(&world, sensor, pose, 5), pose)
        };
        let frames: Vec<_> = world.lap(40, 2).into_iter().map(turned).collect();
        let errors = errors(model.export().scorer(), &frames);
        let close = errors.iter().filter(|(distance, turn)| *distance < most && *turn < 0.05).count();
        assert!(close >= 36 && errors.iter().all(|it| it.0 < 2.0 && it.1 < 0.35), "{sensor}: {errors:?}");
    }
}

#[test]
fn a_camera_and_a_sonar_get_a_position_between_landmarks() {
    for sensor in [Sensor::Camera, Sensor::Sonar] {
        let errors = errors(usual_model(sensor).scorer(), &lap(sensor, 2));
        let close = errors.iter().filter(|(distance, _)| *distance < 0.5).count();
        let wrong = errors.iter().filter(|(distance, _)| *distance > 2.0).count();
        assert!(2 * close > LAP_FRAMES && 10 * wrong < errors.len(), "{sensor}: {errors:?}");
    }
}

/// A straight corridor along x, 2 m wide, seen out to 5 m. It is bare but for a niche at each of `niches`.
fn corridor(x: f64, y: f64, niches: &[f64]) -> (Frame, Pose) {
    let is_open = |x: f64, y: f64| {
        y.abs() < 1.0 || (0.0..1.6).contains(&y) && niches.iter().any(|at| (x - at).abs() < 0.5)
    };
    let range = |beam: u32| {
        let (sin, cos) = (PI * (f64::from(beam) / 180.0 - 0.5)).sin_cos();
        let mut steps = (1..500).map(|step| f64::from(step) / 100.0);
        steps.find(|far| !is_open(x + far * cos, y + far * sin)).map_or(f32::INFINITY, |far| far as f32)
    };
    let scan = Scan::new(-PI / 2.0, PI / 180.0, (0..=180).map(range).collect()).unwrap();
    (Frame::Scan(scan), Pose::at(x, y, 0.0).facing(0.0))
}

fn corridor_model(niches: &[f64]) -> Model {
    let frames: Vec<_> = (0..100).map(|at| corridor(0.3 * f64::from(at), 0.0, niches)).collect();
    train(options(""), &frames)
}

#[test]
fn a_bare_corridor_gives_a_long_covariance_and_odometry_carries_the_pose_along_it() {
    let model = corridor_model(&[3.0]);
    let (frame, _) = corridor(15.0, 0.2, &[3.0]);
    assert_eq!(model.scorer().locate(&frame).unwrap(), None);
    let Fix { covariance: [[along, _], [_, across]], .. } =
        model.scorer().min_confidence(0.0).locate(&frame).unwrap().unwrap();
    assert!(along > 100.0 * across, "{along}, {across}");

    let mut scorer = model.scorer().along_route();
    for step in 0..30 {
        let (frame, truth) = corridor(0.5 + 0.3 * f64::from(step), 0.1, &[3.0]);
        // Odometry starts somewhere else, faces another way, and counts 3% too much.
        scorer.set_odometry(Pose::at(7.0, 1.03 * truth.position[0], 0.0).facing(PI / 2.0));
        let fix = scorer.locate(&frame).unwrap();
        assert!(step < 3 || fix.is_some_and(|fix| fix.pose.distance(&truth) < 0.4), "{step}: {fix:?}");
    }
}

#[test]
fn two_places_that_fit_alike_give_no_pose() {
    let (frame, truth) = corridor(7.0, 0.1, &[8.0]);
    assert!(corridor_model(&[8.0]).scorer().locate(&frame).unwrap().unwrap().pose.distance(&truth) < 0.1);
    let unsure = corridor_model(&[8.0, 22.0]).scorer().min_confidence(0.0).locate(&frame).unwrap().unwrap();
    assert!(unsure.confidence < 0.8, "{unsure:?}");
}

#[test]
fn a_tracked_robot_that_is_carried_off_is_found_again() {
    let (second, mut scorer) = (lap(Sensor::Laser, 2), usual_model(Sensor::Laser).scorer().along_route());
    // The odometry knows nothing of the jump.
    for (step, (frame, truth)) in second[..20].iter().chain(&second[50..70]).enumerate() {
        scorer.set_odometry(second[step].1);
        let error = scorer.locate(frame).unwrap().map(|fix| fix.pose.distance(truth));
        assert!(error < Some(0.2) && (error.is_some() || (20..23).contains(&step)), "{step}: {error:?}");
    }
}

#[test]
fn the_ground_may_be_the_x_z_plane_and_a_sensor_may_face_sideways() {
    let upright =
        |pose: Pose| Pose::at(pose.position[0], 0.3, pose.position[1]).facing(pose.heading.unwrap());
    let sideways = |pose: Pose| pose.facing(pose.heading.unwrap() + PI / 2.0);
    let world = world();
    for (is_upright, axes) in [(true, [0, 2]), (false, [0, 1])] {
        let frame = |pose| match is_upright {
            true => (sense(&world, Sensor::Laser, pose, 1), upright(pose)),
            false => (sense(&world, Sensor::Lidar, sideways(pose), 1), sideways(pose)),
        };
        let [first, second] = [1, 2].map(|seed| Vec::from_iter(world.lap(50, seed).into_iter().map(frame)));
        let model = train(options(""), &first);
        let close = errors(model.scorer(), &second).iter().filter(|it| it.0 < 0.2).count();
        assert!(model.axes() == axes && close > 40, "{axes:?}: {close}");
    }
}

#[test]
fn the_command_gives_the_librarys_poses_in_each_format_and_never_reads_the_runs_own() {
    let site = Site::trained();
    let rows = table(&site.ok("locate m.nearmark b/run.log --route"));
    let mut scorer = Model::load(site.path("m.nearmark")).unwrap().scorer().along_route();
    let run = nearmark::input::Run::open(site.path("b/run.log"), &Default::default()).unwrap();
    for (record, row) in run.zip(&rows[1..]) {
        let fix = scorer.locate(&record.unwrap().decode().unwrap()).unwrap().unwrap();
        let ([x, y, _], [[var_x, cov_xy], [_, var_y]]) = (fix.pose.position, fix.covariance);
        let values = [x, y, fix.pose.heading.unwrap(), fix.confidence, var_x, cov_xy, var_y];
        assert!(
            values.iter().zip(&row[4..]).all(|(a, b)| (a - b.parse::<f64>().unwrap()).abs() < 1e-4),
            "{row:?}"
        );
    }
    let tum = site.ok("locate m.nearmark b/run.log --route --format tum");
    site.write("found.tum", &tum);
    assert_eq!(tum.lines().count(), 1 + LAP_FRAMES);
    // Taken as the run's poses, they are where the model finds it.
    let figures: serde_json::Value =
        site.ok("eval m.nearmark b/run.log --route --poses found.tum --json").parse().unwrap();
    assert!(
        ["error", "heading_error"].iter().all(|key| figures["pose"][key].as_f64().unwrap() < 1e-5),
        "{figures}"
    );

    let unsure = site.ok("locate m.nearmark b/run.log --format jsonl --min-confidence 1");
    let row: serde_json::Value = unsure.lines().next().unwrap().parse().unwrap();
    assert!(row["x"].is_null() && row["var_x"].is_null() && row["confidence"].as_f64() > Some(0.5), "{row}");
}

#[test]
fn eval_takes_several_runs_and_writes_each_frames_error() {
    let site = Site::trained();
    let out = site.ok("eval m.nearmark a/run.log b/run.log --per-frame rows.csv --report page.html");
    assert_has(&out, &format!("{}, of which", 2 * LAP_FRAMES));
    let rows = table(&String::from_utf8(site.read("rows.csv")).unwrap());
    let number = |row: &[String], name: &str| {
        row[rows[0].iter().position(|it| it == name).unwrap()].parse::<f64>().ok()
    };
    let mut located = 0;
    for row in &rows[1..] {
        let Some(error) = number(row, "error") else { continue };
        let [x, y] =
            ["x", "y"].map(|axis| number(row, axis).unwrap() - number(row, &format!("true_{axis}")).unwrap());
        assert!((x.hypot(y) - error).abs() < 1e-5 && error < 0.1, "{row:?}");
        located += 1;
    }
    assert!(rows.len() == 1 + 2 * LAP_FRAMES && located > 150, "{located}");
    assert_has(String::from_utf8(site.read("page.html")).unwrap(), "class=\"located");
}

#[test]
fn a_model_that_cannot_locate_says_how_to_get_one_that_can() {
    let site = Site::with_released_model();
    assert_has(site.fails("locate m run.log"), "--resume");
    assert!(!site.ok("eval m run.log").contains("pose error"));
    site.ok("train --resume m -o new");
    assert!(table(&site.ok("locate new run.log"))[1..].iter().filter(|row| !row[4].is_empty()).count() > 50);

    site.write("echo.wav", fixture("echo.wav"));
    site.write("m", fixture("models/1/labels-full.nearmark"));
    assert_has(site.fails("locate m echo.wav"), "--poses");
    site.write("m", fixture("models/1/sonar-exported.nearmark"));
    assert!(!table(&site.ok("locate m echo.wav --min-confidence 0"))[1][4].is_empty());
}

#[test]
fn height_is_not_taken_for_the_ground() {
    let frames = lap(Sensor::Sonar, 1);
    let axes = |pose: fn(f64) -> Pose| {
        let posed = frames[..12].iter().zip(0..).map(|((frame, _), at)| (frame.clone(), pose(at.into())));
        train(options("learner.passes = 1"), &Vec::from_iter(posed)).axes()
    };
    assert_eq!(axes(|x| Pose::at(x, 0.0, 0.5).facing(0.0)), [0]);
    assert_eq!(axes(|x| Pose::at(x, 0.0, 0.1 * x).facing(0.0)), [0, 1]);
    assert_eq!(axes(|x| Pose::at(x, 0.0, 0.1 * x)), [0, 2]);
}

#[test]
fn a_trajectory_has_the_axes_of_the_training_poses() {
    let site = Site::new();
    let poses = site.record("a", Sensor::Camera, 30, 1);
    // A camera that looks along z, with y down, in a world with z up.
    let rotation =
        |heading| glam::DQuat::from_rotation_z(heading) * glam::DQuat::from_xyzw(-0.5, 0.5, -0.5, 0.5);
    let line = |(at, pose): (usize, &Pose)| {
        let ([x, y, _], [a, b, c, d]) = (pose.position, rotation(pose.heading.unwrap()).to_array());
        format!("{at} {x} {y} 0 {a} {b} {c} {d}\n")
    };
    site.write("poses.tum", String::from_iter(poses.iter().enumerate().map(line)));
    site.write(
        "a/timed.csv",
        String::from_iter(
            ["file,time\n".into()].into_iter().chain((0..30).map(|at| format!("{at:05}.jpg,{at}\n"))),
        ),
    );
    site.ok("train a/timed.csv --poses poses.tum --radius 2 -o m");
    let found = site.ok("locate m a/timed.csv --format tum --min-confidence 0");
    let mut errors = Vec::from_iter(found.lines().skip(1).zip(&poses).map(|(row, pose)| {
        let numbers = Vec::from_iter(row.split(' ').map(|it| it.parse::<f64>().unwrap()));
        glam::DQuat::from_slice(&numbers[4..]).angle_between(rotation(pose.heading.unwrap()))
    }));
    errors.sort_by(f64::total_cmp);
    assert!(errors.len() == 30 && errors[15] < 0.1, "{errors:?}");
}
