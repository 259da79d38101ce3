//! One table for all runs, or one for each in a folder that a repeated job can pick up from.

use std::collections::HashMap;
use std::fmt::Debug;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};

use super::{Batch, runs};
use crate::cli::console::{say, usage};
use crate::cli::output::{FRAME_COLUMNS, Format, Kind, Outcome, Output, Outputs, Table, ends_in, receipt};
use crate::cli::reading::Source;
use crate::landmarks::ScoredRun;

/// Deeper than any reader looks. It ends a circle of links.
const FOLDER_DEPTH: usize = 4;

#[derive(clap::Args)]
pub struct TableArgs {
    /// Write the table to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write a table for each run into this folder
    #[arg(long, value_name = "DIR", conflicts_with = "output")]
    pub out_dir: Option<PathBuf>,
    /// Leave out the runs whose table in --out-dir was made from the same model, options and input
    #[arg(long, requires = "out_dir", conflicts_with = "output")]
    skip_existing: bool,
    /// List each frame or run that fails, do the rest, and exit with 1
    #[arg(long)]
    keep_going: bool,
}

impl TableArgs {
    /// `rows` says what the tables hold.
    pub fn check(
        &self,
        outputs: &mut Outputs,
        runs: &[PathBuf],
        format: Format,
        rows: &'static str,
    ) -> Result<Tables<'_>> {
        let paths = match &self.out_dir {
            Some(dir) => table_paths(dir, runs, &format.ending())?.into_iter().map(Some).collect(),
            None => vec![self.output.clone()],
        };
        let files = paths.iter().map(|path| outputs.table(path.as_deref(), Kind::Table(format, rows)));
        Ok(Tables { args: self, format, files: files.collect::<Result<_>>()? })
    }
}

pub struct Tables<'a> {
    args: &'a TableArgs,
    format: Format,
    files: Vec<Output>,
}

impl Tables<'_> {
    /// Gives `fill` each run with its table. `columns` come after the frame's, and `options` are the command's own.
    pub fn write(
        self,
        batch: &mut Batch,
        columns: &[&str],
        options: impl Debug,
        mut fill: impl FnMut(&mut Batch, ScoredRun, &mut Table) -> Result<()>,
    ) -> Result<()> {
        batch.keep_going = self.args.keep_going;
        if self.args.skip_existing && batch.has_page() {
            batch.logs.get_or_insert_default();
        }
        let (sources, is_split) = (std::mem::take(&mut batch.sources), self.args.out_dir.is_some());
        // A model and its export give the same rows.
        let model = is_split.then(|| batch.model.export().to_bytes().map(receipt::hash)).transpose()?;
        let job = format!("{} {model:?} {} {options:?}", env!("CARGO_PKG_VERSION"), batch.route);
        for (mut file, sources) in
            self.files.into_iter().zip(sources.chunks(if is_split { 1 } else { usize::MAX }))
        {
            file.recipe = is_split.then(|| recipe(&job, &sources[0]));
            let is_finished =
                self.args.skip_existing && receipt::recipe(&file.path, file.kind) == file.recipe;
            let log = (is_finished && batch.logs.is_some())
                .then(|| runs::kept_log(&file.path, file.recipe))
                .flatten();
            if is_finished && log.is_some() == batch.logs.is_some() {
                batch.has_skipped = true;
                batch.logs.iter_mut().zip(log).for_each(|(logs, log)| logs.push(log));
                say(format_args!(
                    "{}: skipped, as {} is finished",
                    sources[0].path.display(),
                    file.path.display()
                ));
                continue;
            }
            file.write(&mut |out| {
                let mut table = Table::new(out, self.format, &[&FRAME_COLUMNS, columns].concat());
                let failures = batch.failures;
                for source in sources {
                    batch.open(source)?.map(|frames| fill(batch, frames, &mut table)).transpose()?;
                }
                table.flush()?;
                Ok(Outcome::failed_if(batch.failures > failures))
            })?;
            if let Some(log) = batch.log().filter(|log| is_split && log.failure.is_none()) {
                runs::keep_log(&file.path, file.recipe, log)?;
            }
        }
        Ok(())
    }
}

/// Makes the folder, and names each run's table in it.
pub fn table_paths(dir: &Path, runs: &[PathBuf], ending: &str) -> Result<Vec<PathBuf>> {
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

/// A hash of the job, of how the run is read, and of the size and time of each of its files.
fn recipe(job: &str, source: &Source) -> u64 {
    let mut files = files_under(&source.path, FOLDER_DEPTH);
    files.extend(source.truth.clone());
    if ends_in(&source.path, "csv tsv") {
        let records = source.open().into_iter().flatten().flatten();
        files.extend(records.map(|record| source.path.with_file_name("").join(record.source())));
    }
    let stamp = |path| fs::metadata(path).and_then(|file| Ok((file.len(), file.modified()?))).ok();
    let stamps = Vec::from_iter(files.iter().map(|path| (path, stamp(path))));
    receipt::hash((job, source.path.as_os_str(), format!("{:?}", source.options), stamps))
}

/// Leaves out hidden files and outputs, since the tables may be inside the run's folder.
fn files_under(path: &Path, depth: usize) -> Vec<PathBuf> {
    let Some(entries) = fs::read_dir(path).ok().filter(|_| depth > 0) else { return vec![path.to_owned()] };
    let shown = entries.flatten().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths = Vec::from_iter(shown.map(|it| it.path()).filter(|path| receipt::read(path).is_none()));
    paths.sort();
    paths.iter().flat_map(|path| files_under(path, depth - 1)).collect()
}
