//! Scores run after run, and keeps the account of visits and failures.

use std::collections::HashSet;
use std::io::{self, Write};

use nearmark::input::Run;
use nearmark::landmarks::{Model, ScoredRun, Visit, Visits};
use nearmark::report::Report;

use super::console::{self, Bar};
use super::reading::Source;
use super::rows::{Format, Rows};

pub struct Batch<'a> {
    model: &'a Model,
    route: bool,
    keep_going: bool,
    visit_threshold: f32,
    failures: usize,
    /// Each run's name and visits, if they are to be written.
    visits: Option<Vec<(String, Vec<Visit>)>>,
    /// Takes every frame, if it is set.
    pub report: Option<Report>,
}

impl<'a> Batch<'a> {
    pub fn new(
        model: &'a Model,
        route: bool,
        keep_going: bool,
        visit_threshold: f32,
        keep_visits: bool,
    ) -> Self {
        Self {
            model,
            route,
            keep_going,
            visit_threshold,
            failures: 0,
            visits: keep_visits.then(Vec::new),
            report: None,
        }
    }

    pub fn model(&self) -> &'a Model {
        self.model
    }

    pub fn failures(&self) -> usize {
        self.failures
    }

    pub fn score(&mut self, source: &Source, rows: &mut Rows) -> anyhow::Result<()> {
        let run = match source.open() {
            Ok(run) => run,
            Err(error) => return self.fail(error),
        };
        let (name, total, is_live) = (run.name().to_owned(), run.frame_count(), run.is_live());
        // A live run has no end at which to sum up, and must not gather visits for ever unasked.
        let mut visits = (!is_live || self.visits.is_some()).then(|| Visits::new(self.visit_threshold));
        let (mut frames, mut count, bar) =
            (scored(self.model, run, self.route), 0, (!is_live).then(Bar::new));
        for scored in frames.by_ref() {
            match scored {
                Ok(scored) => {
                    rows.write(&name, &scored)?;
                    visits
                        .iter_mut()
                        .for_each(|it| it.add(scored.record.index(), scored.record.time(), &scored.scores));
                    if let Some(report) = &mut self.report {
                        report.add(&name, scored)?;
                    }
                    count += 1;
                }
                Err(error) => self.fail(error.into())?,
            }
            match &bar {
                Some(bar) => bar.show("scoring", count, total),
                None => rows.flush()?,
            }
        }
        drop(bar);
        rows.flush()?;
        console::say_notes(frames.run());
        if let Some((report, caveat)) = self.report.as_mut().zip(frames.caveat()) {
            report.note(caveat);
        }
        if let Some(visits) = visits.map(Visits::finish) {
            let visited = visits.iter().map(|visit| visit.landmark).collect::<HashSet<_>>().len();
            console::say(format_args!(
                "{name}: {count} frames, {} visits to {visited} landmarks",
                visits.len()
            ));
            if let Some(kept) = &mut self.visits {
                kept.push((name, visits));
            }
        }
        Ok(())
    }

    fn fail(&mut self, error: anyhow::Error) -> anyhow::Result<()> {
        if !self.keep_going {
            return Err(error);
        }
        console::say(format_args!("failed: {error:#}"));
        self.failures += 1;
        if let Some(report) = &mut self.report {
            report.note("Some frames or runs could not be scored, and are left out.");
        }
        Ok(())
    }

    pub fn write_visits(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "run,landmark,first_frame,best_frame,last_frame,start,end,score")?;
        for (run, visits) in self.visits.iter().flatten() {
            for Visit { landmark, first, best, last, score, .. } in visits {
                let [run, landmark] =
                    [run, &self.model.landmarks()[*landmark].name].map(|name| Format::Csv.text(name));
                let [start, end] =
                    [first, last].map(|moment| moment.time.map(|time| time.to_string()).unwrap_or_default());
                writeln!(
                    out,
                    "{run},{landmark},{},{},{},{start},{end},{score:.6}",
                    first.frame, best.frame, last.frame
                )?;
            }
        }
        Ok(())
    }
}

pub fn scored(model: &Model, run: Run, route: bool) -> ScoredRun {
    if route { model.score_run(run).along_route() } else { model.score_run(run) }
}
