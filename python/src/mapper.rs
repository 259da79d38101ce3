//! Learning while driving, and closing loops.

use std::sync::Mutex;
use std::sync::atomic::Ordering;

use nearmark::input::RunOptions;
use nearmark::landmarks::{self, TrainOptions};
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{self, Result, lock, pose, share, whole};
use crate::frames::Frame;
use crate::model::Model;
use crate::results::Closure;
use crate::runs::{Run, log_notes};
use crate::threads::parallel;
use crate::train;

#[pyclass(frozen, module = "nearmark")]
pub struct Mapper {
    mapper: Mutex<landmarks::Mapper>,
    reading: RunOptions,
}

#[pymethods]
impl Mapper {
    #[new]
    #[pyo3(signature = (*, landmarks=None, resume=None, gap=30, min_score=0.5, **options))]
    fn new(
        py: Python,
        landmarks: Option<&Bound<PyAny>>,
        resume: Option<&Model>,
        gap: i64,
        min_score: f64,
        options: Option<&Bound<PyDict>>,
    ) -> Result<Self> {
        let (options, reading) = train::options(py, landmarks, resume, options)?;
        let mapper = match resume {
            Some(earlier) => parallel(py, |_| Ok(landmarks::Mapper::resume(&earlier.model, options)?))?,
            None => landmarks::Mapper::new(options)?,
        };
        Ok(Self { mapper: Mutex::new(with_limits(mapper, gap, min_score)?), reading })
    }

    #[pyo3(signature = (frame, truth=None, odometry=None))]
    fn add<'py>(
        &self,
        frame: &Bound<'py, PyAny>,
        truth: Option<&Bound<PyAny>>,
        odometry: Option<&Bound<PyAny>>,
    ) -> Result<(Bound<'py, PyArray1<f32>>, Option<Closure>)> {
        let (py, frame, truth) = (frame.py(), Frame::of("frame", frame)?, convert::truth(truth)?);
        let odometry = odometry.map(|it| pose("odometry", it)).transpose()?;
        let (number, mapped) = parallel(py, |_| {
            let (frame, mut mapper) = (frame.read(&self.reading)?, lock(&self.mapper));
            odometry.into_iter().for_each(|pose| mapper.set_odometry(pose));
            Ok((mapper.frames(), mapper.add(&frame, truth)?))
        })?;
        Ok((
            PyArray1::from_vec(py, mapped.scores),
            mapped.closure.map(|closure| Closure::new(number, closure)),
        ))
    }

    fn end_run(&self, py: Python) {
        py.detach(|| lock(&self.mapper).end_run());
    }

    #[getter]
    fn landmarks(&self, py: Python) -> Vec<String> {
        py.detach(|| lock(&self.mapper).landmarks().iter().map(|landmark| landmark.name.clone()).collect())
    }

    fn model(&self, py: Python) -> Result<Model> {
        parallel(py, |_| {
            // Another thread may go on adding frames meanwhile.
            let mapper = lock(&self.mapper).clone();
            Ok(mapper.model()?.into())
        })
    }
}

/// Sets which closures it reports.
fn with_limits(mapper: landmarks::Mapper, gap: i64, min_score: f64) -> Result<landmarks::Mapper> {
    Ok(mapper.gap(whole("gap", gap)?).min_score(share("min_score", min_score)?))
}

#[pyfunction]
#[pyo3(signature = (run, *, gap=30, min_score=0.5))]
pub fn loops(run: &Bound<PyAny>, gap: i64, min_score: f64) -> Result<Vec<Closure>> {
    let (py, run) = (run.py(), Run::required(run)?);
    parallel(py, |stop| {
        let mut mapper = with_limits(landmarks::Mapper::new(TrainOptions::default())?, gap, min_score)?;
        let (mut run, mut closures) = (run.open(nearmark::input::RunOptions::for_training())?, Vec::new());
        while let Some(record) = run.next().filter(|_| !stop.load(Ordering::Relaxed)).transpose()? {
            record.odometry().into_iter().for_each(|pose| mapper.set_odometry(pose));
            let closure = mapper.add(&record.decode()?, None)?.closure;
            closures.extend(closure.map(|closure| Closure::new(record.index(), closure)));
        }
        log_notes(&run).map(|()| closures)
    })
}
