//! A sonar with two receivers, on a robot that moves by many wavelengths between pings.

use std::f64::consts::{PI, TAU};

use fastrand::Rng;
use nearmark::extract::Extractor;
use nearmark::input::{Frame, Pose, Waveform};
use nearmark::landmarks::{Model, Trainer};

use crate::common::*;

const RATE: f64 = 96_000.0;
const SAMPLES: usize = 4800;
const SWEEP: usize = 192;

/// Each receiver hears the sweep itself, and then an echo from each of the posts ahead that is within 8 m.
fn ping(x: f64, rng: &mut Rng) -> Vec<Vec<f32>> {
    let mut layout = Rng::with_seed(7);
    let posts: Vec<[f64; 2]> = (0..50).map(|_| [50.0 * layout.f64(), 6.0 * layout.f64() - 3.0]).collect();
    let mut heard = |ear: f64| {
        let mut samples: Vec<f32> = (0..SAMPLES).map(|_| 0.01 * (rng.f32() - 0.5)).collect();
        let ahead = posts.iter().filter(|post| post[0] > x + 0.5);
        let paths = ahead.map(|post| (post[0] - x).hypot(post[1]) + (post[0] - x).hypot(post[1] - ear));
        for (path, level) in paths.map(|path| (path, 0.3 / path)).chain([(0.1, 1.0)]) {
            for (at, sample) in
                samples.iter_mut().skip((path / 343.0 * RATE) as usize).take(SWEEP).enumerate()
            {
                let (time, share) = (at as f64 / RATE, at as f64 / SWEEP as f64);
                *sample += (level * (PI * share).sin() * (TAU * time * (40e3 - 10e3 * share)).sin()) as f32;
            }
        }
        samples
    };
    vec![heard(0.1), heard(-0.1)]
}

fn drive(first: f64, seed: u64) -> Vec<(Frame, Pose)> {
    let mut rng = Rng::with_seed(seed);
    let frame = |x| {
        (Frame::Waveform(Waveform::with_channels(RATE, ping(x, &mut rng)).unwrap()), Pose::at(x, 0.0, 0.0))
    };
    (0..130).map(|step| first + 0.3 * f64::from(step)).map(frame).collect()
}

#[test]
fn separate_echoes_are_found_and_learned_with_no_config() {
    let (first, second) = (drive(0.0, 1), drive(0.15, 2));
    let model = train(options(""), &first);
    let mut extractor = Extractor::new(model.stage().clone());
    let views = extractor.extract(&second[0].0).unwrap();
    assert_eq!(
        views.iter().map(|view| view.axes()[1]).collect::<Vec<_>>(),
        ["strength", "strength", "gap", "gap", "lag"]
    );
    let recall = measure(&model, &second).recall.unwrap();
    assert!(recall > 0.8, "{recall}");

    let loaded = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    assert_eq!(loaded.scorer().score(&second[5].0).unwrap(), model.scorer().score(&second[5].0).unwrap());
    let resumed = train_with(Trainer::resume(&loaded, options("")).unwrap(), &second[..10]);
    assert!(measure(&resumed, &second).recall.unwrap() > 0.8);
    let why = model.explain(&second[5].0, None).unwrap();
    assert!(!nearmark::report::Picture::of_explanation(&why).unwrap().png().unwrap().is_empty());

    let mono = Frame::Waveform(Waveform::new(RATE, ping(1.0, &mut Rng::with_seed(1)).remove(0)).unwrap());
    assert_has(model.scorer().score(&mono).unwrap_err(), "channel");
}
