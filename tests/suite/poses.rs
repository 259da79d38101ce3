//! Trajectory files, and how their poses reach the frames.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, PI, TAU};

use nearmark::input::{Pose, PoseFile, Run, RunOptions, Sensor, read_landmarks};
use nearmark::landmarks::{Trainer, Truth};

use crate::common::{Site, assert_has, fixture, lap, options, table};

fn load(text: &str) -> Result<PoseFile, String> {
    let site = Site::new();
    site.write("poses.txt", text);
    PoseFile::open(site.path("poses.txt")).map_err(|error| error.to_string())
}

#[track_caller]
fn assert_at(pose: Pose, expected: Pose) {
    let turn = (pose.heading.unwrap() - expected.heading.unwrap() + PI).rem_euclid(TAU) - PI;
    assert!(pose.distance(&expected) < 1e-5 && turn.abs() < 1e-5, "{pose:?} is not {expected:?}");
}

/// The quaternion `x y z w` of a sensor that has `mount` at heading 0 and is then turned about z.
fn turned([x, y, z, w]: [f64; 4], heading: f64) -> [f64; 4] {
    let (s, c) = (heading / 2.0).sin_cos();
    [c * x - s * y, c * y + s * x, c * z + s * w, c * w - s * z]
}

#[test]
fn every_format_and_mounting_gives_the_same_headings() {
    let tum = |mount| {
        move |time: f64, heading| {
            let [x, y, z, w] = turned(mount, heading);
            format!("{time} 1 2 3 {x} {y} {z} {w}\n")
        }
    };
    let euroc = |time: f64, heading| {
        let [x, y, z, w] = turned([0.5_f64.sqrt(), 0.0, 0.5_f64.sqrt(), 0.0], heading);
        format!("{},1,2,3,{w},{x},{y},{z}\n", time * 1e9)
    };
    let kitti = |_, heading: f64| {
        let (s, c) = heading.sin_cos();
        format!("{s} 0 {c} 1 0 1 0 2 {} 0 {s} 3\n", -c)
    };
    let lidar = |_, heading: f64| {
        let (s, c) = heading.sin_cos();
        format!("{c} {} 0 1 {s} {c} 0 2 0 0 1 3\n", -s)
    };
    let check = |header: &str, row: &dyn Fn(f64, f64) -> String, description: &str| {
        let rows: String = (0..6).map(|at| row(at.into(), at.into())).collect();
        let file = load(&format!("{header}\n{rows}")).unwrap();
        assert_eq!((file.description(), file.poses().len()), (description, 6));
        (0..6).for_each(|at| assert_at(file.poses()[at], Pose::at(1.0, 2.0, 3.0).facing(at as f64)));
        assert_eq!(file.times().map(|times| times[5]), (!description.starts_with("KITTI")).then_some(5.0));
    };
    let body = tum([0.0, 0.0, 0.0, 1.0]);
    check("", &body, "TUM, z up, looking along x");
    check("# timestamp tx ty tz qx qy qz qw", &tum([-0.5, 0.5, -0.5, 0.5]), "TUM, z up, looking along z");
    check("#timestamp, p_RS_R_x [m],y [m],z [m],q_RS_w [],a,b,c", &euroc, "EuRoC, z up, looking along z");
    check("", &kitti, "KITTI, y down, looking along z");
    check("", &lidar, "KITTI, z up, looking along x");
    check("stamp,x,y,z,qx,qy,qz,qw", &|t, h| body(t, h).replace(' ', ","), "CSV, z up, looking along x");
    check("Lap 2\nHeading;Time;X;Y;Z", &|t, h| format!("{h};{t};1,0;2;3\r\n"), "CSV");
}

