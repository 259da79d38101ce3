use super::*;
use crate::extract::{AnyDevice, Extractor, Stage};

fn stage(limits: Option<Limits>) -> Stage {
    Stage::new(Config::default(), AnyDevice::Laser(Laser { reach: 20.0, full_circle: false, limits }))
        .unwrap()
}

fn points(limits: Option<Limits>, scan: &Scan) -> Points {
    Extractor::new(stage(limits)).extract(&Frame::Scan(scan.clone())).unwrap()[0].clone()
}

/// Walls 6 ahead, 2 to the left and 4 to the right.
fn room(change: impl Fn(f32) -> f32) -> Scan {
    let range = |beam: u8| {
        let (left, ahead) = (f32::from(beam) - 90.0).to_radians().sin_cos();
        1.0 / (ahead / 6.0).max(left / 2.0).max(-left / 4.0)
    };
    Scan::new(-90_f64.to_radians(), 1_f64.to_radians(), (0..=180).map(range).map(change).collect()).unwrap()
}

#[test]
fn a_maximum_range_is_no_wall_except_in_format_1() {
    let mut ranges = room(|range| range).into_ranges();
    let most = *ranges.select_nth_unstable_by(120, f32::total_cmp).1;
    let arcs = room(|range| range.min(most));
    let gaps = room(|range| if range < most { range } else { f32::INFINITY });
    assert_eq!(points(Some(Limits::OPEN), &arcs), points(Some(Limits::OPEN), &gaps));
    assert_ne!(points(None, &arcs), points(None, &gaps));
}

#[cfg(feature = "report")]
#[test]
fn the_cells_drawn_are_those_of_the_points() {
    let scan = room(|range| range);
    for limits in [None, Some(Limits::OPEN)] {
        let view = points(limits, &scan);
        let stage = stage(limits);
        let (config, AnyDevice::Laser(laser)) = stage.parts() else { panic!() };
        let mut drawn: Vec<_> = laser.wall_cells(config, &scan, &view).iter().map(|it| it.0).collect();
        drawn.sort_unstable();
        drawn.dedup();
        let occupied: Vec<_> = (0..view.weights.len()).filter(|&cell| view.weights[cell] > 0.0).collect();
        assert!(!drawn.is_empty());
        assert_eq!(drawn, occupied);
    }
}

#[test]
fn extreme_scans_give_finite_points() {
    let (mut rng, mut extractor) = (fastrand::Rng::with_seed(1), Extractor::new(stage(Some(Limits::OPEN))));
    let ranges = [1e-45, 1e-20, 1.0, 1.1, 3e38, f32::MAX, f32::INFINITY];
    for (beams, step) in [(2, 1e-6), (2, 6.0), (3, 0.13), (24, 0.26), (200, 1e-8), (200, 0.03)] {
        for seed in 0..6 {
            let values = (0..beams).map(|_| ranges[rng.usize(..ranges.len())]).collect();
            let signal = Signal { values, step, ..Signal::default() };
            assert!(Limits::of(&[&signal]).check().is_ok());
            let from = Variation { disturbance: (seed > 2).then_some(seed), ..Variation::default() };
            assert!(extractor.points(&signal, from)[0].weights.iter().all(|weight| weight.is_finite()));
        }
    }
}
