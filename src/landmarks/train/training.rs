//! From gathered frames to a model: fit the settings, teach the learner, and check the result.

use std::cell::Cell;

use super::lesson::{self, Lesson};
use super::syllabus::Syllabus;
use super::{advice, fit, marking, memory, teach};
use crate::extract::Stage;
use crate::landmarks::error::{Error, require};
use crate::landmarks::map::Map;
use crate::landmarks::model::{Recipe, Settings};
use crate::landmarks::score::Calibration;
use crate::landmarks::{Config, Measures, Model};

/// How far some long work has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done, for a person to read.
    pub task: &'static str,
    /// Steps finished.
    pub done: usize,
    /// Steps in all, if that is known.
    pub total: Option<usize>,
}

/// What training gives.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Trained {
    /// The model.
    pub model: Model,
    /// Its accuracy on the validation frames, if there were any.
    pub measures: Option<Measures>,
    /// What was chosen, and what the user should know. Their wording may change.
    pub notes: Vec<String>,
}

pub(crate) struct Training {
    pub chosen: Config,
    pub stage: Stage,
    pub map: Map,
    pub lessons: Vec<Lesson>,
    pub validation: Vec<Lesson>,
    pub seed: u64,
    /// With those of earlier trainings.
    pub frames: u64,
    pub odometry: bool,
    pub notes: Vec<String>,
}

impl Training {
    pub fn run(self, progress: &dyn Fn(Progress)) -> Result<Trained, Error> {
        let Self { chosen, stage, map, lessons, validation, seed, frames, odometry, mut notes } = self;
        notes.push(advice::choices(&map, lessons.len()));
        notes.extend(advice::coverage(&map, &lessons)?);
        notes.extend(advice::mismatch(&map, &lessons));

        let fitted = match chosen.learner.fit {
            Some(false) => None,
            _ => fit::fit(&chosen, &stage, &map, (&lessons, &validation), seed, progress)?,
        };
        let config = fitted.as_ref().map_or(&chosen, |fitted| &fitted.config);
        notes.extend(advice::changes(&chosen, config));
        let stage = stage.resumed(config.extract.clone())?;
        let recipe = Recipe::new(&stage, &config.learner)?;

        let syllabus = Syllabus { map: &map, recipe: &recipe, lessons: &lessons.iter().collect::<Vec<_>>() };
        let (done, total) = (Cell::new(0), Some(syllabus.pass_length() * recipe.passes as usize));
        let tables = teach::teach(&stage, &syllabus, seed, &|trials| {
            done.set(done.get() + trials);
            progress(Progress { task: "learning", done: done.get(), total });
        })?;
        require(tables.fit(&stage.views(), map.places()), || {
            "the weights diverged; lower `learner.step`".into()
        })?;

        let usual = Calibration::usual(recipe.search, &map);
        let calibration = fitted.as_ref().map_or(usual, |fitted| fitted.calibration_for(usual));
        let nearest = lesson::nearest_to_each_place(&lessons, &map);
        let memory = memory::remember(&lessons, &nearest)?;
        let model = Model::new(
            Settings { chosen, stage, recipe, calibration, frames, odometry },
            map,
            tables,
            memory,
        );

        notes.extend(advice::look_alikes(&model, &lessons, &nearest));
        let measures = (!validation.is_empty()).then(|| marking::measure(&model, &validation));
        notes.push(advice::accuracy(model.stage().sensor(), measures, fitted.map(|fitted| fitted.measures)));
        Ok(Trained { model, measures, notes })
    }
}
