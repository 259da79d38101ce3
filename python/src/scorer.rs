//! Scores frames one at a time, in order.

use std::sync::Mutex;

use nearmark::input::RunOptions;
use nearmark::landmarks;
use numpy::PyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::convert::{Result, lock, pose, whole};
use crate::frames::Frame;
use crate::results::Fix;

#[pyclass(frozen, module = "nearmark")]
pub struct Scorer {
    pub scorer: Mutex<landmarks::Scorer>,
    pub reading: RunOptions,
    /// Why it may not locate.
    pub refusal: Option<PyErr>,
}

impl Scorer {
    fn with<T: Send>(
        &self,
        frame: &Bound<PyAny>,
        odometry: Option<&Bound<PyAny>>,
        work: impl FnOnce(&mut landmarks::Scorer, &nearmark::input::Frame) -> Result<T> + Send,
    ) -> Result<T> {
        let (py, frame) = (frame.py(), Frame::of("frame", frame)?);
        let odometry = odometry.map(|it| pose("odometry", it)).transpose()?;
        py.detach(|| {
            let (frame, mut scorer) = (frame.read(&self.reading)?, lock(&self.scorer));
            odometry.into_iter().for_each(|pose| scorer.set_odometry(pose));
            work(&mut scorer, &frame)
        })
    }
}

#[pymethods]
impl Scorer {
    #[pyo3(signature = (frame, odometry=None))]
    fn score<'py>(
        &self,
        frame: &Bound<'py, PyAny>,
        odometry: Option<&Bound<PyAny>>,
    ) -> Result<Bound<'py, PyArray1<f32>>> {
        let scores = self.with(frame, odometry, |scorer, frame| Ok(scorer.score(frame)?.to_vec()))?;
        Ok(PyArray1::from_vec(frame.py(), scores))
    }

    #[pyo3(signature = (frame, count=1, odometry=None))]
    fn top(
        &self,
        frame: &Bound<PyAny>,
        count: i64,
        odometry: Option<&Bound<PyAny>>,
    ) -> Result<Vec<(String, f32)>> {
        let count = whole("count", count)?;
        self.with(frame, odometry, |scorer, frame| {
            Ok(scorer.top(frame, count)?.iter().map(|it| (it.landmark.name.clone(), it.score)).collect())
        })
    }

    #[pyo3(signature = (frame, odometry=None))]
    fn locate(&self, frame: &Bound<PyAny>, odometry: Option<&Bound<PyAny>>) -> Result<Option<Fix>> {
        if let Some(refusal) = &self.refusal {
            return Err(PyValueError::new_err(refusal.value(frame.py()).to_string()).into());
        }
        self.with(frame, odometry, |scorer, frame| Ok(scorer.locate(frame)?.map(Fix::from)))
    }

    #[getter]
    fn scores<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f32>> {
        PyArray1::from_vec(py, py.detach(|| lock(&self.scorer).scores().to_vec()))
    }

    fn reset_route(&self, py: Python) {
        py.detach(|| lock(&self.scorer).reset_route());
    }
}
