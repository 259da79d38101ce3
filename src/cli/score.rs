//! `nearmark score`

use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, ensure};
use nearmark::landmarks::Model;
use nearmark::report::Report;

use super::batch::Batch;
use super::reading::{self, Source};
use super::rows::{Layout, Rows};
use super::{console, output, usage};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  nearmark score site.nearmark tuesday --top 3 -o scores.csv
  nearmark score site.nearmark week/*.bag --out-dir scores --skip-existing --keep-going")]
pub struct Args {
    /// A model from `train`
    model: PathBuf,
    /// The runs to score, or - for frames as they come on standard input
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<PathBuf>,
    /// Take each run as one drive, and weigh each frame with those before it
    #[arg(long)]
    route: bool,
    /// Write the table to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write a table for each run into this folder
    #[arg(long, value_name = "DIR", conflicts_with = "output")]
    out_dir: Option<PathBuf>,
    /// Leave out the runs whose table in --out-dir is finished
    #[arg(long, requires = "out_dir", conflicts_with_all = ["output", "visits", "report"])]
    skip_existing: bool,
    /// List each frame or run that fails, score the rest, and exit with 1
    #[arg(long)]
    keep_going: bool,
    /// Write a row for each stay near a landmark: a score above 0.5, or above --min-score if that is set
    #[arg(long, value_name = "FILE")]
    visits: Option<PathBuf>,
    /// Write a page with the map and the scores; for runs with poses, accuracy and the worst mistakes too
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    layout: Layout,
    #[command(flatten)]
    reading: reading::Args,
}

pub fn run(mut args: Args) -> anyhow::Result<()> {
    let tables = args.out_dir.as_deref().map(|dir| args.tables_in(dir)).transpose()?;
    let outputs: Vec<&PathBuf> =
        args.output.iter().chain(&args.visits).chain(&args.report).chain(tables.iter().flatten()).collect();
    output::check(&outputs, args.runs.iter().chain([&args.model]).chain(&args.reading.poses))?;

    let model = Model::load(&args.model)?;
    args.reading.follow(&model);
    let sources = args.reading.sources(&args.runs)?;
    let mut batch =
        Batch::new(&model, args.route, args.keep_going, args.layout.visit_threshold(), args.visits.is_some());
    if args.report.is_some() {
        batch.report = Some(Report::new(&model, None, args.reading.aligned)?);
    }
    match tables {
        Some(tables) => {
            sources
                .iter()
                .zip(tables)
                .try_for_each(|(source, table)| args.score_to_file(&mut batch, source, &table))?;
        }
        None => output::write_to(args.output.as_deref(), |out| args.score_to(&mut batch, &sources, out))?,
    }
    if let Some(path) = &args.visits {
        output::write_to(Some(path), |out| Ok(batch.write_visits(out)?))?;
    }
    if let Some((path, report)) = args.report.as_ref().zip(batch.report.as_ref()) {
        output::write_to(Some(path), |out| Ok(report.write_html(out)?))?;
    }
    ensure!(
        batch.failures() == 0,
        "{} frames or runs could not be scored; each is listed above",
        batch.failures()
    );
    Ok(())
}

impl Args {
    fn score_to(&self, batch: &mut Batch, sources: &[Source], out: &mut dyn Write) -> anyhow::Result<()> {
        let mut rows = Rows::start(out, self.layout, batch.model().landmarks())?;
        sources.iter().try_for_each(|source| batch.score(source, &mut rows))
    }

    /// A table gets its own name only if every frame is in it, so that one that exists is finished.
    fn score_to_file(&self, batch: &mut Batch, source: &Source, table: &Path) -> anyhow::Result<()> {
        if self.skip_existing && table.is_file() {
            console::say(format_args!(
                "{}: skipped, as {} is finished",
                source.path.display(),
                table.display()
            ));
            return Ok(());
        }
        let (failures, incomplete) = (batch.failures(), table.with_added_extension("incomplete"));
        output::write_to(Some(&incomplete), |out| self.score_to(batch, std::slice::from_ref(source), out))?;
        if batch.failures() == failures {
            fs::rename(&incomplete, table).with_context(|| table.display().to_string())?;
        }
        Ok(())
    }

    /// Makes the folder, and names each run's table in it.
    fn tables_in(&self, dir: &Path) -> anyhow::Result<Vec<PathBuf>> {
        let (mut tables, mut owners) = (Vec::new(), HashMap::new());
        for run in &self.runs {
            let name = format!("{}.{}", table_name(run)?, self.layout.format.ending());
            if let Some(other) = owners.insert(name.to_lowercase(), run) {
                let (first, second) = (other.display(), run.display());
                return Err(usage(format!(
                    "{first} and {second} would both be written to {name}; rename one"
                )));
            }
            tables.push(dir.join(name));
        }
        fs::create_dir_all(dir).with_context(|| dir.display().to_string())?;
        Ok(tables)
    }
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
    Ok(if name.is_empty() || name == "-" { "run".into() } else { name })
}
