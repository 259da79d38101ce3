//! `nearmark.train`, and the options that it shares with the mapper.

use std::sync::Arc;

use nearmark::input::RunOptions;
use nearmark::landmarks::{Config, TrainOptions, Trainer, Truth};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use serde::Deserialize;

use crate::convert::{Error, Result, log, settings, truth};
use crate::frames::Frame;
use crate::model::{Model, listed};
use crate::runs::Run;
use crate::threads::{Task, parallel};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    radius: Option<f64>,
    every: Option<f64>,
    turn: Option<f64>,
    any_heading: Option<bool>,
    config: Option<Config>,
    seed: Option<u64>,
    aligned: Option<bool>,
}

/// The options for training, and how runs and images are read for it.
pub fn options(
    py: Python,
    landmarks: Option<&Bound<PyAny>>,
    resume: Option<&Model>,
    given: Option<&Bound<PyDict>>,
) -> Result<(TrainOptions, RunOptions)> {
    let Options { radius, every, turn, any_heading, config, seed, aligned } = settings(py, given)?;
    let mut reading =
        resume.map_or_else(nearmark::input::RunOptions::for_training, |it| it.model.run_options());
    if let Some(Config { extract, .. }) = &config {
        reading = extract.channel.into_iter().fold(reading.colour(extract.colour), RunOptions::channel);
    }
    let turn = if any_heading == Some(true) { Some(f64::INFINITY) } else { turn };
    let mut options = TrainOptions::default().seed(seed.unwrap_or(0)).aligned(aligned.unwrap_or(false));
    options = landmarks.map(listed).transpose()?.into_iter().fold(options, TrainOptions::landmarks);
    options = radius.into_iter().fold(options, TrainOptions::radius);
    options = every.into_iter().fold(options, TrainOptions::every);
    options = turn.into_iter().fold(options, TrainOptions::turn);
    Ok((config.into_iter().fold(options, TrainOptions::config), reading))
}

#[pyfunction]
#[pyo3(signature = (*runs, landmarks=None, resume=None, validate=None, **options))]
pub fn train(
    runs: &Bound<PyTuple>,
    landmarks: Option<&Bound<PyAny>>,
    resume: Option<&Model>,
    validate: Option<&Bound<PyAny>>,
    options: Option<&Bound<PyDict>>,
) -> Result<Model> {
    let (py, task) = (runs.py(), Task::new());
    let (options, reading) = self::options(py, landmarks, resume, options)?;
    let options = options.cancel_flag(Arc::clone(&task.stop));
    let mut trainer = match resume {
        Some(earlier) => task.run(py, |_| Ok(Trainer::resume(&earlier.model, options)?))?,
        None => Trainer::new(options)?,
    };
    for (run, is_training) in
        runs.iter().map(|run| (run, true)).chain(validate.map(|run| (run.clone(), false)))
    {
        match Run::of(&run) {
            Some(run) => task.run(py, |_| {
                let run = run.open(reading.clone())?;
                Ok(match is_training {
                    true => trainer.add_run(run, |_| {}),
                    false => trainer.add_validation_run(run, |_| {}),
                }?)
            })?,
            None => add_frames(&mut trainer, &run, &reading, is_training)?,
        }
    }
    let trained = task.run(py, |_| Ok(trainer.train(|_| {})?))?;
    log(py, trained.notes)?;
    Ok(trained.model.into())
}

/// Each item is a frame with its truth, or a frame alone, whose order is then its truth. One whose truth is None is
/// left out.
fn add_frames(
    trainer: &mut Trainer,
    run: &Bound<PyAny>,
    reading: &RunOptions,
    is_training: bool,
) -> Result<()> {
    let items =
        run.try_iter().map_err(|_| Error::wrong_type("runs", "paths, Runs or iterables of frames", run))?;
    for (index, item) in items.enumerate() {
        let item = item?;
        let (frame, known) = match item.extract::<(Bound<PyAny>, Bound<PyAny>)>() {
            Ok((frame, known)) => (frame, truth(Some(&known))?),
            Err(_) => (item, Some(Truth::Order(index))),
        };
        let (frame, Some(truth)) = (Frame::of("frame", &frame)?, known) else { continue };
        let add = if is_training { Trainer::add_frame } else { Trainer::add_validation_frame };
        parallel(run.py(), |_| Ok(add(trainer, &*frame.read(reading)?, truth)?))?;
        run.py().check_signals()?;
    }
    trainer.end_run();
    Ok(())
}
