//! Transform trees, clocks that jump back, and split files.

use std::fs;

use nearmark_read::{Frame, PoseOrigin};

use super::common::{Opened, driven, open, run, run_with};
use super::write::{self, Message, drive, fixed, mcap, odometry, odometry_of, place, scan, transform};
use crate::common::{Site, assert_has, defaults};

fn sweep(topic: &'static str, time: f64) -> Message {
    scan(topic, time, 0.0, 0.5, &[1.0, 2.0, 3.0])
}

fn link(time: f64, parent: &str, child: &str, x: f64) -> Message {
    transform("/tf", time, parent, child, place(x, 0.0))
}

fn mount(parent: &str, child: &str, turn: f64) -> Message {
    fixed(parent, child, place(0.0, turn))
}

/// What `step` sends in each second from 10, given the time.
fn seconds(count: u8, step: impl Fn(f64) -> Vec<Message>) -> Vec<Message> {
    (10..10 + count).map(f64::from).flat_map(step).collect()
}

/// Each frame's x, or -1 if it has no pose.
fn xs(run: &Opened) -> Vec<f64> {
    run.frames.iter().map(|it| it.pose.map_or(-1.0, |pose| pose.position[0])).collect()
}

fn turn(run: &Opened) -> f64 {
    let Frame::Scan(scan) = &run.frames[0].frame else { panic!("no scan") };
    (scan.first_bearing() * 1e6).round() / 1e6
}

#[test]
fn each_namespace_has_its_own_tree() {
    let fleet = seconds(2, |time| {
        vec![
            transform("/a/tf_static", 0.0, "base_link", "laser", place(0.0, 1.0)),
            transform("/ab/tf_static", 0.0, "base_link", "laser", place(0.0, 2.0)),
            transform("/a/tf", time, "odom", "base_link", place(time, 0.0)),
            transform("/ab/tf", time, "map", "base_link", place(time + 50.0, 0.0)),
            write::pose("/ab/pose", time, place(99.0, 0.0)),
            sweep("/a/front/scan", time),
        ]
    });
    let own = run(&fleet);
    assert_eq!((xs(&own), turn(&own)), (vec![10.0, 11.0], 1.0));
    let chosen = run_with(&fleet, &defaults().pose_topic("ab/tf")).unwrap();
    assert_eq!((xs(&chosen), turn(&chosen)), (vec![60.0, 61.0], 2.0));
    assert_has(chosen.notes, "poses come from /ab/tf ");
}

#[test]
fn odometry_comes_from_the_namespace_of_the_frames() {
    let odometry = |topic, time, x| odometry_of(topic, "base_link", time, place(x, 0.0));
    let step =
        |time| vec![odometry("/a/odom", time, time), odometry("/b/odom", time, 0.0), sweep("/a/scan", time)];
    assert_eq!(xs(&run(&seconds(2, step))), [10.0, 11.0]);
}

#[test]
fn a_lone_tf_static_completes_a_tree_in_a_namespace() {
    let moved = |time| transform("/a/tf", time, "map", "base_link", place(time, 0.0));
    let run =
        run(&seconds(2, |time| vec![mount("base_link", "laser", 1.0), moved(time), sweep("/a/scan", time)]));
    assert_eq!((xs(&run), turn(&run)), (vec![10.0, 11.0], 1.0));
}

#[test]
fn the_body_is_what_moves_over_the_ground() {
    for (root, body, foot) in [
        ("map", "base_link", "velodyne_base_link"),
        ("odom", "chassis", "lidar/base_link"),
        ("start", "r1_base_link", "arm_base_footprint"),
        ("camera_init", "aft_mapped", "mast"),
    ] {
        let mounts = vec![mount(body, foot, 1.0), mount(foot, "laser", 0.0), sweep("/scan", 10.0)];
        assert_eq!(turn(&run(&mounts)), 1.0, "{body}");
        let run = run(&[mounts, seconds(2, |time| vec![link(time, root, body, time)])].concat());
        assert_eq!((turn(&run), run.frames[0].pose.unwrap().heading), (1.0, Some(0.0)), "{body}");
        assert_eq!(run.origin == PoseOrigin::Given, root == "map", "{root}");
    }
}

#[test]
fn a_link_holds_only_between_its_stamps() {
    let run = run(&seconds(8, |time| {
        let correction = (12.0..15.0).contains(&time).then(|| link(time, "map", "odom", 100.0));
        let motion = [link(time, "odom", "base_link", time), sweep("/scan", time + 0.25)];
        motion.into_iter().chain(correction).collect()
    }));
    // A pose still serves frames that are one step away.
    assert_eq!(xs(&run), [-1.0, 112.0, 112.25, 113.25, 114.0, -1.0, -1.0, -1.0]);
    assert_has(run.notes, "does not link the robot to \"map\" at 5 of its stamps");
}

#[test]
fn a_transform_with_an_empty_name_is_ignored() {
    let unnamed = |time| vec![link(time, "", "base_link", 50.0), link(time, "base_link", "", 50.0)];
    let run = run(&seconds(4, |time| {
        [vec![link(time, "odom", "base_link", time)], unnamed(time), vec![sweep("/scan", time)]].concat()
    }));
    assert_eq!(xs(&run), [10.0, 11.0, 12.0, 13.0]);
}

