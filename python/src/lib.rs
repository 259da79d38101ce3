//! The Python module. It converts values and calls the library; `nearmark/_nearmark.pyi` has its types and docs.

mod convert;
mod frames;
mod learner;
mod mapper;
mod model;
mod pickle;
mod results;
mod runs;
mod scorer;
mod threads;
mod train;

#[pyo3::pymodule]
mod _nearmark {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use nearmark::cli;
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
        py.detach(|| cli::main(line(arguments)))
    }

    #[pyfunction]
    fn command(py: Python, arguments: Vec<OsString>, threads: usize) -> PyResult<()> {
        let done = Task { threads, ..Task::new() }.run(py, |_| Ok(cli::execute(line(arguments))))?;
        done.map_err(|error| PyRuntimeError::new_err(cli::with_flags(&format!("{error:#}"))))
    }

    #[pyfunction]
    fn check_tables(out_dir: PathBuf, runs: Vec<PathBuf>) -> PyResult<()> {
        let tables = cli::table_paths(&out_dir, &runs, "*");
        tables.map(drop).map_err(|error| PyValueError::new_err(format!("{error:#}")))
    }

    fn line(arguments: Vec<OsString>) -> Vec<OsString> {
        [vec!["nearmark".into()], arguments].concat()
    }
}
