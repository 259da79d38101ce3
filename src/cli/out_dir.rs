//! A table for each run, in a folder that a repeated job can pick up from.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use anyhow::Context;

use crate::cli::output::{self, Kind};
use crate::cli::reading::Source;
use crate::cli::{console, usage};

/// Makes the folder, and names each run's table in it.
pub fn tables(dir: &Path, runs: &[PathBuf], ending: &str) -> anyhow::Result<Vec<PathBuf>> {
    let (mut tables, mut owners) = (Vec::new(), HashMap::new());
    for run in runs {
        let name = format!("{}.{ending}", table_name(run)?);
        if let Some(other) = owners.insert(name.to_lowercase(), run) {
            let (first, second) = (other.display(), run.display());
            return Err(usage(format!("{first} and {second} would both be written to {name}; rename one")));
        }
        tables.push(dir.join(name));
    }
    fs::create_dir_all(dir).with_context(|| dir.display().to_string())?;
    Ok(tables)
}

/// A table gets its own name only if every frame is in it, so that one that exists is finished.
/// `fill` returns whether they all are.
pub fn write(
    source: &Source,
    table: &Path,
    kind: Kind,
    skip_existing: bool,
    fill: impl FnOnce(&mut dyn Write) -> anyhow::Result<bool>,
) -> anyhow::Result<()> {
    let incomplete = table.with_added_extension("incomplete");
    // Beside one that is incomplete, the table is from an earlier attempt.
    if skip_existing && table.is_file() && kind.recognises(table) && !incomplete.exists() {
        console::say(format_args!("{}: skipped, as {} is finished", source.path.display(), table.display()));
        return Ok(());
    }
    let mut is_whole = false;
    output::write(&incomplete, kind, |out| fill(out).map(|whole| is_whole = whole))?;
    if is_whole {
        output::rename(&incomplete, table, kind)?;
    }
    Ok(())
}

/// The run's path with `_` for each `/`. It does not depend on the other runs, so machines can split a list.
fn table_name(run: &Path) -> io::Result<String> {
    let here = std::env::current_dir()?;
    let path = if run.is_dir() { run.to_owned() } else { run.with_extension("") };
    let parts = path.strip_prefix(&here).unwrap_or(&path).components().filter_map(|part| match part {
        Component::Normal(name) => Some(name.to_string_lossy()),
        _ => None,
    });
    let name = parts.collect::<Vec<_>>().join("_");
    Ok(if name.is_empty() { "run".into() } else { name })
}
