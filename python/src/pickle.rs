//! Values for `pickle`. Each class has a `__reduce__`, and a `_restore` that takes what it gave.

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple, PyType};
use serde::{Deserialize, Serialize};

use crate::convert::{Error, Result};

/// A function, and the arguments with which it makes the value again.
pub type Reduced<'py> = Result<(Bound<'py, PyAny>, Bound<'py, PyTuple>)>;

pub fn to_bytes<'py>(py: Python<'py>, value: &impl Serialize) -> Result<Bound<'py, PyBytes>> {
    Ok(PyBytes::new(py, &postcard::to_stdvec(value).map_err(Error::value)?))
}

pub fn from_bytes<'a, T: Deserialize<'a>>(data: &'a [u8]) -> Result<T> {
    postcard::from_bytes(data).map_err(|_| Error::value("the pickle is damaged, or from another version"))
}

pub fn reduce<'py>(class: Bound<'py, PyType>, value: &impl Serialize) -> Reduced<'py> {
    let py = class.py();
    Ok((class.getattr("_restore")?, PyTuple::new(py, [to_bytes(py, value)?])?))
}
