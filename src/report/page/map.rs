//! The landmarks and the run, seen from above.

use rustc_hash::FxHashSet;

use super::Report;
use super::plot::{HALF, Plot, Point, bounds};
use crate::input::Pose;

pub const AXES: [&str; 3] = ["x", "y", "z"];

/// Of the landmarks in a square this many pixels wide, only the best-scored is drawn.
const CELL: f64 = 9.0;
/// With more landmarks than this, their names are left out, because they would cover the run.
const MAX_NAMES: usize = 16;

/// Draws the map as SVG. If the run has no poses, each landmark is coloured by its highest score instead.
pub fn draw(report: &Report) -> String {
    let mut landmarks: Vec<_> = (report.model.landmarks().iter().zip(&report.peaks))
        .filter_map(|(landmark, &peak)| Some((&landmark.name, landmark.pose?, f64::from(peak))))
        .collect();
    landmarks.sort_by(|a, b| b.2.total_cmp(&a.2));
    let timeline = &report.timeline;
    let run: Vec<_> = (timeline.columns.iter().enumerate())
        .filter_map(|(at, column)| Some((at * timeline.frames_per_column, column.pose?, column)))
        .collect();
    let poses: Vec<Pose> = landmarks.iter().map(|it| it.1).chain(run.iter().map(|it| it.1)).collect();
    let axes = widest_axes(&poses);
    let flat = |pose: Pose| axes.map(|axis| pose.position[axis]);
    let points: Vec<Point> = poses.into_iter().map(flat).collect();
    let mut plot = Plot::to_scale(HALF, axes.map(|axis| AXES[axis]), &points);

    let coordinates =
        |pose: Pose| axes.map(|axis| format!(", {} {:.3}", AXES[axis], pose.position[axis])).concat();
    for &(frame, pose, column) in &run {
        let score = column.mean_score();
        plot.dot(
            "visit",
            flat(pose),
            Some(score),
            &format!("frame {frame}: {score:.2}{}", coordinates(pose)),
        );
    }
    let mut taken = FxHashSet::default();
    for &(name, pose, peak) in &landmarks {
        if taken.insert(plot.pixel(flat(pose)).map(|pixel| (pixel / CELL) as i32)) {
            let hint = format!("{name}: at most {peak:.2}{}", coordinates(pose));
            plot.dot("landmark", flat(pose), run.is_empty().then_some(peak), &hint);
        }
        if landmarks.len() <= MAX_NAMES {
            plot.label(flat(pose), name);
        }
    }
    plot.finish()
}

/// The two axes along which the poses spread most. The ground plane is x and y for most robots, but x and z
/// in a camera's coordinates.
pub fn widest_axes(poses: &[Pose]) -> [usize; 2] {
    let [x, y, z] = [0, 1, 2].map(|axis| {
        let [least, most] = bounds(poses.iter().map(|pose| pose.position[axis]));
        most - least
    });
    match (z <= x.min(y), y <= x) {
        (true, _) => [0, 1],
        (false, true) => [0, 2],
        (false, false) => [1, 2],
    }
}
