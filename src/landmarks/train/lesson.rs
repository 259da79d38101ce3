//! A training frame, and ways to pick among many.

use serde::{Deserialize, Serialize};

use crate::extract::Signal;
use crate::landmarks::map::{Map, Scale, Whereabouts};

/// Radii. Just under a quarter, so that frames a quarter apart are not split by rounding.
const STRETCH: f64 = 0.24;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lesson {
    pub signal: Signal,
    pub whereabouts: Whereabouts,
    /// Lessons of one run are in the order that they were recorded.
    pub run: u32,
}

/// Cuts the lessons wherever the robot has gone a quarter of a radius. Without poses, each stands alone.
pub(crate) fn stretches(mut rest: &[Lesson], scale: Scale) -> impl Iterator<Item = &[Lesson]> {
    std::iter::from_fn(move || {
        let (first, others) = rest.split_first()?;
        let is_close = |other: &&Lesson| {
            let poses = first.whereabouts.pose().zip(other.whereabouts.pose());
            poses.is_some_and(|(start, pose)| scale.apart(start, pose) < STRETCH)
        };
        rest.split_off(..1 + others.iter().take_while(is_close).count())
    })
}

/// For each place, the index of the lesson that is nearest to it, if any is near.
pub(crate) fn nearest_to_each_place(lessons: &[Lesson], map: &Map) -> Vec<Option<usize>> {
    let mut nearest = vec![(1.0, None); map.places()];
    for (at, lesson) in lessons.iter().enumerate() {
        for (place, apart) in map.distances(&lesson.whereabouts) {
            if apart < nearest[place].0 {
                nearest[place] = (apart, Some(at));
            }
        }
    }
    nearest.into_iter().map(|(_, at)| at).collect()
}
