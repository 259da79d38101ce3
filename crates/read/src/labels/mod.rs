//! Labels the frames of a run by spans of time.

pub mod landmarks;
mod spans;

use std::path::{Path, PathBuf};

use self::spans::Span;
use crate::clock;
use crate::error::{Error, Placed, counted};
use crate::frame::Sensor;
use crate::options::RunOptions;
use crate::paths::sensor_of;
use crate::run::{Record, Run};

/// Seconds. A label track rounds its times to this, and a Unix date is stored hardly finer.
const ROUNDING: f64 = 1e-6;

/// Replaces the labels and poses of the run that was opened from `path`.
pub fn attach(mut run: Run, path: &Path, options: &RunOptions) -> Result<Run, Error> {
    let Some(file) = &options.labels else { return Ok(run) };
    if options.poses.is_some() {
        return Err(error!("labels take the place of poses")
            .option_remedy("give either the option `labels` or the option `poses`"));
    }
    let mut spans = spans::read(file, &run.notes).in_file(file)?;
    spans.sort_by(|a, b| a.start.total_cmp(&b.start));
    if !run.has_times() {
        return Err(error!("the frames have no times to find their labels by").option_remedy(
            "list them in a manifest with a `time` column, or split a long recording with \
             the option `ping_period`",
        ));
    }
    // A sound editor counts from the start of the file, as the pings' times do.
    let first = run.next_time().map(clock::seconds).filter(|_| sensor_of(path) != Some(Sensor::Sonar));
    let (offset, clock) = match (options.time_offset, first) {
        (Some(offset), _) => (offset, format!("on the run's clock plus {offset} s")),
        (None, Some(first)) if counts_from_first_frame(&spans, first).in_file(file)? => {
            (-first, "from the first frame".into())
        }
        _ => (0.0, "on the run's own clock".into()),
    };
    let count = counted(spans.len(), "span");
    run.notes.add(format!("labels from {} ({count}), in seconds {clock}", file.display()));
    let (notes, frame_count, topic) = (run.notes.clone(), run.frame_count, run.topic.take());
    let mut latest_end = f64::MIN;
    for span in &mut spans {
        latest_end = span.end.max(latest_end);
        span.latest_end = latest_end;
    }
    let (path, file) = (path.to_owned(), file.clone());
    let mut labelled = Run::new(Labelled { run, path, file, spans, offset, times: None }, notes);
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
    Err(error!("only some spans end before the first frame, at {first:.3} s, so their clock is unclear")
        .option_remedy(format!(
            "give the option `time_offset` 0 if they are on the run's clock, or {} if they count from that frame",
            -first
        )))
}

struct Labelled {
    run: Run,
    path: PathBuf,
    file: PathBuf,
    /// In order of their starts.
    spans: Vec<Span>,
    offset: f64,
    /// Those of the first and the latest frame, on the spans' clock.
    times: Option<(f64, f64)>,
}

impl Labelled {
    fn label(&mut self, mut record: Record) -> Result<Record, Error> {
        let on_clock = |time| clock::seconds(time) + self.offset + ROUNDING;
        let time = record.time.map(on_clock).ok_or_else(|| {
            let error = error!("the frame has no time to find its labels by", "give it one");
            error.at(&record.source).in_file(&self.path)
        })?;
        let (first, previous) = self.times.unwrap_or((time, time));
        self.times = Some((first, time));
        // A point in time belongs to the frame before it. The last frame lasts as long as the one before.
        let until = self.run.next_time().map_or(2.0 * time - previous, on_clock).max(time);
        let mut labels: Vec<(String, f64)> = Vec::new();
        let started = self.spans.partition_point(|span| span.start <= until);
        for span in
            self.spans[..started].iter_mut().rev().take_while(|it| it.latest_end + 2.0 * ROUNDING >= time)
        {
            let Span { start, end, ref landmark, .. } = *span;
            let holds = match start == end {
                true => (time..until.max(time + 2.0 * ROUNDING)).contains(&(start + 2.0 * ROUNDING)),
                false => (start..end).contains(&time),
            };
            span.is_used |= holds;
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
        let unused: Vec<_> = self.spans.iter().filter(|span| !span.is_used).collect();
        let (line, file) = (unused.first()?.line, self.file.display());
        if unused.len() < self.spans.len() {
            let count = counted(unused.len(), "span");
            self.run.notes.add(format!("warning: no frame falls in {count} of {file}, such as line {line}"));
            return None;
        }
        let (start, end) = (self.spans.first()?.start, self.spans.last()?.latest_end);
        let cause = format!(
            "no frame falls in any span of {file}: on its clock the frames run from {first:.3} to {last:.3} s, \
             and the spans from {start:.3} to {end:.3} s"
        );
        let remedy =
            "check that they are seconds of this run; the option `time_offset` is added to the frames' times";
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
