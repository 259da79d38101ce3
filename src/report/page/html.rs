//! The page's text and layout.

use std::io::{self, Write};

use html_escape::encode_text;

use super::markup::{RAMP, document, section, tile};
use super::plot::{HALF, WIDE};
use super::{Report, charts, fleet, map};
use crate::landmarks::Measures;
use crate::train::TrainingFrames;
use crate::words::counted;

const MAX_RUN_NAMES: usize = 8;
const MATRIX_HEIGHT: f64 = 280.0;

impl Report {
    /// Writes the page. The frames of the worst mistakes are decoded again for it.
    ///
    /// # Errors
    /// If `out` cannot be written to.
    pub fn write_html(&self, mut out: impl Write) -> io::Result<()> {
        out.write_all(page(self)?.as_bytes())
    }
}

fn page(report: &Report) -> io::Result<String> {
    let (measures, names) = (report.evaluation.measures(), run_names(report));
    let training = TrainingFrames::of(&report.model);
    let sections = match report.timeline.frames {
        0 => String::new(),
        // Each of several runs has a chart of its own, so one strip of them all adds nothing without the truth.
        _ if measures.frames == 0 && report.fleet.as_ref().is_some_and(|fleet| fleet.runs.len() > 1) => {
            poses(report, &training)?
        }
        _ => [
            poses(report, &training)?,
            overview(report, &measures),
            over_time(report, &measures),
            matrices(report, &measures)?,
            mistakes(report, &measures, &training)?,
        ]
        .concat(),
    };
    let (notes, headlines) = (notes(report, &measures), headlines(report, &measures));
    let Some([tiles, runs]) = report.fleet.as_ref().map(|it| fleet::parts(it, &report.model)) else {
        return Ok(document(&names, &format!("{notes}\n{headlines}"), &sections));
    };
    let headlines =
        if measures.frames > 0 { format!(r#"<div class="wide">{headlines}</div>"#) } else { String::new() };
    Ok(document(&names, &tiles, &format!(r#"{runs}<div class="wide">{notes}</div>{headlines}{sections}"#)))
}

fn run_names(report: &Report) -> String {
    let names: Vec<_> = match &report.fleet {
        Some(fleet) => fleet.order.iter().map(|&run| encode_text(&fleet.runs[run].log.name)).collect(),
        None => report.runs.iter().map(|(name, _)| encode_text(name)).collect(),
    };
    match &names[..] {
        [] => "No frames".into(),
        [first, .., last] if names.len() > MAX_RUN_NAMES => {
            format!("{} runs, {first} to {last}", names.len())
        }
        _ => names.join(", "),
    }
}

fn notes(report: &Report, measures: &Measures) -> String {
    let why_not_evaluated = report.why_not_evaluated.as_ref().map(|cause| match measures.frames {
        0 => format!("Accuracy and mistakes are left out, as the truth is not known ({cause})."),
        evaluated => {
            format!("Accuracy and mistakes cover only the {evaluated} frames whose truth is known ({cause}).")
        }
    });
    let notes = report.notes.iter().chain(&why_not_evaluated);
    notes.map(|note| format!("<aside>{}</aside>", encode_text(note))).collect()
}

fn headlines(report: &Report, measures: &Measures) -> String {
    let against = format!(
        "{} frames, against {}",
        report.model.stage().sensor(),
        counted(report.peaks.len(), "landmark")
    );
    let unit = report.model.unit();
    let [to_landmark, to_truth] = ["to the best-scored landmark", "from the true pose"]
        .map(|it| format!("median distance {it}, in {unit}"));
    let found = format!("of frames within {} {unit} of a landmark score it best", measures.tolerance);
    let figures = [
        ("recall", measures.recall, &found[..]),
        ("average precision", measures.average_precision, "over all pairs of frame and landmark"),
        ("skill", measures.skill, "0 is no better than a constant; 1 is exact"),
        ("position error", measures.position_error, &to_landmark),
        ("threshold", measures.threshold.map(|it| it.min_score), "suggested for <code>--min-score</code>"),
        (
            "poses found",
            measures.pose.and_then(|it| it.found),
            "of frames on the training path get a close pose",
        ),
        ("poses wrong", measures.pose.and_then(|it| it.wrong), "of the poses are more than the radius out"),
        ("pose error", measures.pose.and_then(|it| it.error), &to_truth),
    ];
    let tiles: String = (figures.into_iter())
        .filter_map(|(name, value, meaning)| Some(tile(name, format!("{:.3}", value?), meaning)))
        .collect();
    format!("<dl>{}{tiles}</dl>", tile("scored", report.timeline.frames.to_string(), &against))
}

fn poses(report: &Report, training: &TrainingFrames) -> io::Result<String> {
    let Some(poses) = &report.poses else { return Ok(String::new()) };
    let mut caption =
        String::from(r#"<i class="score"></i> Located poses, among the walls if the model has any"#);
    let mut wrong = String::new();
    if poses.has_truth() {
        caption +=
            r#" <i class="truth"></i> The true path <i class="wrong"></i> From the truth to a wrong pose"#;
        wrong =
            section("wide", "Wrong poses", "The surest first.", &poses.cards(report.model.unit(), training)?);
    }
    let map =
        report.model.has_positions().then(|| section("wide", "Poses", &caption, &poses.map(&report.model)));
    Ok(map.unwrap_or_default() + &wrong)
}

fn overview(report: &Report, measures: &Measures) -> String {
    let map = if !report.model.has_positions() {
        section("", "No map", "The model was trained without poses.", "")
    } else if report.timeline.columns.iter().any(|column| column.pose.is_some()) {
        let caption = format!(r#"<i class="ring"></i> Landmarks, and the run by its best score {RAMP}"#);
        section("", "Map", &caption, &map::draw(report))
    } else {
        let caption = format!("The run has no poses. Landmarks by their highest score {RAMP}");
        section("", "Map", &caption, &map::draw(report))
    };
    let Some(suggested) = measures.threshold else { return map };
    let caption = format!(
        "Above {}, {:.0}% of matches are right, and {:.0}% of right pairs are found.",
        suggested.min_score,
        100.0 * suggested.precision,
        100.0 * suggested.recall
    );
    let chart = charts::precision_recall(&report.evaluation.curve(), suggested);
    map + &section("", "Precision against recall", &caption, &chart)
}

fn over_time(report: &Report, measures: &Measures) -> String {
    let mut caption = String::from(r#"<i class="score"></i> Best score"#);
    if measures.frames > 0 {
        caption += r#" <i class="truth"></i> True nearness to the nearest landmark"#;
        caption += r#" <i class="wrong"></i> Near a landmark, but missed it"#;
    }
    if let frames @ 2.. = report.timeline.frames_per_column {
        caption += &format!(" (means of {frames} frames)");
    }
    section("wide", "Scores over time", &caption, &charts::over_time(report))
}

fn matrices(report: &Report, measures: &Measures) -> io::Result<String> {
    let caption = match (report.timeline.frames_per_column, report.timeline.landmarks_per_row) {
        (1, 1) => format!("Every frame against every landmark {RAMP}"),
        (frames, landmarks) => {
            format!("The highest of each {frames} × {landmarks} frames and landmarks {RAMP}")
        }
    };
    let (class, [width, _]) = if measures.frames > 0 { ("", HALF) } else { ("wide", WIDE) };
    let size = [width, MATRIX_HEIGHT];
    let mut sections = section(class, "Scores", &caption, &charts::matrix(report, size, |it| &it.scores)?);
    if measures.frames > 0 {
        let chart = charts::matrix(report, size, |it| &it.truths)?;
        sections += &section(class, "Truth", "What an exact model would have scored.", &chart);
    }
    Ok(sections)
}

fn mistakes(report: &Report, measures: &Measures, training: &TrainingFrames) -> io::Result<String> {
    if measures.frames == 0 {
        return Ok(String::new());
    }
    let caption = "Frames whose best-scored landmark is wrong, with the score furthest from the truth first.";
    Ok(section(
        "wide",
        "Worst mistakes",
        caption,
        &report.mistakes.cards(report.model.landmarks(), training)?,
    ))
}
