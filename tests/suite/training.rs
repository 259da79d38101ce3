//! Learning landmarks from poses, frame order and labels, and measuring the result.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use nearmark::input::{Landmark, Pose, Sensor};
use nearmark::landmarks::{Evaluation, Trainer, Truth};

use crate::common::*;

#[test]
fn each_sensor_and_algorithm_finds_places_on_another_lap() {
    let mut recalls = Vec::new();
    for sensor in SENSORS {
        let (first, second) = (lap(sensor, 1), lap(sensor, 2));
        for algorithm in ["gd", "egu"] {
            let model = match algorithm {
                "gd" => usual_model(sensor),
                _ => train(options(&format!("learner.algorithm = '{algorithm}'")), &first),
            };
            assert_has(toml::to_string(&model.config()).unwrap(), &format!("algorithm = \"{algorithm}\""));
            recalls.push((sensor, algorithm, measure(&model, &second).recall.unwrap()));
        }
    }
    // A guess would be right about one time in fifteen.
    assert!(recalls.iter().all(|(_, _, recall)| *recall > 0.5), "{recalls:?}");
}

#[test]
fn runs_without_poses_are_related_only_if_aligned() {
    let site = Site::new();
    for (dir, seed) in [("a", 1), ("b", 2)] {
        site.record(dir, Sensor::Camera, 40, seed);
        let files: String = (0..40).map(|frame| format!("{dir}/{frame:05}.jpg\n")).collect();
        site.write(&format!("{dir}.csv"), format!("file\n{files}"));
    }
    assert_has(site.exits(0, "train a.csv -o m").1, "only frame order, one every 2 frames, radius 4 frames");
    assert_eq!(table(&site.ok("score m b.csv")).len(), 41);
    for line in ["train a.csv b.csv -o n", "train b.csv --resume m -o n", "eval m b.csv"] {
        assert_has(site.fails(line), "--aligned");
        site.ok(&format!("{line} --aligned"));
    }
    let measures: serde_json::Value =
        serde_json::from_str(&site.ok("eval m b.csv --aligned --json")).unwrap();
    assert!(measures["recall"].as_f64().unwrap() > 0.7, "{measures}");
    assert_has(site.fails("train a/run.csv b.csv --aligned -o n"), "placed by poses");
}

#[test]
fn one_labelled_landmark_scores_unseen_near_frames_above_far_ones() {
    let site = Site::new();
    let (first, second) = (site.record("a", Sensor::Camera, 60, 1), site.record("b", Sensor::Camera, 60, 2));
    let door = first[20];
    let row = |(frame, pose): (usize, &Pose)| {
        format!("a/{frame:05}.jpg,door,{}\n", (1.0 - pose.distance(&door) / 2.0).max(0.0))
    };
    site.write(
        "labels.csv",
        format!("file,landmark,label\n{}", String::from_iter(first.iter().enumerate().map(row))),
    );
    site.ok("train labels.csv -o m");
    let rows = table(&site.ok("score m b/run.csv --matrix"));
    assert_eq!(rows[0][4..], ["door"]);
    let scores = |distances: std::ops::Range<f64>| {
        let within =
            second.iter().zip(&rows[1..]).filter(|(pose, _)| distances.contains(&pose.distance(&door)));
        within.map(|(_, row)| row[4].parse().unwrap()).collect::<Vec<f64>>()
    };
    let (near, far) = (scores(0.0..0.7), scores(2.5..99.0));
    assert!(near.len() >= 2 && far.len() > 30);
    assert!(near.iter().all(|near| far.iter().all(|far| near > far)), "{near:?} {far:?}");
    assert_has(site.fails("train labels.csv --every 1 -o n"), "--every needs poses");
}

