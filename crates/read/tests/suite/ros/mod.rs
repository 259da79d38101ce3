//! ROS recordings.

mod clouds;
mod common;
mod damage;
mod images;
mod interrupted;
mod mounting;
mod other_writers;
mod ring;
mod tf;
mod write;

use std::f64::consts::{FRAC_PI_2, PI};

use nearmark_read::{Frame, PoseOrigin, RunOptions, Scan};

use self::common::{containers, driven, only_frame, open, read, run, run_with};
use self::write::{Message, bag, drive, fixed, mcap, place, scan, sqlite, transform};
use crate::common::{Site, assert_fails, assert_has, defaults, fixture};

#[test]
fn every_container_gives_the_same_run() {
    let mut files = containers(&drive(20));
    files.push(("whole.db3.zstd", write::compress("zstd", &sqlite(&drive(20), ""))));
    files.push(("whole.mcap.zstd", write::compress("zstd", &mcap(&drive(20), Some("")))));
    // As pzstd writes it: several frames, each after one that is to be skipped.
    let frame =
        |part| [&[0x50, 0x2A, 0x4D, 0x18, 1, 0, 0, 0, 7][..], &write::compress("zstd", part)].concat();
    let plain = mcap(&drive(20), None);
    files.push(("parallel.mcap.zstd", plain.chunks(5000).flat_map(frame).collect()));
    for (name, bytes) in files {
        let run = read(name, &bytes).unwrap();
        assert_eq!((run.frames, run.origin), (driven(20), PoseOrigin::Odometry), "{name}");
        assert_eq!(run.notes, "poses come from /odom (odometry in the frame \"odom\")", "{name}");
    }
}

#[test]
fn a_folder_joins_its_split_files_in_order() {
    let (site, options) = (Site::new(), defaults());
    for (index, part) in drive(22).chunks(4).enumerate() {
        site.write(&format!("run/run_{index}.mcap"), mcap(part, Some("")));
    }
    site.write("run/._run_0.mcap", "left by another system");
    let run = open(&site, "run", &options).unwrap();
    assert_eq!(run.frames, driven(22));
    assert_has(&run.notes, "run_0.mcap to run_11.mcap are read as parts of one run");

    site.write("run/metadata.yaml", "  relative_file_paths:\n    - run_0.mcap\n    - run_13.mcap\n");
    site.write("run/run_12.mcap", "");
    let run = open(&site, "run", &options).unwrap();
    assert_eq!(run.frames, driven(22));
    assert_has(&run.notes, "lists run_13.mcap, which is not in the folder");
    assert_has(&run.notes, "run_12.mcap is cut short");

    site.write("run/tuesday.mcap", mcap(&drive(1), None));
    assert_fails(open(&site, "run", &options), "are not parts of one recording");
}

#[test]
fn beams_outside_the_limits_are_dropped_and_a_clockwise_scan_is_reversed() {
    let frame = only_frame(&[scan("/scan", 1.0, 1.5, -0.5, &[1.0, 0.0, 0.05, 10.0, f32::NAN, 11.0, 2.0])]);
    let ranges = [vec![2.0], vec![f32::INFINITY; 5], vec![1.0]].concat();
    assert_eq!(frame.unwrap(), Frame::Scan(Scan::new(-1.5, 0.5, ranges).unwrap()));
}

#[test]
fn bearings_are_the_robots_however_the_scanner_is_mounted() {
    let upside_down_facing_left = [0.0, 0.0, 0.0, 0.5f64.sqrt(), 0.5f64.sqrt(), 0.0, 0.0];
    for (mounting, first, ranges) in [
        (place(0.2, FRAC_PI_2), FRAC_PI_2, [1.0, 2.0, 3.0]),
        (upside_down_facing_left, FRAC_PI_2 - 1.0, [3.0, 2.0, 1.0]),
    ] {
        let messages = [
            scan("/scan", 5.0, 0.0, 0.5, &[1.0, 2.0, 3.0]),
            fixed("/base_link", "mast", mounting),
            fixed("mast", "laser", place(0.0, 0.0)),
        ];
        let Ok(Frame::Scan(scan)) = only_frame(&messages) else { panic!("no scan") };
        assert!((scan.first_bearing() - first).abs() < 1e-9, "{scan:?}");
        assert_eq!(scan.ranges(), ranges);
    }
}

