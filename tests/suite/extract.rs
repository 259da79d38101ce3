//! The stages, under both rules.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use nearmark::extract::{Config, Error, Extractor, Points, Stage};
use nearmark::input::{Cloud, Frame, Image, Pose, Scan, Sensor, Waveform};

use crate::common::*;

const RULES: [&str; 2] = ["tuned", "literal"];

fn config(text: &str) -> Config {
    toml::from_str(text).unwrap()
}

fn extractor(rule: &str, frame: &Frame) -> Extractor {
    Extractor::new(Stage::for_frame(&config(&format!("rule = '{rule}'")), frame).unwrap())
}

fn image(width: usize, height: usize, pixels: Vec<u8>) -> Frame {
    Frame::Image(Image::gray(width, height, pixels).unwrap())
}

fn ping(rate: f64, samples: Vec<f32>) -> Frame {
    Frame::Waveform(Waveform::new(rate, samples).unwrap())
}

fn scan(first: f64, step: f64, ranges: Vec<f32>) -> Frame {
    Frame::Scan(Scan::new(first, step, ranges).unwrap())
}

/// The share of their weight that two frames have in the same cells, in the view where that is least.
fn overlap(rule: &str, a: &Frame, b: &Frame) -> f32 {
    let mut extractor = extractor(rule, a);
    let first = extractor.extract(a).unwrap().to_vec();
    let shared = |(a, b): (&Points, &Points)| {
        let b: BTreeMap<_, _> = b.iter().collect();
        a.iter().map(|(point, weight)| weight.min(*b.get(&point).unwrap_or(&0.0))).sum::<f32>()
    };
    first.iter().zip(extractor.extract(b).unwrap()).map(shared).fold(1.0, f32::min)
}

#[test]
fn exposure_and_gain_cancel() {
    let (world, poses) = (world(), world().lap(2, 1));
    let picture = |pose, gain: u8, offset: u8| {
        let pixels = world.image(pose, 256, 144, 1).unwrap().pixels().to_vec();
        image(256, 144, pixels.iter().map(|pixel| pixel / 4 * gain + offset).collect())
    };
    let echo = |pose, gain: f32, offset: f32| {
        ping(48e3, world.echo(pose, 1).unwrap().samples().iter().map(|x| x * gain + offset).collect())
    };
    for rule in RULES {
        for [frame, brighter, elsewhere] in [
            [picture(poses[0], 1, 0), picture(poses[0], 3, 40), picture(poses[1], 1, 0)],
            [echo(poses[0], 1.0, 0.0), echo(poses[0], 0.03, 0.01), echo(poses[1], 1.0, 0.0)],
        ] {
            let (same, other) = (overlap(rule, &frame, &brighter), overlap(rule, &frame, &elsewhere));
            assert!(same > 0.98 && other < 0.8, "{rule} {}: {same}, {other}", frame.sensor());
        }
    }
}

#[test]
fn a_clockwise_scan_gives_the_same_points() {
    let forward = world().scan(world().lap(1, 1)[0], 181, PI, 1).unwrap();
    let backward = scan(PI / 2.0, -PI / 180.0, forward.ranges().iter().rev().copied().collect());
    for rule in RULES {
        assert!(overlap(rule, &Frame::Scan(forward.clone()), &backward) > 0.999, "{rule}");
    }
}

/// The same place, seen by another make of the sensor.
fn other_device(frame: &Frame, pose: Pose) -> Frame {
    match frame {
        Frame::Image(_) => Frame::Image(world().image(pose, 96, 54, 7).unwrap()),
        Frame::Waveform(echo) => {
            let doubled = echo.samples().windows(2).flat_map(|pair| [pair[0], (pair[0] + pair[1]) / 2.0]);
            ping(2.0 * echo.sample_rate(), doubled.collect())
        }
        Frame::Cloud(_) => Frame::Cloud(world().cloud(pose, 24, 200, 7).unwrap()),
        _ => Frame::Scan(world().scan(pose, 361, PI, 7).unwrap()),
    }
}

fn blank(sensor: Sensor) -> Vec<Frame> {
    match sensor {
        Sensor::Camera => [0, 77, 255].map(|gray| image(50, 31, vec![gray; 50 * 31])).into(),
        Sensor::Sonar => [0.0, 0.3].map(|level| ping(48e3, vec![level; 4096])).into(),
        Sensor::Lidar => vec![Frame::Cloud(Cloud::new(vec![[f32::NAN; 3]]).unwrap())],
        _ => [f32::INFINITY, f32::NAN].map(|range| scan(-1.0, 0.01, vec![range; 200])).into(),
    }
}

