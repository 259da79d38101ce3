//! `nearmark eval`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::batch::{Batch, BatchArgs};
use super::console::say;
use super::output::{self, Cell, FRAME_COLUMNS, Facts, Format, Kind, Outcome, Table, pose_cells};
use super::values;
use crate::input::Pose;
use crate::landmarks::{Evaluation, Fix, Measures, Model, Scored, Threshold, Truth};
use crate::words::counted;

const PER_FRAME: &str =
    "true_x true_y true_heading landmark score x y heading confidence error heading_error";
const PER_LANDMARK: [&str; 6] = ["landmark", "passed", "found", "confused_with", "confusions", "stale"];
const MOST_NAMED: usize = 12;

#[derive(clap::Args)]
#[command(after_help = "The runs need poses or labels, and should not be those that were trained on.

Example:
  nearmark eval site.nearmark tuesday.csv")]
pub struct Args {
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
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    batch: BatchArgs,
}

pub fn run(mut args: Args) -> Result<()> {
    let mut outputs = args.batch.outputs();
    let [frame_format, landmark_format] = [&args.per_frame, &args.per_landmark]
        .map(|path| path.as_deref().map_or(Format::Csv, Format::of_file));
    let per_frame = outputs.optional(&args.per_frame, Kind::Table(frame_format, "measures"))?;
    let per_landmark = outputs.optional(&args.per_landmark, Kind::Table(landmark_format, "landmarks"))?;
    let mut batch = Batch::new(&mut args.batch, outputs)?;
    batch.evaluation = args.tolerance.into_iter().try_fold(batch.evaluation, Evaluation::tolerance)?;
    batch.min_confidence = batch.model.check_locating().is_ok().then_some(args.min_confidence);
    let (model, mut evaluation, mut has_headings) = (batch.model.clone(), batch.evaluation.clone(), false);
    let locates = batch.min_confidence.is_some();

    let mut measure = |out: &mut dyn Write| {
        let columns = Vec::from_iter(FRAME_COLUMNS.into_iter().chain(PER_FRAME.split(' ')));
        let mut table = Table::new(out, frame_format, &columns);
        for source in std::mem::take(&mut batch.sources) {
            let (Some(mut frames), mut unplaced) = (batch.open(&source)?, 0) else { continue };
            batch.each(&mut frames, &mut table, |table, run, scored| {
                unplaced += usize::from(scored.truth.is_none());
                if let Some(truth) = &scored.truth {
                    has_headings |= matches!(truth, Truth::Pose(pose) if pose.heading.is_some());
                    evaluation.add(truth, &scored.scores).with_context(|| run.to_owned())?;
                    locates.then(|| evaluation.add_fix(truth, scored.fix.as_ref())).transpose()?;
                }
                Ok(write_frame(table, &model, locates, run, scored)?)
            })?;
            evaluation.end_run();
            frames.run().check_poses()?;
            frames.misfit().into_iter().chain(frames.caveat().map(String::from)).for_each(say);
            if unplaced > 0 {
                say(format_args!(
                    "{}: left out {} with no pose",
                    frames.run().name(),
                    counted(unplaced, "frame")
                ));
            }
        }
        anyhow::Ok(Outcome::Succeeded)
    };
    match per_frame {
        Some(mut file) => file.write(&mut measure)?,
        None => drop(measure(&mut io::sink())?),
    }
    batch.finish("measure")?;
    if let Some(mut file) = per_landmark {
        file.write(&mut |out| {
            write_landmarks(Table::new(out, landmark_format, &PER_LANDMARK), &model, &evaluation)
        })?;
    }
    if args.json {
        return output::print(|out| Ok(writeln!(out, "{}", serde_json::to_string(&evaluation.measures())?)?));
    }
    has_headings &= model.landmarks().iter().any(|it| it.pose.is_some_and(|pose| pose.heading.is_some()));
    let mut facts = facts(&evaluation.measures(), model.unit(), model.turn().filter(|_| has_headings));
    facts.push(("stale", stale(&model, &evaluation)));
    output::print_facts(&facts)
}