#[test]
fn poses_on_the_map_win_over_odometry() {
    let chosen = |extra: &[Message], options: RunOptions, x: f64, heading: f64, origin, topic: &str| {
        let run = run_with(&[&drive(1), extra].concat(), &options).unwrap();
        let pose = run.frames[0].pose.unwrap();
        assert!((pose.position[0] - x).abs() + (pose.heading.unwrap() - heading).abs() < 1e-9, "{pose:?}");
        assert_eq!(run.origin, origin);
        assert_has(run.notes, &format!("poses come from {topic} "));
    };
    let (given, drifting) = (PoseOrigin::Given, PoseOrigin::Odometry);
    let amcl = [write::pose_with_covariance("/amcl_pose", 100.5, place(7.0, 1.0))];
    chosen(&amcl, defaults(), 7.0, 1.0, given, "/amcl_pose");
    chosen(&amcl, defaults().pose_topic("odom").time_offset(0.25), 0.75, 0.0, drifting, "/odom");
    chosen(&[write::pose("/pose", 100.5, place(8.0, -1.0))], defaults(), 8.0, -1.0, given, "/pose");
    chosen(&[write::pose("/goal_pose", 100.5, place(8.0, 0.0))], defaults(), 0.5, 0.0, drifting, "/odom");

    let tree = |correction| {
        [
            transform("/tf", 100.0, "odom", "base_link", place(0.0, 0.5)),
            transform("/tf", 101.0, "odom", "base_link", place(2.0, 0.5)),
            transform("/tf", 100.2, "map", "odom", correction),
        ]
    };
    chosen(&tree(place(10.0, PI)), defaults(), 9.0, 0.5 - PI, given, "/tf");
    chosen(&tree(place(0.0, 0.0)), defaults(), 0.5, 0.0, drifting, "/odom");
    chosen(&tree(place(0.0, 0.0)), defaults().pose_topic("/tf"), 1.0, 0.5, drifting, "/tf");
}

#[test]
fn the_odometry_is_that_of_the_robot_that_carries_the_sensor() {
    let other =
        (0..5).map(|at| write::odometry_of("/b/odom", "b/base_link", 99.0 + f64::from(at), place(9.0, 0.0)));
    let mounting = fixed("base_link", "laser", place(0.0, 0.0));
    let messages = [drive(1), other.collect(), vec![mounting]].concat();
    assert_eq!(read("a.bag", &bag(&messages, "none")).unwrap().frames, driven(1));
}

#[test]
fn a_bad_transform_spoils_no_other() {
    let step = |time, x| {
        let links = [
            ("base_link", "base_link", place(5.0, 0.0)),
            ("base_link", "wheel", place(f64::NAN, 0.0)),
            ("map", "base_link", place(x, 0.0)),
        ];
        write::transforms("/tf", time, &links)
    };
    let run = run(&[step(100.0, 0.0), drive(1).remove(1), step(101.0, 1.0)]);
    assert_eq!(run.frames, driven(1));
    assert_has(run.notes, "not finite, in 2 messages");
}

#[test]
fn joints_take_no_memory_as_a_recording_grows() {
    let peak = |steps: u16| {
        let turn = |step: u16| transform("/tf", step.into(), "base_link", "wheel", place(0.0, step.into()));
        let site = Site::with("a.mcap", mcap(&[drive(1), (1..steps).map(turn).collect()].concat(), Some("")));
        allocation_counter::measure(|| drop(open(&site, "a.mcap", &defaults()).unwrap())).bytes_max
    };
    assert!(peak(5000) < peak(500) + 1000);
}

#[test]
fn a_ros_2_stamp_may_be_negative() {
    let run = run(&[scan("/scan", -0.25, 0.0, 1.0, &[1.0, 2.0])]);
    assert_eq!(run.frames[0].time, -0.25);
}

#[test]
fn a_preferred_topic_counts_only_if_none_is_given_and_the_recording_has_it() {
    let prefer = |name: &str| defaults().preferred_topic(name.into());
    for (file, options, expected) in [
        ("ros/plain.bag", prefer("image"), Some("/image")),
        ("ros/plain.bag", prefer("/image").topic("/scan"), Some("/scan")),
        ("ros/plain.bag", prefer("/image").topic("/lost"), None),
        ("ros/plain.bag", prefer("/odom"), None),
        ("clouds/ros1.bag", prefer("/sonar/*"), Some("/sonar/*")),
        ("clouds/ros1.bag", prefer("/sonar/0,/sonar/1"), Some("/sonar/0,/sonar/1")),
    ] {
        let run = Site::with(file, fixture(file)).open(file, &options);
        assert_eq!(run.ok().and_then(|run| run.topic).as_deref(), expected);
    }
}
