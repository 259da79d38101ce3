//! The bare learner.

use std::sync::Mutex;
use std::sync::atomic::Ordering;

use nearmark::learn::{self, Bag, Config, View};
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::convert::{Error, Result, lock, settings};
use crate::frames::{values, wrong_shape};
use crate::threads::parallel;

#[pyclass(frozen, module = "nearmark")]
pub struct Learner {
    learner: Mutex<learn::Learner>,
    view: View,
}

impl Learner {
    fn of(learner: learn::Learner) -> Result<Self> {
        match learner.config() {
            Config { views, outputs: 1, centre: false, .. } if views.len() == 1 => {
                Ok(Self { view: views[0].clone(), learner: Mutex::new(learner) })
            }
            _ => Err(Error::value("a Learner has one view and one output, and no `centre`")),
        }
    }

    fn bag(&self, points: &Bound<PyAny>) -> Result<[Bag; 1]> {
        let (axes, (points, shape)) = (self.view.sizes.len(), values::<f64>("bags", points)?);
        if !points.is_empty() && shape[..] != [points.len() / axes, axes] {
            return Err(wrong_shape("bags", &format!("(points, {axes}) for each bag"), &shape));
        }
        let mut bag = Bag::new(axes);
        points.chunks(axes).try_for_each(|point| bag.push(&self.view.locate(point)?, 1.0))?;
        Ok([bag])
    }

    fn bags(&self, bags: &Bound<PyAny>) -> Result<Vec<[Bag; 1]>> {
        bags.try_iter()?.map(|bag| self.bag(&bag?)).collect()
    }
}

#[pymethods]
impl Learner {
    #[new]
    #[pyo3(signature = (**config))]
    fn new(py: Python, config: Option<&Bound<PyDict>>) -> Result<Self> {
        Self::of(learn::Learner::new(&settings(py, config)?)?)
    }

    fn partial_fit<'py>(
        this: Bound<'py, Self>,
        bags: &Bound<PyAny>,
        labels: &Bound<PyAny>,
    ) -> Result<Bound<'py, Self>> {
        let (py, own) = (this.py(), this.get());
        let (bags, (labels, shape)) = (own.bags(bags)?, values::<f64>("labels", labels)?);
        if shape != [bags.len()] {
            return Err(wrong_shape("labels", &format!("({},), as `bags` has", bags.len()), &shape));
        }
        parallel(py, |stop| {
            for (bag, label) in bags.iter().zip(labels).take_while(|_| !stop.load(Ordering::Relaxed)) {
                lock(&own.learner).learn(bag, &[(0, label)])?;
            }
            Ok(())
        })?;
        Ok(this)
    }

    fn predict<'py>(&self, bags: &Bound<'py, PyAny>) -> Result<Bound<'py, PyArray1<f64>>> {
        let (py, mut predictions) = (bags.py(), Vec::new());
        for bag in self.bags(bags)? {
            predictions.push(py.detach(|| lock(&self.learner).predict(&bag))?[0].value);
            py.check_signals()?;
        }
        Ok(PyArray1::from_vec(py, predictions))
    }

    #[getter]
    fn trials(&self, py: Python) -> u64 {
        py.detach(|| lock(&self.learner).trials())
    }

    #[staticmethod]
    fn from_bytes(data: &[u8]) -> Result<Self> {
        Self::of(learn::Learner::from_bytes(data)?)
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &py.detach(|| lock(&self.learner).to_bytes())?))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Result<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        Ok((py.get_type::<Self>().getattr("from_bytes")?, (self.to_bytes(py)?,)))
    }
}
