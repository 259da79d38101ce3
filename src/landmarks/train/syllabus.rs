//! Which frames the learner sees, in what order, from where, and with what labels.

use std::f64::consts::PI;

use fastrand::Rng;

use super::lesson::Lesson;
use crate::extract::Viewpoint;
use crate::input::Pose;
use crate::landmarks::lookup::Search;
use crate::landmarks::map::{Map, Whereabouts};
use crate::landmarks::model::Recipe;
use crate::learn::GROUP;

/// A scan model sees this many displaced scans for each place in a pass.
const SCANS_PER_PLACE: usize = 30;
/// How far a scan is displaced, in radii.
const DISPLACEMENT: f64 = 0.3;
/// How far off north a scan is shown: half of the angle between the headings that scoring tries, and a little more.
const JITTER: f64 = 0.15;
/// The share of scans shown at a wrong heading, which teaches the tables to answer only at the right one.
const WRONG_HEADINGS: f64 = 0.3;
/// The error in heading, in radians, at which a scan's label falls to 0.
const HEADING_TOLERANCE: f64 = 0.5;

/// The learner holds places in groups of [`GROUP`], and teaching one costs as much as teaching its group.
/// Up to this many groups, every frame teaches them all. Beyond, it teaches those near it and a sample
/// of the rest, so that the time to train grows with the frames and not with frames times places.
const ALL_GROUPS: usize = 32;
const SAMPLED_GROUPS: usize = 12;

/// One trial, before its points are extracted.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Exercise<'a> {
    pub lesson: &'a Lesson,
    pub viewpoint: Viewpoint,
    /// Radians by which the scan is shown off north.
    off_north: f64,
    seed: u64,
}

pub(crate) struct Syllabus<'a> {
    pub map: &'a Map,
    pub recipe: &'a Recipe,
    pub lessons: &'a [&'a Lesson],
}

impl<'a> Syllabus<'a> {
    pub fn pass_length(&self) -> usize {
        match self.recipe.search {
            Search::Headings => self.lessons.len().max(SCANS_PER_PLACE * self.map.places()).max(500),
            Search::Fixed | Search::Shifts => self.lessons.len(),
        }
    }

    /// One shuffled pass over the lessons.
    pub fn pass(&self, rng: &mut Rng) -> Vec<Exercise<'a>> {
        let mut order = self.lessons.to_vec();
        rng.shuffle(&mut order);
        let mut pass: Vec<_> =
            order.iter().cycle().take(self.pass_length()).map(|lesson| self.exercise(lesson, rng)).collect();
        rng.shuffle(&mut pass);
        pass
    }

    /// A scan can be redrawn as it would look from a nearby pose, which gives exact new labels.
    fn exercise(&self, lesson: &'a Lesson, rng: &mut Rng) -> Exercise<'a> {
        let seed = rng.u64(..);
        if self.recipe.search != Search::Headings {
            return Exercise { lesson, viewpoint: Viewpoint::default(), off_north: 0.0, seed };
        }
        let heading = lesson.whereabouts.pose().and_then(|pose| pose.heading);
        let widest = if rng.f64() < WRONG_HEADINGS { PI } else { JITTER };
        let farthest = if heading.is_some() { DISPLACEMENT * self.map.plan.scale.radius } else { 0.0 };
        let [off_north, ahead, left] =
            [widest, farthest, farthest].map(|most| most * (2.0 * rng.f64() - 1.0));
        let viewpoint = Viewpoint { ahead, left, turn: off_north - heading.unwrap_or(0.0) };
        Exercise { lesson, viewpoint, off_north, seed }
    }

    /// The places that an exercise teaches, with their targets.
    pub fn labels(&self, exercise: &Exercise) -> Vec<(usize, f64)> {
        let floor = -self.recipe.margin;
        let near = self.distances(exercise);
        let mut groups: Vec<usize> = near.iter().map(|(place, _)| place / GROUP).collect();
        let count = self.map.places().div_ceil(GROUP);
        let first = Rng::with_seed(exercise.seed).usize(..count);
        let far = if count <= ALL_GROUPS { count } else { SAMPLED_GROUPS };
        groups.extend((0..far).map(|at| (first + at * count / far) % count));
        groups.sort_unstable();
        groups.dedup();

        let places =
            groups.into_iter().flat_map(|group| group * GROUP..self.map.places().min((group + 1) * GROUP));
        let label = |place: usize| match near.binary_search_by_key(&place, |&(place, _)| place) {
            Ok(at) => near[at].1.map(|apart| (place, (1.0 - apart).max(floor))),
            Err(_) => Some((place, floor)),
        };
        places.filter_map(label).collect()
    }

    /// The places whose target is above the floor, in order, with their distance in radii. A place with
    /// no distance learns nothing from the exercise.
    fn distances(&self, exercise: &Exercise) -> Vec<(usize, Option<f64>)> {
        let (map, whereabouts) = (self.map, &exercise.lesson.whereabouts);
        let askew = exercise.off_north / HEADING_TOLERANCE;
        let mut near: Vec<_> = match (self.recipe.search, whereabouts) {
            (Search::Headings, Whereabouts::At(pose)) => {
                let from = displaced(pose, exercise.viewpoint);
                let distance = |place: usize| {
                    let there = &map.poses[place];
                    let apart = (from.distance(there) / map.plan.scale.radius).hypot(askew);
                    // Facing away, the robot is at the place but sees other walls: neither for it nor against it.
                    let faces_it = map.plan.scale.turned(pose.heading, there.heading) < 1.0;
                    (apart < 1.0 + self.recipe.margin).then_some((place, faces_it.then_some(apart)))
                };
                map.around(&from).filter_map(distance).collect()
            }
            _ => {
                let within =
                    map.distances(whereabouts).filter(|(_, apart)| *apart < 1.0 + self.recipe.margin);
                within.map(|(place, apart)| (place, Some(apart.hypot(askew)))).collect()
            }
        };
        near.sort_unstable_by_key(|&(place, _)| place);
        near
    }
}

fn displaced(pose: &Pose, Viewpoint { ahead, left, .. }: Viewpoint) -> Pose {
    let ((sin, cos), [x, y, z]) = (pose.heading.unwrap_or(0.0).sin_cos(), pose.position);
    Pose::at(x + ahead * cos - left * sin, y + ahead * sin + left * cos, z)
}
