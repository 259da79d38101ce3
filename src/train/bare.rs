//! The learner with a weight for each box. EGU needs it, as its steps do not add up in a table.

use super::pupil::{Lesson, Pupil};
use crate::error::Error;
use crate::extract::{Points, list_occupied};
use crate::learn::{Bag, Config, Learner, Step, Trial};
use crate::model::LearnerSettings;
use crate::tables::Centring;

#[derive(Debug)]
pub(super) struct Bare<'a> {
    pub learner: Learner,
    config: Config,
    centring: &'a Centring,
}

impl<'a> Bare<'a> {
    /// It starts with the weight at which the `mean` frame gives the offset.
    pub fn new(
        settings: &LearnerSettings,
        views: &[Points],
        centring: &'a Centring,
        mean: &[Vec<f32>],
    ) -> Result<Self, Error> {
        let mean: Vec<Bag> =
            views.iter().zip(mean).map(|(view, mean)| bag(view, mean)).collect::<Result<_, _>>()?;
        let learner = Learner::new(&settings.learner(views, 1, 1.0))?;
        let initial = settings.offset() / learner.predict(&mean)?[0].raw.max(f64::MIN_POSITIVE);
        Ok(Self { learner, config: settings.learner(views, 1, initial), centring })
    }
}

impl Pupil for Bare<'_> {
    type Input = Vec<Bag>;
    type Scratch = ();

    fn start(&mut self, places: usize) -> Result<(), Error> {
        self.config.outputs = places;
        self.learner = Learner::new(&self.config)?;
        Ok(())
    }

    fn input(&self, views: &[Points], (): &mut ()) -> Result<Vec<Bag>, Error> {
        let scaled = |(index, view): (usize, &Points)| {
            let mut bag = bag(view, view.weights())?;
            bag.set_gain(f64::from(self.centring.gain(index, view)))?;
            Ok(bag)
        };
        views.iter().enumerate().map(scaled).collect()
    }

    fn learn(&mut self, step: f64, lessons: &[Lesson<Vec<Bag>>]) -> Result<(), Error> {
        self.learner.set_step(Step::Normalised(step));
        let trials = Vec::from_iter(lessons.iter().map(|it| Trial::new(&it.input, &it.labels)));
        Ok(self.learner.learn_batch(&trials).map(drop)?)
    }

    fn table(&self, place: usize, view: usize) -> Result<Vec<f64>, Error> {
        Ok(self.learner.table(place, view)?)
    }
}

pub(super) fn bag(grid: &Points, weights: &[f32]) -> Result<Bag, Error> {
    let (mut bag, mut point) = (Bag::new(grid.sizes().len()), vec![0; grid.sizes().len()]);
    let mut occupied = Vec::new();
    list_occupied(weights, &mut occupied);
    for (cell, weight) in occupied {
        grid.locate(cell, &mut point);
        bag.push(&point, f64::from(weight))?;
    }
    Ok(bag)
}