#[test]
fn the_attitude_gives_back_the_rotations_of_the_source() {
    let site = Site::new();
    site.write("run.csv", "file\na.png\nb.png\nc.png\n");
    let (sin, cos) = 0.3_f64.sin_cos();
    let mounts = [
        [0.0, 0.0, 0.0, 1.0],
        [-0.5, 0.5, -0.5, 0.5],
        [FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2, 0.0],
        [1.0, 0.0, 0.0, 0.0],
        [sin, 0.0, 0.0, cos],
        [0.0, -sin, 0.0, cos],
    ];
    for headings in [[0.0, 0.0, 0.0], [0.5, 2.0, -2.5]] {
        let y_down =
            headings.map(|it: f64| ((FRAC_PI_2 - it / 5.0) / 2.0).sin_cos()).map(|(s, c)| [0.0, s, 0.0, c]);
        let z_up = mounts.map(|mount| (headings.map(|it| turned(mount, it)), headings, 0));
        for (rotations, headings, z) in z_up.into_iter().chain([(y_down, headings.map(|it| it / 5.0), 1)]) {
            let row =
                |(at, [a, b, c, d]): (usize, &[f64; 4])| format!("{at} {at} 0 {} {a} {b} {c} {d}\n", at * z);
            let rows: String = rotations.iter().enumerate().map(row).collect();
            site.write("p.tum", rows);
            let run =
                Run::open(site.path("run.csv"), &RunOptions::default().poses(site.path("p.tum"))).unwrap();
            let attitude = run.attitude();
            for ((record, rotation), heading) in run.zip(rotations).zip(headings) {
                let found = record.unwrap().pose().unwrap().heading.unwrap();
                let dot: f64 = attitude.quaternion(found).iter().zip(rotation).map(|(a, b)| a * b).sum();
                assert!(
                    (found - heading).abs() < 1e-9 && dot.abs() > 1.0 - 1e-9,
                    "{rotation:?} {attitude:?}"
                );
            }
        }
    }
}

#[test]
fn a_camera_that_drives_straight_still_has_y_down() {
    let file = load("1 0 0 0 0 1 0 0 0 0 1 0\n1 0 0 0 0 1 0 -0.1 0 0 1 9\n").unwrap();
    assert_at(file.poses()[1], Pose::at(0.0, -0.1, 9.0).facing(FRAC_PI_2));
}

#[test]
fn messy_pose_files_read_as_the_clean_one() {
    for text in [
        "\u{FEFF}0.5\t1\t2\t3\t0\t0\t0\t1\r\n\r\n",
        "Lap 2\n\n0,5;1;2;3;0;0;0;1;\n;;;\n# end",
        "# timestamp qw qx qy qz tx ty tz\n0.5  1 0 0 0  1 2 3",
    ] {
        let file = load(text).unwrap();
        assert_eq!(
            (file.times(), file.poses()),
            (Some(&[0.5][..]), &[Pose::at(1.0, 2.0, 3.0).facing(0.0)][..])
        );
    }
}

#[test]
fn doubtful_pose_files_are_refused_with_line_and_cause() {
    for (text, cause) in [
        ("", "no poses"),
        ("0 1 2 3\n", "line 1: the row has 4 numbers"),
        ("0 1 2 3 0 0 0 1\n1 1 2 3 0 0", "line 2: the first row has 8 numbers"),
        ("0 1 two 3 0 0 0 1\n", "line 1: \"two\" is not a number"),
        ("0 1 nan 3 0 0 0 1\n", "column 3 is empty or not finite"),
        ("0 0 0 0 1 1 2 3\n", "not of length 1"),
        ("1 2 3 4 5 6 7 8 9 8 7 6\n", "not a rotation"),
        ("time,x,y,heading\n0,1,2,90\n", "looks like degrees"),
        ("7\n", "the row has 1 number;"),
        (
            "ping,position\n0,1.5\n",
            "the header \"ping,position\" is not that of a trajectory; name the position `x`",
        ),
        ("ping,x\n0,1\n2,2\n1,3\n", "line 4: `ping` does not rise"),
        ("time,x\n0,1\n,2\n", "line 3: `time` is missing"),
    ] {
        assert_has(load(text).unwrap_err(), cause);
    }
}

/// The `x` of each frame in a folder of files with these names.
fn places(names: &[&str], poses: &str, options: RunOptions) -> Result<Vec<Option<f64>>, String> {
    let site = Site::new();
    std::fs::create_dir(site.path("run")).unwrap();
    names.iter().for_each(|name| site.write(&format!("run/{name}.png"), ""));
    site.write("poses.csv", poses);
    let mut run = Run::open(site.path("run"), &options.poses(site.path("poses.csv"))).unwrap();
    let x = |pose: Pose| (pose.position[0] * 1e3).round() / 1e3;
    let places = run.by_ref().map(|record| record.unwrap().pose().map(x)).collect();
    run.check_poses().map(|()| places).map_err(|error| error.to_string())
}

