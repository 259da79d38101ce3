//! Thins the frames of a robot that stood still. Otherwise its dock would set the radius and be the mean frame.

use super::placing::poses;
use crate::landmarks::map::Scale;
use crate::landmarks::training_frame::{TrainingFrame, stretches};

/// No radius is known yet, so stretches are cut as if it were this share of the site's width, with this turn in radians.
const RADIUS_SHARE: f64 = 0.04;
const TURN: f64 = 0.8;

/// The farthest poses that do not count towards the width, since they may be glitches.
const OUTLIERS: usize = 5;

/// A robot that stands ends up nearer to where it began than this share of the length of its poses' jitter.
const MOST_PROGRESS: f64 = 0.2;

/// A wait keeps about twice the frames of a usual stretch. Returns how many frames were left out.
pub(super) fn thin(frames: &mut Vec<TrainingFrame>) -> usize {
    let Some(middle) = frames.get(frames.len() / 2).and_then(|frame| frame.location.pose()) else { return 0 };
    let mut distances: Vec<f64> = poses(frames).map(|pose| middle.distance(pose)).collect();
    distances.sort_unstable_by(f64::total_cmp);
    let width = distances.iter().nth_back(OUTLIERS).copied().unwrap_or(0.0);
    if width == 0.0 {
        return 0;
    }
    let scale = Scale { radius: RADIUS_SHARE * width, turn: Some(TURN) };
    let runs = frames.chunk_by(|a, b| a.run == b.run);
    let found: Vec<_> =
        runs.flat_map(|run| stretches(run, scale)).map(|it| (it.len(), is_still(it))).collect();
    let most = 2 * found.clone().select_nth_unstable(found.len() / 2).1.0 + 2;
    let mut kept = found.into_iter().flat_map(|(length, is_still)| {
        let stride = if is_still && length > 2 * most { length.div_ceil(most) } else { 1 };
        (0..length).map(move |at| at % stride == 0)
    });
    let before = frames.len();
    frames.retain(|_| kept.next() == Some(true));
    before - frames.len()
}

/// Judged on the middle half, since the robot may arrive and leave within the stretch.
pub(crate) fn is_still(stretch: &[TrainingFrame]) -> bool {
    let middle = &stretch[stretch.len() / 4..stretch.len() - stretch.len() / 4];
    let path: f64 = poses(middle).zip(poses(middle).skip(1)).map(|(a, b)| a.distance(b)).sum();
    poses(middle).next().zip(poses(middle).last()).is_some_and(|(a, b)| a.distance(b) <= MOST_PROGRESS * path)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::Pose;
    use crate::landmarks::map::Location;

    fn left_of(xs: impl Iterator<Item = f64>) -> usize {
        let frame = |x| TrainingFrame {
            signal: Default::default(),
            location: Location::At(Pose::at(x, 0.0, 0.0)),
            run: 0,
        };
        let mut frames: Vec<_> = xs.map(frame).collect();
        thin(&mut frames);
        frames.len()
    }

    #[test]
    fn a_wait_is_thinned_and_a_slow_drive_is_not() {
        let drive = |count: u32| (1..=count).map(f64::from);
        assert_eq!(left_of((0..1000).map(|at| f64::from(at % 3) * 1e-3).chain(drive(50))), 54);
        assert_eq!(left_of(drive(5000)), 5000);
        assert_eq!(left_of(drive(20).flat_map(|x| [x; 30])), 600);
        assert_eq!(left_of([1e6].into_iter().chain(drive(200)).chain([1e6])), 202);
        assert_eq!(left_of(drive(200).chain(drive(100).map(|x| 200.0 + x / 100.0))), 300);
        assert_eq!(left_of([1.0; 40].into_iter()), 40);
    }
}
