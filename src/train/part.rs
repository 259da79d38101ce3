//! Learns a few of a map's places, in a time that does not depend on how many it has.

use std::borrow::Borrow;

use fastrand::Rng;

use super::keep::Memory;
use super::learning;
use super::schedule::{AROUND, SCANS_PER_PLACE, Schedule};
use crate::error::{Error, require};
use crate::extract::Search;
use crate::map::{Location, Map, TrainingFrame, thinned};
use crate::model::{LearnerSettings, Settings};
use crate::tables::{Centring, Tables};

/// The most places that are learned together.
pub(crate) const PLACES: usize = 32;

/// How much work goes into learning them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Effort {
    /// The most frames from around them, and from the rest of the site.
    near: usize,
    far: usize,
    most_passes: u32,
    most_copies: usize,
}

impl Effort {
    pub const FULL: Self = Self { near: 400, far: 200, most_passes: u32::MAX, most_copies: 12 };

    /// For places that are still changing. A tracker weighs many frames together, so it needs fewer passes than
    /// the scores of a single frame do.
    pub fn draft(is_tracked: bool) -> Self {
        Self { near: 128, far: 64, most_passes: if is_tracked { 2 } else { 4 }, most_copies: 1 }
    }
}

/// The tables of some `places`, which are in order. They go with all others that have this `centring`.
pub(crate) fn tables<F: Borrow<TrainingFrame>>(
    Settings { stage, learning, .. }: &Settings,
    centring: &Centring,
    (map, memory): (&Map, &Memory<F>),
    places: &[usize],
    effort: Effort,
    seed: u64,
) -> Result<Tables, Error> {
    let mut around = places.to_vec();
    for pose in places.iter().filter_map(|&place| map.poses.get(place)) {
        around.extend(map.distances(&Location::At(*pose)).filter(|it| it.1 < AROUND).map(|it| it.0));
    }
    around.sort_unstable();
    around.dedup();
    let near = around.iter().flat_map(|&place| memory.of_place(place)).map(|kept| kept.1.borrow());
    let far = sample(memory, effort.far, seed, |place| around.binary_search(&place).is_err());

    let frames: Vec<_> = thinned(near.collect(), effort.near).into_iter().chain(far).collect();
    // A scan is shown from many poses, as often as training would show it.
    let kept: usize = around.iter().map(|&place| memory.of_place(place).len()).sum();
    let copies = (SCANS_PER_PLACE * around.len() / kept.max(1)).min(effort.most_copies).max(1);
    let learning = LearnerSettings { passes: learning.passes.min(effort.most_passes), ..learning.clone() };
    let mut schedule = Schedule::for_places(stage, (map, places.to_vec()), &learning, &frames);
    if learning.search == Search::Headings {
        schedule.examples = schedule.examples.max(copies * frames.len());
    }
    schedule.centring = Some(centring);
    let tables = learning::tables(stage, &schedule, seed, &|_| Ok(()))?;
    require(tables.are_valid_for(&stage.views(), places.len()), || learning::DIVERGED.into())?;
    Ok(tables)
}

/// At most `most` frames from all over the site, of the places that are `wanted` and of none.
pub(crate) fn sample<F: Borrow<TrainingFrame>>(
    memory: &Memory<F>,
    most: usize,
    seed: u64,
    wanted: impl Fn(usize) -> bool,
) -> Vec<&TrainingFrame> {
    let places = memory.lists.len() - 1;
    let stride = places.div_ceil(most).max(1);
    let chosen =
        (Rng::with_seed(seed).usize(..stride)..places).step_by(stride).filter(|&place| wanted(place));
    let frames = chosen.flat_map(|place| memory.of_place(place)).chain(&memory.lists[0]);
    thinned(frames.map(|kept| kept.1.borrow()).collect(), most)
}
