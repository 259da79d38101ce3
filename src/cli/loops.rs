//! `nearmark loops`

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::console::{self, Bar};
use super::output::{self, Cell, Format, Kind, Outcome, Outputs, Table, pose_cells};
use super::{reading, stop, values};
use crate::input::{Record, Run, Sensor};
use crate::landmarks::{Closure, Mapper, TrainOptions};
use crate::report::LoopReport;
use crate::words::counted;

const COLUMNS: [&str; 7] = ["frame", "time", "match", "score", "x", "y", "heading"];
const NO_POSE: &str = "an edge needs a relative pose, which only scans and clouds give; use --format csv";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  nearmark loops monday.bag -o loops.csv --report loops.html
  nearmark loops monday.bag --format g2o -o loops.g2o")]
pub struct Args {
    /// The run, or - for frames as they come on standard input. Its poses are used only to draw the report
    run: PathBuf,
    /// A match is at least this many frames old
    #[arg(long, value_name = "FRAMES", default_value_t = Mapper::DEFAULT_GAP as u32, value_parser = clap::value_parser!(u32).range(1..))]
    gap: u32,
    /// Give a closure only if its score is at least this
    #[arg(long, value_name = "SCORE", default_value_t = Closure::DEFAULT_MIN_SCORE, value_parser = values::probability)]
    min_score: f64,
    /// Write the closures to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The kind of file. The edges of g2o need scans or clouds, and are in the axes of the robot's body
    #[arg(long, default_value = "csv", value_parser = Format::among(&["csv", "jsonl", "g2o"]))]
    format: Format,
    /// Write a page that draws the closures
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    reading: reading::Args,
}

pub fn run(args: Args) -> Result<()> {
    let mut outputs = Outputs::new(args.reading.files().chain([&args.run]));
    let mut file = outputs.table(args.output.as_deref(), Kind::Table(args.format, "closures"))?;
    let page = outputs.optional(&args.report, Kind::Page)?;
    let mut run = args.reading.source(&args.run)?.open()?;
    let mut report = page.is_some().then(|| LoopReport::new(run.name()));
    let written =
        file.write(&mut |out| close(&args, &mut run, &mut report, Table::new(out, args.format, &COLUMNS)));
    output::before(args.report.as_ref(), written)?;
    let Some((mut page, report)) = page.zip(report) else { return Ok(()) };
    page.write(&mut |out| Ok(report.write_html(out).map(|()| Outcome::Succeeded)?))
}

fn close(args: &Args, run: &mut Run, report: &mut Option<LoopReport>, mut table: Table) -> Result<Outcome> {
    let mut mapper = Mapper::new(TrainOptions::default())?.gap(args.gap as usize).min_score(args.min_score);
    let (name, bar) = (run.name().to_owned(), (!run.is_live()).then(Bar::new));
    let (mut frames, mut closures) = (0, 0);
    while let Some(read) =
        run.next().map(|it| it.and_then(|it| Ok((it.decode()?, it)))).filter(stop::is_whole)
    {
        if let (Ok((frame, _)), 0, Format::G2o) = (&read, frames, args.format) {
            ensure!(matches!(frame.sensor(), Sensor::Laser | Sensor::Lidar), "{name}: {NO_POSE}");
        }
        let added =
            read.map_err(anyhow::Error::from).inspect_err(|_| mapper.skip()).and_then(|(frame, record)| {
                record.odometry().into_iter().for_each(|pose| mapper.set_odometry(pose));
                let place = || format!("{name}, frame {} ({})", record.index(), record.source());
                Ok((mapper.add(&frame, None).with_context(place)?.closure, record))
            });
        let (closure, record) = match added {
            // One bad line must not lose the map of a drive that cannot be repeated.
            Err(error) if run.is_live() => {
                console::say(format_args!("failed: {error:#}"));
                report.iter_mut().for_each(|report| report.add(None, None));
                continue;
            }
            added => added?,
        };
        closure.iter().try_for_each(|closure| write(&mut table, &record, closure))?;
        (frames, closures) = (frames + 1, closures + usize::from(closure.is_some()));
        report.iter_mut().for_each(|report| report.add(record.pose().or(record.odometry()), closure));
        match &bar {
            Some(bar) => bar.show("mapping", frames, run.frame_count()),
            None => table.flush()?,
        }
    }
    drop(bar);
    ensure!(frames > 0, "{name}: the run has no frames");
    table.flush()?;
    console::say_notes(run);
    console::say(format_args!("{name}: {}, {}", counted(frames, "frame"), counted(closures, "closure")));
    Ok(Outcome::Succeeded)
}

fn write(table: &mut Table, record: &Record, closure: &Closure) -> Result<()> {
    let (frame, earlier) = (record.index(), closure.frame);
    if table.format != Format::G2o {
        let (time, score) = (Cell::Exact(record.time()), Cell::Fixed(Some(closure.score)));
        let first = [Cell::Count(frame), time, Cell::Count(earlier), score];
        return Ok(table.row(first.into_iter().chain(pose_cells(closure.pose, &[0, 1])))?);
    }
    let (pose, [[xx, xy, xh], [_, yy, yh], [_, _, hh]]) =
        closure.pose.zip(closure.information).context(NO_POSE)?;
    let ([x, y, _], heading) = (pose.position, pose.heading.unwrap_or(0.0));
    let information = [xx, xy, xh, yy, yh, hh].map(|value| format!("{value:.9e}")).join(" ");
    Ok(writeln!(table.raw()?, "EDGE_SE2 {earlier} {frame} {x:.6} {y:.6} {heading:.6} {information}")?)
}
