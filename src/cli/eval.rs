//! `nearmark eval`

use std::path::PathBuf;

use anyhow::Context;
use nearmark::landmarks::{Evaluation, Measures, Model, Threshold, Truth};
use nearmark::report::Report;

use super::console::{self, Bar};
use super::output::{self, Facts, Kind};
use super::{reading, score};
use crate::words::counted;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  nearmark eval site.nearmark tuesday.csv")]
pub struct Args {
    /// A model from `train`
    model: PathBuf,
    /// A run with poses or labels, other than the one trained on
    run: PathBuf,
    /// The distance within which a landmark counts as right [default: half the radius]
    #[arg(long, value_name = "DISTANCE")]
    tolerance: Option<f64>,
    /// Take the run as one drive, and weigh each frame with those before it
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
    output::check(
        args.report.iter().map(|path| (path, Kind::Page)),
        [&args.model, &args.run].into_iter().chain(&args.reading.poses).chain(&args.reading.labels),
    )?;
    let model = Model::load(&args.model)?;
    args.reading.follow(&model);
    let mut evaluation = Evaluation::new(&model).aligned(args.reading.aligned);
    if let Some(distance) = args.tolerance {
        evaluation = evaluation.tolerance(distance)?;
    }
    let mut report = args.report.is_some().then(|| Report::new(evaluation.clone()));
    let (mut frames, bar) =
        (score::frames(&model, args.reading.source(&args.run)?.open()?, args.route), Bar::new());
    let (mut unplaced, mut has_headings) = (0, false);
    while let Some(scored) = frames.next().transpose()? {
        match &scored.truth {
            Some(truth) => {
                has_headings |= matches!(truth, Truth::Pose(pose) if pose.heading.is_some());
                evaluation.add(truth, &scored.scores).with_context(|| args.run.display().to_string())?
            }
            None => unplaced += 1,
        }
        bar.show("scoring", scored.record.index() + 1, frames.run().frame_count());
        if let Some(report) = &mut report {
            report.add(frames.run().name(), scored)?;
        }
    }
    drop(bar);
    frames.run().check_poses()?;
    console::say_notes(frames.run());
    frames.misfit().into_iter().for_each(console::say);
    frames.caveat().into_iter().for_each(console::say);
    if unplaced > 0 {
        console::say(format_args!(
            "{}: left out {} with no pose",
            args.run.display(),
            counted(unplaced, "frame")
        ));
    }
    if let Some((path, report)) = args.report.as_ref().zip(report.as_mut()) {
        frames.caveat().into_iter().for_each(|caveat| report.note(caveat));
        output::write_page(path, report)?;
    }
    let counts_heading =
        has_headings && model.landmarks().iter().any(|it| it.pose.is_some_and(|pose| pose.heading.is_some()));
    match evaluation.measures() {
        measures if args.json => {
            output::print(|out| Ok(writeln!(out, "{}", serde_json::to_string(&measures)?)?))
        }
        measures => output::print_facts(&facts(&measures, model.turn().filter(|_| counts_heading))),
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
    vec![
        ("frames", format!("{frames}, of which {frames_near} are within {tolerance} of a landmark")),
        ("heading", heading),
        ("recall", figure(measures.recall)),
        ("average precision", figure(measures.average_precision)),
        ("skill", figure(measures.skill)),
        ("position error", figure(measures.position_error)),
        ("threshold", or_unknown(measures.threshold.map(advice))),
    ]
}
