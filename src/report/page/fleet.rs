//! Runs against landmarks, and the places that have changed.

use html_escape::encode_text;

use super::map::{AXES, widest_axes};
use super::markup::{section, tile};
use super::plot::{Axis, HALF, Plot, WIDE};
use crate::eval::fleet::{Fault, Fleet, Verdict};
use crate::model::Model;
use crate::words::counted;

/// More columns than this would not fit across the page.
const MAX_COLUMNS: usize = 14;
/// The most marks in one run's chart.
const MAX_MARKS: usize = 600;

/// The headlines and the sections.
pub fn parts(fleet: &Fleet, model: &Model) -> [String; 2] {
    let odd = fleet.runs.iter().filter(|run| !run.faults.is_empty()).count();
    let frames = counted(fleet.runs.iter().map(|run| run.frames.len()).sum(), "frame");
    let tiles = [
        tile("runs", fleet.runs.len().to_string(), &frames),
        tile("odd runs", odd.to_string(), "differ from the others, or from the model"),
        tile("changed places", fleet.changes.len().to_string(), "are missed while their neighbours are seen"),
    ];
    [format!("<dl>{}</dl>", tiles.concat()), runs(fleet, model) + &changes(fleet, model)]
}

/// The landmarks that the user has named, or else some of the automatic ones, and one for each change.
fn columns(fleet: &Fleet, model: &Model) -> Vec<usize> {
    let all = 0..model.landmarks().len();
    let is_named = |&at: &usize| {
        model.landmarks()[at].name.strip_prefix('L').is_none_or(|it| it.parse::<u32>().is_err())
    };
    let named = Vec::from_iter(all.clone().filter(is_named));
    let shown = if named.is_empty() { Vec::from_iter(all.clone()) } else { named };
    let mut shown = Vec::from_iter(shown.iter().copied().step_by(shown.len().div_ceil(MAX_COLUMNS)));
    for change in fleet.changes.iter().take(MAX_COLUMNS) {
        let landmarks = Vec::from_iter(change.places.iter().filter(|place| all.contains(place)));
        shown.extend(landmarks.get(landmarks.len() / 2).copied());
    }
    shown.sort_unstable();
    shown.dedup();
    shown
}

fn runs(fleet: &Fleet, model: &Model) -> String {
    let (columns, mut order) = (columns(fleet, model), fleet.order.clone());
    order.sort_by_key(|&run| fleet.runs[run].faults.is_empty());
    let name = |&at: &usize| format!("<span>{}</span>", encode_text(&model.landmarks()[at].name));
    let names = String::from_iter(columns.iter().map(name));
    let rows = String::from_iter(order.iter().map(|&run| row(&fleet.runs[run], &columns, model)));
    let caption = format!(
        r#"When each run reached {} of the {}, from its start. Odd runs come first; click a run to open it. <i class="missed"></i> Missed, between places that were seen"#,
        columns.len(),
        counted(model.landmarks().len(), "landmark")
    );
    let body = format!(
        r#"<div class="runs"><header><span>run</span><span>problem</span><span>length</span><span>fits</span>{names}</header>{rows}</div>"#
    );
    section("wide", "Runs", &caption, &body)
}

fn row(run: &Verdict, columns: &[usize], model: &Model) -> String {
    let (log, [faults, evidence]) = (&run.log, run.words());
    let elapsed = |frame: usize| match log.seconds(frame).map(|it| it.round() as u64) {
        Some(seconds) => format!("{}:{:02}", seconds / 60, seconds % 60),
        None => log.frames.get(frame).map_or_else(String::new, |it| format!("#{}", it.index)),
    };
    let cell = |&landmark: &usize| match run.arrivals[landmark] {
        Some(frame) => format!(r#"<span class="reached">{}</span>"#, elapsed(frame)),
        None if run.missed[landmark] => r#"<span class="missed">×</span>"#.into(),
        None => "<span></span>".into(),
    };
    let start = log.date().and(log.when(0)).map(|date| format!(", from {date} UTC")).unwrap_or_default();
    format!(
        r#"<details><summary><span>{}</span><strong>{faults}</strong><span>{}</span><span>{:.0}%</span>{}</summary><p>{}{start}{}{}.</p>{}</details>"#,
        encode_text(&log.name),
        elapsed(log.frames.len().saturating_sub(1)),
        100.0 * run.fit(),
        String::from_iter(columns.iter().map(cell)),
        counted(log.frames.len(), "frame"),
        if evidence.is_empty() { "" } else { ": " },
        encode_text(&evidence),
        if log.frames.is_empty() { String::new() } else { chart(run, columns, model) }
    )
}

/// The place of each frame, over bands for the frames that have none.
fn chart(run: &Verdict, columns: &[usize], model: &Model) -> String {
    let (count, places) = (run.frames.len(), model.parts.map.places());
    let mut plot = Plot::new(WIDE, Axis::counting("frame", count), Axis::counting("place, in order", places));
    let stride = count.div_ceil(MAX_MARKS);
    let shown = Vec::from_iter(run.frames.iter().enumerate().step_by(stride));
    for band in shown.chunk_by(|a, b| a.1 == b.1) {
        let (start, Err(fault)) = band[0] else { continue };
        let [left, right] = [start, count.min(start + stride * band.len())].map(|it| it as f64 - 0.5);
        let (class, top) = (if fault.is_some() { "truth" } else { "missed" }, places as f64 - 0.5);
        plot.line(class, [[left, -0.5], [left, top], [right, top], [right, -0.5]]);
        if band.len() > shown.len() / 10 {
            plot.label([left, 0.9 * top], fault.map_or("fits nowhere", Fault::name));
        }
    }
    plot.specks(shown.iter().filter_map(|(frame, place)| Some([*frame as f64, place.ok()? as f64])));
    for (landmark, frame) in columns.iter().filter_map(|&it| Some((it, run.arrivals[it]?))) {
        let (at, name) = ([frame as f64, landmark as f64], &model.landmarks()[landmark].name);
        plot.dot("located", at, None, &run.log.when(frame).unwrap_or_default());
        plot.label(at, name);
    }
    plot.finish()
}

fn changes(fleet: &Fleet, model: &Model) -> String {
    if fleet.changes.is_empty() {
        return String::new();
    }
    let item = |change| format!("<li>{}.</li>", encode_text(&fleet.describe(change)));
    let list = format!("<ol>{}</ol>", String::from_iter(fleet.changes.iter().map(item)));
    let list = section("", "Changed places", "Drive there again, and add that run to the model.", &list);
    if !model.has_positions() {
        return list;
    }
    let poses = &model.parts.map.poses;
    let axes = widest_axes(poses);
    let points = Vec::from_iter(poses.iter().map(|pose| axes.map(|axis| pose.position[axis])));
    let mut plot = Plot::to_scale(HALF, axes.map(|axis| AXES[axis]), &points);
    plot.specks(points.iter().copied());
    for (number, change) in (1..).zip(&fleet.changes) {
        change.places.iter().for_each(|&place| plot.dot("chosen", points[place], None, &change.name));
        plot.label(points[change.places[0]], &number.to_string());
    }
    list + &section("", "Where they are", "The model's places, from above.", &plot.finish())
}
