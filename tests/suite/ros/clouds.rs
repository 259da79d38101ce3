//! `PointCloud2` messages.

use std::f64::consts::FRAC_PI_2;

use nearmark::input::{Frame, RunOptions};

use super::write::{Message, bag, cloud, place, range, transform};
use super::{drive, driven, only_frame, open, read};
use crate::common::{Site, assert_has};
use crate::input_clouds::floats;

const XYZ: [(&str, usize, u8); 3] = [("x", 0, 7), ("y", 4, 7), ("z", 8, 7)];

/// One point, and one with no return.
pub fn plain(frame: &str) -> Message {
    cloud(frame, &XYZ, [2, 1, 12, 24], false, &floats(&[1.0, -2.0, 3.0, 0.0, 0.0, 0.0]))
}

#[track_caller]
pub fn assert_points(frame: &Frame, expected: &[[f32; 3]]) {
    let Frame::Cloud(cloud) = frame else { panic!("no cloud") };
    let mut pairs = cloud.points().as_flattened().iter().zip(expected.as_flattened());
    let is_close = cloud.points().len() == expected.len() && pairs.all(|(a, b)| (a - b).abs() < 1e-5);
    assert!(is_close, "{:?}", cloud.points());
}

#[test]
fn every_layout_gives_the_same_points() {
    let mixed =
        [&3_f64.to_be_bytes()[..], &[9], &1_f32.to_be_bytes(), &(-2_i16).to_be_bytes(), &[9]].concat();
    let rows = floats(&[f32::NAN, 1.0, 1.0, 9.0, 1.0, -2.0, 3.0, 9.0]);
    for message in [
        plain("lidar"),
        cloud("lidar", &[("i", 8, 2), ("z", 0, 8), ("y", 13, 3), ("x", 9, 7)], [1, 1, 16, 0], true, &mixed),
        cloud("lidar", &XYZ, [1, 2, 12, 16], false, &rows),
    ] {
        assert_points(&only_frame(&[message]).unwrap(), &[[1.0, -2.0, 3.0]]);
    }
    assert_points(&only_frame(&[cloud("lidar", &[], [0, 1, 0, 0], false, &[])]).unwrap(), &[]);
}

#[test]
fn points_take_the_axes_of_the_body_and_stay_around_the_sensor() {
    let mounted =
        |frame, place| only_frame(&[plain(frame), transform("/tf_static", 0.0, "base_link", frame, place)]);
    assert_points(&mounted("lidar", place(5.0, FRAC_PI_2)).unwrap(), &[[2.0, 1.0, 3.0]]);
    assert_points(&mounted("lidar", [0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 0.0]).unwrap(), &[[1.0, 2.0, -3.0]]);
    assert_points(
        &mounted("eye_optical_frame", [0.0, 0.0, 0.0, -0.5, 0.5, -0.5, 0.5]).unwrap(),
        &[[3.0, -1.0, 2.0]],
    );
    assert_points(&only_frame(&[plain("eye_optical_frame")]).unwrap(), &[[3.0, -1.0, 2.0]]);
}

#[test]
fn doubtful_clouds_are_refused_with_their_cause() {
    for (message, cause) in [
        (plain("map"), "fixed to the ground"),
        (cloud("lidar", &XYZ[..2], [1, 1, 12, 12], false, &[0; 12]), "must have `z` once"),
        (cloud("lidar", &XYZ, [1, 1, 10, 10], false, &[0; 10]), "not in a point of 10 bytes"),
        (cloud("lidar", &XYZ, [2, 1, 12, 24], false, &[0; 12]), "/points message 0: 12 bytes in rows of 24"),
        (cloud("lidar", &XYZ, [4096, 4096, 12, 0], false, &[]), "it may have 8388608"),
    ] {
        assert_has(only_frame(&[message]).unwrap_err(), cause);
    }
}

#[test]
fn clouds_and_ranges_are_chosen_unasked_only_without_scans_or_images() {
    let ranges = ["/a", "/b"].map(|topic| range(topic, topic, 1.0, [0.0; 2], 1.0));
    let site = Site::new();
    site.write("a.bag", bag(&[&drive(2)[..], &[plain("lidar")], &ranges].concat(), "none"));
    let run = open(&site, "a.bag", &RunOptions::default()).unwrap();
    assert_eq!((run.frames, run.notes), (driven(2), read("a.bag", &bag(&drive(2), "none")).unwrap().notes));
    assert_has(site.ok("info a.bag"), "laser, 3 beams");
    assert_has(site.ok("info a.bag --topic points"), "lidar, 1 point,");

    assert_points(&only_frame(&[plain("map").on("/map"), plain("lidar")]).unwrap(), &[[1.0, -2.0, 3.0]]);
    site.write("a.bag", bag(&[&[plain("lidar")], &ranges[..]].concat(), "none"));
    assert_has(site.ok("info a.bag"), "choose --topic /points or --topic '/*'");
    assert_has(site.fails("train a.bag -o m"), "\n  --topic '/*'  # a ring");
}

#[test]
fn a_model_prefers_the_topic_that_it_was_trained_on() {
    let site = Site::new();
    let rear = super::write::scan("/rear", 101.0, -1.0, 1.0, &[1.0, 2.0, 3.0]);
    site.write("two.bag", bag(&[&drive(9)[..], std::slice::from_ref(&rear)].concat(), "none"));
    site.write("rear.bag", bag(&[rear], "none"));
    site.ok("train two.bag --topic /scan -o m");
    site.ok("export m -o small");
    for (line, frames) in [("two.bag", 9), ("two.bag --topic /rear", 1), ("rear.bag", 1)] {
        assert_eq!(site.ok(&format!("score small {line}")).lines().count(), 1 + frames, "{line}");
    }
    site.ok("train two.bag --resume m -o n");
}
