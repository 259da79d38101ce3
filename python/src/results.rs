//! What the library's calls give back.

use std::path::PathBuf;

use nearmark::landmarks;
use numpy::{PyArray2, ndarray};
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use crate::convert::{Result, numbers};
use crate::pickle::{self, Reduced};

/// As `#[pymethods]`, with the two methods that `pickle` needs.
macro_rules! picklable {
    (impl $class:ident { $($methods:tt)* }) => {
        #[pymethods]
        impl $class {
            fn __reduce__<'py>(&self, py: Python<'py>) -> Reduced<'py> {
                pickle::reduce(py.get_type::<Self>(), self)
            }

            #[staticmethod]
            fn _restore(data: &[u8]) -> Result<Self> {
                pickle::from_bytes(data)
            }

            $($methods)*
        }
    };
}

#[pyclass(frozen, get_all, module = "nearmark")]
#[derive(Serialize, Deserialize)]
pub struct Fix {
    x: f64,
    y: f64,
    z: f64,
    heading: Option<f64>,
    confidence: f64,
    covariance: [[f64; 2]; 2],
    heading_variance: Option<f64>,
}

impl From<landmarks::Fix> for Fix {
    fn from(landmarks::Fix { pose, confidence, covariance, heading_variance, .. }: landmarks::Fix) -> Self {
        let [x, y, z] = pose.position;
        Self { x, y, z, heading: pose.heading, confidence, covariance, heading_variance }
    }
}

picklable!(impl Fix {
    fn __repr__(&self) -> String {
        let heading = self.heading.map_or("None".into(), |heading| format!("{heading:.3}"));
        format!("Fix(x={:.3}, y={:.3}, heading={heading}, confidence={:.3})", self.x, self.y, self.confidence)
    }
});

#[pyclass(frozen, module = "nearmark")]
#[derive(Serialize, Deserialize)]
pub struct Closure {
    #[pyo3(get)]
    frame: usize,
    #[pyo3(get, name = "match")]
    earlier: usize,
    #[pyo3(get)]
    score: f64,
    #[pyo3(get)]
    pose: Option<Vec<f64>>,
    information: Option<[[f64; 3]; 3]>,
}

impl Closure {
    pub fn new(frame: usize, closure: landmarks::Closure) -> Self {
        let landmarks::Closure { frame: earlier, score, pose, information, .. } = closure;
        Self { frame, earlier, score, pose: pose.map(numbers), information }
    }
}

picklable!(impl Closure {
    #[getter]
    fn information<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyArray2<f64>>> {
        self.information.map(|rows| PyArray2::from_owned_array(py, ndarray::arr2(&rows)))
    }

    fn __repr__(&self) -> String {
        format!("Closure(frame={}, match={}, score={:.3})", self.frame, self.earlier, self.score)
    }
});

#[pyclass(frozen, get_all, module = "nearmark")]
#[derive(Serialize, Deserialize)]
pub struct Explanation {
    pub landmark: String,
    pub score: f32,
    pub raw: f32,
    pub parts: Vec<(String, f32)>,
    pub svg: String,
}

picklable!(impl Explanation {
    fn _repr_svg_(&self) -> &str {
        &self.svg
    }
});

#[pyclass(frozen, get_all, module = "nearmark")]
#[derive(Serialize, Deserialize)]
pub struct Report {
    pub html: String,
}

picklable!(impl Report {
    fn save(&self, path: PathBuf) -> Result<()> {
        Ok(nearmark::cli::save(&path, self.html.as_bytes())?)
    }

    /// The frame keeps the page's style out of the notebook.
    fn _repr_html_(&self) -> String {
        let page = self.html.replace('&', "&amp;").replace('"', "&quot;");
        format!(r#"<iframe sandbox srcdoc="{page}" style="width:100%;height:80vh;border:0"></iframe>"#)
    }
});
