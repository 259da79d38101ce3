//! Chooses settings and calibrates scores, by training small models and measuring them on held-out frames.

mod calibrate;
mod validation;
mod verify;

use rayon::prelude::*;

use super::progress::{CancelFlag, Monitor};
use super::schedule::Schedule;
use super::{boxes, learning, measure};
use crate::error::Error;
use crate::eval::Measures;
use crate::extract::{Alternatives, Search, Stage};
use crate::map::{Map, TrainingFrame};
use crate::model::{BoxUse, Calibration, Config, Model, Settings, Weights};
use crate::tables::Scope;
use crate::verifier::{Case, Outcomes};
use validation::ValidationSplit;

/// The share of the error that another setting must remove to replace the default. Frames held out of the training
/// run have the same light and follow the same path, which favours fine settings, so there the share is large.
const WORTHWHILE_ON_OWN_RUN: f64 = 0.2;
const WORTHWHILE_ON_SECOND_RUN: f64 = 0.03;

/// Errors are shares of the variance of nearness. Below this one, no other setting is tried on the training run.
const GOOD_ENOUGH: f64 = 0.1;
/// Added to both errors when they are compared, so that a small gain on a small error does not count.
const ERROR_SLACK: f64 = 0.05;

/// What is tried, one kind of setting after another.
const CHOICES: [fn(&Config, &Alternatives) -> Vec<Config>; 3] = [details, shapes, steps];

pub(super) struct Fitted {
    pub config: Config,
    calibration: Calibration,
    is_calibrated: bool,
    /// The accuracy on the held-out frames.
    pub measures: Measures,
    error: f64,
    /// How the held-out frames were located, and what the verifier made of that.
    cases: Vec<Case>,
    verified: (Option<Vec<f64>>, Option<Outcomes>),
}

impl Fitted {
    /// The small model may have had too few places for the whole model's mode.
    pub fn calibration_for(&self, default: Calibration, places: usize) -> Calibration {
        // A threshold that was not fitted follows the size of the whole map.
        if self.calibration.mode == default.mode && self.is_calibrated {
            default.with(self.calibration, places)
        } else {
            default
        }
    }

    /// The verifier's weights at this site, and what to expect of them.
    pub fn verified_for(&self, default: Calibration) -> (Option<Vec<f64>>, Option<Outcomes>) {
        if self.calibration.mode == default.mode { self.verified.clone() } else { (None, None) }
    }
}

/// What the verifier of a model without walls is fitted to.
pub(super) fn cases(
    model: &Model,
    frames: &[TrainingFrame],
    second_run: &[TrainingFrame],
) -> Result<Vec<Case>, Error> {
    let Some(split) = ValidationSplit::new(&model.parts.map, frames, second_run) else {
        return Ok(Vec::new());
    };
    Ok(try_config(&split, model.stage(), model.config(), 0, &CancelFlag::default())?.cases)
}

/// Completes `chosen`. Gives `None` if there are too few frames to hold any back.
pub(super) fn fit(
    chosen: &Config,
    stage: &Stage,
    map: &Map,
    (frames, second_run): (&[TrainingFrame], &[TrainingFrame]),
    seed: u64,
    monitor: &Monitor,
) -> Result<Option<Fitted>, Error> {
    let Some(split) = ValidationSplit::new(map, frames, second_run) else { return Ok(None) };
    let worthwhile = if split.is_second_run { WORTHWHILE_ON_SECOND_RUN } else { WORTHWHILE_ON_OWN_RUN };
    let (report, cancel) = (|done| monitor.reached("fitting", done, 1 + CHOICES.len()), monitor.cancel);
    report(0)?;
    let mut best = try_config(&split, stage, chosen.clone(), seed, cancel)?;
    // Where scoring searches for an alignment, the training run cannot tell the settings apart.
    let can_choose = split.is_second_run || stage.tuning().search == Search::Fixed;
    let Some(alternatives) = stage.tuning().alternatives.filter(|_| can_choose) else {
        return Ok(Some(best));
    };
    for (done, vary) in (1..).zip(CHOICES) {
        if !split.is_second_run && best.error < GOOD_ENOUGH {
            break;
        }
        report(done)?;
        // A variant that cannot be trained, such as one past the memory budget, is just not chosen.
        let candidates = vary(&best.config, &alternatives)
            .into_par_iter()
            .filter_map(|config| try_config(&split, stage, config, seed, cancel).ok());
        let candidate = candidates.collect::<Vec<_>>().into_iter().min_by(|a, b| a.error.total_cmp(&b.error));
        let wins = |candidate: &Fitted| {
            candidate.error + ERROR_SLACK < (1.0 - worthwhile) * (best.error + ERROR_SLACK)
        };
        best = candidate.filter(wins).unwrap_or(best);
    }
    Ok(Some(best))
}

/// Trains a small model under one config, then calibrates and measures it on the held-out frames.
fn try_config(
    split: &ValidationSplit,
    stage: &Stage,
    config: Config,
    seed: u64,
    cancel: &CancelFlag,
) -> Result<Fitted, Error> {
    let stage = stage.with_config(config.extract.clone())?;
    let settings = Settings::new(config.clone(), stage, &split.map)?;
    let schedule = Schedule::new(&settings.stage, &split.map, &settings.learning, &split.training);
    let tables = learning::tables(&settings.stage, &schedule, seed, &|_| cancel.check())?;
    let (tuning, default) = (settings.stage.tuning(), settings.calibration);
    // Weighing the boxes takes longer than all the rest, and hardly changes what is measured here.
    let mut unweighed = settings.clone();
    unweighed.chosen.learner.boxes =
        Some(config.learner.boxes.filter(|&it| it != BoxUse::Learned).unwrap_or(BoxUse::Equal));
    let boxes = boxes::start(&settings, split.map.layout.basis, &split.training);
    let boxes =
        boxes.map(|it| boxes::learn(it, &unweighed, (&split.map, &split.training), |_| true)).transpose()?;
    let model = Model::new(settings, split.map.clone(), (Weights::Tables(tables.into()), boxes), None);
    let estimates = measure::look_up(&model, &split.held_out, Scope::All);
    let calibration = calibrate::calibrate(split, &estimates, default, &tuning);
    let cases = verify::cases(&model, split, &estimates, calibration);
    let verified = verify::weights(&model, split, &cases);
    let measures = measure::accuracy_with(calibration, &model, &split.held_out, estimates);
    let error = 1.0 - measures.skill.unwrap_or(0.0);
    Ok(Fitted {
        config,
        calibration,
        is_calibrated: calibration != default,
        measures,
        error,
        cases,
        verified,
    })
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

fn details(config: &Config, alternatives: &Alternatives) -> Vec<Config> {
    variants(config, |config| &mut config.extract.detail, alternatives.details)
}

fn shapes(config: &Config, alternatives: &Alternatives) -> Vec<Config> {
    variants(config, |config| &mut config.learner.shapes, [alternatives.shapes.clone()])
}

fn steps(config: &Config, _: &Alternatives) -> Vec<Config> {
    variants(config, |config| &mut config.learner.step, [0.2, 1.0])
}
