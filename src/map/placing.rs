//! Choosing a radius, and placing landmarks, waypoints and tracks along the training runs.

use super::frames::{TrainingFrame, stretches};
use super::nearness::{Scale, Spread};
use super::truth::Track;
use crate::input::{Landmark, Pose};
use crate::numbers::{median, quantile};

/// Places are this many radii apart unless the user says otherwise.
pub(crate) const SPACING: f64 = 0.5;

/// The default radius aims for this many landmarks on a run, but keeps them from 2 to 10 frames apart.
const USUAL_LANDMARKS: f64 = 200.0;

/// A frame at this share of the spacing already gets a landmark, as poses are rounded and interpolated.
pub(crate) const NEARLY: f64 = 0.99;

/// The most waypoints kept that are near no landmark.
const REMOTE_WAYPOINTS: usize = 400;

pub(crate) fn poses(frames: &[TrainingFrame]) -> impl Iterator<Item = &Pose> {
    frames.iter().filter_map(|frame| frame.location.pose())
}

/// A radius that suits how far the robot moved between frames, and how closely any landmarks stand.
pub(crate) fn radius(frames: &[TrainingFrame], landmarks: &[Landmark]) -> f64 {
    let step = |pair: &[TrainingFrame]| {
        let (a, b) = (pair[0].location.pose()?, pair[1].location.pose()?);
        (pair[0].run == pair[1].run).then(|| a.distance(b))
    };
    let steps: Vec<f64> = frames.windows(2).filter_map(step).filter(|&step| step > 0.0).collect();
    // A jump in the poses, as when a map is corrected, is no distance travelled.
    let Some(longest) = quantile(steps.iter().copied(), 0.9).map(|it| 10.0 * it) else { return 1.0 };
    let path: f64 = steps.iter().map(|step| step.min(longest)).sum();
    let stride = path / steps.len() as f64;
    let by_run = (path / USUAL_LANDMARKS).clamp(2.0 * stride, 10.0 * stride);
    let spacing = gap(landmarks).filter(|&gap| gap < 2.0 * by_run).unwrap_or(by_run);
    format!("{:.1e}", spacing / SPACING).parse().unwrap_or(spacing / SPACING)
}

/// The usual distance from a landmark to the next nearest.
fn gap(landmarks: &[Landmark]) -> Option<f64> {
    let poses: Vec<Pose> = landmarks.iter().filter_map(|landmark| landmark.pose).collect();
    let nearest = |pose: &Pose| {
        poses.iter().map(|other| pose.distance(other)).filter(|&gap| gap > 0.0).reduce(f64::min)
    };
    median(poses.iter().step_by(poses.len() / 100 + 1).filter_map(nearest))
}

/// The poses along the runs that are at least `spacing` radii from those `taken` and from each other.
pub(crate) fn spread(
    frames: &[TrainingFrame],
    (taken, unnamed): (&[Landmark], &[Pose]),
    scale: Scale,
    spacing: f64,
) -> Vec<Pose> {
    let taken = taken.iter().filter_map(|landmark| landmark.pose).chain(unnamed.iter().copied());
    let mut spread = Spread::new(scale, spacing, taken);
    poses(frames).filter(|pose| spread.offer(pose)).copied().collect()
}

/// Fills the gaps between landmarks: closely near them, and more thinly on a long run far from any.
pub(crate) fn waypoints(
    frames: &[TrainingFrame],
    landmarks: &[Landmark],
    unnamed: &[Pose],
    scale: Scale,
) -> Vec<Pose> {
    let around = Spread::new(scale, 1.5, landmarks.iter().filter_map(|landmark| landmark.pose));
    let is_near = |pose: &Pose| around.first_near(pose).is_some();
    let candidates = spread(frames, (landmarks, unnamed), scale, SPACING);
    let stride = candidates.iter().filter(|pose| !is_near(pose)).count().div_ceil(REMOTE_WAYPOINTS).max(1);
    (0_usize..)
        .zip(candidates)
        .filter(|(at, pose)| at % stride == 0 || is_near(pose))
        .map(|(_, pose)| pose)
        .collect()
}

/// A track for each run, with a stop at the start of each stretch.
pub(crate) fn tracks(frames: &[TrainingFrame], scale: Scale) -> Vec<Track> {
    let track = |run: &[TrainingFrame]| {
        let stops: Vec<_> = stretches(run, scale).map(|stretch| stretch[0].location.clone()).collect();
        Track { pace: stops.len() as f32 / run.len() as f32, stops }
    };
    frames.chunk_by(|a, b| a.run == b.run).map(track).collect()
}
