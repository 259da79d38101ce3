//! Choosing settings and calibrating scores, on frames that the learner was not shown.

mod calibrate;
mod exam;

use calibrate::calibrate;
use exam::Exam;
use rayon::prelude::*;

use super::lesson::Lesson;
use super::syllabus::Syllabus;
use super::{Progress, marking, teach};
use crate::extract::Stage;
use crate::input::Sensor;
use crate::landmarks::map::Map;
use crate::landmarks::model::{Recipe, Settings};
use crate::landmarks::score::Calibration;
use crate::landmarks::{Config, Error, Measures, Model};

/// The share of the error that another setting must remove to replace the usual one. Frames held back
/// from the training run share its light and its line, and flatter fine settings, so there it is large.
const WORTHWHILE_ON_OWN_RUN: f64 = 0.2;
const WORTHWHILE_ON_SECOND_RUN: f64 = 0.03;

/// An error that is small enough already, as a share of the variance of nearness.
const SMALL_ERROR: f64 = 0.05;

/// What is tried, one kind of setting after another.
const CHOICES: [fn(&Config, Sensor) -> Vec<Config>; 3] = [details, shapes, steps];

pub(super) struct Fitted {
    pub config: Config,
    calibration: Calibration,
    /// The accuracy on the frames that were not shown.
    pub measures: Measures,
    error: f64,
}

impl Fitted {
    /// The exam may have had too few places to be read as the whole model is.
    pub fn calibration_for(&self, usual: Calibration) -> Calibration {
        if self.calibration.reading == usual.reading { self.calibration } else { usual }
    }
}

/// Completes `chosen`. Gives `None` if there are too few frames to hold any back.
pub(super) fn fit(
    chosen: &Config,
    stage: &Stage,
    map: &Map,
    (lessons, second_run): (&[Lesson], &[Lesson]),
    seed: u64,
    progress: &dyn Fn(Progress),
) -> Result<Option<Fitted>, Error> {
    let Some(exam) = Exam::set(map, lessons, second_run)? else { return Ok(None) };
    let worthwhile = if exam.is_second_run { WORTHWHILE_ON_SECOND_RUN } else { WORTHWHILE_ON_OWN_RUN };
    let report = |done| progress(Progress { task: "fitting", done, total: Some(1 + CHOICES.len()) });
    report(0);
    let mut best = sit(&exam, stage, chosen.clone(), seed)?;
    for (done, vary) in (1..).zip(CHOICES) {
        if !exam.is_second_run && best.error < 2.0 * SMALL_ERROR {
            break;
        }
        report(done);
        // A variant that cannot be trained, such as one past the memory budget, is just not chosen.
        let rivals = vary(&best.config, stage.sensor())
            .into_par_iter()
            .filter_map(|config| sit(&exam, stage, config, seed).ok());
        let rival = rivals.collect::<Vec<_>>().into_iter().min_by(|a, b| a.error.total_cmp(&b.error));
        let wins =
            |rival: &Fitted| rival.error + SMALL_ERROR < (1.0 - worthwhile) * (best.error + SMALL_ERROR);
        best = rival.filter(wins).unwrap_or(best);
    }
    Ok(Some(best))
}

/// Trains under one config, and marks the result.
fn sit(exam: &Exam, stage: &Stage, config: Config, seed: u64) -> Result<Fitted, Error> {
    let stage = stage.resumed(config.extract.clone())?;
    let recipe = Recipe::new(&stage, &config.learner)?;
    let syllabus = Syllabus { map: &exam.map, recipe: &recipe, lessons: &exam.shown };
    let tables = teach::teach(&stage, &syllabus, seed, &|_| ())?;
    let (sensor, calibration) = (stage.sensor(), Calibration::usual(recipe.search, &exam.map));
    let settings =
        Settings { chosen: Config::default(), stage, recipe, calibration, frames: 0, odometry: false };
    let model = Model::new(settings, exam.map.clone(), tables, Vec::new());
    let evidence = marking::evidence(&model, &exam.asked);
    let calibration = calibrate(exam, &evidence, calibration, sensor);
    let measures = marking::mark(&model, calibration, &exam.asked, evidence);
    let error = 1.0 - measures.skill.unwrap_or(0.0);
    Ok(Fitted { config, calibration, measures, error })
}

/// Copies of `config` with each of these values for a setting that the user left open.
fn variants<T>(
    config: &Config,
    setting: fn(&mut Config) -> &mut Option<T>,
    values: impl IntoIterator<Item = T>,
) -> Vec<Config> {
    let with = |value: T| {
        let mut config = config.clone();
        setting(&mut config).replace(value).is_none().then_some(config)
    };
    values.into_iter().filter_map(with).collect()
}

/// The finest keep a place's tables under 32 kB.
fn details(config: &Config, sensor: Sensor) -> Vec<Config> {
    variants(
        config,
        |config| &mut config.extract.detail,
        [0.5, if sensor == Sensor::Laser { 1.5 } else { 2.0 }],
    )
}

fn shapes(config: &Config, sensor: Sensor) -> Vec<Config> {
    let others = match sensor {
        Sensor::Camera => vec![vec![0, 0, 0], vec![1, 2, 1]],
        Sensor::Sonar => vec![vec![0, 0], vec![2, 1], vec![8, 1]],
        Sensor::Laser => vec![vec![1, 1, 0]],
    };
    variants(config, |config| &mut config.learner.shapes, [others])
}

fn steps(config: &Config, _: Sensor) -> Vec<Config> {
    variants(config, |config| &mut config.learner.step, [0.2, 1.0])
}
