//! A small part of the training job, with frames kept back to ask about.

use std::borrow::Cow;

use crate::input::Landmark;
use crate::landmarks::Error;
use crate::landmarks::map::{Map, Plan};
use crate::landmarks::train::lesson::{Lesson, stretches};

/// The size of an exam, which keeps fitting quick however large the job.
const MOST_PLACES: usize = 128;
const MOST_SHOWN: usize = 600;
const MOST_ASKED: usize = 200;
const FEWEST_FRAMES: usize = 12;

/// One stretch in this many is held back.
const HELD_BACK: usize = 3;

pub(super) struct Exam<'a> {
    /// Every place is a landmark here, so that even a model of one landmark has much to be marked on.
    pub map: Map,
    pub shown: Vec<&'a Lesson>,
    pub asked: Vec<&'a Lesson>,
    pub is_second_run: bool,
}

impl<'a> Exam<'a> {
    pub fn set(map: &Map, lessons: &'a [Lesson], second_run: &'a [Lesson]) -> Result<Option<Self>, Error> {
        let (part, lessons) = first_part(map, lessons)?;
        let is_near =
            |map: &Map, lesson: &Lesson| map.distances(&lesson.whereabouts).any(|(_, apart)| apart < 0.5);
        let (shown, asked): (Vec<_>, Vec<_>) = if second_run.is_empty() {
            hold_back(&part, lessons)
        } else {
            let belongs = |lesson: &&Lesson| is_near(&part, lesson) || !is_near(map, lesson);
            (lessons.iter().collect(), second_run.iter().filter(belongs).collect())
        };
        let (shown, asked) = (thinned(shown, MOST_SHOWN), thinned(asked, MOST_ASKED));
        let near = |lessons: &[&Lesson]| lessons.iter().filter(|lesson| is_near(&part, lesson)).count();
        let is_fair = shown.len() + asked.len() >= FEWEST_FRAMES && near(&shown) >= 2 && near(&asked) >= 2;
        Ok(is_fair.then(|| Self {
            map: part.into_owned(),
            shown,
            asked,
            is_second_run: !second_run.is_empty(),
        }))
    }
}

/// The start of the runs, up to [`MOST_PLACES`], and a map of the places on it. Labelled runs are taken whole.
fn first_part<'m, 'l>(map: &'m Map, lessons: &'l [Lesson]) -> Result<(Cow<'m, Map>, &'l [Lesson]), Error> {
    if map.poses.is_empty() {
        return Ok((Cow::Borrowed(map), if map.places() > 4 * MOST_PLACES { &[] } else { lessons }));
    }
    let (mut places, mut length) = (Vec::new(), 0);
    while length < lessons.len() && places.len() < MOST_PLACES {
        let near = map.distances(&lessons[length].whereabouts).filter(|(_, apart)| *apart <= 0.5);
        places.extend(near.map(|(place, _)| place));
        places.sort_unstable();
        places.dedup();
        length += 1;
    }
    let landmarks = places.iter().map(|&place| Landmark::new(place.to_string(), map.poses[place])).collect();
    let Plan { basis, scale, has_headings, .. } = map.plan;
    let plan = Plan {
        basis,
        scale,
        has_headings,
        every: None,
        landmarks,
        waypoints: Vec::new(),
        tracks: Vec::new(),
    };
    Ok((Cow::Owned(Map::new(plan)?), &lessons[..length]))
}

fn hold_back<'a>(map: &Map, lessons: &'a [Lesson]) -> (Vec<&'a Lesson>, Vec<&'a Lesson>) {
    let mut parts: (Vec<&Lesson>, Vec<&Lesson>) = Default::default();
    for (at, stretch) in stretches(lessons, map.plan.scale).enumerate() {
        if at % HELD_BACK == 1 { &mut parts.1 } else { &mut parts.0 }.extend(stretch);
    }
    // A robot that stood at a few spots, far apart, has places that only one stretch saw. Its frames are split instead.
    let is_seen = |asked: &&&Lesson| {
        let near = |pose| {
            parts
                .0
                .iter()
                .filter_map(|it| it.whereabouts.pose())
                .any(|it| map.plan.scale.apart(it, pose) < 0.75)
        };
        asked.whereabouts.pose().is_none_or(near)
    };
    let sample = thinned(parts.1.clone(), 50);
    if 2 * sample.iter().filter(is_seen).count() >= sample.len() {
        return parts;
    }
    let every = |held: bool| {
        lessons.iter().zip(0..).filter(|(_, at)| (at % HELD_BACK == 1) == held).map(|it| it.0).collect()
    };
    (every(false), every(true))
}

fn thinned(lessons: Vec<&Lesson>, most: usize) -> Vec<&Lesson> {
    let count = lessons.len().min(most);
    (0..count).map(|at| lessons[at * lessons.len() / count]).collect()
}
