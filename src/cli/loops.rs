//! `nearmark loops`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, ensure};
use nearmark::input::{Record, Run, Sensor};
use nearmark::landmarks::{Closure, Mapper, TrainOptions};
use nearmark::report::LoopReport;

use super::console::{self, Bar};
use super::locate::pose_fields;
use super::output::{self, Format, Kind, Outcome};
use super::{reading, score, values};
use crate::words::counted;

const COLUMNS: &str = "frame,time,match,score,x,y,heading";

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
    #[arg(long, value_enum, default_value = "csv")]
    format: Layout,
    /// Write a page that draws the closures
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    reading: reading::Args,
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq, Eq)]
enum Layout {
    Csv,
    Jsonl,
    G2o,
}

impl Layout {
    fn table(self) -> Option<Format> {
        match self {
            Self::Csv => Some(Format::Csv),
            Self::Jsonl => Some(Format::Jsonl),
            Self::G2o => None,
        }
    }
}

pub fn run(args: Args) -> anyhow::Result<()> {
    if args.output.is_some() {
        score::refuse_live(std::slice::from_ref(&args.run))?;
    }
    let kind = args.format.table().map_or(Kind::Edges, |format| Kind::Table(format, "closures"));
    output::check(
        args.output.iter().map(|path| (path, kind)).chain(args.report.iter().map(|path| (path, Kind::Page))),
        [&args.run].into_iter().chain(&args.reading.poses).chain(&args.reading.labels),
    )?;
    let run = args.reading.source(&args.run)?.open()?;
    let mut report = args.report.is_some().then(|| LoopReport::new(run.name()));
    let write = |out: &mut dyn Write| close(&args, run, report.as_mut(), out);
    let outcome = Outcome::of([&args.run]);
    let written = match &args.output {
        Some(path) => output::write(path, kind, outcome, write),
        None => output::print(write),
    };
    output::before(args.report.as_ref(), written)?;
    let page = args.report.as_ref().zip(report);
    page.map_or(Ok(()), |(path, report)| {
        output::write(path, Kind::Page, outcome, |out| Ok(report.write_html(out)?))
    })
}

fn close(
    args: &Args,
    mut run: Run,
    mut report: Option<&mut LoopReport>,
    out: &mut dyn Write,
) -> anyhow::Result<()> {
    let mut mapper = Mapper::new(TrainOptions::default())?.gap(args.gap as usize).min_score(args.min_score);
    let (name, bar) = (run.name().to_owned(), (!run.is_live()).then(Bar::new));
    let (mut frames, mut closures) = (0, 0);
    while let Some(record) = run.next() {
        let read = record.and_then(|record| Ok((record.decode()?, record)));
        if let (Ok((frame, _)), 0) = (&read, frames) {
            let has_geometry = matches!(frame.sensor(), Sensor::Laser | Sensor::Lidar);
            ensure!(has_geometry || args.format != Layout::G2o, "{name}: {NO_POSE}");
        }
        let added =
            read.map_err(anyhow::Error::from).inspect_err(|_| mapper.skip()).and_then(|(frame, record)| {
                record.odometry().into_iter().for_each(|pose| mapper.set_odometry(pose));
                let mapped = mapper.add(&frame, None);
                Ok((
                    mapped
                        .with_context(|| format!("{name}, frame {} ({})", record.index(), record.source()))?,
                    record,
                ))
            });
        let (mapped, record) = match added {
            // One bad line must not lose the map of a drive that cannot be repeated.
            Err(error) if run.is_live() => {
                console::say(format_args!("failed: {error:#}"));
                report.iter_mut().for_each(|report| report.add(None, None));
                continue;
            }
            added => added?,
        };
        if frames == 0 && args.format == Layout::Csv {
            writeln!(out, "{COLUMNS}")?;
        }
        if let Some(closure) = &mapped.closure {
            match args.format.table() {
                Some(format) => write_row(out, format, &record, closure)?,
                None => write_edge(out, &record, closure)?,
            }
        }
        (frames, closures) = (frames + 1, closures + usize::from(mapped.closure.is_some()));
        report.iter_mut().for_each(|report| report.add(record.pose().or(record.odometry()), mapped.closure));
        match &bar {
            Some(bar) => bar.show("mapping", frames, run.frame_count()),
            None => out.flush()?,
        }
    }
    drop(bar);
    ensure!(frames > 0, "{name}: the run has no frames");
    console::say_notes(&run);
    console::say(format_args!("{name}: {}, {}", counted(frames, "frame"), counted(closures, "closure")));
    Ok(())
}

const NO_POSE: &str = "an edge needs a relative pose, which only scans and clouds give; use --format csv";

fn write_row(out: &mut dyn Write, format: Format, record: &Record, closure: &Closure) -> io::Result<()> {
    let (frame, time) = (record.index().to_string(), record.time().map(|time| time.to_string()));
    let first = [Some(frame), time, Some(closure.frame.to_string()), Some(format!("{:.6}", closure.score))];
    format.row(out, COLUMNS, &[&first[..], &pose_fields(closure.pose, &[0, 1])].concat())
}

fn write_edge(out: &mut dyn Write, record: &Record, closure: &Closure) -> anyhow::Result<()> {
    let (pose, [[xx, xy, xh], [_, yy, yh], [_, _, hh]]) =
        closure.pose.zip(closure.information).context(NO_POSE)?;
    let ([x, y, _], heading) = (pose.position, pose.heading.unwrap_or(0.0));
    let information = [xx, xy, xh, yy, yh, hh].map(|value| format!("{value:.9e}")).join(" ");
    Ok(writeln!(
        out,
        "EDGE_SE2 {} {} {x:.6} {y:.6} {heading:.6} {information}",
        closure.frame,
        record.index()
    )?)
}
