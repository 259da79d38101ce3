//! `PointCloud2` messages.

use std::f64::consts::FRAC_PI_2;

use nearmark_read::Frame;

use super::common::{driven, only_frame, run};
use super::write::{XYZ, cloud, drive, fixed, place, plain, range};
use crate::clouds::floats;
use crate::common::assert_fails;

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
        cloud(&[("i", 8, 2), ("z", 0, 8), ("y", 13, 3), ("x", 9, 7)], [1, 1, 16, 0], true, &mixed),
        cloud(&XYZ, [1, 2, 12, 16], false, &rows),
    ] {
        assert_points(&only_frame(&[message]).unwrap(), &[[1.0, -2.0, 3.0]]);
    }
    assert_points(&only_frame(&[cloud(&[], [0, 1, 0, 0], false, &[])]).unwrap(), &[]);
}

#[test]
fn points_take_the_axes_of_the_body_and_stay_around_the_sensor() {
    for (frame, place, expected) in [
        ("lidar", place(5.0, FRAC_PI_2), [2.0, 1.0, 3.0]),
        ("lidar", [0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 0.0], [1.0, 2.0, -3.0]),
        ("eye_optical_frame", [0.0, 0.0, 0.0, -0.5, 0.5, -0.5, 0.5], [3.0, -1.0, 2.0]),
    ] {
        assert_points(&only_frame(&[plain(frame), fixed("base_link", frame, place)]).unwrap(), &[expected]);
    }
    assert_points(&only_frame(&[plain("eye_optical_frame")]).unwrap(), &[[3.0, -1.0, 2.0]]);
}

#[test]
fn doubtful_clouds_are_refused_with_their_cause() {
    for (message, cause) in [
        (plain("map"), "fixed to the ground"),
        (cloud(&XYZ[..2], [1, 1, 12, 12], false, &[0; 12]), "must have `z` once"),
        (cloud(&XYZ, [1, 1, 10, 10], false, &[0; 10]), "not in a point of 10 bytes"),
        (cloud(&XYZ, [2, 1, 12, 24], false, &[0; 12]), "/points message 0: 12 bytes in rows of 24"),
        (cloud(&XYZ, [4096, 4096, 12, 0], false, &[]), "it may have 8388608"),
    ] {
        assert_fails(only_frame(&[message]), cause);
    }
}

#[test]
fn clouds_and_ranges_are_chosen_unasked_only_without_scans_or_images() {
    let ranges = ["/a", "/b"].map(|topic| range(topic, topic, 1.0, [0.0; 2], 1.0));
    let all = run(&[&drive(2)[..], &[plain("lidar")], &ranges].concat());
    assert_eq!((all.frames, all.notes), (driven(2), run(&drive(2)).notes));
    assert_points(&only_frame(&[plain("map").on("/map"), plain("lidar")]).unwrap(), &[[1.0, -2.0, 3.0]]);
}