fn write_frame(
    table: &mut Table,
    model: &Model,
    locates: bool,
    run: &str,
    scored: &Scored,
) -> io::Result<()> {
    let (best, found) = (model.best(&scored.scores), scored.fix.map(|fix| fix.pose));
    let truth = match scored.truth {
        Some(Truth::Order(index)) => Some(Pose::at(index as f64, 0.0, 0.0)),
        _ => scored.record.pose(),
    };
    let (error, turn) =
        found.zip(truth).map(|(found, truth)| (found.distance(&truth), found.angle_to(&truth))).unzip();
    let cells = [
        &pose_cells(truth, model.axes())[..],
        &[Cell::Text(best.map(|it| &*it.landmark.name)), Cell::Score(best.map_or(0.0, |it| it.score))],
        &pose_cells(found, model.axes()),
        &[locates.then_some(scored.confidence), error, turn.flatten()].map(Cell::Fixed),
    ];
    table.frame_row(run, &scored.record, cells.concat())
}

fn write_landmarks(mut table: Table, model: &Model, evaluation: &Evaluation) -> Result<Outcome> {
    let name = |landmark: Option<usize>| Cell::Text(landmark.map(|at| &*model.landmarks()[at].name));
    for (landmark, it) in evaluation.passes().iter().enumerate() {
        let [passed, found, confusions] = [it.passed, it.found, it.confusions].map(Cell::Count);
        let stale = Cell::Flag(it.is_stale());
        table.row([name(Some(landmark)), passed, found, name(it.confused_with), confusions, stale])?;
    }
    Ok(Outcome::Succeeded)
}

/// Names the landmarks that have changed.
fn stale(model: &Model, evaluation: &Evaluation) -> String {
    let passes = evaluation.passes();
    let stale = model.landmarks().iter().zip(&passes).filter(|(_, passes)| passes.is_stale());
    let names = Vec::from_iter(stale.map(|(landmark, _)| landmark.name.as_str()));
    match names.split_at(names.len().min(MOST_NAMED)) {
        ([], _) if passes.iter().all(|it| it.passed < 2) => {
            "none can be told from one pass; give more runs".into()
        }
        ([], _) => "none".into(),
        (named, []) => named.join(", "),
        (named, rest) => format!("{} and {} more, which --per-landmark lists", named.join(", "), rest.len()),
    }
}

/// `turn` is given if heading counted towards the distance from a landmark.
fn facts(measures: &Measures, unit: &str, turn: Option<f64>) -> Facts {
    let or_unknown = |text: Option<String>| text.unwrap_or_else(|| "not measurable on this run".into());
    let figure = |value: Option<f64>| or_unknown(value.map(|value| format!("{value:.3}")));
    let distance = |value: Option<f64>| or_unknown(value.map(|value| format!("{value:.3} {unit}")));
    let advice = |Threshold { min_score, precision, recall, .. }| {
        format!("--min-score {min_score} finds {recall:.3} of the right pairs, with precision {precision:.3}")
    };
    let Measures { frames, frames_near, tolerance, .. } = measures;
    let heading = turn.map_or("does not count".into(), |turn| {
        format!("counts: a difference of {:.0} degrees is as far as the radius", turn.to_degrees())
    });
    let mut facts = vec![
        ("frames", format!("{frames}, of which {frames_near} are within {tolerance} {unit} of a landmark")),
        ("heading", heading),
        ("recall", figure(measures.recall)),
        ("average precision", figure(measures.average_precision)),
        ("skill", figure(measures.skill)),
        ("position error", distance(measures.position_error)),
        ("threshold", or_unknown(measures.threshold.map(advice))),
    ];
    if let Some(pose) = measures.pose {
        let degrees = pose.heading_error.map(|it| format!(", and {:.1} degrees", it.to_degrees()));
        facts.extend([
            ("poses", pose.located.to_string()),
            ("poses found", figure(pose.found)),
            ("poses wrong", figure(pose.wrong)),
            ("pose error", distance(pose.error) + &degrees.unwrap_or_default()),
        ]);
    }
    facts
}
