//! Learning frames as they come.

use std::io::Write;
use std::process::Stdio;

use nearmark::input::{Frame, Image, Landmark, Pose, Sensor};
use nearmark::landmarks::{Mapped, Mapper, Model, TrainOptions, Trainer, Truth};
use nearmark::simulate::World;

use crate::common::*;

fn drive(mapper: &mut Mapper, frames: &[(Frame, Pose)], has_poses: bool) -> Vec<Mapped> {
    frames
        .iter()
        .map(|(frame, pose)| mapper.add(frame, has_poses.then_some(Truth::Pose(*pose))).unwrap())
        .collect()
}

fn quick() -> TrainOptions {
    TrainOptions::default().config(toml::from_str("extract.detail = 0.5\nlearner.passes = 2").unwrap())
}

#[test]
fn one_pass_is_about_as_good_as_training_and_landmarks_keep_their_names() {
    for sensor in SENSORS {
        let (mut mapper, first, second) = (Mapper::new(options("")).unwrap(), lap(sensor, 1), lap(sensor, 2));
        let mut mapped = drive(&mut mapper, &first[..50], true);
        let early = mapper.landmarks().to_vec();
        mapped.extend(drive(&mut mapper, &first[50..], true));
        let model = mapper.model().unwrap();
        assert!(early.len() > 8 && model.landmarks().starts_with(&early), "{sensor}");
        let [online, batch] = [&model, &usual_model(sensor)].map(|it| measure(it, &second).recall.unwrap());
        assert!(online > batch - 0.06, "{sensor}: {online} against {batch}");

        // A frame is scored before it is learned, so a landmark that it starts scores 0.
        let starts = mapped[40..].array_windows().filter(|[a, b]| b.scores.len() > a.scores.len());
        assert!(starts.clone().count() > 5 && starts.clone().all(|[_, new]| new.scores.last() == Some(&0.0)));
        let mut is_known = |(frame, pose): &&(Frame, Pose)| {
            let best =
                model.best(&mapper.add(frame, None).unwrap().scores).and_then(|best| best.landmark.pose);
            best.is_some_and(|best| best.distance(pose) < 1.2)
        };
        let known = second[..60].iter().filter(&mut is_known).count();
        assert!(known >= 48, "{sensor}: {known} of 60 frames are known while driving");
    }
}

#[test]
fn stopping_and_going_on_gives_the_same_answers_and_model() {
    for (sensor, has_poses) in
        [(Sensor::Camera, true), (Sensor::Camera, false), (Sensor::Laser, true), (Sensor::Laser, false)]
    {
        let frames = [&lap(sensor, 1)[..], &lap(sensor, 2)[..40]].concat();
        let mut whole = Mapper::new(quick().seed(7)).unwrap();
        drive(&mut whole, &frames[..55], has_poses);
        let mut stopped = whole.clone();
        // Some stops fall while a camera's revisit is likely but not yet certain.
        for part in [55, 88, 91, 95, frames.len()].windows(2).map(|ends| &frames[ends[0]..ends[1]]) {
            let saved = Model::from_bytes(&stopped.model().unwrap().to_bytes().unwrap()).unwrap();
            stopped = Mapper::resume(&saved, TrainOptions::default()).unwrap();
            assert!(
                drive(&mut stopped, part, has_poses) == drive(&mut whole, part, has_poses),
                "{sensor}, {has_poses}"
            );
        }
        let [whole, stopped] = [whole, stopped].map(|it| it.model().unwrap().to_bytes().unwrap());
        assert!(whole == stopped, "{sensor}, {has_poses}");
    }
}

#[test]
fn more_laps_and_a_long_wait_add_little() {
    for (sensor, has_poses) in [(Sensor::Camera, true), (Sensor::Camera, false), (Sensor::Laser, false)] {
        let (mut mapper, mut sizes) = (Mapper::new(quick()).unwrap(), Vec::new());
        for seed in 1..=6 {
            drive(&mut mapper, &lap(sensor, seed), has_poses);
            sizes.push(mapper.clone());
        }
        drive(&mut mapper, &vec![lap(sensor, 6)[LAP_FRAMES - 1].clone(); 200], has_poses);
        let [early, late] = [&sizes[1], &mapper].map(|it| it.model().unwrap().to_bytes().unwrap().len());
        assert!(
            10 * late < 11 * early && mapper.landmarks().len() <= sizes[1].landmarks().len() + 1,
            "{sensor}, {has_poses}: {early}, {late}"
        );
    }
}