#[test]
fn names_are_times_in_any_unit_but_frame_numbers_are_not() {
    let at = |names: &[&str], poses| places(names, poses, RunOptions::default());
    for poses in
        ["time,x\n1400000001,8\n1400000000,0", "time,x\n1400000000000000000,0\n1400000001000000000,8"]
    {
        assert_eq!(
            at(&["1400000000.5", "1400000000.25", "1400000009.0"], poses),
            Ok(vec![Some(2.0), Some(4.0), None])
        );
        assert_eq!(
            at(&["1400000000250000000", "1400000000500000000"], poses),
            Ok(vec![Some(2.0), Some(4.0)])
        );
        assert_has(
            at(&["0", "1", "2"], poses).unwrap_err(),
            "3 frames and 2 poses, and the frames have no times",
        );
    }
    assert_eq!(at(&["0", "10"], "frame,x\n0,5\n10,7"), Ok(vec![Some(5.0), Some(7.0)]));
    assert_has(at(&["0"], "x\n5\n7").unwrap_err(), "has 1 frame and 2 poses");
    assert_eq!(at(&["000001", "000002"], "time,x\n0,5\n2,7"), Ok(vec![Some(5.0), Some(7.0)]));
}

#[test]
fn the_offset_and_the_gap_are_obeyed() {
    let at = |options| places(&["0.0", "0.5"], "time,x\n100,0\n101,8", options);
    let offset = RunOptions::default().time_offset(100.0);
    assert_eq!(at(offset.clone()), Ok(vec![Some(0.0), Some(4.0)]));
    assert_eq!(at(offset.max_time_gap(0.1)), Ok(vec![Some(0.0), None]));
    assert_has(
        at(RunOptions::default()).unwrap_err(),
        "0.000 to 0.500 s and the poses from 100.000 to 101.000 s",
    );
}

#[test]
fn headings_turn_the_short_way_and_kitti_finds_its_times() {
    let site = Site::new();
    site.write("run.csv", "file,time\na.png,0.5\n");
    site.write("turn.csv", "time,x,heading\n0,0,3\n1,2,-3\n");
    site.write("round.csv", "time,x,heading\n0,0,6\n1,2,1\n");
    site.write("00.txt", "1 0 0 0 0 1 0 0 0 0 1 0\n1 0 0 8 0 1 0 0 0 0 1 0\n");
    site.write("times.txt", "0\n2\n");
    for (poses, x, heading) in [("turn.csv", 1.0, PI), ("00.txt", 2.0, 0.0)] {
        let mut run =
            Run::open(site.path("run.csv"), &RunOptions::default().poses(site.path(poses))).unwrap();
        assert_at(run.next().unwrap().unwrap().pose().unwrap(), Pose::at(x, 0.0, 0.0).facing(heading));
    }
    let options = RunOptions::default().poses(site.path("round.csv"));
    let pose = Run::open(site.path("run.csv"), &options).unwrap().next().unwrap().unwrap().pose().unwrap();
    assert!((pose.heading.unwrap() - (3.5 - PI)).abs() < 1e-12, "{pose:?}");
    assert_has(site.ok("info 00.txt"), "2, along a path of 8.00");
}

#[test]
fn missing_poses_are_counted_or_stop_training_but_never_scoring() {
    let site = Site::new();
    let poses = site.record("a", Sensor::Laser, 40, 1);
    let run = Run::open(site.path("a/run.log"), &RunOptions::default()).unwrap();
    let rows = run.zip(&poses).take(30).map(|(record, pose)| {
        format!("{},{},{}\n", record.unwrap().time().unwrap(), pose.position[0], pose.position[1])
    });
    site.write("p.csv", format!("time,x,y\n{}", rows.collect::<String>()));
    for command in ["train a/run.log -o m", "eval m a/run.log"] {
        assert_has(
            site.exits(0, &format!("{command} --poses p.csv --max-time-gap 0.001")).1,
            "left out 10 frames",
        );
        assert_has(site.fails(&format!("{command} --poses p.csv --time-offset 5000")), "and the poses from");
    }
    assert_eq!(table(&site.ok("score m a/run.log --poses p.csv --time-offset 5000")).len(), 41);
}

