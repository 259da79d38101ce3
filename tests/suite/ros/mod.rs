//! ROS recordings.

mod clouds;
mod damage;
mod images;
mod interrupted;
mod mounting;
mod other_writers;
mod ring;
mod tf;
mod write;

use std::f64::consts::{FRAC_PI_2, PI};
use std::fs;

use nearmark::input::{Error, Frame, Pose, PoseOrigin, Run, RunOptions, Scan, Sensor};

use crate::common::{LAP_FRAMES, Site, assert_has, lap, table};
use write::{Message, bag, mcap, odometry, place, scan, sqlite, transform};

type Reading = (f64, Option<Pose>, Frame);

struct Opened {
    frames: Vec<Reading>,
    notes: String,
    origin: PoseOrigin,
}

fn open(site: &Site, name: &str, options: &RunOptions) -> Result<Opened, Error> {
    let mut run = Run::open(site.path(name), options)?;
    let frames = run.by_ref().map(|record| {
        let record = record?;
        Ok((record.time().unwrap(), record.pose(), record.decode()?))
    });
    let frames = frames.collect::<Result<_, Error>>()?;
    Ok(Opened { frames, notes: run.notes().join("\n"), origin: run.pose_origin() })
}

fn read(name: &str, bytes: &[u8]) -> Result<Opened, Error> {
    let site = Site::new();
    site.write(name, bytes);
    open(&site, name, &RunOptions::default())
}

fn only_frame(messages: &[Message]) -> Result<Frame, Error> {
    let frame = |name, bytes: Vec<u8>| Ok::<_, Error>(read(name, &bytes)?.frames.remove(0).2);
    let frames = (frame("a.bag", bag(messages, "none"))?, frame("a.mcap", mcap(messages, None))?);
    assert_eq!(frames.0, frames.1);
    Ok(frames.0)
}

/// Odometry each second along x, with a scan halfway between.
fn drive(seconds: u8) -> Vec<Message> {
    let second = |at: u8| {
        let (time, ranges) = (100.0 + f64::from(at), [1.0, 2.0, 3.0 + f32::from(at) / 64.0]);
        [scan("/scan", time + 0.5, -1.0, 1.0, &ranges), odometry(time + 1.0, place(f64::from(at) + 1.0, 0.0))]
    };
    std::iter::once(odometry(100.0, place(0.0, 0.0))).chain((0..seconds).flat_map(second)).collect()
}

fn driven(seconds: u8) -> Vec<Reading> {
    let reading = |at: u8| {
        let scan = Scan::new(-1.0, 1.0, vec![1.0, 2.0, 3.0 + f32::from(at) / 64.0]).unwrap();
        let pose = Pose::at(f64::from(at) + 0.5, 0.0, 0.0).facing(0.0);
        (100.5 + f64::from(at), Some(pose), Frame::Scan(scan))
    };
    (0..seconds).map(reading).collect()
}

fn containers(messages: &[Message]) -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("plain.bag", bag(messages, "none")),
        ("lz4.bag", bag(messages, "lz4")),
        ("bz2.BAG", bag(messages, "bz2")),
        ("bare.mcap", mcap(messages, None)),
        ("plain.mcap", mcap(messages, Some(""))),
        ("lz4.mcap", mcap(messages, Some("lz4"))),
        ("zstd.mcap", mcap(messages, Some("zstd"))),
        ("100% plain #1.db3", sqlite(messages, "")),
        ("each-message.db3", sqlite(messages, "zstd")),
    ]
}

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
    let (site, options) = (Site::new(), RunOptions::default());
    fs::create_dir(site.path("run")).unwrap();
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
    assert_has(open(&site, "run", &options).err().unwrap(), "are not parts of one recording");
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
            transform("/tf_static", 0.0, "/base_link", "mast", mounting),
            transform("/tf_static", 0.0, "mast", "laser", place(0.0, 0.0)),
        ];
        let Ok(Frame::Scan(scan)) = only_frame(&messages) else { panic!("no scan") };
        assert!((scan.first_bearing() - first).abs() < 1e-9, "{scan:?}");
        assert_eq!(scan.ranges(), ranges);
    }
}

#[test]
fn poses_on_the_map_win_over_odometry() {
    let chosen = |extra: &[Message], options: RunOptions, x: f64, heading: f64, origin, topic: &str| {
        let site = Site::new();
        site.write("a.mcap", mcap(&[&drive(1), extra].concat(), Some("")));
        let run = open(&site, "a.mcap", &options).unwrap();
        let pose = run.frames[0].1.unwrap();
        assert!((pose.position[0] - x).abs() + (pose.heading.unwrap() - heading).abs() < 1e-9, "{pose:?}");
        assert_eq!(run.origin, origin);
        assert_has(run.notes, &format!("poses come from {topic} "));
    };
    let (default, given, drifting) = (RunOptions::default, PoseOrigin::Given, PoseOrigin::Odometry);
    let amcl = [write::pose_with_covariance("/amcl_pose", 100.5, place(7.0, 1.0))];
    chosen(&amcl, default(), 7.0, 1.0, given, "/amcl_pose");
    chosen(&amcl, default().pose_topic("odom").time_offset(0.25), 0.75, 0.0, drifting, "/odom");
    chosen(&[write::pose("/pose", 100.5, place(8.0, -1.0))], default(), 8.0, -1.0, given, "/pose");
    chosen(&[write::pose("/goal_pose", 100.5, place(8.0, 0.0))], default(), 0.5, 0.0, drifting, "/odom");

    let tree = |correction| {
        [
            transform("/tf", 100.0, "odom", "base_link", place(0.0, 0.5)),
            transform("/tf", 101.0, "odom", "base_link", place(2.0, 0.5)),
            transform("/tf", 100.2, "map", "odom", correction),
        ]
    };
    chosen(&tree(place(10.0, PI)), default(), 9.0, 0.5 - PI, given, "/tf");
    chosen(&tree(place(0.0, 0.0)), default(), 0.5, 0.0, drifting, "/odom");
    chosen(&tree(place(0.0, 0.0)), default().pose_topic("/tf"), 1.0, 0.5, drifting, "/tf");
}

