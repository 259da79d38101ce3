//! Sensors and tracked frames that are turned, tilted or away from the body's centre.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_3, PI};

use glam::{DAffine3, DQuat, DVec3};
use nearmark_read::{Frame, RosFeed};

use super::clouds::assert_points;
use super::common::{only_frame, run};
use super::write::{self, Message, drive, fixed, odometry_of, place, plain, scan, transform};
use crate::common::{assert_fails, defaults};

const OPTICAL: DQuat = DQuat::from_xyzw(-0.5, 0.5, -0.5, 0.5);

fn numbers(place: DAffine3) -> [f64; 7] {
    let ([x, y, z], [a, b, c, d]) = (place.translation.into(), DQuat::from_affine3(&place).to_array());
    [x, y, z, a, b, c, d]
}

fn mount(parent: &str, child: &str, place: DAffine3) -> Message {
    fixed(parent, child, numbers(place))
}

fn at(x: f64, y: f64, rotation: DQuat) -> DAffine3 {
    DAffine3::from_rotation_translation(rotation, DVec3::new(x, y, 0.0))
}

fn turned(heading: f64) -> DQuat {
    DQuat::from_rotation_z(heading)
}

/// The frames of a recording, which a live feed must give too.
fn frames(messages: &[Message]) -> Vec<Frame> {
    let recorded: Vec<_> = run(messages).frames.into_iter().map(|it| it.frame).collect();
    let mut feed = RosFeed::new(&defaults());
    let live = messages.iter().filter_map(|it| feed.add(it.topic, &it.ros2_type(), it.cdr(false)).unwrap());
    let (live, last) = (live.last().unwrap().decode().unwrap(), recorded.last().unwrap());
    assert_eq!(points(&live), points(last));
    recorded
}

/// In hundredths.
fn points(frame: &Frame) -> Vec<[i32; 3]> {
    let points: Vec<[f64; 3]> = match frame {
        Frame::Cloud(cloud) => cloud.points().iter().map(|point| point.map(f64::from)).collect(),
        Frame::Scan(scan) => {
            let bearings = (0..).map(|beam| scan.first_bearing() + scan.bearing_step() * f64::from(beam));
            let returns = scan.ranges().iter().zip(bearings).filter(|it| it.0.is_finite());
            returns.map(|(&range, bearing)| (turned(bearing) * DVec3::X * f64::from(range)).into()).collect()
        }
        _ => panic!("no points"),
    };
    points.into_iter().map(|point| point.map(|it| (100.0 * it).round() as i32)).collect()
}

/// Beams a degree apart, with one return: 3 away, `degrees` to the left.
fn sighting(time: f64, degrees: usize) -> Message {
    let mut ranges = [0.0; 181];
    ranges[90 + degrees] = 3.0;
    scan("/scan", time, -FRAC_PI_2 as f32, 1_f32.to_radians(), &ranges)
}

#[test]
fn each_sensor_on_a_topic_has_its_own_mounting() {
    let mounts = [
        mount("base_link", "a", at(1.0, 0.0, turned(0.0))),
        mount("base_link", "b", at(-3.0, 0.0, turned(FRAC_PI_2))),
    ];
    let seen = |message: Message| {
        let messages = [&mounts[..], &[message.clone().in_frame("a"), message.in_frame("b")]].concat();
        frames(&messages).iter().flat_map(points).collect::<Vec<_>>()
    };
    assert_eq!(seen(sighting(1.0, 0)), [[400, 0, 0], [-300, 300, 0]]);
    assert_eq!(seen(plain("a")), [[200, -200, 300], [-100, 100, 300]]);

    let unplaced = [mounts[0].clone(), plain("c"), plain("a")];
    assert_fails(only_frame(&unplaced), "message 0: several sensors share /points, and tf does not place c");
}

#[test]
fn a_message_that_names_no_frame_is_from_the_first_sensor_that_was_heard() {
    let mounts =
        [mount("base_link", "a", at(1.0, 0.0, turned(0.0))), mount("base_link", "b", DAffine3::IDENTITY)];
    let run = run(&[&mounts[..], &[plain("b"), plain("a"), plain("")]].concat());
    assert_points(&run.frames[2].frame, &[[1.0, -2.0, 3.0]]);
}

#[test]
fn a_sloping_scan_is_seen_from_above() {
    let tilted = mount("base_link", "laser", at(0.0, 0.0, DQuat::from_rotation_y(0.8_f64.acos())));
    assert_eq!(points(&frames(&[tilted, sighting(1.0, 0)])[0]), [[240, 0, 0]]);
}

#[test]
fn a_scanner_on_a_joint_is_turned_as_it_was_at_the_time() {
    let pan = |time, turn| transform("/tf", time, "base_link", "laser", place(0.0, turn));
    let messages =
        [pan(1.0, 0.0), sighting(1.0, 0), sighting(2.0, 0), pan(3.0, 2.0 * FRAC_PI_3), sighting(4.0, 0)];
    let seen: Vec<_> = frames(&messages).iter().flat_map(points).collect();
    assert_eq!(seen, [[300, 0, 0], [150, 260, 0], [-150, 260, 0]]);
}

