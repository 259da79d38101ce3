//! Fitting to the data, and the defaults on sites unlike the usual one.

use nearmark::input::{Frame, Image, Landmark, Pose, Scan, Sensor};
use nearmark::landmarks::{TrainOptions, Trained, Trainer, Truth};
use nearmark::simulate::World;

use crate::common::*;

fn trained(options: TrainOptions, first: &[(Frame, Pose)], second: &[(Frame, Pose)]) -> Trained {
    let mut trainer = Trainer::new(options).unwrap();
    first.iter().for_each(|(frame, pose)| trainer.add_frame(frame, Truth::Pose(*pose)).unwrap());
    second.iter().for_each(|(frame, pose)| trainer.add_validation_frame(frame, Truth::Pose(*pose)).unwrap());
    trainer.train(|_| {}).unwrap()
}

fn defaults(radius: f64) -> TrainOptions {
    TrainOptions::default().radius(radius)
}

#[test]
fn only_a_second_run_gives_a_measurement() {
    let (first, second) = (lap(Sensor::Camera, 1), lap(Sensor::Camera, 2));
    let alone = trained(defaults(2.0), &first, &[]);
    assert_eq!(alone.measures, None);
    assert_has(alone.notes.join("\n"), "another run will score");
    assert!(measure(&alone.model, &second).skill.unwrap() > 0.8, "tiny frames");

    let validated = trained(defaults(2.0), &first, &second);
    assert_eq!(validated.measures, Some(measure(&validated.model, &second)));
    assert!(!validated.notes.join("\n").contains("another run will score"));
}

#[test]
fn a_site_that_repeats_itself_expects_fewer_poses() {
    let expected = |frames: &[(Frame, Pose)]| {
        let notes = trained(defaults(2.0), frames, &[]).notes.join("\n");
        notes.split_once("expect about ").unwrap().1.split_once('%').unwrap().0.parse::<u32>().unwrap()
    };
    for mut frames in [camera_stretch(&World::new(2, 60.0).unwrap(), 1, 0..200), lap(Sensor::Sonar, 1)] {
        let (distinct, half) = (expected(&frames), frames.len() / 2);
        for at in 0..half {
            frames[half + at].0 = frames[at].0.clone();
        }
        let repeated = expected(&frames);
        assert!(distinct > 20 && repeated < distinct / 2, "{distinct} and {repeated}");
    }
}

#[test]
fn twins_and_glimpses_are_warned_of() {
    let mut frames = lap(Sensor::Camera, 1);
    for at in 0..16 {
        frames[52 + at].0 = frames[12 + at].0.clone();
    }
    frames[79].1 = Pose::at(500.0, 0.0, 0.0);
    let landmarks = [("one", 20), ("lone", 38), ("twin", 60), ("glimpse", 79)]
        .map(|(name, at)| Landmark::new(name, frames[at].1));
    let notes = trained(options("").landmarks(landmarks.into()), &frames, &[]).notes.join("\n");
    assert_has(&notes, "or raise the option `radius`: glimpse\n");
    let alike = notes.lines().find(|note| note.contains("look alike")).unwrap();
    assert!(alike.contains("one and ") && alike.contains("twin") && !alike.contains("lone"), "{alike}");
}

#[test]
fn a_single_landmark_falls_with_distance() {
    let (first, second) = (lap(Sensor::Camera, 1), lap(Sensor::Camera, 2));
    let model = trained(defaults(2.0).landmarks(vec![Landmark::new("dock", first[30].1)]), &first, &[]).model;
    assert!(measure(&model, &second).skill.unwrap() > 0.85);
}

/// One view of a shelf from a rail, on which only a small tag moves.
#[test]
fn fine_detail_decides_at_an_exactly_repeated_viewpoint() {
    let run = |seed: u64| -> Vec<_> {
        let mut rng = fastrand::Rng::with_seed(seed);
        let frame = |at: usize| {
            let pixel = |(x, y): (usize, usize)| {
                let on_tag = (20 + 2 * at..26 + 2 * at).contains(&x) && (60..66).contains(&y);
                (if on_tag { 250 } else { 60 + 30 * ((x / 23 + y / 17) % 3) as u8 }) + rng.u8(..2)
            };
            let pixels = (0..256 * 144).map(|at| (at % 256, at / 256)).map(pixel).collect();
            (Frame::Image(Image::gray(256, 144, pixels).unwrap()), Pose::at(at as f64, 0.0, 0.0))
        };
        (0..60).map(frame).collect()
    };
    let recall = measure(&trained(defaults(4.0), &run(1), &[]).model, &run(2)).recall.unwrap();
    assert!(recall > 0.9, "{recall}");
}

#[test]
fn long_ranges_do_as_well_as_short_ones() {
    let enlarged = |seed: u64| -> Vec<_> {
        let enlarge = |(frame, pose): (Frame, Pose)| {
            let (Frame::Scan(scan), [x, y, _]) = (frame, pose.position) else { panic!() };
            let ranges = scan.ranges().iter().map(|range| 15.0 * range).collect();
            let scan = Scan::new(scan.first_bearing(), scan.bearing_step(), ranges).unwrap();
            (Frame::Scan(scan), Pose::at(15.0 * x, 15.0 * y, 0.0).facing(pose.heading.unwrap()))
        };
        lap(Sensor::Laser, seed).into_iter().map(enlarge).collect()
    };
    assert!(measure(&trained(defaults(30.0), &enlarged(1), &[]).model, &enlarged(2)).skill.unwrap() > 0.8);
}

#[test]
fn coordinates_that_cannot_be_the_runs_are_warned_of() {
    let frames = &lap(Sensor::Camera, 1)[..12];
    let notes = |radius: f64| trained(options("").radius(radius), frames, &[]).notes.join("\n");
    assert_has(notes(50.0), "lower the option `radius`");
    assert!(!notes(1.0).contains("lower the option `radius`"));

    let without_poses = |x: f64, y: f64| {
        let mut trainer =
            Trainer::new(options("").landmarks(vec![Landmark::new("dock", Pose::at(x, y, 0.0))])).unwrap();
        (0..).zip(frames).for_each(|(at, (frame, _))| trainer.add_frame(frame, Truth::Order(at)).unwrap());
        trainer.train(|_| {}).map(|trained| trained.notes.join("\n"))
    };
    assert_has(without_poses(5.0, 40.0).unwrap_err(), "give the option `poses`");
    assert_has(without_poses(5.0, 0.5).unwrap(), "give the option `poses`");
    assert!(!without_poses(5.0, 0.0).unwrap().contains("give the option `poses`"));
}
