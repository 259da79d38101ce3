//! Scores run after run, and keeps the account of visits and failures.

use std::collections::HashSet;
use std::io::Write;

use nearmark::landmarks::{Error, Evaluation, Model, ScoredRun};
use nearmark::report::Report;

use super::Args;
use super::rows::Rows;
use super::visits::{Visit, Visits};
use crate::cli::console::{self, Bar};
use crate::cli::output::Outcome;
use crate::cli::reading::Source;
use crate::cli::stop;
use crate::words::counted;

pub struct Batch<'a> {
    args: &'a Args,
    model: &'a Model,
    pub failures: usize,
    /// Each run's name and visits, if they are to be written.
    pub visits: Vec<(String, Vec<Visit>)>,
    pub report: Option<Report>,
}

impl<'a> Batch<'a> {
    pub fn new(args: &'a Args, model: &'a Model) -> Self {
        let report =
            args.report.is_some().then(|| Report::new(Evaluation::new(model).aligned(args.reading.aligned)));
        Self { args, model, failures: 0, visits: Vec::new(), report }
    }

    pub fn write_table(&mut self, sources: &[Source], out: &mut dyn Write) -> anyhow::Result<Outcome> {
        let (mut rows, failures) = (Rows::new(out, self.args.layout, self.model), self.failures);
        sources.iter().try_for_each(|source| self.score(source, &mut rows))?;
        rows.flush()?;
        Ok(Outcome::default().failed(self.failures > failures))
    }

    fn score(&mut self, source: &Source, rows: &mut Rows) -> anyhow::Result<()> {
        let run = match source.open() {
            Ok(run) => run,
            Err(error) => return self.fail(error),
        };
        let (name, total, is_live) = (run.name().to_owned(), run.frame_count(), run.is_live());
        // A live run has no end at which to sum up, and must not gather visits for ever unasked.
        let sums_up = !is_live || self.args.visits.is_some();
        let mut visits = Visits::new(self.args.layout.visit_threshold());
        let mut frames = super::frames(self.model, run, self.args.route);
        frames = self.args.layout.wanted().into_iter().fold(frames, ScoredRun::top);
        let (mut count, bar) = (0, (!is_live).then(Bar::new));
        for (frame, scored) in frames.by_ref().filter(stop::is_whole).enumerate() {
            match scored {
                Ok(scored) => {
                    rows.write(&name, &scored)?;
                    if sums_up {
                        visits.add(scored.record.index(), scored.record.time(), &scored.scores);
                    }
                    if let Some(report) = &mut self.report {
                        report.add(&name, scored)?;
                    }
                    count += 1;
                }
                Err(error) => {
                    let source = source_of(&error);
                    self.fail(error.into())?;
                    // The sender of a live frame waits for its answer.
                    if is_live {
                        rows.write_failed(&name, frame, &source)?;
                    }
                }
            }
            match &bar {
                Some(bar) => bar.show("scoring", count, total),
                None => rows.flush()?,
            }
        }
        drop(bar);
        rows.flush()?;
        console::say_notes(frames.run());
        frames.misfit().into_iter().for_each(console::say);
        if let Some((report, caveat)) = self.report.as_mut().zip(frames.caveat()) {
            report.note(caveat);
        }
        if sums_up {
            self.sum_up(name, count, visits.finish());
        }
        Ok(())
    }

    fn sum_up(&mut self, name: String, frames: usize, visits: Vec<Visit>) {
        let visited = visits.iter().map(|visit| visit.landmark).collect::<HashSet<_>>().len();
        console::say(format_args!(
            "{name}: {}, {} to {}",
            counted(frames, "frame"),
            counted(visits.len(), "visit"),
            counted(visited, "landmark")
        ));
        if self.args.visits.is_some() {
            self.visits.push((name, visits));
        }
    }

    fn fail(&mut self, error: anyhow::Error) -> anyhow::Result<()> {
        self.failures += 1;
        go_on(self.args.keep_going, error, self.report.as_mut())
    }
}

/// Lists a failure if the user wants to keep going, and otherwise stops with it.
pub fn go_on(keep_going: bool, error: anyhow::Error, report: Option<&mut Report>) -> anyhow::Result<()> {
    if !keep_going {
        return Err(error);
    }
    console::say(format_args!("failed: {error:#}"));
    if let Some(report) = report {
        report.note("Some frames or runs could not be scored, and are left out.");
    }
    Ok(())
}

/// What the `source` column would have said of the frame that failed.
pub fn source_of(error: &Error) -> String {
    match error {
        Error::Frame { name, .. } => name.clone(),
        Error::Input(error) => {
            let file = error.file().map(|file| file.display().to_string());
            error.place().map(String::from).or(file).unwrap_or_default()
        }
        _ => String::new(),
    }
}
