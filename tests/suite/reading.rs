//! The command on each kind of input. The readers' own tests are in `crates/read`.

#[allow(dead_code)]
#[path = "../../crates/read/tests/suite/ros/write.rs"]
pub mod write;

use std::f64::consts::TAU;

use nearmark::input::{Frame, Run, RunOptions, Sensor, read_landmarks};
use nearmark::landmarks::{Trainer, Truth};

use crate::common::{LAP_FRAMES, Site, assert_has, fixture, lap, options, table, world};
use write::{bag, drive, fixed, mcap, odometry, place, plain, range, scan, sqlite};

#[test]
fn info_describes_each_kind_of_input() {
    let site = Site::new();
    let ranges = ["/a", "/b"].map(|topic| range(topic, topic, 1.0, [0.0; 2], 1.0));
    let stereo =
        b"RIFF\0\0\0\0WAVEfmt \x10\0\0\0\x01\0\x02\0\x08\0\0\0\x10\0\0\0\x02\0\x08\0data\x04\0\0\0abcd";
    ["run", "cam0/data"].iter().for_each(|folder| std::fs::create_dir_all(site.path(folder)).unwrap());
    site.write("a.wav", stereo);
    site.write("run/2.BIN", [1.0, -2.0, 3.0, 0.5, -4.0, 5.0, 6.0, 0.0].map(f32::to_le_bytes).as_flattened());
    site.write("00.txt", "1 0 0 0 0 1 0 0 0 0 1 0\n1 0 0 8 0 1 0 0 0 0 1 0\n");
    site.write("cam0/data/a.jpg", fixture("frame.jpg"));
    site.write("cam0/data.csv", "#timestamp [ns],filename\r\n1500000000,a.jpg\r\n");
    site.write("a.bag", fixture("ros/plain.bag"));
    site.write("l.txt", "0.1\t0.3\ta\n0.9\t1.1\tb\n");
    site.write("all.bag", bag(&[&drive(2)[..], &[plain("lidar")], &ranges].concat(), "none"));
    site.write("cloud.bag", bag(&[&[plain("lidar")], &ranges[..]].concat(), "none"));
    site.write(
        "ring.bag",
        bag(&[&ranges[..], &[fixed("base_link", "/a", place(0.0, 0.0))]].concat(), "none"),
    );
    for (input, fact, note) in [
        ("a.wav", "2 channels of 2 samples", ""),
        ("run", "lidar, 2 points, out to 8.77", ""),
        ("00.txt", "2, along a path of 8.00", ""),
        ("cam0", "camera", ""),
        ("cam0/data.csv", "camera", ""),
        ("a.bag --topic /scan --labels l.txt", "on 1 frame", "in seconds from the first frame"),
        ("a.bag --topic /scan --labels l.txt", "", "no frame falls in 1 span of l.txt, such as line 1"),
        ("all.bag", "laser, 3 beams", ""),
        ("all.bag --topic points", "lidar, 1 point,", ""),
        ("cloud.bag", "choose --topic /points or --topic '/*'", ""),
        ("ring.bag", "sensor_msgs/Range", "name only the others with --topic"),
    ] {
        let (facts, notes) = site.exits(0, &format!("info {input}"));
        assert_has(facts, fact);
        assert_has(notes, note);
    }
    assert_has(site.fails("train cloud.bag -o m"), "\n  --topic '/*'  # a ring");
}

#[test]
fn an_output_replaces_no_cloud_or_video_but_does_an_earlier_model() {
    let site = Site::with_released_model();
    for name in ["a.pcd", "a.ply", "a.bin", "a.mp4", "a.gpx"] {
        site.write(name, fixture("cloud.bin"));
        assert_has(site.fails(&format!("export m -o {name}")), "would replace a recording");
    }
    site.ok("export m -o m.bin");
    site.ok("export m -o m.bin");
}

#[test]
fn the_command_trains_and_evaluates_on_labels() {
    let site = Site::new();
    let scans = (0..12).map(|at| format!("{at},{}\n", ["1,1,5,5,1,1,3,3", "4,2,2,2,6,6,6,1"][at / 6]));
    site.write("t.csv", "time,a,b,c,d,e,f,g,h\n".to_owned() + &scans.collect::<String>());
    site.write("l.csv", "start,end,landmark\n0,6,door\n6,12,hall\n");
    site.write("quick.toml", "[learner]\nfit = false");
    let run = "t.csv --field-of-view 180 --labels l.csv";
    site.ok(&format!("train {run} --config quick.toml -o m"));
    assert_eq!(site.ok("info m --landmarks"), "name\ndoor\nhall\n");
    assert_has(site.ok(&format!("eval m {run} --json")), "\"recall\":1.0");
    for line in [
        format!("train {run} -o l.csv"),
        format!("eval m {run} --report l.csv"),
        format!("score m {run} -o l.csv"),
    ] {
        assert_has(site.fails(&line), "would replace an input");
    }
    assert_has(site.exits(2, &format!("train t.csv {run} -o m")).1, "--labels once for each run");
    assert_has(site.exits(2, "train - --labels l.csv -o m").1, "not live frames");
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
fn a_ring_of_sixteen_ranges_finds_places_and_pings_are_refused_by_its_model() {
    let (site, world) = (Site::new(), world());
    for seed in [1, 2] {
        let (mut ranges, mut poses) = (String::new(), String::from("x,y\n"));
        for pose in world.lap(120, seed) {
            let scan = world.scan(pose, 16, TAU, seed).unwrap();
            ranges += &(scan.ranges().iter().map(f32::to_string).collect::<Vec<_>>().join(",") + "\n");
            poses += &format!("{},{}\n", pose.position[0], pose.position[1]);
        }
        site.write(&format!("{seed}.csv"), ranges);
        site.write(&format!("{seed}.txt"), poses);
    }
    site.ok("train 1.csv --field-of-view 360 --poses 1.txt --radius 2 -o m");
    let measures = site.ok("eval m 2.csv --field-of-view 360 --poses 2.txt --json");
    let recall = serde_json::from_str::<serde_json::Value>(&measures).unwrap()["recall"].as_f64().unwrap();
    assert!(recall > 0.5, "{measures}");
    site.write("pings.csv", "1,2,3\n");
    let refusal = site.fails("score m pings.csv --sample-rate 8000");
    assert!(refusal.contains("sonar") && refusal.contains("laser"), "{refusal}");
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
        let [first, step] = [sweep.first_bearing(), sweep.bearing_step()].map(|angle| angle as f32);
        scans.push(scan("/scan", time, first, step, sweep.ranges()));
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

#[test]
fn a_model_prefers_the_topic_that_it_was_trained_on() {
    let site = Site::new();
    let rear = scan("/rear", 101.0, -1.0, 1.0, &[1.0, 2.0, 3.0]);
    site.write("two.bag", bag(&[&drive(9)[..], std::slice::from_ref(&rear)].concat(), "none"));
    site.write("rear.bag", bag(&[rear], "none"));
    site.ok("train two.bag --topic /scan -o m");
    site.ok("export m -o small");
    for (line, frames) in [("two.bag", 9), ("two.bag --topic /rear", 1), ("rear.bag", 1)] {
        assert_eq!(site.ok(&format!("score small {line}")).lines().count(), 1 + frames, "{line}");
    }
    site.ok("train two.bag --resume m -o n");
}
