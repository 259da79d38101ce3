//! `nearmark eval`

mod landmarks;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Context;
use nearmark::input::Pose;
use nearmark::landmarks::{Error, Evaluation, Fix, Measures, Model, Scored, Threshold, Truth};
use nearmark::report::Report;

use super::console::{self, Bar};
use super::locate::pose_fields;
use super::output::{self, Facts, Format, Kind, Outcome};
use super::reading::{self, Source};
use super::{score, stop, values};
use crate::words::counted;

/// Those of `--per-frame`, after the time.
const COLUMNS: &str = "true_x,true_y,true_heading,landmark,score,x,y,heading,confidence,error,heading_error";

#[derive(clap::Args)]
#[command(after_help = "Example:\n  nearmark eval site.nearmark tuesday.csv")]
pub struct Args {
    /// A model from `train`
    model: PathBuf,
    /// Runs with poses or labels, other than those trained on
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<PathBuf>,
    /// The distance within which a landmark counts as right [default: half the radius]
    #[arg(long, value_name = "DISTANCE")]
    tolerance: Option<f64>,
    /// Count a pose only if its confidence is at least this
    #[arg(long, value_name = "SHARE", default_value_t = Fix::DEFAULT_MIN_CONFIDENCE, value_parser = values::probability)]
    min_confidence: f64,
    /// Write each frame's truth, best landmark, pose and error: as CSV, or as JSON lines if FILE ends in .jsonl
    #[arg(long, value_name = "FILE")]
    per_frame: Option<PathBuf>,
    /// Write each landmark's times passed and found, and what it is confused with, in the same way
    #[arg(long, value_name = "FILE")]
    per_landmark: Option<PathBuf>,
    /// Take each run as one drive, and weigh each frame with those before it
    #[arg(long)]
    route: bool,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    /// Write a page with the map, the scores against the truth, and the worst mistakes
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    reading: reading::Args,
}

pub fn run(mut args: Args) -> anyhow::Result<()> {
    let format = args.per_frame.as_deref().map_or(Format::Csv, Format::of_file);
    let (kind, outcome) = (Kind::Table(format, "measures"), Outcome::of(&args.runs));
    output::check(
        args.report
            .iter()
            .map(|path| (path, Kind::Page))
            .chain(args.per_frame.iter().map(|path| (path, kind)))
            .chain(args.per_landmark.iter().map(|path| (path, landmarks::kind(path)))),
        args.runs.iter().chain([&args.model]).chain(&args.reading.poses).chain(&args.reading.labels),
    )?;
    let model = Model::load(&args.model)?;
    args.reading.follow(&model);
    let evaluation = Evaluation::new(&model).aligned(args.reading.aligned);
    let evaluation = args.tolerance.into_iter().try_fold(evaluation, Evaluation::tolerance)?;
    let locates = model.check_locating().is_ok();
    let report = args.report.is_some().then(|| Report::new(evaluation.clone()));
    let report = report.map(|report| if locates { report.with_poses() } else { report });
    let mut job =
        Job { args: &args, model: &model, locates, format, evaluation, report, has_headings: false };
    let sources = args.reading.sources(&args.runs)?;
    match &args.per_frame {
        Some(path) => output::write(path, kind, outcome, |out| {
            if format == Format::Csv {
                writeln!(out, "run,frame,source,time,{COLUMNS}")?;
            }
            sources.iter().try_for_each(|source| job.measure(source, Some(&mut *out)))
        })?,
        None => sources.iter().try_for_each(|source| job.measure(source, None))?,
    }
    if let Some((path, report)) = args.report.as_ref().zip(job.report.as_ref()) {
        output::write_page(path, report, outcome)?;
    }
    if let Some(path) = &args.per_landmark {
        landmarks::write(path, model.landmarks(), &job.evaluation.passes(), outcome)?;
    }
    let counts_heading = job.has_headings
        && model.landmarks().iter().any(|it| it.pose.is_some_and(|pose| pose.heading.is_some()));
    match job.evaluation.measures() {
        measures if args.json => {
            output::print(|out| Ok(writeln!(out, "{}", serde_json::to_string(&measures)?)?))
        }
        measures => {
            let mut facts = facts(&measures, model.turn().filter(|_| counts_heading));
            facts.push(("stale", landmarks::stale(model.landmarks(), &job.evaluation.passes())));
            output::print_facts(&facts)
        }
    }
}

struct Job<'a> {
    args: &'a Args,
    model: &'a Model,
    locates: bool,
    /// Of the rows for each frame.
    format: Format,
    evaluation: Evaluation,
    report: Option<Report>,
    has_headings: bool,
}

