//! Trajectory files, and how their poses reach the frames.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, PI, TAU};

use glam::DQuat;
use nearmark_read::{Error, Pose, PoseFile, RunOptions};

use crate::common::{Site, assert_fails, defaults, fixture};

fn load(text: &str) -> Result<PoseFile, Error> {
    PoseFile::open(Site::with("poses.txt", text).path("poses.txt"))
}

#[track_caller]
fn assert_at(pose: Pose, expected: Pose) {
    let turn = (pose.heading.unwrap() - expected.heading.unwrap() + PI).rem_euclid(TAU) - PI;
    assert!(pose.distance(&expected) < 1e-5 && turn.abs() < 1e-5, "{pose:?} is not {expected:?}");
}

/// The quaternion `x y z w` of a sensor that has `mount` at heading 0 and is then turned about z.
fn turned(mount: [f64; 4], heading: f64) -> [f64; 4] {
    (DQuat::from_rotation_z(heading) * DQuat::from_array(mount)).to_array()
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
    let site = Site::with("run.csv", "file\na.png\nb.png\nc.png\n");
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
            let run = site.open("run.csv", &defaults().poses(site.path("p.tum"))).unwrap();
            let attitude = run.attitude();
            for ((record, rotation), heading) in run.zip(rotations).zip(headings) {
                let found = record.unwrap().pose().unwrap().heading.unwrap();
                let dot: f64 = attitude.quaternion(found).iter().zip(rotation).map(|(a, b)| a * b).sum();
                let is_same = (found - heading).abs() < 1e-9 && dot.abs() > 1.0 - 1e-9;
                assert!(is_same, "{rotation:?} {attitude:?}");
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
        assert_eq!(file.times(), Some(&[0.5][..]));
        assert_eq!(file.poses(), [Pose::at(1.0, 2.0, 3.0).facing(0.0)]);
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
        ("time,x\n0,1\n,2\n", "line 3: `time` is empty"),
    ] {
        assert_fails(load(text), cause);
    }
}

/// The `x` of each frame in a folder of files with these names.
fn places(names: &[&str], poses: &str, options: RunOptions) -> Result<Vec<Option<f64>>, Error> {
    let site = Site::new();
    names.iter().for_each(|name| site.write(&format!("run/{name}.png"), ""));
    site.write("poses.csv", poses);
    let mut run = site.open("run", &options.poses(site.path("poses.csv"))).unwrap();
    let x = |pose: Pose| (pose.position[0] * 1e3).round() / 1e3;
    let places = run.by_ref().map(|record| record.unwrap().pose().map(x)).collect();
    run.check_poses().map(|()| places)
}

#[test]
fn names_are_times_in_any_unit_but_frame_numbers_are_not() {
    let at = |names: &[&str], poses| places(names, poses, defaults());
    for poses in
        ["time,x\n1400000001,8\n1400000000,0", "time,x\n1400000000000000000,0\n1400000001000000000,8"]
    {
        let seconds = at(&["1400000000.5", "1400000000.25", "1400000009.0"], poses);
        assert_eq!(seconds, Ok(vec![Some(2.0), Some(4.0), None]));
        let nanoseconds = at(&["1400000000250000000", "1400000000500000000"], poses);
        assert_eq!(nanoseconds, Ok(vec![Some(2.0), Some(4.0)]));
        assert_fails(at(&["0", "1", "2"], poses), "3 frames and 2 poses, and the frames have no times");
    }
    assert_eq!(at(&["0", "10"], "frame,x\n0,5\n10,7"), Ok(vec![Some(5.0), Some(7.0)]));
    assert_fails(at(&["0"], "x\n5\n7"), "has 1 frame and 2 poses");
    assert_eq!(at(&["000001", "000002"], "time,x\n0,5\n2,7"), Ok(vec![Some(5.0), Some(7.0)]));
}

#[test]
fn the_offset_and_the_gap_are_obeyed() {
    let at = |options| places(&["0.0", "0.5"], "time,x\n100,0\n101,8", options);
    let offset = defaults().time_offset(100.0);
    assert_eq!(at(offset.clone()), Ok(vec![Some(0.0), Some(4.0)]));
    assert_eq!(at(offset.max_time_gap(0.1)), Ok(vec![Some(0.0), None]));
    assert_fails(at(defaults()), "0.000 to 0.500 s and the poses from 100.000 to 101.000 s");
}

#[test]
fn headings_turn_the_short_way_and_kitti_finds_its_times() {
    let site = Site::with("run.csv", "file,time\na.png,0.5\n");
    site.write("turn.csv", "time,x,heading\n0,0,3\n1,2,-3\n");
    site.write("round.csv", "time,x,heading\n0,0,6\n1,2,1\n");
    site.write("00.txt", "1 0 0 0 0 1 0 0 0 0 1 0\n1 0 0 8 0 1 0 0 0 0 1 0\n");
    site.write("times.txt", "0\n2\n");
    for (poses, x, heading) in [("turn.csv", 1.0, PI), ("00.txt", 2.0, 0.0)] {
        let mut run = site.open("run.csv", &defaults().poses(site.path(poses))).unwrap();
        assert_at(run.next().unwrap().unwrap().pose().unwrap(), Pose::at(x, 0.0, 0.0).facing(heading));
    }
    let options = defaults().poses(site.path("round.csv"));
    let pose = site.open("run.csv", &options).unwrap().next().unwrap().unwrap().pose().unwrap();
    assert!((pose.heading.unwrap() - (3.5 - PI)).abs() < 1e-12, "{pose:?}");
}

#[test]
fn a_euroc_camera_is_read_by_its_list_or_its_folder() {
    let site = Site::new();
    ["a", "b"].iter().for_each(|name| site.write(&format!("cam0/data/{name}.jpg"), fixture("frame.jpg")));
    site.write("cam0/data.csv", "#timestamp [ns],filename\r\n1500000000,b.jpg\r\n2000000000,a.jpg\r\n");
    for path in ["cam0", "cam0/data.csv"] {
        let run = site.open(path, &defaults()).unwrap().map(Result::unwrap);
        let found: Vec<_> =
            run.map(|it| (it.time(), it.source().ends_with("a.jpg"), it.decode().is_ok())).collect();
        assert_eq!(found, [(Some(1.5), false, true), (Some(2.0), true, true)]);
    }
}

#[test]
fn slow_or_calendar_names_are_not_taken_for_nanoseconds() {
    let days =
        [0, 100, 200, 86_400_000, 86_400_100].map(|ms| (1_750_064_400_000_u64 + ms).to_string()).join(" ");
    for (names, expected) in [
        ("1750064400000000 1750064420000000", Some(1_750_064_400.0)),
        (&days, Some(1_750_064_400.0)),
        ("1750000000000 1750050000000", Some(1750.0)),
        ("20250630235959 20250701000000", None),
        ("20250630.235959 20250701.000000", None),
        ("20250630235959123456 20250701000000123456", None),
        ("20250630235959.9 20250701000000.0", None),
    ] {
        let site = Site::new();
        names.split(' ').for_each(|name| site.write(&format!("{name}.jpg"), fixture("frame.jpg")));
        let first = site.open("", &defaults()).unwrap().next().unwrap().unwrap();
        assert_eq!(first.time(), expected, "{names:?}");
    }
}