#[test]
fn resuming_adds_landmarks_and_does_not_forget() {
    for sensor in [Sensor::Camera, Sensor::Laser] {
        let (first, second) = (lap(sensor, 1), lap(sensor, 2));
        let (early, late) = first.split_at(LAP_FRAMES / 2);
        let half = train(options(""), early);
        let resumed = train_with(Trainer::resume(&half, Default::default()).unwrap(), late);
        assert!(resumed.landmarks().starts_with(half.landmarks()));
        assert!(resumed.landmarks().len() > half.landmarks().len() * 3 / 2);
        assert_eq!(resumed.radius(), 2.0);
        let whole = usual_model(sensor);
        for part in second.chunks(LAP_FRAMES / 2) {
            let [resumed, whole] = [&resumed, &whole].map(|model| measure(model, part).recall.unwrap());
            assert!(resumed >= whole - 0.051 && resumed > 0.7, "{sensor}: {resumed} against {whole}");
        }
        let moved = Landmark::new(&*half.landmarks()[0].name, late[9].1);
        assert_has(Trainer::resume(&half, options("").landmarks(vec![moved])).unwrap_err(), "another pose");
    }
}

#[test]
fn the_seed_and_not_the_thread_count_decides_the_model() {
    let site = Site::new();
    site.write("quick.toml", "learner.passes = 2\nextract.detail = 0.5");
    for (sensor, run) in SENSORS.into_iter().zip(["run.csv", "run.csv", "run.log", "run.csv"]) {
        site.record("a", sensor, 70, 1);
        let model = |threads: &str, seed: u64| {
            let mut command =
                site.command(&format!("train a/{run} --radius 3 --seed {seed} --config quick.toml -o m"));
            assert!(command.env("RAYON_NUM_THREADS", threads).output().unwrap().status.success());
            site.read("m")
        };
        let single = model("1", 5);
        assert!(single == model("3", 5), "{sensor}");
        assert!(single != model("3", 6), "{sensor}");
    }
}

/// Recall, average precision and skill, straight from their definitions. A pair is a score and a distance in radii.
fn naive_measures(rows: &[Vec<(f64, f64)>], limit: f64) -> [f64; 3] {
    let mean = |values: Vec<f64>| values.iter().sum::<f64>() / values.len() as f64;
    let precision = |pairs: &[(f64, f64)], least: f64| {
        mean(pairs.iter().filter(|pair| pair.0 >= least).map(|pair| f64::from(pair.1 <= limit)).collect())
    };
    let near = rows.iter().filter(|row| row.iter().any(|pair| pair.1 <= limit));
    let recall =
        mean(near.map(|row| precision(row, row.iter().map(|pair| pair.0).fold(0.0, f64::max))).collect());
    let pairs = rows.concat();
    let right = pairs.iter().filter(|pair| pair.1 <= limit);
    let average_precision = mean(right.map(|pair| precision(&pairs, pair.0)).collect());
    let nearness = |pair: &(f64, f64)| (1.0 - pair.1).max(0.0);
    let usual = mean(pairs.iter().map(nearness).collect());
    let error = mean(pairs.iter().map(|pair| (pair.0 - nearness(pair)).powi(2)).collect());
    let variance = mean(pairs.iter().map(|pair| (usual - nearness(pair)).powi(2)).collect());
    [recall, average_precision, 1.0 - error / variance]
}

#[test]
fn measures_match_their_definitions() {
    let (model, mut rng) = (usual_model(Sensor::Laser), fastrand::Rng::with_seed(1));
    for tolerance in [None, Some(0.4), Some(4.0)] {
        let (mut evaluation, mut rows) = (
            tolerance.into_iter().try_fold(Evaluation::new(&model), Evaluation::tolerance).unwrap(),
            Vec::new(),
        );
        assert_eq!(evaluation.measures().recall, None);
        for pose in world().lap(100, 3) {
            let pose = pose.facing(pose.heading.unwrap() + rng.f64() - 0.5 + TAU * f64::from(rng.i8(-1..=1)));
            let pair = |landmark: &Landmark| {
                let at = landmark.pose.unwrap();
                let turned = (pose.heading.unwrap() - at.heading.unwrap() + PI).rem_euclid(TAU) - PI;
                let apart = (pose.distance(&at) / 2.0).hypot(turned / FRAC_PI_2);
                // Few levels, so that there are ties.
                (f64::from(rng.u8(0..=if apart < 1.0 { 8 } else { 6 })) / 8.0, apart)
            };
            let row: Vec<_> = model.landmarks().iter().map(pair).collect();
            evaluation
                .add(&Truth::Pose(pose), &Vec::from_iter(row.iter().map(|pair| pair.0 as f32)))
                .unwrap();
            rows.push(row);
        }
        let (measures, naive) =
            (evaluation.measures(), naive_measures(&rows, tolerance.unwrap_or(1.0) / 2.0));
        for (found, expected) in
            [measures.recall, measures.average_precision, measures.skill].iter().zip(naive)
        {
            assert!((found.unwrap() - expected).abs() < 1e-9, "{measures:?} against {naive:?}");
        }
    }
}

