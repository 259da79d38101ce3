//! A training frame, and ways to pick among many.

use serde::{Deserialize, Serialize};

use super::nearness::Scale;
use super::places::Map;
use super::truth::Location;
use crate::extract::Signal;

/// The length of a stretch, in radii. It is just under a quarter, so that frames a quarter apart are not split by rounding.
const STRETCH: f64 = 0.24;

/// A frame at its working size, with where it was taken.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct TrainingFrame {
    pub signal: Signal,
    pub location: Location,
    /// Frames of one run are in the order that they were recorded.
    pub run: u32,
}

/// Cuts the frames wherever the robot has gone a quarter of a radius. Without poses, each stands alone.
pub(crate) fn stretches(mut rest: &[TrainingFrame], scale: Scale) -> impl Iterator<Item = &[TrainingFrame]> {
    std::iter::from_fn(move || {
        let (first, others) = rest.split_first()?;
        let is_close = |other: &&TrainingFrame| {
            let poses = first.location.pose().zip(other.location.pose());
            poses.is_some_and(|(start, pose)| scale.apart(start, pose) < STRETCH)
        };
        rest.split_off(..1 + others.iter().take_while(is_close).count())
    })
}

/// For each place, the index of the frame that is nearest to it, if any is near.
pub(crate) fn nearest_to_each_place(frames: &[TrainingFrame], map: &Map) -> Vec<Option<usize>> {
    let mut nearest = vec![(1.0, None); map.places()];
    for (at, frame) in frames.iter().enumerate() {
        for (place, apart) in map.distances(&frame.location) {
            if apart < nearest[place].0 {
                nearest[place] = (apart, Some(at));
            }
        }
    }
    nearest.into_iter().map(|(_, at)| at).collect()
}

/// At most `most` of the frames, evenly spread over them.
pub(crate) fn thinned(frames: Vec<&TrainingFrame>, most: usize) -> Vec<&TrainingFrame> {
    let count = frames.len().min(most);
    (0..count).map(|at| frames[at * frames.len() / count]).collect()
}
