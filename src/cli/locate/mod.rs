//! `nearmark locate`

mod rows;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use nearmark::landmarks::{Evaluation, Fix, Model};
use nearmark::report::Report;
pub use rows::pose_fields;
use rows::{Layout, Rows};

use super::console::{self, Bar};
use super::output::{self, Kind, Outcome, Output};
use super::reading::{self, Source};
use super::{out_dir, score, stop, usage, values};
use crate::words::counted;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  nearmark locate site.nearmark tuesday.bag -o poses.csv
  nearmark locate site.nearmark tuesday.bag --route --format tum -o tuesday.tum")]
pub struct Args {
    /// A model from `train`
    model: PathBuf,
    /// The runs to locate, or - for frames as they come on standard input
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<PathBuf>,
    /// Give a pose only if its confidence is at least this
    #[arg(long, value_name = "SHARE", default_value_t = Fix::DEFAULT_MIN_CONFIDENCE, value_parser = values::probability)]
    min_confidence: f64,
    /// Take each run as one drive, and track the pose with its odometry if it has any
    #[arg(long)]
    route: bool,
    /// Write the poses to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write a file for each run into this folder
    #[arg(long, value_name = "DIR", conflicts_with = "output")]
    out_dir: Option<PathBuf>,
    /// Leave out the runs whose file in --out-dir was made from the same model, options and input
    #[arg(long, requires = "out_dir", conflicts_with_all = ["output", "report"])]
    skip_existing: bool,
    /// The kind of file. A TUM trajectory has rows only for the frames that have a pose
    #[arg(long, value_enum, default_value = "csv")]
    format: Layout,
    /// List each frame or run that fails, locate the rest, and exit with 1
    #[arg(long)]
    keep_going: bool,
    /// Write a page with the walls and the located path; for runs with poses, the true path and the mistakes too
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    reading: reading::Args,
}

pub fn run(mut args: Args) -> anyhow::Result<()> {
    if args.output.is_some() || args.out_dir.is_some() {
        score::refuse_live(&args.runs)?;
    }
    if args.format == Layout::Tum && args.runs.len() > 1 && args.out_dir.is_none() {
        return Err(usage("a TUM trajectory holds one run; locate each by itself, or give --out-dir"));
    }
    let kind = args.format.kind();
    let tables = args
        .out_dir
        .as_deref()
        .map(|dir| out_dir::tables(dir, &args.runs, args.format.ending()))
        .transpose()?;
    output::check(
        args.output
            .iter()
            .chain(tables.iter().flatten())
            .map(|path| (path, kind))
            .chain(args.report.iter().map(|path| (path, Kind::Page))),
        args.runs.iter().chain([&args.model]).chain(&args.reading.poses).chain(&args.reading.labels),
    )?;
    let model = Model::load(&args.model)?;
    model.check_locating().with_context(|| args.model.display().to_string())?;
    if model.axes() == [0, 2] && args.format != Layout::Tum {
        console::say("the model's ground is the x-z plane, so the columns named y hold z");
    }
    args.reading.follow(&model);
    let sources = args.reading.sources(&args.runs)?;
    let report = args
        .report
        .is_some()
        .then(|| Report::new(Evaluation::new(&model).aligned(args.reading.aligned)).with_poses());
    let mut job = Job { args: &args, model: &model, report, failures: 0 };
    let mut write = |sources: &[Source], out: &mut dyn Write| {
        let (mut rows, failures) = (Rows::new(out, args.format, &model), job.failures);
        sources.iter().try_for_each(|source| job.locate(source, &mut rows))?;
        Ok(Outcome::default().failed(job.failures > failures))
    };
    let written = match (&args.output, tables) {
        (_, Some(tables)) => {
            out_dir::Job::new(&model, (args.min_confidence, args.route), &args.reading, args.skip_existing)?
                .write(&sources, &tables, kind, write)
        }
        (Some(path), _) => Output::new(path, kind).write(|out| write(&sources, out)),
        (None, _) => output::print(|out| write(&sources, out).map(drop)),
    };
    output::before(args.report.as_ref(), written)?;
    if let Some((path, report)) = args.report.as_ref().zip(job.report.as_ref()) {
        output::write_page(path, report, Outcome::of(&args.runs).failed(job.failures > 0))?;
    }
    ensure!(
        job.failures == 0,
        "could not locate {} of the frames or runs; each is listed above",
        job.failures
    );
    Ok(())
}

struct Job<'a> {
    args: &'a Args,
    model: &'a Model,
    report: Option<Report>,
    failures: usize,
}

impl Job<'_> {
    fn locate(&mut self, source: &Source, rows: &mut Rows) -> anyhow::Result<()> {
        let run = match source.open() {
            Ok(run) => run,
            Err(error) => return self.fail(error),
        };
        let (name, total, bar) = (run.name().to_owned(), run.frame_count(), (!run.is_live()).then(Bar::new));
        let mut frames =
            score::frames(self.model, run, self.args.route).top(1).locating(self.args.min_confidence)?;
        let (mut count, mut located) = (0, 0);
        for (frame, scored) in frames.by_ref().filter(stop::is_whole).enumerate() {
            match scored {
                Ok(scored) => {
                    rows.write(&name, &scored)?;
                    (count, located) = (count + 1, located + usize::from(scored.fix.is_some()));
                    self.report.as_mut().map(|report| report.add(&name, scored)).transpose()?;
                }
                Err(error) => {
                    let source = score::source_of(&error);
                    self.fail(error.into())?;
                    rows.write_failed(&name, frame, &source)?;
                }
            }
            match &bar {
                Some(bar) => bar.show("locating", count, total),
                None => rows.flush()?,
            }
        }
        drop(bar);
        rows.flush()?;
        console::say_notes(frames.run());
        frames.misfit().filter(|_| located == 0).into_iter().for_each(console::say);
        if let Some((report, caveat)) = self.report.as_mut().zip(frames.caveat()) {
            report.note(caveat);
        }
        console::say(format_args!("{name}: located {located} of {}", counted(count, "frame")));
        Ok(())
    }

    fn fail(&mut self, error: anyhow::Error) -> anyhow::Result<()> {
        self.failures += 1;
        score::go_on(self.args.keep_going, error, self.report.as_mut())
    }
}