#[test]
fn a_frame_may_change_its_parent() {
    let ride = seconds(6, |time| {
        vec![link(time, if time < 13.0 { "odom" } else { "map" }, "base_link", time), sweep("/scan", time)]
    });
    assert_eq!(xs(&run(&ride)), [-1.0, -1.0, 13.0, 13.0, 14.0, 15.0]);
    let offset = fixed("map", "odom", place(100.0, 0.0));
    assert_eq!(xs(&run(&[ride, vec![offset]].concat())), [110.0, 111.0, 112.0, 13.0, 14.0, 15.0]);
}

#[test]
fn a_clock_that_jumps_back_starts_a_new_stretch() {
    let senders: [fn(f64, f64) -> Message; 2] =
        [|time, x| link(time, "map", "base_link", x), |time, x| odometry(time, place(x, 0.0))];
    for send in senders {
        let lap = |start: f64| seconds(4, |time| vec![sweep("/scan", time), send(time, start + time)]);
        let unposed = seconds(4, |time| vec![sweep("/scan", time)]);
        let run = run(&[lap(0.0), lap(10.0), unposed].concat());
        assert_eq!(xs(&run), [10.0, 11.0, 12.0, 13.0, 20.0, 21.0, 22.0, 23.0, -1.0, -1.0, -1.0, -1.0]);
        assert_has(run.notes, "the clock jumps back at /scan message 4");
    }
}

#[test]
fn one_stale_stamp_costs_no_poses() {
    let mut messages = drive(20);
    messages.insert(21, odometry(50.0, place(0.0, 0.0)));
    assert_eq!(run(&messages).frames, driven(20));
}

#[test]
fn a_later_part_finds_its_static_transforms_in_either_naming() {
    let namings: [fn(u8) -> String; 2] = [
        |part| format!("run/run_{part}.mcap"),
        |part| format!("run/{part}_run_2026_03_01-10_0{part}_00.mcap"),
    ];
    for name in namings {
        let (site, options) = (Site::new(), defaults());
        site.write(&name(0), mcap(&[mount("base_link", "laser", 1.0), sweep("/scan", 1.0)], None));
        site.write(&name(1), mcap(&[sweep("/scan", 2.0)], None));
        site.write(&name(2), mcap(&[sweep("/scan", 3.0)], None));
        assert_eq!(open(&site, "run", &options).unwrap().frames.len(), 3);
        let last = open(&site, &name(2), &options).unwrap();
        assert_eq!((last.frames.len(), turn(&last)), (1, 1.0));

        fs::remove_file(site.path(&name(0))).unwrap();
        for path in ["run".into(), name(2)] {
            assert_has(open(&site, &path, &options).unwrap().notes, "lacks the /tf_static");
        }
    }
}

#[test]
fn one_robot_may_spread_its_transforms_over_two_namespaces() {
    for (frames, moving, fixed, other) in [
        ("/scan", "/a/tf", "/tf_static", "/tf_static"),
        ("/scan", "/tf", "/a/tf_static", "/a/tf_static"),
        ("/a/scan", "/a/tf", "/tf_static", "/a/tf_static"),
        ("/a/scan", "/tf", "/a/tf_static", "/tf_static"),
    ] {
        let messages = seconds(2, |time| {
            vec![
                transform(fixed, 0.0, "base_link", "laser", place(0.0, 1.0)),
                transform(other, 0.0, "base_link", "imu", place(0.0, 2.0)),
                transform(moving, time, "map", "base_link", place(time, 0.0)),
                sweep(frames, time),
            ]
        });
        for run in [run(&messages), run_with(&messages, &defaults().pose_topic(moving)).unwrap()] {
            assert_eq!((xs(&run), turn(&run)), (vec![10.0, 11.0], 1.0), "{frames} {moving} {fixed}");
        }
    }
}

#[test]
fn a_frame_that_only_corrects_the_pose_is_not_the_body() {
    let run = run(&seconds(2, |time| {
        let moving = [link(time, "map", "local", time / 8.0), link(time, "local", "chassis", time)];
        [vec![mount("chassis", "laser", 1.0), sweep("/scan", time)], moving.into()].concat()
    }));
    assert_eq!((xs(&run), turn(&run)), (vec![11.25, 12.375], 1.0));
}

#[test]
fn a_map_that_is_briefly_tied_to_the_odometry_costs_no_poses() {
    let tie = seconds(2, |time| vec![link(time, "map", "odom", 0.0)]);
    let drive = seconds(5, |time| vec![link(time, "odom", "base_link", time), sweep("/scan", time)]);
    let run = run(&[tie, drive].concat());
    assert_eq!((xs(&run), run.origin), (vec![10.0, 11.0, 12.0, 13.0, 14.0], PoseOrigin::Odometry));
}

#[test]
fn separate_recordings_with_numbers_in_their_names_share_no_transforms() {
    for [first, second] in [["lab_20260301.mcap", "lab_20260302.mcap"], ["trial_1.mcap", "trial_2.mcap"]] {
        let site = Site::with(first, mcap(&[mount("base_link", "laser", 1.0), sweep("/scan", 1.0)], None));
        site.write(second, mcap(&[sweep("/scan", 2.0)], None));
        assert_eq!(turn(&open(&site, second, &defaults()).unwrap()), 0.0);
    }
}
