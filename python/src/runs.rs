//! Recorded runs, and live ROS messages.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;

use nearmark::input::{self, PingPeriod, RunOptions};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde::{Deserialize, Serialize};

use crate::convert::{Error, Result, lock, log, numbers, settings, to_python};
use crate::frames::Frame;
use crate::pickle::{self, Reduced};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Reading {
    topic: Option<String>,
    pose_topic: Option<String>,
    poses: Option<PathBuf>,
    labels: Option<PathBuf>,
    time_offset: Option<f64>,
    max_time_gap: Option<f64>,
    channel: Option<usize>,
    ping_period: Option<serde_json::Value>,
    sample_rate: Option<f64>,
    field_of_view: Option<f64>,
    colour: Option<bool>,
}

#[pyclass(frozen, from_py_object, module = "nearmark")]
#[derive(Clone)]
pub struct Run {
    path: PathBuf,
    reading: Reading,
}

impl Run {
    /// `None` unless the value is a run or a path.
    pub fn of(value: &Bound<PyAny>) -> Option<Self> {
        let of_path = || Some(Self { path: value.extract().ok()?, reading: Reading::default() });
        value.extract().ok().or_else(of_path)
    }

    pub fn required(value: &Bound<PyAny>) -> Result<Self> {
        Self::of(value).ok_or_else(|| Error::wrong_type("run", "a path or a nearmark.Run", value))
    }

    pub fn records(&self, options: RunOptions) -> Result<Records> {
        Ok(Records(Mutex::new(self.open(options)?)))
    }

    /// The run's own options are added to `options`.
    pub fn open(&self, mut options: RunOptions) -> Result<input::Run> {
        macro_rules! set {
            ($($option:ident),+) => {
                $(options = self.reading.$option.clone().into_iter().fold(options, RunOptions::$option);)+
            };
        }
        set!(
            topic,
            pose_topic,
            poses,
            labels,
            time_offset,
            max_time_gap,
            channel,
            sample_rate,
            field_of_view,
            colour
        );
        options = match &self.reading.ping_period {
            None => options,
            Some(period) if period == "auto" => options.ping_period(PingPeriod::Auto),
            Some(period) if let Some(seconds) = period.as_f64() => {
                options.ping_period(PingPeriod::Seconds(seconds))
            }
            Some(other) => {
                return Err(Error::value(format_args!(
                    "`ping_period` must be seconds or \"auto\", not {other}"
                )));
            }
        };
        Ok(input::Run::open(&self.path, &options)?)
    }
}

/// Logs what the reader has to say of a run that has been read.
pub fn log_notes(run: &input::Run) -> Result<()> {
    Python::attach(|py| log(py, run.notes().into_iter().map(|note| format!("{}: {note}", run.name()))))
}

#[pymethods]
impl Run {
    #[new]
    #[pyo3(signature = (path, **reading))]
    fn new(py: Python, path: PathBuf, reading: Option<&Bound<PyDict>>) -> Result<Self> {
        Ok(Self { path, reading: settings(py, reading)? })
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> Result<((PathBuf,), Bound<'py, PyAny>)> {
        Ok(((self.path.clone(),), to_python(py, &self.reading)?))
    }

    fn __iter__(&self, py: Python) -> Result<Records> {
        py.detach(|| self.records(RunOptions::for_training().reduced(false)))
    }

    fn __repr__(&self) -> String {
        format!("nearmark.Run({:?})", self.path)
    }
}

#[pyclass(frozen, module = "nearmark")]
pub struct Records(Mutex<input::Run>);

#[pymethods]
impl Records {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&self, py: Python) -> Result<Option<Record>> {
        py.detach(|| {
            let mut run = lock(&self.0);
            match run.next() {
                Some(record) => Ok(Some(record?.into())),
                None => log_notes(&run).map(|()| None),
            }
        })
    }
}

#[pyclass(frozen, module = "nearmark")]
#[derive(Serialize, Deserialize)]
pub struct Record {
    #[pyo3(get)]
    index: usize,
    #[pyo3(get)]
    source: String,
    #[pyo3(get)]
    time: Option<f64>,
    #[pyo3(get)]
    pose: Option<Vec<f64>>,
    #[pyo3(get)]
    odometry: Option<Vec<f64>>,
    #[pyo3(get)]
    labels: Option<BTreeMap<String, f64>>,
    #[serde(skip)]
    unread: Option<input::Record>,
    /// From a pickle: the frame, or the exception that decoding it raised.
    #[serde(skip)]
    decoded: Option<Py<PyAny>>,
}

impl From<input::Record> for Record {
    fn from(it: input::Record) -> Self {
        Self {
            index: it.index(),
            source: it.source().into(),
            time: it.time(),
            pose: it.pose().map(numbers),
            odometry: it.odometry().map(numbers),
            labels: it.labels().map(|labels| labels.iter().cloned().collect()),
            unread: Some(it),
            decoded: None,
        }
    }
}

#[pymethods]
impl Record {
    fn __reduce__<'py>(&self, py: Python<'py>) -> Reduced<'py> {
        let decoded = match self.decode(py) {
            Ok(frame) => frame.into_py_any(py)?,
            Err(error) => PyErr::from(error).into_value(py).into_any(),
        };
        let arguments = (pickle::to_bytes(py, self)?, decoded).into_pyobject(py)?;
        Ok((py.get_type::<Self>().getattr("_restore")?, arguments))
    }

    #[staticmethod]
    fn _restore(facts: &[u8], decoded: Py<PyAny>) -> Result<Self> {
        Ok(Self { decoded: Some(decoded), ..pickle::from_bytes(facts)? })
    }

    fn decode(&self, py: Python) -> Result<Frame> {
        if let Some(record) = &self.unread {
            return Ok(Frame::new(py.detach(|| record.decode())?));
        }
        let decoded = self.decoded.as_ref().into_bound_py_any(py)?;
        decoded.extract().map_err(|_| PyErr::from_value(decoded.clone()).into())
    }
}

#[pyclass(frozen, module = "nearmark")]
pub struct RosFeed(Mutex<input::RosFeed>);

impl RosFeed {
    pub fn new(options: &RunOptions) -> Self {
        Self(Mutex::new(input::RosFeed::new(options)))
    }
}

#[pymethods]
impl RosFeed {
    fn add(&self, py: Python, topic: &str, message_type: &str, data: &[u8]) -> Result<Option<Record>> {
        Ok(py.detach(|| lock(&self.0).add(topic, message_type, data.to_vec()))?.map(Record::from))
    }

    #[getter]
    fn notes(&self, py: Python) -> Vec<String> {
        py.detach(|| lock(&self.0).notes())
    }
}
