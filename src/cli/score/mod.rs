//! `nearmark score`

mod batch;
mod rows;
mod visits;

use std::path::PathBuf;

use anyhow::ensure;
use batch::Batch;
pub use batch::{go_on, source_of};
use nearmark::input::Run;
use nearmark::landmarks::{Model, ScoredRun};
use rows::Layout;

use super::output::{self, Kind, Outcome, Output};
use super::{out_dir, reading, usage};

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
    /// Leave out the runs whose table in --out-dir was made from the same model, options and input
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
    if args.output.is_some() || args.out_dir.is_some() {
        refuse_live(&args.runs)?;
    }
    let tables = args
        .out_dir
        .as_deref()
        .map(|dir| out_dir::tables(dir, &args.runs, args.layout.format.ending()))
        .transpose()?;
    let scores = Kind::Table(args.layout.format, "scores");
    let outputs = (args.output.iter().chain(tables.iter().flatten()).map(|path| (path, scores)))
        .chain(args.visits.iter().map(|path| (path, Kind::Visits)))
        .chain(args.report.iter().map(|path| (path, Kind::Page)));
    output::check(
        outputs,
        args.runs.iter().chain([&args.model]).chain(&args.reading.poses).chain(&args.reading.labels),
    )?;

    let model = Model::load(&args.model)?;
    args.reading.follow(&model);
    let sources = args.reading.sources(&args.runs)?;
    let mut batch = Batch::new(&args, &model);
    let written = match (&args.output, tables) {
        (_, Some(tables)) => {
            let job =
                out_dir::Job::new(&model, (args.layout, args.route), &args.reading, args.skip_existing)?;
            job.write(&sources, &tables, scores, |source, out| batch.write_table(source, out))
        }
        (Some(path), _) => Output::new(path, scores).write(|out| batch.write_table(&sources, out)),
        (None, _) => output::print(|out| batch.write_table(&sources, out).map(drop)),
    };
    output::before(args.visits.as_ref().or(args.report.as_ref()), written)?;
    let outcome = Outcome::of(&args.runs).failed(batch.failures > 0);
    if let Some(path) = &args.visits {
        output::write(path, Kind::Visits, outcome, |out| {
            Ok(visits::write(out, &batch.visits, model.landmarks())?)
        })?;
    }
    if let Some((path, report)) = args.report.as_ref().zip(batch.report.as_ref()) {
        output::write_page(path, report, outcome)?;
    }
    ensure!(
        batch.failures == 0,
        "could not score {} of the frames or runs; each is listed above",
        batch.failures
    );
    Ok(())
}

/// For a command that writes its table to a file.
pub fn refuse_live(runs: &[PathBuf]) -> anyhow::Result<()> {
    let problem = "a table gets its name only once it is whole, and a live run may never end; use `> FILE`";
    if runs.iter().any(|run| run == "-") { Err(usage(problem)) } else { Ok(()) }
}

pub fn frames(model: &Model, run: Run, route: bool) -> ScoredRun {
    if route { model.score_run(run).along_route() } else { model.score_run(run) }
}
