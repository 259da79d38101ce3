//! Learning places from a few range finders.

use std::f64::consts::{PI, TAU};

use nearmark::extract::Extractor;
use nearmark::input::{Frame, Pose, Scan};
use nearmark::landmarks::{Model, Trainer};

use crate::common::*;

/// Eight range finders, each of which reports the nearest thing within 25°.
fn ring_lap(frames: usize, seed: u64) -> Vec<(Frame, Pose)> {
    let world = world();
    let read = |pose| {
        let scan = world.scan(pose, 72, TAU, seed).unwrap();
        let nearest =
            |finder: usize| (70..75).map(|ray| scan.ranges()[(9 * finder + ray) % 72]).fold(9.0, f32::min);
        (Frame::Scan(Scan::new(-PI, TAU / 8.0, (0..8).map(nearest).collect()).unwrap()), pose)
    };
    world.lap(frames, seed).into_iter().map(read).collect()
}

#[test]
fn a_ring_gets_points_of_three_ranges_and_learns_its_places() {
    let (first, second) = (ring_lap(100, 1), ring_lap(80, 2));
    let model = train(options(""), &first);
    let mut extractor = Extractor::new(model.stage().clone());
    assert_eq!(extractor.extract(&second[0].0).unwrap()[0].axes(), ["finder", "range", "second", "third"]);
    let recall = measure(&model, &second).recall.unwrap();
    assert!(recall > 0.7, "{recall}");

    let loaded = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    assert_eq!(loaded.scorer().score(&second[5].0).unwrap(), model.scorer().score(&second[5].0).unwrap());
    let resumed = train_with(Trainer::resume(&loaded, options("")).unwrap(), &ring_lap(30, 3));
    assert!(measure(&resumed, &second).recall.unwrap() > 0.7);

    let silent = Frame::Scan(Scan::new(-PI, TAU / 8.0, vec![f32::INFINITY; 8]).unwrap());
    assert!(model.scorer().score(&silent).unwrap().iter().all(|&score| score == 0.0));
    let why = model.explain(&second[5].0, None).unwrap();
    assert!(!nearmark::report::Picture::of_explanation(&why).unwrap().png().unwrap().is_empty());
}
