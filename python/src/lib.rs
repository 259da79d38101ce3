//! The Python module. It converts values and calls the library; `nearmark/_nearmark.pyi` has its types and docs.

#[path = "../../src/cli/mod.rs"]
mod cli;
#[path = "../../src/whole_file.rs"]
mod whole_file;
#[path = "../../src/words.rs"]
mod words;

// A module uses only those above it.
mod convert;

mod pickle;
mod threads;

mod frames;

mod runs;

mod results;

mod scorer;

mod model;

mod learner;
mod mapper;
mod train;

#[pyo3::pymodule]
mod _nearmark {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use pyo3::exceptions::{PyRuntimeError, PyValueError};
    use pyo3::prelude::*;

    use crate::threads::Task;
    #[pymodule_export]
    use crate::{
        frames::{Cloud, Frame, Image, Scan, Waveform},
        learner::Learner,
        mapper::{Mapper, loops},
        model::Model,
        results::{Closure, Explanation, Fix, Report},
        runs::{Record, RosFeed, Run},
        scorer::Scorer,
        train::train,
    };

    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn main(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| crate::cli::main(line(arguments)))
    }

    #[pyfunction]
    fn command(py: Python, arguments: Vec<OsString>, threads: usize) -> PyResult<()> {
        let done = Task { threads, ..Task::new() }.run(py, |_| Ok(crate::cli::execute(line(arguments))))?;
        done.map_err(|error| PyRuntimeError::new_err(crate::cli::with_flags(format!("{error:#}"))))
    }

    #[pyfunction]
    fn check_tables(out_dir: PathBuf, runs: Vec<PathBuf>) -> PyResult<()> {
        let tables = crate::cli::out_dir::tables(&out_dir, &runs, "*");
        tables.map(drop).map_err(|error| PyValueError::new_err(format!("{error:#}")))
    }

    fn line(arguments: Vec<OsString>) -> impl Iterator<Item = OsString> {
        ["nearmark".into()].into_iter().chain(arguments)
    }
}
