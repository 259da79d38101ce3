//! A table for each run, in a folder that a repeated job can pick up from.

use std::collections::HashMap;
use std::fmt::Debug;
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use anyhow::Context;
use nearmark::landmarks::Model;

use crate::cli::output::{self, Kind, Outcome, Output, receipt};
use crate::cli::reading::{self, Source};
use crate::cli::{console, usage};

/// Deeper than any reader looks. It ends a circle of links.
const FOLDER_DEPTH: usize = 4;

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

/// What the tables of a batch have in common.
pub struct Job<'a> {
    /// A hash of the release, the model and the command's options.
    recipe: u64,
    reading: &'a reading::Args,
    skip_existing: bool,
}

impl<'a> Job<'a> {
    pub fn new(
        model: &Model,
        options: impl Debug,
        reading: &'a reading::Args,
        skip_existing: bool,
    ) -> anyhow::Result<Self> {
        // A model and its export give the same rows.
        let recipe =
            receipt::hash((env!("CARGO_PKG_VERSION"), model.export().to_bytes()?, format!("{options:?}")));
        Ok(Self { recipe, reading, skip_existing })
    }

    pub fn write(
        &self,
        sources: &[Source],
        tables: &[PathBuf],
        kind: Kind,
        mut fill: impl FnMut(&[Source], &mut dyn Write) -> anyhow::Result<Outcome>,
    ) -> anyhow::Result<()> {
        for (index, (source, table)) in sources.iter().zip(tables).enumerate() {
            let mut inputs = files_of(source);
            inputs.extend(
                [&self.reading.poses, &self.reading.labels].iter().filter_map(|it| it.get(index)).cloned(),
            );
            let stamp = |path| fs::metadata(path).and_then(|file| Ok((file.len(), file.modified()?))).ok();
            let stamps: Vec<_> = inputs.iter().map(|path| (path, stamp(path))).collect();
            let recipe = receipt::hash((
                self.recipe,
                source.path.as_os_str(),
                format!("{:?}", source.options),
                stamps,
            ));
            if self.skip_existing && receipt::recipe(table, kind) == Some(recipe) {
                console::say(format_args!(
                    "{}: skipped, as {} is finished",
                    source.path.display(),
                    table.display()
                ));
                continue;
            }
            let mut output = Output::new(table, kind);
            output.recipe = Some(recipe);
            output.write(|out| fill(std::slice::from_ref(source), out))?;
        }
        Ok(())
    }
}

/// The run's own file or all that its folder holds, and the frames that a manifest lists.
fn files_of(source: &Source) -> Vec<PathBuf> {
    let mut files = files_under(&source.path, FOLDER_DEPTH);
    if ["csv", "tsv"].iter().any(|ending| output::ends_in(&source.path, ending)) {
        let records = source.open().into_iter().flatten().flatten();
        files.extend(records.map(|record| source.path.with_file_name("").join(record.source())));
    }
    files
}

/// Leaves out hidden files and outputs, since the tables may be inside the run's folder.
fn files_under(path: &Path, depth: usize) -> Vec<PathBuf> {
    let Some(entries) = fs::read_dir(path).ok().filter(|_| depth > 0) else { return vec![path.to_owned()] };
    let shown = entries.flatten().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths: Vec<_> =
        shown.map(|entry| entry.path()).filter(|path| receipt::read(path).is_none()).collect();
    paths.sort();
    paths.iter().flat_map(|path| files_under(path, depth - 1)).collect()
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
