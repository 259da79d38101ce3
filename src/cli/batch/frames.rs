//! Scores run after run, with the progress, the failures and the report.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::cli::console::{self, Bar};
use crate::cli::output::{Cell, Format, Kind, Outcome, Output, Outputs, Table};
use crate::cli::reading::{self, Source};
use crate::cli::stop;
use crate::eval::fleet::{Fleet, RunLog};
use crate::landmarks::{Error, Evaluation, Model, Scored, ScoredRun};
use crate::report::Report;

#[derive(clap::Args)]
pub struct BatchArgs {
    /// A model from `train`
    pub model: PathBuf,
    /// The runs, or - for frames as they come on standard input
    #[arg(value_name = "RUN", required = true)]
    pub runs: Vec<PathBuf>,
    /// Take each run as one drive, and weigh each frame with those before it, using its odometry if it has any
    #[arg(long)]
    route: bool,
    /// Write a page with the map and the results; for runs with poses, accuracy and the worst mistakes too
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    reading: reading::Args,
}

impl BatchArgs {
    pub fn outputs(&self) -> Outputs {
        Outputs::new(self.runs.iter().chain([&self.model]).chain(self.reading.files()))
    }
}

pub struct Batch {
    pub model: Model,
    pub sources: Vec<Source>,
    /// An empty one, for runs as they are read here.
    pub evaluation: Evaluation,
    pub route: bool,
    pub keep_going: bool,
    pub failures: usize,
    /// Frames get a pose if its confidence is at least this. `None` gives no poses.
    pub min_confidence: Option<f64>,
    /// Whether a recorded frame that fails gets an empty row. A live one always does, as its sender waits for it.
    pub has_empty_rows: bool,
    /// One for each run so far, if the runs are to be compared.
    pub logs: Option<Vec<RunLog>>,
    /// Whether the log of some run comes from an earlier job.
    pub has_skipped: bool,
    page: Option<Output>,
    report: Option<Report>,
}

impl Batch {
    pub fn new(args: &mut BatchArgs, mut outputs: Outputs) -> Result<Self> {
        let page = outputs.optional(&args.report, Kind::Page)?;
        let model = Model::load(&args.model)?;
        args.reading.follow(&model);
        Ok(Self {
            sources: args.reading.sources(&args.runs)?,
            evaluation: Evaluation::new(&model).aligned(args.reading.aligned),
            model,
            route: args.route,
            keep_going: false,
            failures: 0,
            min_confidence: None,
            has_empty_rows: false,
            logs: (page.is_some() && args.runs.len() > 1).then(Vec::new),
            has_skipped: false,
            page,
            report: None,
        })
    }

    /// `None` for a run that cannot be opened, if the user wants to keep going.
    pub fn open(&mut self, source: &Source) -> Result<Option<ScoredRun>> {
        if self.page.is_some() && self.report.is_none() {
            let report = Report::new(self.evaluation.clone());
            self.report = Some(if self.min_confidence.is_some() { report.with_poses() } else { report });
        }
        if let Some(logs) = &mut self.logs {
            logs.push(RunLog { name: source.path.display().to_string(), ..RunLog::default() });
        }
        let frames = match source.open() {
            Ok(run) if self.route => self.model.score_run(run).along_route(),
            Ok(run) => self.model.score_run(run),
            Err(error) => return self.fail(error).map(|()| None),
        };
        Ok(Some(self.min_confidence.into_iter().try_fold(frames, ScoredRun::locating)?))
    }

    /// Gives `write` each frame that is scored, with the run's name, and returns their number.
    pub fn each(
        &mut self,
        frames: &mut ScoredRun,
        table: &mut Table,
        mut write: impl FnMut(&mut Table, &str, &Scored) -> Result<()>,
    ) -> Result<usize> {
        let run = frames.run();
        let (name, total, is_live) = (run.name().to_owned(), run.frame_count(), run.is_live());
        self.log().into_iter().for_each(|log| log.name.clone_from(&name));
        let (mut count, bar) = (0, (!is_live).then(Bar::new));
        for (frame, scored) in frames.by_ref().filter(stop::is_whole).enumerate() {
            match scored {
                Ok(scored) => {
                    write(table, &name, &scored)?;
                    if let Some(log) = self.log() {
                        log.add(scored.record.index(), scored.record.time(), scored.glance);
                    }
                    self.report.as_mut().map(|report| report.add(&name, scored)).transpose()?;
                    count += 1;
                }
                Err(error) => {
                    let source = source_of(&error);
                    self.fail(error.into())?;
                    if (is_live || self.has_empty_rows) && table.format != Format::Tum {
                        table.row([
                            Cell::Text(Some(&name)),
                            Cell::Count(frame),
                            Cell::Text(Some(&source)),
                        ])?;
                    }
                }
            }
            match &bar {
                Some(bar) => bar.show("scoring", count, total),
                None => table.flush()?,
            }
        }
        drop(bar);
        table.flush()?;
        console::say_notes(frames.run());
        self.report.iter_mut().zip(frames.caveat()).for_each(|(report, caveat)| report.note(caveat));
        Ok(count)
    }

    pub fn has_page(&self) -> bool {
        self.page.is_some()
    }

    /// That of the run that was opened last.
    pub fn log(&mut self) -> Option<&mut RunLog> {
        self.logs.as_mut()?.last_mut()
    }

    /// Compares the runs, if their logs were kept.
    pub fn compare(&mut self) -> Option<Fleet> {
        self.logs.take().map(|logs| Fleet::new(&self.model, logs))
    }

    pub fn outcome(&self) -> Outcome {
        Outcome::failed_if(self.failures > 0)
    }

    /// Writes the report, and fails if any frame or run did.
    pub fn finish(&mut self, verb: &str) -> Result<()> {
        let fleet = self.compare();
        self.finish_with(fleet, verb)
    }

    pub fn finish_with(&mut self, fleet: Option<Fleet>, verb: &str) -> Result<()> {
        if self.has_skipped {
            let report = self.report.insert(Report::new(self.evaluation.clone()));
            report.note("The map and the accuracy are left out, as some runs were scored by an earlier job.");
        }
        let (outcome, failures) = (self.outcome(), self.failures);
        if let (Some(page), Some(report)) = (&mut self.page, &mut self.report) {
            report.fleet = fleet;
            let mut html = Vec::new();
            report.write_html(&mut html)?;
            page.save(console::with_flags(&String::from_utf8(html)?).as_bytes(), outcome)?;
        }
        ensure!(failures == 0, "could not {verb} {failures} of the frames or runs; each is listed above");
        Ok(())
    }

    /// Lists a failure if the user wants to keep going, and otherwise stops with it.
    fn fail(&mut self, error: anyhow::Error) -> Result<()> {
        if !self.keep_going {
            return Err(error);
        }
        self.failures += 1;
        if let Some(log) = self.log() {
            log.failure.get_or_insert_with(|| format!("{error:#}"));
        }
        console::say(format_args!("failed: {error:#}"));
        if let Some(report) = &mut self.report {
            report.note("Some frames or runs could not be scored, and are left out.");
        }
        Ok(())
    }
}

/// What the `source` column would have said of the frame that failed.
fn source_of(error: &Error) -> String {
    match error {
        Error::Frame { name, .. } => name.clone(),
        Error::Input(error) => {
            let file = error.file().map(|file| file.display().to_string());
            error.place().map(String::from).or(file).unwrap_or_default()
        }
        _ => String::new(),
    }
}
