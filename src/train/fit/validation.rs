//! A small part of the training job, split into frames to train on and frames to measure on.

use std::borrow::Cow;

use crate::map::{HORIZON, Map, TrainingFrame, stretches, thinned};
use crate::score::Estimate;

/// The size of a validation, which keeps fitting quick however large the job.
const MOST_PLACES: usize = 128;
const MOST_TRAINING: usize = 600;
const FEWEST_FRAMES: usize = 12;

/// One stretch in this many is held out.
const HELD_OUT: usize = 3;

pub(super) struct ValidationSplit<'a> {
    /// Every place is a landmark here, so that even a model of one landmark has enough to be measured on.
    pub map: Map,
    pub training: Vec<&'a TrainingFrame>,
    pub held_out: Vec<&'a TrainingFrame>,
    /// Whether `held_out` comes from the user's second run.
    pub is_second_run: bool,
}

impl<'a> ValidationSplit<'a> {
    /// `None` if there are too few frames.
    pub fn new(map: &Map, frames: &'a [TrainingFrame], second_run: &'a [TrainingFrame]) -> Option<Self> {
        let (part, frames) = first_part(map, frames);
        let is_near =
            |map: &Map, frame: &TrainingFrame| map.distances(&frame.location).any(|(_, apart)| apart < 0.5);
        let (training, held_out): (Vec<_>, Vec<_>) = if second_run.is_empty() {
            hold_out(&part, frames)
        } else {
            let belongs = |frame: &&TrainingFrame| is_near(&part, frame) || !is_near(map, frame);
            (frames.iter().collect(), second_run.iter().filter(belongs).collect())
        };
        let (training, held_out) =
            (thinned(training, MOST_TRAINING), thinned(held_out, MOST_TRAINING / HELD_OUT));
        let near = |frames: &[&TrainingFrame]| frames.iter().filter(|frame| is_near(&part, frame)).count();
        let is_enough =
            training.len() + held_out.len() >= FEWEST_FRAMES && near(&training) >= 2 && near(&held_out) >= 2;
        is_enough.then(|| Self {
            map: part.into_owned(),
            training,
            held_out,
            is_second_run: !second_run.is_empty(),
        })
    }

    /// A frame's estimate with the raw scores of the places around it set to the median, which stands for a frame
    /// from a place never seen. `None` if too few places would be left.
    pub fn as_unseen(&self, frame: &TrainingFrame, estimate: &Estimate) -> Option<Estimate> {
        let around =
            Vec::from_iter(self.map.distances(&frame.location).filter(|(_, apart)| *apart < HORIZON));
        let (mut unseen, mut sorted) = (estimate.clone(), estimate.lookup.raws.clone());
        (2 * around.len() < sorted.len()).then(|| {
            let median = *sorted.select_nth_unstable_by(self.map.places() / 2, f32::total_cmp).1;
            for (place, _) in around {
                unseen.lookup.raws[place] = median;
                unseen.lookup.agreements.get_mut(place).into_iter().for_each(|it| *it = 0.0);
            }
            unseen
        })
    }
}

/// The start of the runs, up to [`MOST_PLACES`], and a map of the places on it. Labelled runs are taken whole.
fn first_part<'m, 'l>(map: &'m Map, frames: &'l [TrainingFrame]) -> (Cow<'m, Map>, &'l [TrainingFrame]) {
    if map.poses.is_empty() {
        return (Cow::Borrowed(map), if map.places() > 4 * MOST_PLACES { &[] } else { frames });
    }
    let (mut places, mut length) = (Vec::new(), 0);
    while length < frames.len() && places.len() < MOST_PLACES {
        let near = map.distances(&frames[length].location).filter(|(_, apart)| *apart <= 0.5);
        places.extend(near.map(|(place, _)| place));
        places.sort_unstable();
        places.dedup();
        length += 1;
    }
    (Cow::Owned(map.part(places)), &frames[..length])
}

fn hold_out<'a>(map: &Map, frames: &'a [TrainingFrame]) -> (Vec<&'a TrainingFrame>, Vec<&'a TrainingFrame>) {
    let mut parts: (Vec<&TrainingFrame>, Vec<&TrainingFrame>) = Default::default();
    for (at, stretch) in stretches(frames, map.layout.scale).enumerate() {
        if at % HELD_OUT == 1 { &mut parts.1 } else { &mut parts.0 }.extend(stretch);
    }
    // A robot that stood at a few spots, far apart, has places that only one stretch saw. Its frames are split instead.
    let is_seen = |frame: &&&TrainingFrame| {
        let near = |pose| {
            parts
                .0
                .iter()
                .filter_map(|it| it.location.pose())
                .any(|it| map.layout.scale.apart(it, pose) < 0.75)
        };
        frame.location.pose().is_none_or(near)
    };
    let sample = thinned(parts.1.clone(), 50);
    if 2 * sample.iter().filter(is_seen).count() >= sample.len() {
        return parts;
    }
    let every = |held: bool| {
        frames.iter().zip(0..).filter(|(_, at)| (at % HELD_OUT == 1) == held).map(|it| it.0).collect()
    };
    (every(false), every(true))
}