#[test]
fn other_devices_score_alike_and_blank_frames_score_zero() {
    let mut differences = Vec::new();
    for sensor in SENSORS {
        let frames = lap(sensor, 1);
        for &rule in rules(sensor) {
            let mut scorer = train(options(&format!("extract.rule = '{rule}'")), &frames).scorer();
            let (mut moved, mut total) = (0.0, 0.0);
            for (frame, pose) in frames.iter().step_by(8) {
                let usual = scorer.score(frame).unwrap().to_vec();
                for (a, b) in usual.iter().zip(scorer.score(&other_device(frame, *pose)).unwrap()) {
                    (moved, total) = (moved + (a - b).abs(), total + a + b);
                }
            }
            differences.push((sensor, rule, moved / total));
            for frame in blank(sensor) {
                assert!(extractor(rule, &frames[0].0).extract(&frame).unwrap().iter().all(Points::is_empty));
                assert!(scorer.score(&frame).unwrap().iter().all(|&score| score == 0.0), "{sensor} {rule}");
            }
        }
    }
    assert!(differences.iter().all(|(_, _, share)| *share < 0.15), "{differences:?}");
}

#[test]
fn frames_of_any_size_give_points_on_the_grid() {
    let (mut rng, mut frames) = (fastrand::Rng::with_seed(1), Vec::new());
    for (width, height) in [(1, 1), (1, 300), (700, 1), (2, 3), (9, 9), (257, 145)] {
        frames.push(image(width, height, (0..width * height).map(|_| rng.u8(..)).collect()));
    }
    for (count, rate, size) in
        [(1, 48e3, 1.0), (2, 1e-3, 1.0), (3, 1e12, 1.0), (33, 8e3, 1e-30), (5001, 48e3, 1e30)]
    {
        frames.push(ping(rate, (0..count).map(|_| size * (rng.f32() - 0.5)).collect()));
    }
    for (count, step, size) in
        [(2, 1e-5, 1.0), (2, 3.0, 5.0), (3, -0.01, 1e-20), (8, 0.7, 1e30), (999, 0.006, 9.0)]
    {
        frames.push(scan(-1.0, step, (0..count).map(|_| size * rng.f32()).collect()));
    }
    for (rule, first) in RULES.iter().flat_map(|rule| frames.iter().map(move |first| (rule, first))) {
        let mut extractor = extractor(rule, first);
        for frame in &frames {
            match extractor.extract(frame) {
                Ok(views) => views.iter().for_each(assert_sound),
                Err(Error::Sensor { expected, found, .. }) => {
                    assert!(expected != found && (expected, found) == (first.sensor(), frame.sensor()));
                }
                Err(Error::TooLong { expected, found, .. }) => assert!(found > 1.5 * expected),
                Err(other) => panic!("{other}"),
            }
        }
    }
}

fn assert_sound(view: &Points) {
    let total: f32 = view.iter().map(|(_, weight)| weight).sum();
    assert!((total - f32::from(!view.is_empty())).abs() < 1e-3, "{total}");
    for (point, _) in view.iter() {
        assert!(point.iter().zip(view.sizes()).all(|(&at, &size)| (1..=size).contains(&(at as usize))));
    }
}

#[test]
fn errors_name_the_cause() {
    let first = ping(1000.0, vec![0.0; 100]);
    let mut sonar = extractor("tuned", &first);
    assert_has(
        sonar.extract(&image(1, 1, vec![0])).unwrap_err(),
        "camera frame, but the model is for a sonar",
    );
    assert_has(sonar.extract(&ping(1000.0, vec![0.0; 200])).unwrap_err(), "lasts 0.2000 s");
    assert!(sonar.extract(&ping(4000.0, vec![0.0; 500])).is_ok(), "length is in seconds, not samples");
    for (text, cause) in [
        ("threshold = 1.0", "`extract.threshold` must be from 0.0 to 0.99, not 1.0"),
        ("detail = nan", "`extract.detail`"),
        ("reach = 5.0", "is for a laser"),
    ] {
        assert_has(Stage::for_frame(&config(text), &first).unwrap_err(), cause);
    }
}