#[test]
fn with_no_poses_short_runs_add_no_old_ground_and_lose_no_new_ground() {
    let (world, mut mapper) = (World::new(2, 60.0).unwrap(), Mapper::new(TrainOptions::default()).unwrap());
    let mut landmarks_after = |seed, frames| {
        drive(&mut mapper, &camera_stretch(&world, seed, frames), false);
        mapper.end_run();
        mapper.landmarks().len()
    };
    let first = landmarks_after(1, 0..160);
    let short = [60, 90, 30, 90, 30].map(|from| landmarks_after(2, from..from + 10));
    assert!(short[0] <= first + 3 && short[4] == short[0], "{first}, {short:?}");

    // There is a landmark for about every second frame.
    landmarks_after(1, 160..200);
    let last = landmarks_after(2, 80..120);
    assert!((17..=21).contains(&(last - short[4])), "{short:?}, {last}");
}

#[test]
fn with_no_poses_a_gap_in_the_map_is_filled_once() {
    let config = toml::from_str("learner = { fit = false, passes = 1 }").unwrap();
    let mut mapper = Mapper::new(TrainOptions::default().config(config)).unwrap();
    let world = World::new(42, 60.0).unwrap();
    let counts = [1, 2, 3, 4].map(|seed| {
        // On the first lap, 40 frames of this site pass for old ground.
        let lap = [(seed, 0..140), if seed == 1 { (9, 40..80) } else { (seed, 140..180) }, (seed, 180..240)];
        drive(&mut mapper, &lap.map(|(seed, frames)| camera_stretch(&world, seed, frames)).concat(), false);
        mapper.landmarks().len()
    });
    assert!(counts[1] > counts[0] + 10 && counts[3] == counts[1], "{counts:?}");
}

#[test]
fn a_wait_at_the_start_does_not_set_the_radius() {
    let (frames, mut mapper) = (lap(Sensor::Laser, 1), Mapper::new(quick()).unwrap());
    for at in 0..100 {
        let mut pose = frames[0].1;
        pose.position[0] += f64::from(at % 3) * 1e-3;
        mapper.add(&frames[0].0, Some(Truth::Pose(pose))).unwrap();
    }
    drive(&mut mapper, &frames, true);
    assert!(mapper.model().unwrap().radius() > 0.4);
}

#[test]
fn a_slow_start_and_late_poses_give_a_usual_map() {
    let (world, mut mapper) = (world(), Mapper::new(quick()).unwrap());
    let poses = world.lap(4000, 1);
    for at in 0..88 {
        let pose = poses[at * at / 2];
        mapper.add(&sense(&world, Sensor::Laser, pose, 0), (at > 2).then_some(Truth::Pose(pose))).unwrap();
    }
    let model = mapper.model().unwrap();
    assert!(model.radius() > 0.5 && model.check_locating().is_ok(), "{}", model.radius());
}

#[test]
fn a_changing_scene_starts_no_places_while_the_wheels_stand() {
    let mut mapper = Mapper::new(quick()).unwrap();
    for (frame, _) in &lap(Sensor::Camera, 1)[..50] {
        mapper.set_odometry(Pose::default());
        mapper.add(frame, None).unwrap();
    }
    assert_eq!(mapper.model().unwrap().landmarks().len(), 1);
}

#[test]
fn the_command_keeps_a_model_that_it_does_not_resume_and_says_when_it_learned_nothing() {
    let site = Site::trained();
    let old = site.read("m.nearmark");
    site.fails("train a/run.log nowhere.log --save-every 9 -o m.nearmark");
    site.write("bare.csv", "1,2,3,2,1\n".repeat(3));
    let line =
        "train bare.csv --field-of-view 180 --resume m.nearmark --radius 2 --save-every 9 -o m.nearmark";
    assert_has(site.fails(line), "left out 3 frames");
    assert!(site.read("m.nearmark") == old);
    site.record("c", Sensor::Laser, 5, 1);
    site.ok("train c/run.log --save-every 9 -o m.nearmark");
    assert!(site.read("m.nearmark.~1~") == old && site.read("m.nearmark") != old);
}

#[test]
fn labels_name_the_landmarks_as_they_come() {
    let (frames, mut mapper) = (lap(Sensor::Camera, 1), Mapper::new(TrainOptions::default()).unwrap());
    for (at, (frame, _)) in frames.iter().enumerate() {
        let near = [("door", 10), ("lift", 60)].into_iter().filter(|(_, middle)| at.abs_diff(*middle) < 3);
        mapper.add(frame, Some(Truth::Labels(near.map(|(name, _)| (name.into(), 1.0)).collect()))).unwrap();
    }
    let model = mapper.model().unwrap();
    assert_eq!(model.landmarks(), [Landmark::named("door"), Landmark::named("lift")]);
    let scores = |at: usize| model.scorer().score(&lap(Sensor::Camera, 2)[at].0).unwrap().to_vec();
    assert!(scores(10)[0] > 0.5 && scores(60)[1] > 0.5 && scores(35).iter().all(|&it| it < 0.3));
}

