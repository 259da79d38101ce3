use std::f64::consts::TAU;

use fastrand::Rng;
use rustfft::num_complex::{Complex32, Complex64};

use super::correlative::{Candidate, CorrelativeGrid, POINTS, WINDOW};
use super::outline::sample;
use super::*;
use crate::extract::Ranging;
use crate::input::Pose;
use crate::simulate::World;

const RANGING: Ranging = Ranging { reach: 20.0, cells: 400.0, grain: 0.0 };

fn planar(pose: Pose) -> Pose2 {
    Pose2 {
        at: Complex64::new(pose.position[0], pose.position[1]) / RANGING.cell(),
        heading: pose.heading.unwrap(),
    }
}

/// Scans all round, from a sensor that is `ahead` metres in front of each pose.
fn lap(seed: u64, ahead: f64) -> Vec<(Pose2, Outline)> {
    let world = World::new(1, 20.0).unwrap();
    let frame = |pose: Pose| {
        let ([x, y, _], heading) = (pose.position, pose.heading.unwrap());
        let sensor = Pose::at(x + ahead * heading.cos(), y + ahead * heading.sin(), 0.0).facing(heading);
        let scan = world.scan(sensor, 360, TAU, seed).unwrap();
        let bearing = |beam: usize| (scan.first_bearing() + scan.bearing_step() * beam as f64) as f32;
        let hits: Vec<_> =
            (0..360).map(|beam| Complex32::from_polar(scan.ranges()[beam], bearing(beam))).collect();
        (planar(pose), Outline::new(&hits, RANGING))
    };
    world.lap(40, seed).into_iter().map(frame).collect()
}

#[test]
fn the_window_search_finds_what_trying_each_position_does() {
    let (coarse, frames) = (
        CorrelativeGrid::new(
            &OccupancyGrid::of(lap(1, 0.0).iter().map(|(pose, outline)| (*pose, outline))),
            4.0,
        ),
        lap(2, 0.0),
    );
    crate::simd::with_each_set(|| {
        let mut rng = Rng::with_seed(1);
        for (pose, outline) in frames.iter().step_by(4) {
            let guess = pose.plus([200.0, 200.0, 0.2].map(|most| most * (rng.f64() - 0.5)));
            let score = |pose: Pose2| {
                let points = sample(&outline.points, POINTS);
                points.clone().map(|point| coarse.value(pose.placing()(point))).sum::<f64>()
                    / points.len() as f64
            };
            let shift = |step: usize| 4.0 * (step as f64 - (WINDOW / 2) as f64);
            let all = (0..WINDOW * WINDOW)
                .map(|at| score(guess.plus([shift(at / WINDOW), shift(at % WINDOW), 0.0])));
            let (naive, Candidate { score: best, pose: found }) = (
                all.fold(f64::MIN, f64::max),
                coarse.search(&Vec::from_iter(super::outline::sample(&outline.points, POINTS)), guess),
            );
            assert!((best - naive).abs() < 1e-9 && (score(found) - naive).abs() < 1e-9, "{best}, {naive}");
        }
    });
}

#[test]
fn a_near_guess_is_refined_and_a_wrong_one_disagrees_with_the_free_space() {
    let (field, frames) = (
        NearestWalls::new(&OccupancyGrid::of(lap(1, 0.0).iter().map(|(pose, outline)| (*pose, outline)))),
        lap(2, 0.0),
    );
    for (pose, outline) in &frames {
        let right = Fit::icp(&field, outline, pose.plus([2.0, -2.0, 0.02]));
        assert!(right.pose.is_within(0.4, 0.005, *pose), "{right:?} for {pose:?}");
        assert!(right.agreement.net() > 0.8 && right.agreement.against() < 0.05, "{right:?}");
        let wrong = Fit::icp(&field, outline, pose.plus([0.0, 0.0, 0.7]));
        assert!(wrong.agreement.net() < 0.2 && wrong.agreement.against() > 0.3, "{wrong:?}");
    }
}

#[test]
fn the_sensors_place_on_the_robot_is_found() {
    let offset = |ahead| {
        offset_of_sensor(&Vec::from_iter(lap(1, ahead).iter().map(|(pose, outline)| (*pose, outline))))
    };
    assert_eq!(offset(0.0), Complex64::ZERO);
    let found = offset(0.3) * RANGING.cell();
    assert!((found - 0.3).norm() < 0.04, "{found}");
}

#[test]
fn poses_have_inverses() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..50 {
        let [a, b] = [(); 2].map(|()| Pose2::from([(); 3].map(|()| 6.0 * rng.f64() - 3.0)));
        assert!(a.then(b.seen_from(a)).is_within(1e-12, 1e-12, b));
    }
}