#[test]
fn a_full_circle_scan_matches_whichever_way_the_robot_faces_unless_heading_is_asked_for() {
    let world = world();
    let lap = |seed: u64, spin: f64| -> Vec<_> {
        let scan = |(pose, at): (nearmark::input::Pose, u32)| {
            let pose = pose.facing(pose.heading.unwrap() + spin * (1.0 + f64::from(at % 7) / 10.0));
            (nearmark::input::Frame::Scan(world.scan(pose, 360, 359_f64.to_radians(), seed).unwrap()), pose)
        };
        world.lap(LAP_FRAMES, seed).into_iter().zip(0..).map(scan).collect()
    };
    let (first, turned) = (lap(1, 0.0), lap(2, 2.2));
    let any_way = train(options(""), &first);
    assert_eq!(any_way.turn(), None);
    assert!(measure(&any_way, &turned).recall.unwrap() > 0.9);

    let mut facing = train(options("").turn(1.5), &first).scorer();
    let mut best = |frame| facing.score(frame).unwrap().iter().copied().fold(0.0, f32::max);
    let [ahead, away] = [&first, &turned]
        .map(|lap| lap.iter().map(|(frame, _)| best(frame)).sum::<f32>() / LAP_FRAMES as f32);
    assert!(ahead > 0.6 && away < 0.3, "{ahead} and {away}");
}

#[test]
fn eval_says_whether_heading_counts() {
    let site = Site::with_released_model();
    assert_has(site.ok("eval m run.log"), "counts: a difference of 90 degrees");
    site.write("poses.csv", format!("x,y\n{}", "1,2\n".repeat(60)));
    assert_has(site.ok("eval m run.log --poses poses.csv"), "does not count");
}

#[test]
fn rounded_poses_do_not_change_the_spacing_of_landmarks() {
    let mut frames = lap(Sensor::Camera, 1);
    for (at, (_, pose)) in frames.iter_mut().enumerate() {
        *pose = Pose::at(0.2 * at as f64 + [0.0, 1e-4, -1e-4][at % 3], 0.0, 0.0);
    }
    assert_eq!(train(options("learner.passes = 1").every(0.4), &frames).landmarks().len(), LAP_FRAMES / 2);
}

#[test]
#[cfg(target_os = "linux")]
fn a_job_that_cannot_fit_is_refused_at_its_first_frame_with_its_need() {
    let site = Site::new();
    site.record("a", Sensor::Camera, 3, 1);
    let rows: String = (0..60_000).map(|at| format!("p{at},{at},0\n")).collect();
    site.write("many.csv", format!("name,x,y\n{rows}"));
    site.write("fine.toml", "extract.detail = 4");
    let line =
        "ulimit -v 2000000 && exec \"$0\" train a/run.csv --landmarks many.csv --config fine.toml -o m";
    let mut command = std::process::Command::new("sh");
    command.current_dir(site.path("")).env("RAYON_NUM_THREADS", "2");
    let done = command.args(["-c", line, env!("CARGO_BIN_EXE_nearmark")]).output().unwrap();
    assert_eq!(done.status.code(), Some(1));
    // For each of 110,592 cells, every place's entry and 512 places' weights of 4 bytes are 6,862 MB of that.
    assert_has(
        String::from_utf8_lossy(&done.stderr),
        "learning 60000 places needs at least 6872 MB more memory",
    );
}