#[test]
fn it_goes_on_from_a_trained_model_and_new_ground_gets_landmarks() {
    let (first, second) = (lap(Sensor::Camera, 1), lap(Sensor::Camera, 2));
    let (half, dock) = (train(options(""), &first[..40]), vec![Landmark::new("dock", first[5].1)]);
    let mut mapper = Mapper::resume(&half, TrainOptions::default().landmarks(dock.clone())).unwrap();
    drive(&mut mapper, &first[40..], true);
    let resumed =
        train_with(Trainer::resume(&half, TrainOptions::default().landmarks(dock)).unwrap(), &first[40..]);
    for model in [mapper.model().unwrap(), resumed] {
        assert!(
            model.landmarks().starts_with(half.landmarks())
                && model.landmarks().len() > half.landmarks().len() + 6
        );
        assert!(measure(&model, &second).recall > Some(0.85));
    }
}

#[test]
fn what_does_not_fit_is_refused_and_the_mapper_goes_on() {
    let (scans, mut mapper) = (lap(Sensor::Laser, 1), Mapper::new(quick()).unwrap());
    assert_has(mapper.model().unwrap_err(), "no frames");
    drive(&mut mapper, &scans, false);
    mapper.end_run();
    assert_has(mapper.add(&scans[10].0, Some(Truth::Pose(scans[10].1))).unwrap_err(), "made without any");
    assert_has(mapper.add(&Frame::Image(Image::gray(1, 1, vec![0]).unwrap()), None).unwrap_err(), "camera");
    drive(&mut mapper, &scans[10..20], false);
    let model = mapper.model().unwrap();
    assert_has(model.check_locating().unwrap_err(), "no poses");
    assert_has(Trainer::resume(&model, options("")).unwrap_err(), "only a mapper can resume");
    assert_has(Mapper::resume(&model, options("").radius(9.0)).unwrap_err(), "keeps the model's settings");
    assert_has(Mapper::resume(&model.export(), TrainOptions::default()).unwrap_err(), "exported");
}

/// With the checksum put right, so that the damage reaches the code behind it.
#[test]
fn a_damaged_state_is_refused_or_goes_on() {
    let mut rng = fastrand::Rng::with_seed(3);
    for sensor in [Sensor::Camera, Sensor::Laser] {
        let config = toml::from_str("extract.detail = 0.25\nlearner.passes = 1").unwrap();
        let (frames, mut mapper) =
            (lap(sensor, 1), Mapper::new(TrainOptions::default().config(config)).unwrap());
        drive(&mut mapper, &frames[..40], false);
        let model = mapper.model().unwrap();
        let bytes = model.to_bytes().unwrap();
        let state = section(&bytes, "mapper").start..bytes.len() - 4;
        let mut refused = 0;
        for round in 0..200 {
            let (mut changed, offset) = (bytes[..state.end].to_vec(), rng.usize(..200));
            changed[[state.start + offset, state.end - 1 - offset, rng.usize(state.clone())][round % 3]] =
                rng.u8(..);
            changed.extend(crc32fast::hash(&changed).to_le_bytes());
            match Model::from_bytes(&changed)
                .and_then(|model| Mapper::resume(&model, TrainOptions::default()))
            {
                Ok(mut mapper) => frames[..2].iter().for_each(|(frame, _)| drop(mapper.add(frame, None))),
                Err(_) => refused += 1,
            }
        }
        assert!((20..200).contains(&refused), "{sensor}: {refused}");
    }
}

#[test]
fn live_frames_are_saved_while_the_feed_is_silent_and_a_kill_loses_nothing_saved() {
    let site = Site::new();
    let mut command = site.command("train - --radius 2 --save-every 0.05 -o m");
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut feed = child.stdin.take().unwrap();
    for (at, (frame, Pose { position: [x, y, _], heading, .. })) in
        lap(Sensor::Laser, 1).into_iter().enumerate()
    {
        let Frame::Scan(scan) = frame else { panic!() };
        let (first, step) = (scan.first_bearing(), scan.bearing_step());
        let line = serde_json::json!({"ranges": scan.ranges(), "angle_min": first, "angle_increment": step, "pose": [x, y, heading]});
        writeln!(feed, "{line}{}", if at == 9 { "\n{broken" } else { "" }).unwrap();
    }
    let has_all = |model: &Model| model.summary().contains(&("trained on", "81 frames with poses".into()));
    for _ in 0..2400 {
        if site.path("m").exists() && has_all(&Model::load(site.path("m")).unwrap()) {
            break;
        }
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let model = Model::load(site.path("m")).unwrap();
    assert!(has_all(&model) && measure(&model, &lap(Sensor::Laser, 2)).recall > Some(0.9));
    assert_eq!(std::fs::read_dir(site.path("")).unwrap().count(), 1);
}