impl Job<'_> {
    fn measure(&mut self, source: &Source, mut rows: Option<&mut dyn Write>) -> anyhow::Result<()> {
        let mut frames = score::frames(self.model, source.open()?, self.args.route);
        if self.locates {
            frames = frames.locating(self.args.min_confidence)?;
        }
        let (name, bar, mut unplaced) = (frames.run().name().to_owned(), Bar::new(), 0);
        while let Some(scored) = frames.next().filter(stop::is_whole).transpose()? {
            match &scored.truth {
                Some(truth) => self.add(truth, &scored).with_context(|| name.clone())?,
                None => unplaced += 1,
            }
            bar.show("scoring", scored.record.index() + 1, frames.run().frame_count());
            rows.as_mut().map(|out| self.write_row(out, &name, &scored)).transpose()?;
            self.report.as_mut().map(|report| report.add(&name, scored)).transpose()?;
        }
        drop(bar);
        self.evaluation.end_run();
        frames.run().check_poses()?;
        console::say_notes(frames.run());
        frames.misfit().into_iter().for_each(console::say);
        frames.caveat().into_iter().for_each(console::say);
        if unplaced > 0 {
            console::say(format_args!("{name}: left out {} with no pose", counted(unplaced, "frame")));
        }
        if let Some((report, caveat)) = self.report.as_mut().zip(frames.caveat()) {
            report.note(caveat);
        }
        Ok(())
    }

    fn add(&mut self, truth: &Truth, scored: &Scored) -> Result<(), Error> {
        self.has_headings |= matches!(truth, Truth::Pose(pose) if pose.heading.is_some());
        self.evaluation.add(truth, &scored.scores)?;
        if self.locates { self.evaluation.add_fix(truth, scored.fix.as_ref()) } else { Ok(()) }
    }

    fn write_row(&self, out: &mut dyn Write, run: &str, scored: &Scored) -> io::Result<()> {
        let (Scored { record, fix, .. }, best) = (scored, self.model.best(&scored.scores));
        let truth = match scored.truth {
            Some(Truth::Order(index)) => Some(Pose::at(index as f64, 0.0, 0.0)),
            _ => record.pose(),
        };
        let (error, heading_error) =
            fix.zip(truth).map(|(fix, truth)| (fix.pose.distance(&truth), fix.pose.angle_to(&truth))).unzip();
        let number = |value: Option<f64>| value.map(|value| format!("{value:.6}"));
        let values = [
            &pose_fields(truth, self.model.axes())[..],
            &[
                best.map(|best| self.format.text(&best.landmark.name).into()),
                number(Some(best.map_or(0.0, |it| it.score.into()))),
            ],
            &pose_fields(fix.map(|fix| fix.pose), self.model.axes()),
            &[self.locates.then_some(scored.confidence), error, heading_error.flatten()].map(number),
        ];
        write!(out, "{}", self.format.first_fields(run, record.index(), record.source(), record.time()))?;
        self.format.last_fields(out, COLUMNS, &values.concat())
    }
}

/// `turn` is given if heading counted towards the distance from a landmark.
fn facts(measures: &Measures, turn: Option<f64>) -> Facts {
    let or_unknown = |text: Option<String>| text.unwrap_or_else(|| "not measurable on this run".into());
    let figure = |value: Option<f64>| or_unknown(value.map(|value| format!("{value:.3}")));
    let advice = |Threshold { min_score, precision, recall, .. }| {
        format!("--min-score {min_score} finds {recall:.3} of the right pairs, with precision {precision:.3}")
    };
    let Measures { frames, frames_near, tolerance, .. } = measures;
    let heading = turn.map_or("does not count".into(), |turn| {
        format!("counts: a difference of {:.0} degrees is as far as the radius", turn.to_degrees())
    });
    let mut facts = vec![
        ("frames", format!("{frames}, of which {frames_near} are within {tolerance} of a landmark")),
        ("heading", heading),
        ("recall", figure(measures.recall)),
        ("average precision", figure(measures.average_precision)),
        ("skill", figure(measures.skill)),
        ("position error", figure(measures.position_error)),
        ("threshold", or_unknown(measures.threshold.map(advice))),
    ];
    if let Some(pose) = measures.pose {
        let degrees = pose.heading_error.map(|it| format!(", and {:.1} degrees", it.to_degrees()));
        facts.extend([
            ("poses", pose.located.to_string()),
            ("poses found", figure(pose.found)),
            ("poses wrong", figure(pose.wrong)),
            ("pose error", figure(pose.error) + &degrees.unwrap_or_default()),
        ]);
    }
    facts
}
