//! Errors, notes, settings and poses, between Rust and Python.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::{Mutex, MutexGuard, PoisonError};

use nearmark::input::{self, FrameError, Pose};
use nearmark::landmarks::{self, Truth};
use nearmark::{ErrorKind, extract, learn};
use pyo3::exceptions::{PyFileNotFoundError, PyMemoryError, PyOSError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};
use serde::de::DeserializeOwned;

/// An error on its way to Python.
pub struct Error(PyErr);
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    fn new(kind: ErrorKind, message: impl Display) -> Self {
        let message = message.to_string();
        Self(match kind {
            ErrorKind::NotFound => PyFileNotFoundError::new_err(message),
            ErrorKind::Io => PyOSError::new_err(message),
            ErrorKind::Memory => PyMemoryError::new_err(message),
            _ => PyValueError::new_err(message),
        })
    }

    pub fn value(message: impl Display) -> Self {
        Self::new(ErrorKind::Options, message)
    }

    pub fn wrong_type(argument: &str, wanted: &str, found: &Bound<PyAny>) -> Self {
        let found = found.get_type().name().map(|name| name.to_string()).unwrap_or_default();
        Self(PyTypeError::new_err(format!("`{argument}` must be {wanted}, not this {found}")))
    }
}

macro_rules! convert_errors {
    ($($from:ty => $convert:expr),+ $(,)?) => {
        $(impl From<$from> for Error {
            fn from(error: $from) -> Self {
                ($convert as fn($from) -> Self)(error)
            }
        })+
    };
}

convert_errors! {
    PyErr => Self,
    std::io::Error => |error| Self(error.into()),
    input::Error => |error| Self::new(error.kind(), error),
    landmarks::Error => |error| Self::new(error.kind(), error),
    extract::Error => |error| landmarks::Error::from(error).into(),
    learn::Error => |error| landmarks::Error::from(error).into(),
    FrameError => Self::value,
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        error.0
    }
}

/// Wait for it only while the GIL is released, or two threads could wait for each other.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Gives notes to the logger `nearmark`, which by default shows only the warnings.
pub fn log(py: Python, notes: impl IntoIterator<Item = String>) -> Result<()> {
    let logger = py.import("logging")?.call_method1("getLogger", ("nearmark",))?;
    for note in notes {
        logger.call_method1(if note.contains("warning: ") { "warning" } else { "info" }, ("%s", &note))?;
    }
    Ok(())
}

/// Reads keyword arguments or a dictionary as the library reads a config file.
pub fn settings<T: DeserializeOwned>(py: Python, values: Option<&Bound<PyDict>>) -> Result<T> {
    let plain = py.import("nearmark._plain")?.getattr("plain")?;
    let values = values.cloned().unwrap_or_else(|| PyDict::new(py));
    let dumps =
        py.import("json")?.call_method("dumps", (values,), Some(&[("default", plain)].into_py_dict(py)?))?;
    let json = dumps.extract::<String>()?;
    // Python writes infinity and NaN, which JSON lacks.
    let values = serde_json::from_str(&json)
        .map_err(|_| Error::value(format_args!("numbers must be finite, in {json}")))?;
    serde_json::from_value(values).map_err(|error| Error::value(format_args!("{error}, in {json}")))
}

/// A value that serialises, as dictionaries and lists.
pub fn to_python<'py>(py: Python<'py>, value: &impl serde::Serialize) -> Result<Bound<'py, PyAny>> {
    Ok(py.import("json")?.call_method1("loads", (serde_json::to_string(value).map_err(Error::value)?,))?)
}

pub fn share(argument: &str, value: f64) -> Result<f64> {
    let wrong = || Error::value(format_args!("`{argument}` must be from 0 to 1, not {value}"));
    Some(value).filter(|it| (0.0..=1.0).contains(it)).ok_or_else(wrong)
}

pub fn whole(argument: &str, value: i64) -> Result<usize> {
    usize::try_from(value)
        .map_err(|_| Error::value(format_args!("`{argument}` must be 0 or more, not {value}")))
}

pub fn pose(argument: &str, value: &Bound<PyAny>) -> Result<Pose> {
    match value.extract::<Vec<f64>>().as_deref() {
        Ok(&[x]) => Ok(Pose::at(x, 0.0, 0.0)),
        Ok(&[x, y]) => Ok(Pose::at(x, y, 0.0)),
        Ok(&[x, y, heading]) => Ok(Pose::at(x, y, 0.0).facing(heading)),
        Ok(&[x, y, z, heading]) if heading.is_nan() => Ok(Pose::at(x, y, z)),
        Ok(&[x, y, z, heading]) => Ok(Pose::at(x, y, z).facing(heading)),
        _ => Err(Error::wrong_type(argument, "(x,), (x, y), (x, y, heading) or (x, y, z, heading)", value)),
    }
}

/// The shortest form that [`pose`] reads as the same. After a z, NaN stands for no heading.
pub fn numbers(Pose { position: [x, y, z], heading, .. }: Pose) -> Vec<f64> {
    if z == 0.0 {
        [x, y].into_iter().chain(heading).collect()
    } else {
        vec![x, y, z, heading.unwrap_or(f64::NAN)]
    }
}

pub fn truth(value: Option<&Bound<PyAny>>) -> Result<Option<Truth>> {
    let Some(value) = value.filter(|value| !value.is_none()) else { return Ok(None) };
    if let Ok(name) = value.extract::<String>() {
        return Ok(Some(Truth::Labels(vec![(name, 1.0)])));
    }
    Ok(Some(match value.is_instance_of::<PyDict>() {
        true => Truth::Labels(value.extract::<BTreeMap<String, f64>>()?.into_iter().collect()),
        false => Truth::Pose(pose("truth", value)?),
    }))
}
