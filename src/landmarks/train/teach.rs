//! Takes the learner through a syllabus, and turns what it learned into tables.

use fastrand::Rng;
use rayon::prelude::*;

use super::syllabus::Syllabus;
use super::typical;
use crate::extract::{Extractor, Points, Stage};
use crate::landmarks::Error;
use crate::landmarks::lookup::{Baseline, Tables};
use crate::learn::{Bag, Learner, Trial};

/// Frames whose bags are held at once.
const BATCH: usize = 256;

/// `advance` is told of each batch of trials that is done.
pub(crate) fn teach(
    stage: &Stage,
    syllabus: &Syllabus,
    seed: u64,
    advance: &dyn Fn(usize),
) -> Result<Tables, Error> {
    let (learner, baseline) = trained(stage, syllabus, seed, advance)?;
    let offset = syllabus.recipe.offset() + syllabus.recipe.margin;
    Tables::from_learner(&learner, syllabus.map.places(), baseline, offset)
}

pub(crate) fn trained(
    stage: &Stage,
    syllabus: &Syllabus,
    seed: u64,
    advance: &dyn Fn(usize),
) -> Result<(Learner, Baseline), Error> {
    let (recipe, views) = (syllabus.recipe, stage.views());
    let mean = typical::mean_frame(stage, syllabus.lessons);
    let mean_bags: Vec<Bag> =
        views.iter().zip(&mean).map(|(view, mean)| bag(view, mean)).collect::<Result<_, _>>()?;
    let baseline = typical::baseline(mean, recipe, stage, syllabus.lessons);

    // The weight at which the mean frame gives the offset.
    let unit_output = Learner::new(&recipe.learner(&views, 1, 1.0))?.predict(&mean_bags)?[0].raw;
    let initial = recipe.offset() / unit_output.max(f64::MIN_POSITIVE);
    let config = recipe.learner(&views, syllabus.map.places(), initial);
    let mut learner = Learner::new(&config)?;
    if config.centre {
        learner.centre_on(&mean_bags)?;
    }

    let mut rng = Rng::with_seed(seed);
    for pass in 0..recipe.passes {
        learner.set_step(recipe.step_in(pass));
        for batch in syllabus.pass(&mut rng).chunks(BATCH) {
            let prepare = |extractor: &mut Extractor, exercise| {
                let labels = syllabus.labels(exercise);
                Ok((bags(extractor.points(&exercise.lesson.signal, exercise.viewpoint), &baseline)?, labels))
            };
            let prepared =
                batch.par_iter().with_min_len(16).map_init(|| Extractor::new(stage.clone()), prepare);
            let prepared: Vec<_> = prepared.collect::<Result<_, Error>>()?;
            // A scan that is displaced may have no wall left within reach.
            let seen = prepared.iter().filter(|(bags, _)| bags.iter().any(|bag| !bag.is_empty()));
            learner.learn_batch(&seen.map(|(bags, labels)| Trial::new(bags, labels)).collect::<Vec<_>>())?;
            advance(batch.len());
        }
    }
    Ok((learner, baseline))
}

pub(crate) fn bags(views: &[Points], baseline: &Baseline) -> Result<Vec<Bag>, Error> {
    let scaled = |(index, view): (usize, &Points)| {
        let mut bag = bag(view, view.weights())?;
        bag.set_gain(f64::from(baseline.gain(index, view)))?;
        Ok(bag)
    };
    views.iter().enumerate().map(scaled).collect()
}

fn bag(grid: &Points, weights: &[f32]) -> Result<Bag, Error> {
    let (mut bag, mut point) = (Bag::new(grid.sizes().len()), vec![0; grid.sizes().len()]);
    for (cell, &weight) in weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
        grid.locate(cell, &mut point);
        bag.push(&point, f64::from(weight))?;
    }
    Ok(bag)
}
