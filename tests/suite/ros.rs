//! ROS recordings.

mod write;

use std::f64::consts::{FRAC_PI_2, PI};
use std::fs;

use nearmark::input::{Error, Frame, Image, Pose, PoseOrigin, Run, RunOptions, Scan, Sensor};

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
    assert_eq!(open(&site, "run", &options).unwrap().frames, driven(22));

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
fn a_cut_recording_gives_the_frames_before_the_cut() {
    let frames = |readings: &[Reading]| readings.iter().map(|reading| reading.2.clone()).collect::<Vec<_>>();
    let mut files = containers(&drive(40));
    files.push(("open.bag.active", write::unfinished_bag(&drive(40), "none")));
    for (name, bytes) in files {
        let run = read(name, &bytes[..bytes.len() * 2 / 3]).unwrap_or_else(|error| panic!("{error}"));
        let count = run.frames.len();
        assert!((18..30).contains(&count), "{name}: {count}");
        assert_eq!(frames(&run.frames), frames(&driven(count as u8)), "{name}");
        assert_has(run.notes, &format!("{name} is cut short"));
    }
    let zero_filled = [write::unfinished_bag(&drive(5), "lz4"), vec![0; 999]].concat();
    assert_eq!(read("a.bag", &zero_filled).unwrap().frames, driven(5));
}

#[test]
fn damage_in_a_finished_file_is_an_error() {
    let mut bytes = mcap(&drive(20), Some(""));
    bytes[500] ^= 1;
    assert_has(read("a.mcap", &bytes).err().unwrap(), "a.mcap: a chunk does not match its checksum");
    assert_has(read("a.bag", &bytes).err().unwrap(), "does not start as a ROS 1 bag");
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
fn every_image_encoding_gives_the_same_gray() {
    // Red over blue, in rows with two bytes of padding.
    let gray = Frame::Image(Image::gray(1, 2, vec![76, 29]).unwrap());
    for (encoding, big_endian, top, bottom) in [
        ("mono8", false, &[76][..], &[29][..]),
        ("mono16", false, &[0, 76], &[0, 29]),
        ("mono16", true, &[76, 0], &[29, 0]),
        ("rgb8", false, &[255, 0, 0], &[0, 0, 255]),
        ("bgr8", false, &[0, 0, 255], &[255, 0, 0]),
        ("rgba8", false, &[255, 0, 0, 255], &[0, 0, 255, 255]),
        ("bgra8", false, &[0, 0, 255, 255], &[255, 0, 0, 255]),
    ] {
        let message = write::image(
            encoding,
            [1, 2, top.len() + 2],
            big_endian,
            &[top, &[9, 9], bottom, &[9, 9]].concat(),
        );
        assert_eq!(only_frame(&[message]).unwrap(), gray, "{encoding}");
    }
    let mut png = std::io::Cursor::new(Vec::new());
    image::GrayImage::from_raw(1, 2, vec![76, 29])
        .unwrap()
        .write_to(&mut png, image::ImageFormat::Png)
        .unwrap();
    assert_eq!(only_frame(&[write::compressed_image("png", png.get_ref())]).unwrap(), gray);

    let refusal = |encoding, size| only_frame(&[write::image(encoding, size, false, &[0; 4])]).unwrap_err();
    assert_has(refusal("32FC1", [1, 1, 4]), "/image message 0: the image's encoding is \"32fc1\"");
    assert_has(refusal("mono8", [2, 3, 2]), "do not make a 2 x 3 mono8 image");
    assert_has(refusal("mono8", [1 << 20; 3]), "it must have 1 to");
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
fn mutated_recordings_are_read_or_refused_by_name() {
    let tree = [
        transform("/tf", 100.0, "odom", "base_link", place(1.0, 1.0)),
        transform("/tf", 100.0, "base_link", "odom", place(1.0, 1.0)),
        transform("/tf_static", 0.0, "base_link", "laser", place(1.0, 1.0)),
    ];
    let mut files = containers(&[&drive(1)[1..], &tree].concat());
    files.extend(containers(&[write::image("mono16", [2, 2, 4], false, &[7; 8])]));
    files.push(("whole.mcap.zstd", write::compress("zstd", &mcap(&drive(1), None))));
    let (site, mut random, mut outcomes) = (Site::new(), fastrand::Rng::with_seed(3), [0, 0]);
    for (name, clean) in files {
        for _ in 0..200 {
            let mut bytes = clean.clone();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..bytes.len());
                match random.u8(..8) {
                    0 => bytes.truncate(at + 1),
                    1 | 2 => bytes[at..].iter_mut().take(4).for_each(|byte| *byte = 0xFF),
                    3 => bytes[at..].iter_mut().take(4).for_each(|byte| *byte = 0),
                    _ => bytes[at] = random.u8(..),
                }
            }
            site.write(name, bytes);
            let error = open(&site, name, &RunOptions::default()).err();
            outcomes[usize::from(error.is_some())] += 1;
            error.into_iter().for_each(|error| assert_has(error, name));
        }
    }
    assert!(outcomes.iter().all(|&count| count > 500), "{outcomes:?}");
}
