//! Finds where the sensor stands on the robot. If that is wrong, the walls blur wherever the robot turns.

use rustfft::num_complex::Complex64;

use super::grid::{Grid, cell_of};
use super::outline::Outline;
use super::pose2::Pose2;
use crate::numbers::median;

const MOST_FRAMES: usize = 400;
/// The steps of the search in cells, and the most of them that it takes at each size.
const STEPS: [f64; 4] = [4.0, 2.0, 1.0, 0.5];
const MOST_STEPS: usize = 8;
/// An offset is believed if the walls then cover under this share of the squares that they cover without it.
const SHARPER: f64 = 0.97;

/// How far ahead of the robot's pose, and to its left, the sensor is.
pub(crate) fn offset_of_sensor(frames: &[(Pose2, &Outline)]) -> Complex64 {
    // Most walls run along the axes, and would cover one row of squares or two by mere chance.
    let slant = Complex64::from_polar(0.5, 0.4);
    let covered = |offset: Complex64| {
        let (mut squares, mut count) = (Grid::default(), 0);
        for (pose, outline) in frames.iter().take(MOST_FRAMES) {
            let place = pose.placing();
            for point in &outline.points {
                count +=
                    usize::from(!std::mem::replace(squares.at(cell_of(place(point + offset) * slant)), true));
            }
        }
        (count, offset)
    };
    let plain = covered(Complex64::ZERO);
    let mut best = plain;
    for step in STEPS {
        for _ in 0..MOST_STEPS {
            let moves = [Complex64::ONE, -Complex64::ONE, Complex64::I, -Complex64::I];
            match moves.map(|way| covered(best.1 + step * way)).into_iter().min_by_key(|it| it.0) {
                Some(next) if next.0 < best.0 => best = next,
                _ => break,
            }
        }
    }
    if (best.0 as f64) < SHARPER * plain.0 as f64 { best.1 } else { Complex64::ZERO }
}

/// The sensor's offset on the robot, from steps as the sensor made them and as the robot did. Only turns show it.
pub(crate) fn lever(steps: impl Iterator<Item = (Pose2, Pose2)>) -> Complex64 {
    let turns = steps.filter(|(seen, _)| seen.heading.abs() > 0.175);
    let levers = Vec::from_iter(
        turns.map(|(seen, given)| (seen.at - given.at) / (Complex64::cis(seen.heading) - 1.0)),
    );
    let median = |part: fn(&Complex64) -> f64| median(levers.iter().map(part)).unwrap_or(0.0);
    Complex64::new(median(|it| it.re), median(|it| it.im))
}
