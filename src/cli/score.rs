//! `nearmark score`

use std::collections::HashSet;
use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::batch::{Batch, BatchArgs, TableArgs, runs};
use super::console::say;
use super::output::{self, Cell, Format, Kind, Table};
use super::values;
use super::visits::{self, Visits};
use crate::landmarks::{Model, Scored};
use crate::words::counted;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  nearmark score site.nearmark tuesday --top 3 -o scores.csv
  nearmark score site.nearmark week/*.bag --out-dir scores --skip-existing --keep-going
  nearmark score site.nearmark week/*.bag -o scores.csv --runs runs.csv --report week.html")]
pub struct Args {
    #[command(flatten)]
    layout: Layout,
    #[command(flatten)]
    tables: TableArgs,
    /// Write a row for each stay near a landmark: a score above 0.5, or above --min-score if that is set
    #[arg(long, value_name = "FILE", conflicts_with = "skip_existing")]
    visits: Option<PathBuf>,
    /// Write a row for each run: its length, how much of it fits, what was wrong, and when it reached each landmark
    #[arg(long = "runs", value_name = "FILE")]
    runs_table: Option<PathBuf>,
    #[command(flatten)]
    batch: BatchArgs,
}

#[derive(clap::Args, Clone, Copy, Debug)]
struct Layout {
    /// Give each frame a row for each of its K best landmarks
    #[arg(long, value_name = "K", default_value = "1", conflicts_with = "matrix")]
    top: NonZeroUsize,
    /// Name a landmark only if its score is above this
    #[arg(long, value_name = "SCORE", default_value = "0", value_parser = values::probability, conflicts_with = "matrix")]
    min_score: f64,
    /// Give each landmark a column, in place of `landmark` and `score`
    #[arg(long)]
    matrix: bool,
    /// The kind of table
    #[arg(long, default_value = "csv", value_parser = Format::among(&["csv", "jsonl"]))]
    format: Format,
}

pub fn run(mut args: Args) -> anyhow::Result<()> {
    let (layout, mut outputs) = (args.layout, args.batch.outputs());
    let tables = args.tables.check(&mut outputs, &args.batch.runs, layout.format, "scores")?;
    let visits_file = outputs.optional(&args.visits, Kind::Visits)?;
    let runs_file = outputs.optional(&args.runs_table, Kind::Runs)?;
    let mut batch = Batch::new(&mut args.batch, outputs)?;
    if runs_file.is_some() {
        batch.logs.get_or_insert_default();
    }
    let (model, mut all_visits) = (batch.model.clone(), Vec::new());
    let names = Vec::from_iter(model.landmarks().iter().map(|landmark| landmark.name.as_str()));
    let columns = if layout.matrix { &names[..] } else { &["landmark", "score"] };
    let written = tables.write(&mut batch, columns, layout, |batch, frames, table| {
        let mut frames = if layout.matrix { frames } else { frames.top(layout.top.get()) };
        // A live run has no end at which to sum up, and must not gather visits for ever unasked.
        let sums_up = !frames.run().is_live() || visits_file.is_some();
        let mut visits = Visits::new(if layout.min_score > 0.0 { layout.min_score as f32 } else { 0.5 });
        let count = batch.each(&mut frames, table, |table, run, scored| {
            if sums_up {
                visits.add(scored.record.index(), scored.record.time(), &scored.scores);
            }
            Ok(layout.write(table, &model, run, scored)?)
        })?;
        frames.misfit().into_iter().for_each(say);
        let (name, visits) = (frames.run().name(), visits.finish());
        if sums_up {
            let visited = visits.iter().map(|visit| visit.landmark).collect::<HashSet<_>>().len();
            let (count, stays) = (counted(count, "frame"), counted(visits.len(), "visit"));
            say(format_args!("{name}: {count}, {stays} to {}", counted(visited, "landmark")));
        }
        all_visits.extend(visits_file.is_some().then(|| (name.to_owned(), visits)));
        Ok(())
    });
    output::before(
        args.visits.as_ref().or(args.runs_table.as_ref()).or(args.batch.report.as_ref()),
        written,
    )?;
    if let Some(mut file) = visits_file {
        file.write(&mut |out| Ok(visits::write(out, &all_visits, &names).map(|()| batch.outcome())?))?;
    }
    let fleet = batch.compare();
    if let Some(fleet) = &fleet {
        for run in fleet.runs.iter().filter(|run| !run.faults.is_empty()) {
            say(format_args!("{}: {}", run.log.name, run.words().join(": ")));
        }
        fleet.changes.iter().for_each(|change| say(fleet.describe(change)));
        if let Some(mut file) = runs_file {
            file.write(&mut |out| Ok(runs::write(out, fleet, &model).map(|()| batch.outcome())?))?;
        }
    }
    batch.finish_with(fleet, "score")
}

impl Layout {
    fn write(&self, table: &mut Table, model: &Model, run: &str, scored: &Scored) -> io::Result<()> {
        if self.matrix {
            return table.frame_row(run, &scored.record, scored.scores.iter().copied().map(Cell::Score));
        }
        for (rank, found) in model.top(&scored.scores, self.top.get()).into_iter().enumerate() {
            // Scores are compared as they are printed. A frame that no landmark passes still gets its best score.
            let passes = (f64::from(found.score) * 1e6).round() > (self.min_score * 1e6).round();
            if passes || rank == 0 {
                let name = Cell::Text(passes.then_some(&found.landmark.name));
                table.frame_row(run, &scored.record, [name, Cell::Score(found.score)])?;
            }
        }
        Ok(())
    }
}
