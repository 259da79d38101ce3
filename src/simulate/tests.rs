use std::f64::consts::{PI, TAU};

use super::plan::{SQUARE, square_of};
use super::*;

/// The distance to the first solid thing on a bearing, found in millimetre steps.
fn march(world: &World, pose: Pose, bearing: f64) -> f64 {
    let (sin, cos) = (pose.heading.unwrap() + bearing).sin_cos();
    let solid = |metres: &f64| {
        let point = [pose.position[0] + metres * cos, pose.position[1] + metres * sin];
        let [x, y] = point.map(|along| along % SQUARE - SQUARE / 2.0);
        match world.plan.cell(square_of(point)) {
            Cell::Pillar => x.hypot(y) < 0.2,
            cell => cell != Cell::Open,
        }
    };
    (0..).map(|step| f64::from(step) / 1000.0).find(solid).unwrap()
}

/// What each sensor reads, as plain numbers; for the sonar, the loudness of each stretch of the ping.
fn readings(world: &World, pose: Pose, seed: u64) -> [Vec<f32>; 3] {
    let loudness = |stretch: &[f32]| stretch.iter().map(|sample| sample.abs()).sum();
    [
        world.image(pose, 64, 36, seed).unwrap().pixels().iter().map(|&pixel| f32::from(pixel)).collect(),
        world.scan(pose, 90, PI, seed).unwrap().ranges().iter().map(|range| range.min(16.0)).collect(),
        world.echo(pose, seed).unwrap().samples().chunks(96).map(loudness).collect(),
    ]
}

#[test]
fn ranges_match_a_naive_march() {
    let world = World::new(1, 150.0).unwrap();
    for pose in world.lap(20, 2) {
        let scan = world.scan(pose, 36, TAU, 3).unwrap();
        assert!(scan.is_full_circle());
        for (beam, &range) in (0..).zip(scan.ranges()) {
            let truth = march(&world, pose, f64::from(beam - 18) * TAU / 36.0);
            let agrees =
                if truth > 16.0 { range.is_infinite() } else { (f64::from(range) - truth).abs() < 0.04 };
            assert!(agrees, "{range} for {truth}");
        }
    }
}

#[test]
fn the_first_echo_comes_from_the_nearest_surface_in_the_beam() {
    let world = World::new(2, 80.0).unwrap();
    for pose in world.lap(12, 1) {
        let nearest =
            (-120..=120).map(|ray| march(&world, pose, f64::from(ray) / 100.0)).fold(99.0, f64::min);
        let echo = world.echo(pose, 5).unwrap();
        let delay = 32 + echo.samples()[32..].iter().position(|sample| sample.abs() > 0.008).unwrap();
        let heard = delay as f64 / echo.sample_rate() * 343.0 / 2.0;
        assert!((-0.01..0.1).contains(&(heard - nearest)), "{heard} for {nearest}");
    }
}

#[test]
fn seeds_decide_everything() {
    let run = |[world, lap, frame]: [u64; 3]| {
        let world = World::new(world, 50.0).unwrap();
        readings(&world, world.lap(5, lap)[2], frame)
    };
    let first = run([1, 1, 1]);
    assert_eq!(first, run([1, 1, 1]));
    for seeds in [[2, 1, 1], [1, 2, 1], [1, 1, 2]] {
        assert!(first.iter().zip(&run(seeds)).all(|(a, b)| a != b));
    }
}

#[test]
fn laps_are_closed_smooth_clear_of_walls_and_as_long_as_asked() {
    for (seed, length) in (0..).zip((20..80).chain([300, 10_000]).map(f64::from)) {
        let world = World::new(seed, length).unwrap();
        let lap = world.lap(length as usize * 5, seed);
        let mut travelled = 0.0;
        for (pose, next) in lap.iter().zip(lap.iter().cycle().skip(1)) {
            travelled += pose.distance(next);
            assert!(pose.distance(next) < 0.3);
            assert!((pose.heading.unwrap() - next.heading.unwrap()).cos() > 0.95);
            assert!(world.scan(*pose, 16, TAU, 0).unwrap().ranges().iter().all(|&range| range > 0.3));
        }
        assert!((travelled / length - 1.0).abs() < 0.1, "{travelled} for {length}");
    }
}

#[test]
fn nearby_frames_are_more_alike_than_distant_ones() {
    let world = World::new(3, 120.0).unwrap();
    let [first, second] = [1, 2].map(|seed| {
        world.lap(400, seed).iter().step_by(10).map(|&pose| readings(&world, pose, seed)).collect::<Vec<_>>()
    });
    for sensor in 0..3 {
        let gap = |i: usize, j: usize| -> f32 {
            first[i][sensor].iter().zip(&second[j % 40][sensor]).map(|(a, b)| (a - b).abs()).sum()
        };
        let wins = (0..40).flat_map(|i| (5..35).filter(move |far| gap(i, i) < gap(i, i + far))).count();
        assert!(wins > 40 * 30 * 8 / 10, "sensor {sensor} wins {wins} of 1200");
    }
}

#[test]
fn dusk_dims_only_the_camera() {
    let world = World::new(4, 40.0).unwrap();
    let pose = world.lap(1, 0)[0];
    let (day, dusk) = (readings(&world, pose, 0), readings(&world.at_dusk(), pose, 0));
    assert!(dusk[0].iter().sum::<f32>() < 0.7 * day[0].iter().sum::<f32>());
    assert_eq!(day[1..], dusk[1..]);
}

#[test]
fn impossible_requests_are_errors() {
    for length in [19.0, 10_001.0, f64::NAN] {
        assert!(World::new(0, length).unwrap_err().to_string().contains("from 20 to 10000 m"));
    }
    let world = World::new(0, 20.0).unwrap();
    let pose = world.lap(1, 0)[0];
    for lost in [Pose::at(-5.0, 1e30, 0.0), Pose::default(), pose.facing(f64::NAN)] {
        assert!(world.echo(lost, 0).unwrap_err().to_string().contains("not on the open floor"));
    }
    assert!(world.image(pose, usize::MAX, 2, 0).is_err());
    for (beams, view) in [(0, PI), (1, PI), (usize::MAX, PI), (9, f64::NAN), (181, 180.0), (9, 10.0)] {
        assert!(world.scan(pose, beams, view, 0).is_err(), "{beams} over {view}");
    }
}
