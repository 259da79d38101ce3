//! Labels the frames of a run by spans of time.

mod spans;

use std::path::{Path, PathBuf};

use super::decode::sensor_of;
use super::{Error, PoseOrigin, Record, Run, RunOptions, clock};
use crate::input::Sensor;
use crate::words::counted;
use spans::Span;

/// Seconds. A label track rounds its times to this, and a Unix date is stored hardly finer.
const ROUNDING: f64 = 1e-6;

/// Replaces the labels and poses of the run that was opened from `path`.
pub(super) fn attach(mut run: Run, path: &Path, options: &RunOptions) -> Result<Run, Error> {
    let Some(file) = &options.labels else { return Ok(run) };
    if options.poses.is_some() {
        return Err(Error::new("labels take the place of poses")
            .option_remedy("give either `RunOptions::labels` or `RunOptions::poses`"));
    }
    let mut spans = spans::read(file, &run.notes).map_err(|error| error.in_file(file))?;
    spans.sort_by(|a, b| a.start.total_cmp(&b.start));
    if !run.has_times() {
        return Err(Error::new("the frames have no times to find their labels by").option_remedy(
            "list them in a manifest with a `time` column, or split a long recording with \
             `RunOptions::ping_period`",
        ));
    }
    let (offset, clock) = match (options.time_offset, run.next_time().map(clock::seconds)) {
        (Some(offset), _) => (offset, format!("on the run's clock plus {offset} s")),
        // A sound editor counts from the start of the file, as the pings' times do.
        (None, Some(first))
            if sensor_of(path) != Some(Sensor::Sonar)
                && counts_from_first_frame(&spans, first).map_err(|error| error.in_file(file))? =>
        {
            (-first, "from the first frame".into())
        }
        _ => (0.0, "on the run's own clock".into()),
    };
    run.notes.add(format!(
        "labels from {} ({}), in seconds {clock}",
        file.display(),
        counted(spans.len(), "span")
    ));

    let (notes, frame_count, topic) = (run.notes.clone(), run.frame_count, run.topic.take());
    let latest_ends = spans.iter().scan(f64::MIN, |latest, span| {
        *latest = span.end.max(*latest);
        Some(*latest)
    });
    let mut labelled = Run::new(
        Labelled {
            latest_ends: latest_ends.collect(),
            is_used: vec![false; spans.len()],
            spans,
            run,
            path: path.to_owned(),
            file: file.clone(),
            offset,
            times: None,
        },
        PoseOrigin::None,
        notes,
    );
    (labelled.frame_count, labelled.topic) = (frame_count, topic);
    Ok(labelled)
}

/// Spans that end before the first frame cannot be on the run's clock, unless they are dates.
fn counts_from_first_frame(spans: &[Span], first: f64) -> Result<bool, Error> {
    let early = spans.iter().filter(|span| span.end + ROUNDING < first).count();
    if early == 0 || first <= 0.0 || spans.iter().any(|span| clock::date_unit(span.end).is_some()) {
        return Ok(false);
    }
    if early == spans.len() {
        return Ok(true);
    }
    Err(Error::new(format!("only some spans end before the first frame, at {first:.3} s, so their clock is unclear"))
        .option_remedy(format!(
            "give `RunOptions::time_offset` 0 if they are on the run's clock, or {} if they count from that frame",
            -first
        )))
}

struct Labelled {
    run: Run,
    path: PathBuf,
    file: PathBuf,
    /// In order of their starts.
    spans: Vec<Span>,
    /// The latest end of each span and those before it, which bounds the search.
    latest_ends: Vec<f64>,
    is_used: Vec<bool>,
    offset: f64,
    /// Those of the first and the latest frame, on the spans' clock.
    times: Option<(f64, f64)>,
}

impl Labelled {
    fn label(&mut self, mut record: Record) -> Result<Record, Error> {
        let on_clock = |time| clock::seconds(time) + self.offset + ROUNDING;
        let time = record.time.map(on_clock).ok_or_else(|| {
            let error = Error::new("the frame has no time to find its labels by").remedy("give it one");
            error.at(&record.source).in_file(&self.path)
        })?;
        let (first, previous) = self.times.unwrap_or((time, time));
        self.times = Some((first, time));
        // A point in time belongs to the frame before it. The last frame lasts as long as the one before.
        let until = self.run.next_time().map_or(2.0 * time - previous, on_clock).max(time);
        let mut labels: Vec<(String, f64)> = Vec::new();
        let started = self.spans.partition_point(|span| span.start <= until);
        for at in (0..started).rev().take_while(|&at| self.latest_ends[at] + 2.0 * ROUNDING >= time) {
            let Span { start, end, ref landmark, .. } = self.spans[at];
            let holds = match start == end {
                true => (time..until.max(time + 2.0 * ROUNDING)).contains(&(start + 2.0 * ROUNDING)),
                false => (start..end).contains(&time),
            };
            self.is_used[at] |= holds;
            if holds && labels.iter().all(|(name, _)| name != landmark) {
                labels.insert(0, (landmark.clone(), 1.0));
            }
        }
        (record.labels, record.pose) = (Some(labels), None);
        Ok(record)
    }

    /// After the last frame: warns of spans that hold no frame, or fails if all are such.
    fn check(&mut self) -> Option<Error> {
        let (first, last) = self.times.take()?;
        let unused: Vec<_> = self.spans.iter().zip(&self.is_used).filter(|(_, is_used)| !**is_used).collect();
        let (line, file) = (unused.first()?.0.line, self.file.display());
        if unused.len() < self.spans.len() {
            let count = counted(unused.len(), "span");
            self.run.notes.add(format!("warning: no frame falls in {count} of {file}, such as line {line}"));
            return None;
        }
        let (start, end) = (self.spans.first()?.start, self.latest_ends.last()?);
        let cause = format!(
            "no frame falls in any span of {file}: on its clock the frames run from {first:.3} to {last:.3} s, \
             and the spans from {start:.3} to {end:.3} s"
        );
        let remedy = "check that they are seconds of this run; `RunOptions::time_offset` is added to the frames' times";
        Some(Error::new(cause).option_remedy(remedy).in_file(&self.path))
    }
}

impl Iterator for Labelled {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        match self.run.next() {
            Some(record) => Some(record.and_then(|record| self.label(record))),
            None => self.check().map(Err),
        }
    }
}