#[test]
fn the_odometry_is_that_of_the_robot_that_carries_the_sensor() {
    let other =
        (0..5).map(|at| write::odometry_of("/b/odom", "b/base_link", 99.0 + f64::from(at), place(9.0, 0.0)));
    let mounting = transform("/tf_static", 0.0, "base_link", "laser", place(0.0, 0.0));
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
    let run = read("a.mcap", &mcap(&[step(100.0, 0.0), drive(1).remove(1), step(101.0, 1.0)], None)).unwrap();
    assert_eq!(run.frames, driven(1));
    assert_has(run.notes, "not finite, in 2 messages");
}

#[test]
fn joints_take_no_memory_as_a_recording_grows() {
    let peak = |steps: u16| {
        let turn = |step: u16| transform("/tf", step.into(), "base_link", "wheel", place(0.0, step.into()));
        let site = Site::new();
        site.write("a.mcap", mcap(&[drive(1), (1..steps).map(turn).collect()].concat(), Some("")));
        allocation_counter::measure(|| drop(open(&site, "a.mcap", &RunOptions::default()).unwrap())).bytes_max
    };
    assert!(peak(5000) < peak(500) + 1000);
}

#[test]
fn a_ros_2_stamp_may_be_negative() {
    let run = read("a.mcap", &mcap(&[scan("/scan", -0.25, 0.0, 1.0, &[1.0, 2.0])], None)).unwrap();
    assert_eq!(run.frames[0].0, -0.25);
}

#[test]
fn several_topics_or_none_are_listed() {
    let site = Site::new();
    site.write(
        "two.bag",
        bag(&[drive(2), vec![scan("/rear", 100.0, 0.0, 1.0, &[1.0, 2.0])]].concat(), "lz4"),
    );
    site.write("none.bag", bag(&drive(0), "none"));
    for line in ["train two.bag -o m", "train two.bag --topic /odom -o m"] {
        assert_has(site.fails(line), "\n  --topic /rear  # 1 sensor_msgs/LaserScan\n  --topic /scan  # 2 ");
    }
    assert_has(site.fails("train none.bag -o m"), "/odom  # 1 nav_msgs/Odometry");
    assert_has(site.fails("info two.bag --topic scan --pose-topic /gps"), "--pose-topic /odom");

    let info = |line| site.ok(line).split_whitespace().collect::<Vec<_>>().join(" ");
    assert_has(info("info two.bag"), "choose --topic /rear or --topic /scan topic /odom 3 nav_msgs/Odometry");
    assert_has(info("info two.bag --topic /scan"), "frames 2 sensor laser");
    assert_eq!(info("info none.bag"), "frames none topic /odom 1 nav_msgs/Odometry");
}

#[test]
fn a_bag_trains_and_scoring_needs_no_poses() {
    let (mut scans, mut poses, mut late_poses) = (Vec::new(), Vec::new(), Vec::new());
    for ((frame, pose), second) in lap(Sensor::Laser, 1).into_iter().zip(1..) {
        let Frame::Scan(sweep) = frame else { panic!("no scan") };
        let (time, mut at) = (f64::from(second), place(0.0, pose.heading.unwrap()));
        at[..3].copy_from_slice(&pose.position);
        scans.push(scan(
            "/scan",
            time,
            sweep.first_bearing() as f32,
            sweep.bearing_step() as f32,
            sweep.ranges(),
        ));
        poses.push(odometry(time, at));
        late_poses.push(odometry(time + 5000.0, at));
    }
    let site = Site::new();
    site.write("posed.bag", bag(&[&scans[..], &poses].concat(), "none"));
    site.write("late.mcap", mcap(&[&scans[..], &late_poses].concat(), Some("")));
    site.write("bare.db3", sqlite(&scans, ""));
    assert_has(site.exits(0, "train posed.bag --radius 2 -o m").1, "poses come from /odom");
    let scores = |run| {
        let rows = table(&site.ok(&format!("score m {run}")));
        rows.into_iter().skip(1).map(|row| row[1..].to_vec()).collect::<Vec<_>>()
    };
    let expected = scores("posed.bag");
    assert_eq!(expected.len(), LAP_FRAMES);
    assert_eq!(scores("late.mcap"), expected);
    assert_eq!(scores("bare.db3"), expected);
    assert_has(site.fails("train late.mcap -o n"), "--time-offset 5000");
}

#[test]
fn a_model_remembers_that_its_poses_were_odometry() {
    let site = Site::new();
    site.write("odom.bag", bag(&drive(20), "none"));
    site.write("x.csv", (0..20).fold("x\n".to_owned(), |rows, x| format!("{rows}{x}\n")));
    site.write("quick.toml", "[learner]\nfit = false\npasses = 1");
    let warns = |line: &str| site.exits(0, line).1.contains("odometry starts afresh");
    assert!(!warns("train odom.bag --config quick.toml -o drifting"));
    assert!(!warns("train odom.bag --poses x.csv --config quick.toml -o fixed"));
    assert!(!warns("eval fixed odom.bag --poses x.csv"));
    assert!(warns("eval fixed odom.bag"));
    assert!(warns("eval drifting odom.bag --poses x.csv"));
    assert!(warns("train odom.bag --poses x.csv --resume drifting -o resumed"));
    assert!(warns("eval resumed odom.bag --poses x.csv"));
}
