//! Rings of `Range` topics.

use nearmark_read::Frame;

use super::common::{Reading, run, run_with};
use super::write::{Message, fixed, odometry, place, range};
use crate::common::{assert_fails, assert_has, defaults};

const TOPICS: [&str; 6] = ["/s/0", "/s/1", "/s/2", "/s/3", "/s/4", "/s/5"];
const LIMITS: [f32; 2] = [0.25, 10.0];
const NONE: f32 = f32::INFINITY;

fn mount(sensor: usize, place: [f64; 7]) -> Message {
    fixed("base_link", &format!("s{sensor}"), place)
}

fn reading(sensor: usize, time: f64, value: f32) -> Message {
    range(TOPICS[sensor], &format!("s{sensor}"), time, LIMITS, value)
}

/// Sensors at the centre, of which the first reads 1, the second 2 and so on.
pub fn ring(degrees: &[f64]) -> Vec<Message> {
    let sensor = |(at, turn): (usize, &f64)| {
        [mount(at, place(0.0, turn.to_radians())), reading(at, 1.0, at as f32 + 1.0)]
    };
    degrees.iter().enumerate().flat_map(sensor).collect()
}

/// The first bearing and the step in tenths of a degree, and the ranges.
pub fn layout(frame: &Frame) -> (i32, i32, Vec<f32>) {
    let Frame::Scan(scan) = frame else { panic!("no scan") };
    let tenths = |angle: f64| (10.0 * angle.to_degrees()).round() as i32;
    (tenths(scan.first_bearing()), tenths(scan.bearing_step()), scan.ranges().into())
}

#[test]
fn an_even_ring_keeps_its_bearings_and_another_takes_slots() {
    let slots = |count, filled: &[usize]| {
        let mut ranges = vec![NONE; count];
        filled.iter().zip(1_u8..).for_each(|(&slot, range)| ranges[slot] = range.into());
        ranges
    };
    for (degrees, first, step, ranges) in [
        (&[-135.0, 134.9, 45.0, -45.0][..], 450, 900, vec![3.0, 2.0, 1.0, 4.0]),
        (&[22.5, 0.0, -22.5], -225, 225, vec![3.0, 2.0, 1.0]),
        (&[165.0, 180.0, -165.0], 1650, 150, vec![1.0, 2.0, 3.0]),
        (&[-45.0, 0.0, 12.0, 44.99], -500, 100, slots(11, &[0, 5, 6, 10])),
        // The last sensor shares a beam with one that has a nearer return.
        (&[0.0, 30.0, 90.0, 180.0, -90.0, -179.9], 0, 100, slots(36, &[0, 3, 9, 18, 27])),
        (&[-7.0, 0.0, 7.0], -100, 100, vec![1.0, 2.0, 3.0]),
    ] {
        assert_eq!(layout(&run(&ring(degrees)).frames[0].frame), (first, step, ranges), "{degrees:?}");
    }
}

#[test]
fn readings_follow_rep_117_and_are_measured_from_the_centre() {
    for (limits, value, expected) in [
        (LIMITS, 1.0, 1.5),
        (LIMITS, f32::NEG_INFINITY, 0.75),
        (LIMITS, f32::INFINITY, NONE),
        (LIMITS, f32::NAN, NONE),
        (LIMITS, 0.1, NONE),
        (LIMITS, 10.0, NONE),
        ([0.0, 0.0], 20.0, 20.5),
        ([0.0, 0.0], 0.0, NONE),
        ([0.5, 0.5], f32::NEG_INFINITY, 1.0),
    ] {
        let (mounts, left) =
            ([mount(0, place(0.5, 0.0)), mount(1, place(3.0, 90_f64.to_radians()))], reading(1, 1.0, 4.0));
        let run = run(&[&mounts[..], &[range("/s/0", "s0", 1.0, limits, value), left]].concat());
        assert_eq!(layout(&run.frames[0].frame), (0, 900, vec![expected, 5.0]), "{value}");
    }
}

#[test]
fn each_frame_takes_the_readings_nearest_in_time() {
    let mut messages: Vec<_> = (0..4).map(|at| mount(at, place(0.0, at as f64 / 2.0))).collect();
    // Each reads the time. The first is twice as fast as the rest, and the last stops.
    for tick in 8..56_u8 {
        let time = f64::from(tick) / 8.0;
        let fires = [tick % 4 == 0, tick % 8 == 1, tick % 8 == 3, tick % 8 == 4 && tick < 24];
        messages.extend((0..4).filter(|&at| fires[at]).map(|at| reading(at, time, time as f32)));
        messages.push(odometry(time, place(time, 0.0)));
    }
    let run = run(&messages);
    assert_eq!(run.frames.len(), 6);
    for (Reading { time, pose, frame }, (second, last)) in
        run.frames.iter().zip((1..).zip([1.5, 2.5, 2.5, NONE, NONE, NONE]))
    {
        let second = second as f32;
        assert_eq!((*time, pose.unwrap().position[0]), (f64::from(second) + 0.125, *time));
        assert_eq!(layout(frame).2, [second, second + 0.125, second + 0.375, last]);
    }
    assert_has(run.notes, "s3 is silent in 3 frames");
}

#[test]
fn sensors_may_share_a_topic_and_one_that_looks_down_is_left_out() {
    let shared = [reading(0, 1.0, 1.0), reading(1, 1.0, 2.0), reading(2, 1.0, 3.0)].map(|it| it.on("/all"));
    let mounts =
        [mount(0, place(0.0, 0.0)), mount(1, place(0.0, 1.0)), mount(2, [0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0])];
    let run = run(&[shared, mounts].concat());
    assert_eq!(layout(&run.frames[0].frame), (0, 573, vec![1.0, 2.0]));
    assert_has(run.notes, "left out s2 of /all");
}

#[test]
fn a_list_or_a_pattern_names_a_ring_and_tf_must_place_all_of_it() {
    let messages = [ring(&[0.0, 30.0, 60.0]), vec![reading(3, 1.0, 1.0).on("/cliff")]].concat();
    let named = |name| run_with(&messages, &defaults().topic(name)).map(|run| layout(&run.frames[0].frame));
    assert_eq!(named("/s/*"), Ok((0, 300, vec![1.0, 2.0, 3.0])));
    assert_eq!(named("s/2, /*/0"), Ok((0, 600, vec![1.0, 3.0])));
    assert_fails(named("/s/0"), "/s/0 has 1 range finder");
    assert_fails(named("/s/0,/s/1,/s/9"), "no frames on a topic named /s/0,/s/1,/s/9");
    assert_fails(named("*"), "tf does not place these range finders on the robot: \"s3\" of /cliff;");

    assert_fails(
        run_with(&[reading(0, 1.0, 1.0), reading(1, 1.0, 1.0)], &defaults()),
        "\"s0\" of /s/0, \"s1\" of /s/1",
    );
    assert_fails(run_with(&ring(&[0.0, 0.0]), &defaults()), "do not face two level directions");
}
