//! The table of runs, and the logs that let a repeated job fill it without scoring again.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::cli::console::with_flags;
use crate::cli::output::{Cell, Format, Table, receipt};
use crate::eval::fleet::{Fleet, RunLog};
use crate::landmarks::Model;

const COLUMNS: [&str; 9] =
    ["run", "clock", "start", "seconds", "frames", "fit", "problem", "detail", "changed"];

pub fn write(out: &mut dyn Write, fleet: &Fleet, model: &Model) -> io::Result<()> {
    let reached = Vec::from_iter(model.landmarks().iter().map(|it| format!("reached_{}", it.name)));
    let columns = Vec::from_iter(COLUMNS.into_iter().chain(reached.iter().map(String::as_str)));
    let mut table = Table::new(out, Format::Csv, &columns);
    for (at, run) in fleet.runs.iter().enumerate() {
        let (log, [problem, detail]) = (&run.log, run.words().map(|it| with_flags(&it)));
        let changed = fleet.changes.iter().filter(|it| it.since == at).map(|it| &*it.name);
        let (changed, start) = (Vec::from_iter(changed).join("; "), log.when(0));
        let arrivals = Vec::from_iter(run.arrivals.iter().map(|frame| log.when((*frame)?)));
        let cells = [
            &[Cell::Text(Some(&log.name)), Cell::Text(log.clock()), time(&start)][..],
            &[Cell::Exact(log.duration().map(|it| (it * 1e3).round() / 1e3)), Cell::Count(log.frames.len())],
            &[Cell::Fixed(Some(run.fit()))],
            &[&problem, &detail, &changed].map(|text| Cell::Text(Some(text))),
            &Vec::from_iter(arrivals.iter().map(time)),
        ];
        table.row(cells.concat())?;
    }
    table.flush()
}

/// A number must not be written as text, which would put an apostrophe before a negative one.
fn time(when: &Option<String>) -> Cell<'_> {
    when.as_ref()
        .and_then(|it| it.parse().ok())
        .map_or(Cell::Text(when.as_deref()), |it| Cell::Exact(Some(it)))
}

/// Keeps the log of a finished table's run in a hidden file beside it.
pub fn keep_log(table: &Path, recipe: Option<u64>, log: &RunLog) -> Result<()> {
    let (path, bytes) = (log_path(table), postcard::to_stdvec(log)?);
    let seal = receipt::hash((recipe, &bytes[..])).to_le_bytes();
    fs::write(&path, [&seal, &bytes[..]].concat()).with_context(|| path.display().to_string())
}

/// `None` unless it is whole, and was made by this recipe.
pub fn kept_log(table: &Path, recipe: Option<u64>) -> Option<RunLog> {
    let file = fs::read(log_path(table)).ok()?;
    let (seal, bytes) = file.split_first_chunk()?;
    (*seal == receipt::hash((recipe, bytes)).to_le_bytes()).then(|| postcard::from_bytes(bytes).ok())?
}

fn log_path(table: &Path) -> PathBuf {
    table.with_file_name(format!(".{}.run", table.file_name().unwrap_or_default().display()))
}
