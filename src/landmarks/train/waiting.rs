//! Thins the frames of a robot that stood still. Otherwise its dock would set the radius and be the mean frame.

use crate::input::Pose;
use crate::landmarks::map::Scale;
use crate::landmarks::training_frame::{TrainingFrame, stretches};

/// No radius is known yet, so stretches are cut as if it were this share of the site's width, with this turn in radians.
const RADIUS_SHARE: f64 = 0.04;
const TURN: f64 = 0.8;

/// A stretch with over twice the frames that it may keep is a wait. Returns how many frames were left out.
pub(super) fn thin(frames: &mut Vec<TrainingFrame>) -> usize {
    let poses = || frames.iter().filter_map(|frame| frame.location.pose());
    let farthest = |from: &Pose| poses().max_by(|a, b| from.distance(a).total_cmp(&from.distance(b)));
    let end = poses().next().and_then(farthest);
    let width = end.and_then(|end| Some(end.distance(farthest(end)?))).unwrap_or(0.0);
    if width == 0.0 {
        return 0;
    }
    let scale = Scale { radius: RADIUS_SHARE * width, turn: Some(TURN) };
    let runs = frames.chunk_by(|a, b| a.run == b.run);
    let lengths: Vec<usize> = runs.flat_map(|run| stretches(run, scale)).map(<[_]>::len).collect();
    let most = 2 * *lengths.clone().select_nth_unstable(lengths.len() / 2).1 + 2;
    let mut kept = lengths.into_iter().flat_map(|length| {
        let stride = if length > 2 * most { length.div_ceil(most) } else { 1 };
        (0..length).map(move |at| at % stride == 0)
    });
    let before = frames.len();
    frames.retain(|_| kept.next() == Some(true));
    before - frames.len()
}

#[cfg(test)]
mod tests {
    use super::*;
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
        assert_eq!(left_of([1.0; 40].into_iter()), 40);
    }
}