#[test]
fn landmarks_lose_their_formula_guard_and_a_total_is_none() {
    let site = Site::new();
    site.write("l.csv", "name,x\n'=1+1,0\n'-a,1\n'tis,2\n");
    let landmarks = read_landmarks(site.path("l.csv")).unwrap();
    assert_eq!(landmarks.iter().map(|it| &it.name).collect::<Vec<_>>(), ["=1+1", "-a", "'tis"]);
    site.write("l.csv", "name,x\na,1\nb,2\nTotal,3\n");
    assert_has(
        read_landmarks(site.path("l.csv")).unwrap_err(),
        "line 4: a landmark cannot be named \"Total\"",
    );
}

#[test]
fn a_name_is_accepted_only_if_it_comes_back_from_a_table() {
    let site = Site::new();
    let frame = lap(Sensor::Laser, 1).remove(0).0;
    let accepts = |name: &str| {
        let mut trainer = Trainer::new(options("[learner]\nfit = false\npasses = 1")).unwrap();
        trainer.add_frame(&frame, Truth::Labels(vec![(name.into(), 1.0)])).is_ok()
    };
    for name in ["", " a", "a\u{A0}", "\u{FEFF}a", "a\tb", "\"a\"", "'=a", "TIME", "Sum:", "average"] {
        assert!(!accepts(name), "{name:?}");
    }
    let names = ["a b", "A B", "name", "=1+1", "-", "'tis", "\"", "say \"a\", b;", "#1", "é|ü"];
    assert!(names.iter().all(|name| accepts(name)));
    let rows = names.iter().zip(0..).map(|(name, x)| format!("\"{}\",{x}\n", name.replace('"', "\"\"")));
    site.write("l.csv", format!("name,x\n{}", rows.collect::<String>()));
    site.record("a", Sensor::Laser, 10, 1);
    site.ok("train a/run.log --landmarks l.csv --radius 50 -o m");
    site.write("l.csv", site.ok("info m --landmarks"));
    assert!(read_landmarks(site.path("l.csv")).unwrap().iter().map(|it| &it.name).eq(&names));
}

#[test]
fn a_euroc_camera_is_read_by_its_list_or_its_folder() {
    let site = Site::new();
    std::fs::create_dir_all(site.path("cam0/data")).unwrap();
    ["a", "b"].iter().for_each(|name| site.write(&format!("cam0/data/{name}.jpg"), fixture("frame.jpg")));
    site.write("cam0/data.csv", "#timestamp [ns],filename\r\n1500000000,b.jpg\r\n2000000000,a.jpg\r\n");
    for path in ["cam0", "cam0/data.csv"] {
        let run = Run::open(site.path(path), &RunOptions::default()).unwrap().map(Result::unwrap);
        let found: Vec<_> =
            run.map(|it| (it.time(), it.source().ends_with("a.jpg"), it.decode().is_ok())).collect();
        assert_eq!(found, [(Some(1.5), false, true), (Some(2.0), true, true)]);
        assert_has(site.ok(&format!("info {path}")), "camera");
    }
}

#[test]
fn slow_or_calendar_names_are_not_taken_for_nanoseconds() {
    let day = 86_400_000;
    for (names, expected) in [
        (vec!["1750064400000000".into(), "1750064420000000".into()], Some(1_750_064_400.0)),
        (
            [0, 100, 200, day, day + 100].map(|ms| (1_750_064_400_000_u64 + ms).to_string()).to_vec(),
            Some(1_750_064_400.0),
        ),
        (vec!["1750000000000".into(), "1750050000000".into()], Some(1750.0)),
        (vec!["20250630235959".into(), "20250701000000".into()], None),
        (vec!["20250630.235959".into(), "20250701.000000".into()], None),
        (vec!["20250630235959123456".into(), "20250701000000123456".into()], None),
        (vec!["20250630235959.9".into(), "20250701000000.0".into()], None),
    ] {
        let site = Site::new();
        names.iter().for_each(|name| site.write(&format!("{name}.jpg"), fixture("frame.jpg")));
        let first = Run::open(site.path(""), &RunOptions::default()).unwrap().next().unwrap().unwrap();
        assert_eq!(first.time(), expected, "{names:?}");
    }
}
