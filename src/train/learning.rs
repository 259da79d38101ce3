//! Runs the learner over a schedule, and turns its weights into tables. Each place is one output of the learner.

use fastrand::Rng;
use rayon::prelude::*;

use super::schedule::Schedule;
use super::warps::{Warps, dot};
use super::{mean_frame, one_place};
use crate::error::Error;
use crate::extract::{Extractor, Points, Stage, list_occupied};
use crate::learn::{Bag, Learner, Trial};
use crate::tables::{Centring, Tables};

/// Frames whose bags are held at once.
const BATCH: usize = 256;
pub(super) const DIVERGED: &str = "the weights diverged; lower `learner.step`";

/// `advance` is told the size of each batch of trials that is done, and may stop the work.
pub(super) fn tables(
    stage: &Stage,
    schedule: &Schedule,
    seed: u64,
    advance: &dyn Fn(usize) -> Result<(), Error>,
) -> Result<Tables, Error> {
    let (learner, centring) = trained(stage, schedule, seed, advance)?;
    let offset = schedule.settings.offset() + schedule.settings.margin;
    Tables::from_learner(&learner, schedule.map.places(), centring, offset)
}

pub(crate) fn trained(
    stage: &Stage,
    schedule: &Schedule,
    seed: u64,
    advance: &dyn Fn(usize) -> Result<(), Error>,
) -> Result<(Learner, Centring), Error> {
    let (settings, views) = (schedule.settings, stage.views());
    let given = schedule.centring.filter(|_| settings.centre).map(|centring| centring.means.clone());
    let mut mean = given.unwrap_or_else(|| mean_frame::weights(stage, schedule.frames));
    let is_one_place = schedule.centring.is_none()
        && one_place::is_all_there_is(schedule.map, schedule.frames.iter().copied());
    if is_one_place {
        views.iter().zip(&mut mean).for_each(|(view, mean)| one_place::blur(view, mean));
    }
    let ignores_warps = schedule.tuning.ignores_warps && settings.normalises() && !is_one_place;
    let warps = ignores_warps.then(|| Warps::of(&views, &mean));
    let centre = |(view, mean): (&Points, &Vec<f32>)| match warps {
        Some(_) => bag(view, &vec![(mean.len() as f32).recip(); mean.len()]),
        None => bag(view, mean),
    };
    let mean_bags: Vec<Bag> = views.iter().zip(&mean).map(centre).collect::<Result<_, _>>()?;
    let centring = schedule
        .centring
        .cloned()
        .unwrap_or_else(|| mean_frame::centring(mean, settings, stage, schedule.frames));

    // The weight at which the mean frame gives the offset.
    let unit_output = Learner::new(&settings.learner(&views, 1, 1.0))?.predict(&mean_bags)?[0].raw;
    let initial = settings.offset() / unit_output.max(f64::MIN_POSITIVE);
    let config = settings.learner(&views, schedule.map.places(), initial);
    let mut learner = Learner::new(&config)?;
    if config.centre {
        learner.centre_on(&mean_bags)?;
    }

    let mut rng = Rng::with_seed(seed);
    for pass in 0..settings.passes {
        learner.set_step(settings.step_in(pass));
        let simulated = schedule.simulated(&mut rng);
        for batch in schedule.pass(&simulated, &mut rng).chunks(BATCH) {
            let prepare = |extractor: &mut Extractor, example| {
                let labels = schedule.labels(example);
                Ok((
                    bags(
                        extractor.points(&example.frame.signal, example.variation),
                        &centring,
                        warps.as_ref(),
                    )?,
                    labels,
                ))
            };
            let prepared =
                batch.par_iter().with_min_len(16).map_init(|| Extractor::new(stage.clone()), prepare);
            let prepared: Vec<_> = prepared.collect::<Result<_, Error>>()?;
            // A scan that is displaced may have no wall left within reach.
            let seen = prepared.iter().filter(|(bags, _)| bags.iter().any(|bag| !bag.is_empty()));
            learner.learn_batch(&seen.map(|(bags, labels)| Trial::new(bags, labels)).collect::<Vec<_>>())?;
            advance(batch.len())?;
        }
    }
    Ok((learner, centring))
}

/// With `warps`, the bags are for a learner that is centred on an even weight in every cell.
pub(crate) fn bags(views: &[Points], centring: &Centring, warps: Option<&Warps>) -> Result<Vec<Bag>, Error> {
    if let Some(warps) = warps {
        return bags_without(warps, views, centring);
    }
    let scaled = |(index, view): (usize, &Points)| {
        let mut bag = bag(view, view.weights())?;
        bag.set_gain(f64::from(centring.gain(index, view)))?;
        Ok(bag)
    };
    views.iter().enumerate().map(scaled).collect()
}

/// A bag's weights cannot be negative. So what is left of the centred frame is scaled down until it can be added
/// to the even weight, and the bag's gain scales it up again.
fn bags_without(warps: &Warps, views: &[Points], centring: &Centring) -> Result<Vec<Bag>, Error> {
    let mut left = Vec::new();
    for (view, mean) in views.iter().zip(&centring.means) {
        left.extend(view.weights().iter().zip(mean).map(|(weight, mean)| weight - mean));
    }
    warps.remove_from(&mut left);
    let of_view = |(view, left): (&Points, &[f32])| {
        let (even, square) = ((left.len() as f32).recip(), views.len() as f32 * dot(left, left));
        let scale = even / left.iter().fold(even, |most, value| most.max(-value));
        let mut bag = bag(view, &left.iter().map(|value| even + scale * value).collect::<Vec<_>>())?;
        let has_direction = square > 1e-12 && !view.is_empty();
        bag.set_gain(if has_direction { f64::from(scale * square.sqrt()).recip() } else { 0.0 })?;
        Ok(bag)
    };
    views.iter().zip(left.chunks_exact(left.len() / views.len())).map(of_view).collect()
}

fn bag(grid: &Points, weights: &[f32]) -> Result<Bag, Error> {
    let (mut bag, mut point) = (Bag::new(grid.sizes().len()), vec![0; grid.sizes().len()]);
    let mut occupied = Vec::new();
    list_occupied(weights, &mut occupied);
    for (cell, weight) in occupied {
        grid.locate(cell, &mut point);
        bag.push(&point, f64::from(weight))?;
    }
    Ok(bag)
}
