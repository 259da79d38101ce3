//! Runs the learner over a schedule, and turns its weights into tables. Each place is one output of the learner.

use fastrand::Rng;
use rayon::prelude::*;

use super::mean_frame;
use super::schedule::Schedule;
use crate::extract::{Extractor, Points, Stage, list_occupied};
use crate::landmarks::Error;
use crate::landmarks::lookup::{Centring, Tables};
use crate::learn::{Bag, Learner, Trial};

/// Frames whose bags are held at once.
const BATCH: usize = 256;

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
    let mean = mean_frame::weights(stage, schedule.frames);
    let mean_bags: Vec<Bag> =
        views.iter().zip(&mean).map(|(view, mean)| bag(view, mean)).collect::<Result<_, _>>()?;
    let centring = mean_frame::centring(mean, settings, stage, schedule.frames);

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
        for batch in schedule.pass(&mut rng).chunks(BATCH) {
            let prepare = |extractor: &mut Extractor, example| {
                let labels = schedule.labels(example);
                Ok((bags(extractor.points(&example.frame.signal, example.variation), &centring)?, labels))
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

pub(crate) fn bags(views: &[Points], centring: &Centring) -> Result<Vec<Bag>, Error> {
    let scaled = |(index, view): (usize, &Points)| {
        let mut bag = bag(view, view.weights())?;
        bag.set_gain(f64::from(centring.gain(index, view)))?;
        Ok(bag)
    };
    views.iter().enumerate().map(scaled).collect()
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