#[test]
fn whatever_frame_is_tracked_the_poses_and_readings_are_the_level_bodys() {
    let body = |time: f64| at(time, 2.0, turned(time / 2.0));
    let tilts =
        [DQuat::from_rotation_y(0.5), DQuat::from_rotation_x(-0.5), DQuat::from_rotation_x(PI), OPTICAL];
    for (tilt, by_topic) in tilts.into_iter().flat_map(|tilt| [(tilt, false), (tilt, true)]) {
        let (centred, away) = (at(0.0, 0.0, tilt), at(0.5, -1.0, turned(2.0) * tilt));
        let (imu_on_base, base_on_imu) =
            (mount("base_link", "imu", away), mount("imu", "base_link", away.inverse()));
        let lidar_on_base = mount("base_link", "lidar", centred);
        // The tracked frame, its place on the level body, and the links.
        let cases = [
            ("lidar", centred, vec![]),
            ("base_link", centred, vec![mount("base_link", "lidar", DAffine3::IDENTITY)]),
            ("imu", centred, vec![mount("imu", "lidar", DAffine3::IDENTITY)]),
            ("imu", away, vec![base_on_imu.clone(), lidar_on_base.clone()]),
            ("imu", away, vec![base_on_imu, mount("imu", "lidar", away.inverse() * centred)]),
            ("imu", away, vec![imu_on_base, lidar_on_base]),
        ];
        // Only a topic can track a frame that has a parent on the robot.
        for (tracked, place, links) in cases.into_iter().take(5 + usize::from(by_topic)) {
            let moved = |time: f64| match (by_topic, numbers(body(time) * place)) {
                (true, pose) => odometry_of("/odom", tracked, time, pose),
                (false, pose) => transform("/tf", time, "map", tracked, pose),
            };
            let messages = [links, vec![moved(0.5), moved(1.0), moved(1.5), plain("lidar")]].concat();
            let expected = (tilt * DVec3::new(1.0, -2.0, 3.0)).as_vec3().into();
            assert_points(&frames(&messages)[0], &[expected]);
            let pose = run(&messages).frames[0].pose.unwrap();
            let error = DVec3::from(pose.position).distance(body(1.0).translation)
                + (pose.heading.unwrap() - 0.5).abs();
            assert!(error < 1e-9, "{tracked} {place} {by_topic}: {pose:?}");
        }
    }
}

#[test]
fn a_tracked_scanner_that_hangs_upside_down_is_mirrored_back() {
    let place = |time| numbers(at(time, 0.0, turned(time) * DQuat::from_rotation_x(PI)));
    let hung = |time| transform("/tf", time, "map", "laser", place(time));
    assert_eq!(points(&frames(&[hung(1.0), hung(2.0), sighting(2.0, 90)])[0]), [[0, -300, 0]]);
}

#[test]
fn a_base_on_a_ramp_keeps_its_own_axes() {
    let ramp = DQuat::from_rotation_y(-0.2);
    let climb = |time| transform("/tf", time, "map", "base_link", numbers(at(time, 0.0, ramp)));
    let messages = [mount("base_link", "lidar", DAffine3::IDENTITY), climb(1.0), climb(2.0), plain("lidar")];
    assert_points(&frames(&messages)[0], &[[1.0, -2.0, 3.0]]);
}

#[test]
fn a_frame_that_rides_on_the_robot_is_not_the_ground_whatever_its_name() {
    for name in ["my_world/robot/lidar", "odom_lidar", "map_scanner", "robot/world"] {
        let messages = [mount("base_link", name, at(0.0, 0.0, turned(FRAC_PI_2))), plain(name)];
        assert_points(&frames(&messages)[0], &[[2.0, 1.0, 3.0]]);
    }
    assert_points(&frames(&[plain("my_world/robot/lidar")])[0], &[[1.0, -2.0, 3.0]]);
}

#[test]
fn the_nodes_answers_are_not_the_truth() {
    let answer = |topic| write::pose_with_covariance(topic, 100.5, place(50.0, 0.0));
    let amcl = write::pose_with_covariance("/amcl_pose", 100.5, place(7.0, 0.0));
    let landmarks = answer("/a/finder/landmarks").of_type("diagnostic_msgs/DiagnosticArray");
    for (extra, x) in [
        (vec![answer("/nearmark/pose"), answer("/initialpose")], 0.5),
        (vec![answer("/a/nearmark_2/pose"), answer("/a/initialpose")], 0.5),
        (vec![answer("/a/finder/pose"), landmarks], 0.5),
        (vec![answer("/finder/pose"), answer("/finder/pose"), amcl.clone()], 7.0),
        (vec![amcl.on("/nearmark/amcl_pose")], 7.0),
    ] {
        let run = run(&[drive(1), extra].concat());
        assert_eq!(run.frames[0].pose.unwrap().position[0], x, "{}", run.notes);
    }
}

#[test]
fn livox_messages_are_clouds() {
    let points = [[1.0, -2.0, 3.0], [0.0; 3], [4.0, 5.0, 6.0]];
    assert_points(&only_frame(&[write::livox(&points)]).unwrap(), &[points[0], points[2]]);
}

#[test]
fn a_sweep_is_straightened_by_the_odometry() {
    let turning = |time: f64| {
        transform("/tf", time, "odom", "laser", numbers(at(0.0, 0.0, turned(5.0 * (time - 1.0)))))
    };
    // The robot turns by one beam while four go by.
    let sweep = write::sweep("/scan", 1.0, [0.0, 0.5, 0.025], &[1.0, 0.0, 0.0, 0.0, 2.0, 0.0]);
    let frames = frames(&[turning(0.9), turning(1.0), sweep, turning(1.1)]);
    let Frame::Scan(scan) = &frames[0] else { panic!() };
    assert_eq!([scan.ranges()[0], scan.ranges()[4], scan.ranges()[5]], [1.0, f32::INFINITY, 2.0]);
}
