//! Scores over time, the matrix, and precision against recall.

use std::io;

use image::{Rgb, RgbImage};

use super::Report;
use super::plot::{Axis, HALF, Plot, Point, WIDE, colour};
use super::timeline::Column;
use crate::landmarks::Threshold;

/// With more runs than this, their starts are not marked, because the labels would not fit.
const MAX_RUN_MARKS: usize = 8;

fn frame_axis(report: &Report) -> Axis {
    let name = if report.runs.len() > 1 { "frame, run after run" } else { "frame" };
    Axis::counting(name, report.timeline.frames)
}

pub fn over_time(report: &Report) -> String {
    let timeline = &report.timeline;
    let mut plot = Plot::new(WIDE, frame_axis(report), Axis::new("score", -0.1, 1.05));
    let starts = (0..).step_by(timeline.frames_per_column).map(|frame: usize| frame as f64 - 0.5);
    let spans =
        || starts.clone().zip(&timeline.columns).map(|(from, it)| (from, from + it.frames as f64, it));
    let mut steps = |class, floor: f64, height: fn(&Column) -> f64| {
        let tops = spans().flat_map(|(from, to, it)| [[from, floor + height(it)], [to, floor + height(it)]]);
        plot.line(class, tops.chain([[timeline.frames as f64 - 0.5, floor], [-0.5, floor]]));
    };
    steps("truth", 0.0, |column| column.nearness / column.evaluated.max(1) as f64);
    steps("wrong", -0.1, |column| 0.08 * column.wrong as f64 / column.frames as f64);
    plot.line("score", spans().map(|(from, to, column)| [from.midpoint(to), column.mean_score()]));
    if (2..=MAX_RUN_MARKS).contains(&report.runs.len()) {
        for (number, (_, first)) in (1..).zip(&report.runs) {
            let start = *first as f64 - 0.5;
            plot.line("rule", [[start, -0.1], [start, 1.05]]);
            plot.label([start, 0.1], &format!("run {number}"));
        }
    }
    plot.finish()
}

pub fn matrix(report: &Report, size: Point, cells: fn(&Column) -> &[f32]) -> io::Result<String> {
    let columns = &report.timeline.columns;
    let rows = columns.first().map_or(0, |column| cells(column).len());
    let picture = RgbImage::from_fn(columns.len() as u32, rows as u32, |x, y| {
        Rgb(colour(cells(&columns[x as usize])[rows - 1 - y as usize].into()))
    });
    let mut plot =
        Plot::new(size, frame_axis(report), Axis::counting("landmark, in order", report.peaks.len()));
    plot.fill(&picture.into())?;
    Ok(plot.finish())
}

pub fn precision_recall(curve: &[Threshold], suggested: Threshold) -> String {
    let mut plot = Plot::new(HALF, Axis::new("recall of pairs", 0.0, 1.0), Axis::new("precision", 0.0, 1.03));
    let point = |threshold: &Threshold| [threshold.recall, threshold.precision];
    let corners = curve
        .last()
        .zip(curve.first())
        .map(|(last, first)| [[last.recall, 0.0], [0.0, 0.0], [0.0, first.precision]]);
    plot.line("area", curve.iter().map(point).chain(corners.into_iter().flatten()));
    plot.line("score", curve.iter().map(point));
    let name = format!("threshold {}", suggested.min_score);
    plot.dot("chosen", point(&suggested), None, &name);
    plot.label(point(&suggested), &name);
    plot.finish()
}
