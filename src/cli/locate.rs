//! `nearmark locate`

use std::io;

use anyhow::Context;

use super::batch::{Batch, BatchArgs, TableArgs};
use super::console::{say, usage};
use super::output::{self, Cell, Format, Table, geo_cells, geo_columns, pose_cells};
use super::values;

use crate::landmarks::{Fix, Model, Scored};
use crate::words::counted;

const COLUMNS: [&str; 8] = ["x", "y", "heading", "confidence", "var_x", "cov_xy", "var_y", "var_heading"];

#[derive(clap::Args)]
#[command(after_help = "Examples:
  nearmark locate site.nearmark tuesday.bag -o poses.csv
  nearmark locate site.nearmark tuesday.bag --route --format tum -o tuesday.tum")]
pub struct Args {
    /// Give a pose only if its confidence is at least this
    #[arg(long, value_name = "SHARE", default_value_t = Fix::DEFAULT_MIN_CONFIDENCE, value_parser = values::probability)]
    min_confidence: f64,
    /// The kind of file. A TUM trajectory has rows only for the frames that have a pose
    #[arg(long, default_value = "csv", value_parser = Format::among(&["csv", "jsonl", "tum"]))]
    format: Format,
    #[command(flatten)]
    tables: TableArgs,
    #[command(flatten)]
    batch: BatchArgs,
}

pub fn run(mut args: Args) -> anyhow::Result<()> {
    if args.format == Format::Tum && args.batch.runs.len() > 1 && args.tables.out_dir.is_none() {
        return Err(usage("a TUM trajectory holds one run; locate each by itself, or give --out-dir"));
    }
    let mut outputs = args.batch.outputs();
    let tables = args.tables.check(&mut outputs, &args.batch.runs, args.format, "poses")?;
    let mut batch = Batch::new(&mut args.batch, outputs)?;
    (batch.min_confidence, batch.has_empty_rows) = (Some(args.min_confidence), true);
    let model = batch.model.clone();
    model.check_locating().with_context(|| args.batch.model.display().to_string())?;
    if model.axes() == [0, 2] && args.format != Format::Tum {
        say("the model's ground is the x-z plane, so the columns named y hold z");
    }
    let columns = [&COLUMNS, geo_columns(model.geo_origin())].concat();
    let written = tables.write(&mut batch, &columns, args.min_confidence, |batch, frames, table| {
        let (mut frames, mut located) = (frames.top(1), 0);
        let count = batch.each(&mut frames, table, |table, run, scored| {
            located += usize::from(scored.fix.is_some());
            Ok(write(table, &model, run, scored)?)
        })?;
        frames.misfit().filter(|_| located == 0).into_iter().for_each(say);
        say(format_args!("{}: located {located} of {}", frames.run().name(), counted(count, "frame")));
        Ok(())
    });
    output::before(args.batch.report.as_ref(), written)?;
    batch.finish("locate")
}

fn write(table: &mut Table, model: &Model, run: &str, scored: &Scored) -> io::Result<()> {
    let (Scored { record, fix, confidence, .. }, axes) = (scored, model.axes());
    if table.format == Format::Tum {
        let time = record.time().unwrap_or(record.index() as f64);
        return fix.iter().try_for_each(|fix| table.tum_row(time, fix.pose, model.attitude()));
    }
    let variance =
        |row: usize, column| fix.filter(|_| column < axes.len()).map(|it| it.covariance[row][column]);
    let variances =
        [variance(0, 0), variance(0, 1), variance(1, 1), fix.and_then(|fix| fix.heading_variance)];
    let pose = pose_cells(fix.map(|fix| fix.pose), axes);
    let degrees = geo_cells(model.geo_origin(), fix.map(|fix| fix.pose));
    table.frame_row(
        run,
        record,
        [&pose[..], &[Cell::Fixed(Some(*confidence))], &variances.map(Cell::Variance), &degrees].concat(),
    )
}
