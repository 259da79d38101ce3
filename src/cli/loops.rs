//! `nearmark loops`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::console::{self, Bar};
use super::output::{self, Cell, Format, Kind, Outcome, Outputs, Table, pose_cells};
use super::{reading, stop, values};
use crate::input::{Pose, Record, Run, Sensor};
use crate::landmarks::{Closure, Edge, Mapper, PoseGraph, TrainOptions};
use crate::report::LoopReport;
use crate::words::counted;

const COLUMNS: [&str; 7] = ["frame", "time", "match", "score", "x", "y", "heading"];
const NO_POSE: &str = "a path needs relative poses, which only scans and clouds give; use --format csv";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  nearmark loops monday.bag -o loops.csv --report loops.html
  nearmark loops monday.bag --format tum -o path.tum")]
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
    /// The kind of file. For scans and clouds, tum is the optimised path, and g2o is its whole graph
    #[arg(long, default_value = "csv", value_parser = Format::among(&["csv", "jsonl", "tum", "g2o"]))]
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
    let mut mapper = Mapper::new(TrainOptions::default())?
        .only_closures()
        .gap(args.gap as usize)
        .min_score(args.min_score);
    let (is_path, mut times) = (matches!(args.format, Format::Tum | Format::G2o), Vec::new());
    if is_path {
        mapper = mapper.with_graph();
    }
    let (name, bar) = (run.name().to_owned(), (!run.is_live()).then(Bar::new));
    let (mut frames, mut closures) = (0, 0);
    while let Some(read) =
        run.next().map(|it| it.and_then(|it| Ok((it.decode()?, it)))).filter(stop::is_whole)
    {
        if let (Ok((frame, _)), 0, true) = (&read, frames, is_path) {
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
        match closure {
            _ if is_path => times.push((record.index(), record.time())),
            Some(closure) => write(&mut table, &record, &closure)?,
            None => {}
        }
        (frames, closures) = (frames + 1, closures + usize::from(closure.is_some()));
        report.iter_mut().for_each(|report| report.add(record.pose().or(record.odometry()), closure));
        match &bar {
            Some(bar) => bar.show("mapping", frames, run.frame_count()),
            None => table.flush()?,
        }
    }
    drop(bar);
    ensure!(frames > 0, "{name}: the run has no frames");
    if is_path {
        let graph = mapper.graph().with_context(|| name.clone())?;
        let mut path =
            times.iter().filter_map(|&(at, time)| Some((time.unwrap_or(at as f64), *graph.path.get(at)?)));
        match args.format {
            Format::Tum => path.try_for_each(|(time, pose)| table.tum_row(time, pose, run.attitude()))?,
            _ => write_g2o(table.raw()?, &graph)?,
        }
    }
    table.flush()?;
    console::say_notes(run);
    console::say(format_args!("{name}: {}, {}", counted(frames, "frame"), counted(closures, "closure")));
    Ok(Outcome::Succeeded)
}

fn write(table: &mut Table, record: &Record, closure: &Closure) -> io::Result<()> {
    let (time, score) = (Cell::Exact(record.time()), Cell::Fixed(Some(closure.score)));
    let first = [Cell::Count(record.index()), time, Cell::Count(closure.frame), score];
    table.row(first.into_iter().chain(pose_cells(closure.pose, &[0, 1])))
}

fn write_g2o(out: &mut dyn Write, graph: &PoseGraph) -> io::Result<()> {
    let text = |Pose { position: [x, y, _], heading }| format!("{x:.6} {y:.6} {:.6}", heading.unwrap_or(0.0));
    for (frame, &pose) in graph.vertices.iter().enumerate() {
        writeln!(out, "VERTEX_SE2 {frame} {}", text(pose))?;
    }
    for &Edge { frames: [from, to], pose, information: [[xx, xy, xh], [_, yy, yh], [_, _, hh]], .. } in
        &graph.edges
    {
        let information = [xx, xy, xh, yy, yh, hh].map(|value| format!("{value:.9e}")).join(" ");
        writeln!(out, "EDGE_SE2 {from} {to} {} {information}", text(pose))?;
    }
    Ok(())
}
