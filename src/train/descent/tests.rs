//! The tables against those of the learner, which keeps a weight for each box.

use std::sync::Arc;

use super::*;
use crate::extract::{Config, Extractor, Stage};
use crate::input::{Frame, Pose};
use crate::learn::Algorithm;
use crate::map::{GroundPlane, Map};
use crate::model::LearnerConfig;
use crate::simd;
use crate::simulate::World;
use crate::tables::{Lookup, Matcher, Scope, Tables};
use crate::train::bare::{Bare, bag};

fn taught<P: Pupil>(pupil: &mut P, frames: &[Vec<Points>], steps: &[f64]) -> Vec<f64> {
    let lesson = |(at, views): (usize, &Vec<Points>)| Lesson {
        input: Arc::new(pupil.input(views, &mut P::Scratch::default()).unwrap()),
        labels: Vec::from_iter((0..3).map(|place| (place, 1.0 - at.abs_diff(3 * place).min(4) as f64 / 4.0))),
    };
    let lessons = Vec::from_iter(frames.iter().enumerate().map(lesson));
    steps.iter().for_each(|&step| pupil.learn(step, &lessons).unwrap());
    (0..3)
        .flat_map(|place| (0..frames[0].len()).map(move |view| (place, view)))
        .flat_map(|(place, view)| pupil.table(place, view).unwrap())
        .collect()
}

/// The settings for a kind of frame, and the points of some. The first stands for the mean frame.
fn sensed(sensor: &str, config: &LearnerConfig) -> (LearnerSettings, Centring, Vec<Vec<Points>>) {
    let world = World::new(3, 30.0).unwrap();
    let sense = |pose| match sensor {
        "image" => Frame::Image(world.image(pose, 64, 36, 0).unwrap()),
        "echo" => Frame::Waveform(world.echo(pose, 0).unwrap()),
        "scan" => Frame::Scan(world.scan(pose, 91, 3.1, 0).unwrap()),
        _ => Frame::Cloud(world.cloud(pose, 16, 90, 0).unwrap()),
    };
    let frames = Vec::from_iter(world.lap(9, 1).into_iter().map(sense));
    let stage = Stage::for_frame(&Config::default(), &frames[0]).unwrap();
    let (settings, mut extractor) = (LearnerSettings::new(&stage, config).unwrap(), Extractor::new(stage));
    let frames = Vec::from_iter(frames.iter().map(|it| extractor.extract(it).unwrap().to_vec()));
    let means =
        frames[0].iter().map(|it| it.weights().iter().map(|it| it * f32::from(settings.centre)).collect());
    let centring = Centring { means: means.collect(), normalise: settings.normalises(), familiar: 0.0 };
    (settings, centring, frames)
}

fn bare<'a>(settings: &LearnerSettings, centring: &'a Centring, mean: &[Points]) -> Bare<'a> {
    let weights = Vec::from_iter(mean.iter().map(|it| it.weights().to_vec()));
    let mut bare = Bare::new(settings, mean, centring, &weights).unwrap();
    bare.start(3).unwrap();
    if bare.learner.config().centre {
        bare.learner
            .centre_on(&Vec::from_iter(mean.iter().map(|it| bag(it, it.weights()).unwrap())))
            .unwrap();
    }
    bare
}

#[test]
fn rounded_tables_give_what_the_learner_predicts() {
    let map = Map::of_positions(&[Pose::default(); 3], 1.0, GroundPlane::XY).unwrap();
    for (sensor, algorithm) in ["image", "echo", "scan", "cloud"]
        .into_iter()
        .flat_map(|it| [(it, Algorithm::Gd), (it, Algorithm::Egu)])
    {
        let config =
            LearnerConfig { algorithm: Some(algorithm), search: Some(false), ..LearnerConfig::default() };
        let (settings, centring, frames) = sensed(sensor, &config);
        let (mut bare, mut tables) =
            (bare(&settings, &centring, &frames[0]), Tables::blank(centring.clone(), 3));
        taught(&mut bare, &frames[1..8], &[0.5]);
        let offset = settings.offset() + settings.margin;
        tables.fill(3, offset, |place, view| Some(bare.table(place, view))).unwrap();
        let matcher = Matcher::new(tables.into(), Search::Fixed, &map);
        for views in [&frames[1], &frames[8]] {
            let expected = bare.learner.predict(&bare.input(views, &mut ()).unwrap()).unwrap();
            assert!(views != &frames[1] || expected[0].raw - offset > 0.05, "{sensor}: nothing was learned");
            simd::with_each_set(|| {
                let mut lookup = Lookup::default();
                matcher.look_up(views, Scope::All, &mut Default::default(), &mut lookup);
                for (place, expected) in expected.iter().enumerate() {
                    let error = f64::from(lookup.raws[place]) - (expected.raw - offset);
                    assert!(error.abs() < 0.005, "{sensor}, {algorithm:?}: {error}");
                }
            });
        }
    }
}

#[test]
fn descent_on_the_tables_gives_those_of_the_learner() {
    let cases = [
        ("image", None),
        ("image", Some(vec![vec![0, 0, 0], vec![1, 2, 1]])),
        ("echo", None),
        ("cloud", None),
        ("scan", None),
        ("scan", Some(vec![vec![0, 3, 5], vec![14, 1, 0]])),
    ];
    for (sensor, shapes) in cases {
        let (settings, centring, frames) =
            sensed(sensor, &LearnerConfig { shapes, ..LearnerConfig::default() });
        let (mean, frames) = frames.split_first().unwrap();
        let expected = taught(&mut bare(&settings, &centring, mean), frames, &[0.5, 0.5, 0.2]);
        let found = simd::with_each_set(|| {
            let mut descent = Descent::new(&settings, mean, &centring, None).unwrap();
            descent.start(3).unwrap();
            taught(&mut descent, frames, &[0.5, 0.5, 0.2])
        });
        let peak = expected.iter().fold(0.0, |peak, it| it.abs().max(peak));
        assert!(peak > 1e-3 && found.iter().all(|it| *it == found[0]), "{sensor}");
        assert!(found[0].iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-4 * peak), "{sensor}");
    }
}
