//! Chooses each place's keyframes, and learns the weights of their boxes.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::boxes::{BOXES, Bag, Boxes, Keyframe, Patches, Whitening};
use crate::error::Error;
use crate::extract::camera::Camera;
use crate::extract::{Rule, Search};
use crate::learn::{self, Algorithm, Learner, Step, View};
use crate::map::{Basis, Map, NEARLY, SPACING, TrainingFrame, thinned};
use crate::model::{BoxUse, Settings};

/// The most keyframes of a place. With its tables it then takes 19 kB.
pub(crate) const KEYFRAMES: usize = 3;
/// The most frames that a place's boxes learn from: those near it, and those from all over the site.
const TRIALS: usize = 8;
/// So many places in a row share the bags of their frames.
const TOGETHER: usize = 14;

/// With no keyframes yet. `None` if these settings have no use for any.
pub(crate) fn start(
    Settings { stage, learning, chosen, .. }: &Settings,
    basis: Basis,
    frames: &[&TrainingFrame],
) -> Option<Boxes> {
    let suits = matches!(learning.search, Search::Shifts { .. })
        && stage.config().rule == Rule::Tuned
        && stage.fine_grid().is_none()
        && basis != Basis::Labels
        && chosen.learner.boxes != Some(BoxUse::None);
    let sample = thinned(frames.to_vec(), 128).into_iter().map(|it| &it.signal);
    Some(Boxes::new(Arc::new(Whitening::of(stage.camera().filter(|_| suits)?, sample))))
}

/// Gives keyframes to the places that are `wanted`, and keeps those of the others.
pub(crate) fn learn(
    mut boxes: Boxes,
    Settings { stage, chosen, .. }: &Settings,
    (map, frames): (&Map, &[&TrainingFrame]),
    wanted: impl Fn(usize) -> bool + Sync,
) -> Result<Boxes, Error> {
    let Some(camera) = stage.camera() else { return Ok(boxes) };
    let [mut own, mut near] = [(); 2].map(|()| vec![Vec::new(); map.places()]);
    for &frame in frames {
        let least = map.nearest(&frame.location).map_or(0.0, |it| it.1);
        for (place, apart) in map.distances(&frame.location).filter(|it| it.1 < 1.0) {
            near[place].push(frame);
            // One that is halfway between two places serves both.
            own[place].extend((apart <= least.max(SPACING / 2.0 / NEARLY)).then_some(frame));
        }
    }
    let (whitening, usage) = (&*boxes.whitening, chosen.learner.boxes.unwrap_or(BoxUse::Learned));
    let trials = if usage == BoxUse::Learned { TRIALS } else { 0 };
    let (far, mut site) = (thinned(frames.to_vec(), trials), Bags::new(camera, whitening));
    site.add(&far);
    let of_place = |place: usize, bags: &mut Bags| {
        let (own, near) = (thinned(own[place].clone(), KEYFRAMES), thinned(near[place].clone(), trials));
        bags.add(&[&own[..], &near].concat());
        let keyframe = |frame: &TrainingFrame| {
            let mut keyframe = Keyframe::of(bags.of(frame));
            let nearness = |other: &TrainingFrame| {
                let poses = frame.location.pose().zip(other.location.pose());
                poses.map_or(0.0, |(a, b)| (1.0 - map.layout.scale.apart(a, b)).max(0.0))
            };
            let trials = far.iter().zip(&near).flat_map(|(&a, &b)| [(a, site.of(a)), (b, bags.of(b))]);
            let trials = trials.filter(|it| !std::ptr::eq(it.0, frame));
            match usage {
                BoxUse::Learned => weigh(&mut keyframe, trials.map(|(other, bag)| (bag, nearness(other))))?,
                BoxUse::Rigid => keyframe.set_weights(|at| f32::from(at < BOXES)),
                BoxUse::Equal | BoxUse::None => keyframe.set_weights(|_| 1.0),
            }
            Ok(keyframe)
        };
        own.into_iter().map(keyframe).collect::<Result<_, Error>>()
    };
    boxes.keyframes.resize_with(map.places(), Arc::default);
    boxes.keyframes.par_chunks_mut(TOGETHER).enumerate().try_for_each(|(chunk, keyframes)| {
        let mut bags = Bags::new(camera, whitening);
        let mut places = (chunk * TOGETHER..).zip(keyframes).filter(|it| wanted(it.0));
        places.try_for_each(|(place, keyframes)| of_place(place, &mut bags).map(|it| *keyframes = it))
    })?;
    Ok(boxes)
}

/// The bags of some frames, by their addresses.
struct Bags<'a> {
    camera: &'a Camera,
    whitening: &'a Whitening,
    patches: Patches,
    made: FxHashMap<usize, Bag>,
}

impl<'a> Bags<'a> {
    fn new(camera: &'a Camera, whitening: &'a Whitening) -> Self {
        Self { camera, whitening, patches: Patches::default(), made: FxHashMap::default() }
    }

    fn add(&mut self, frames: &[&TrainingFrame]) {
        for &frame in frames {
            let bag = || self.patches.bag(self.camera, self.whitening, &frame.signal);
            self.made.entry(std::ptr::from_ref(frame).addr()).or_insert_with(bag);
        }
    }

    fn of(&self, frame: &TrainingFrame) -> &Bag {
        &self.made[&std::ptr::from_ref(frame).addr()]
    }
}

/// Moves the weights by one pass of the exponentiated update over bags and their nearness. The steps are short, since the trials share the
/// keyframe's light, and a later run will not.
fn weigh<'a>(keyframe: &mut Keyframe, trials: impl Iterator<Item = (&'a Bag, f64)>) -> Result<(), Error> {
    let mut config = learn::Config::new(vec![View::new(vec![2, BOXES as u64], vec![vec![0, 0]])]);
    (config.algorithm, config.step) = (Algorithm::Eg, Step::Normalised(0.02));
    let mut learner = Learner::new(&config)?;
    for (bag, nearness) in trials {
        let (mut memberships, mut total) = (learn::Bag::new(2), 0.0);
        for (at, matched) in (1..).zip(keyframe.matched(bag)) {
            for (size, membership) in (1_u32..).zip(matched.amounts.map(f64::from)).filter(|it| it.1 > 0.0) {
                memberships.push(&[size, at], membership)?;
                total += membership;
            }
        }
        memberships.set_gain(total * (2 * BOXES) as f64)?;
        learner.learn(&[memberships], &[(0, nearness)])?;
    }
    let mut weights = [0.0; 2 * BOXES];
    for it in learner.heaviest(0, 2 * BOXES)? {
        let at = (it.centre[0] as usize - 1) * BOXES + it.centre[1] as usize - 1;
        weights[at] = keyframe.weight(at) * it.weight as f32;
    }
    keyframe.set_weights(|at| weights[at]);
    Ok(())
}
