//! Whole runs through training and scoring: frames stream, and are decoded on all cores.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::evidence::{Evidence, Observer};
use super::scorer::Judge;
use super::trainer::Purpose;
use super::{Error, Model, Progress, Trainer, Truth};
use crate::extract::Extractor;
use crate::input::{self, Frame, PoseOrigin, Record, Run, RunOptions};

/// Records read ahead for each thread. This, not the length of the run, sets the memory used.
const READ_AHEAD: usize = 32;

const ODOMETRY_WARNING: &str = "warning: odometry starts afresh in each run, so these poses match another run's only \
                                if both began at the same pose; use map-frame poses or --poses if you can";

type Outcome<T> = Result<(Record, T), Error>;

/// Does some work on each frame of a run, in parallel, and gives the results in order.
struct Workshop<W, T> {
    run: Run,
    workers: Vec<Mutex<W>>,
    work: fn(&mut W, &Frame) -> Result<T, Error>,
    waiting: Vec<Result<Record, input::Error>>,
    finished: std::vec::IntoIter<Outcome<T>>,
}

impl<W: Send, T: Send> Workshop<W, T> {
    fn new(mut run: Run, worker: impl Fn() -> W, work: fn(&mut W, &Frame) -> Result<T, Error>) -> Self {
        let workers: Vec<_> = (0..rayon::current_num_threads()).map(|_| Mutex::new(worker())).collect();
        let ahead = if run.is_live() { 0 } else { READ_AHEAD * workers.len() };
        let waiting = run.by_ref().take(ahead).collect();
        Self { run, workers, work, waiting, finished: Vec::new().into_iter() }
    }

    fn next(&mut self) -> Option<Outcome<T>> {
        let Self { run, workers, work, waiting, finished } = self;
        if let Some(outcome) = finished.next() {
            return Some(outcome);
        }
        let name = run.name().to_owned();
        let process = |record: Result<Record, input::Error>| {
            let record = record?;
            let frame = record.decode()?;
            let worker = &workers[rayon::current_thread_index().unwrap_or(0) % workers.len()];
            let result = work(&mut worker.lock().unwrap_or_else(PoisonError::into_inner), &frame);
            result.map_err(|cause| in_frame(&name, &record, cause)).map(|result| (record, result))
        };
        if run.is_live() {
            return run.next().map(process);
        }
        let batch = std::mem::take(waiting);
        let (read, done): (_, Vec<_>) = rayon::join(
            || run.take(READ_AHEAD * workers.len()).collect(),
            || batch.into_par_iter().with_max_len(1).map(process).collect(),
        );
        (*waiting, *finished) = (read, done.into_iter());
        finished.next()
    }
}

fn in_frame(run: &str, record: &Record, cause: Error) -> Error {
    Error::Frame {
        run: run.into(),
        index: record.index(),
        name: record.source().into(),
        cause: Box::new(cause),
    }
}

/// `None` for a frame that has no pose in a run that has them.
fn truth(record: &Record, origin: PoseOrigin) -> Option<Truth> {
    let labels = record.labels().map(|labels| Truth::Labels(labels.to_vec()));
    labels
        .or(record.pose().map(Truth::Pose))
        .or((origin == PoseOrigin::None).then(|| Truth::Order(record.index())))
}

impl Trainer {
    /// Adds a whole run. Its frames are placed by their labels, or else their poses, or else their order.
    ///
    /// # Errors
    /// If a frame cannot be read, or does not go with those before it.
    pub fn add_run(&mut self, run: Run, progress: impl Fn(Progress)) -> Result<(), Error> {
        self.read(run, Purpose::Training, &progress)
    }

    /// Adds a second run, which is not learned. Settings are chosen on it, and accuracy is measured.
    ///
    /// # Errors
    /// As for [`add_run`](Self::add_run).
    pub fn add_validation_run(&mut self, run: Run, progress: impl Fn(Progress)) -> Result<(), Error> {
        self.read(run, Purpose::Validation, &progress)
    }

    fn read(&mut self, mut run: Run, purpose: Purpose, progress: &dyn Fn(Progress)) -> Result<(), Error> {
        let (name, origin, total) = (run.name().to_owned(), run.pose_origin(), run.frame_count());
        let first = run.next().ok_or_else(|| Error::Request(format!("{name}: the run has no frames")))??;
        if origin == PoseOrigin::Odometry && self.has_frames() {
            self.notes.push(format!("{name}: {ODOMETRY_WARNING}"));
        }
        let frame = first.decode()?;
        let extractor = self.extractor_for(&frame)?;
        let signal = extractor.reduce(&frame).map_err(|cause| in_frame(&name, &first, cause.into()))?.clone();
        let stage = extractor.stage().clone();
        if stage.config().colour
            && matches!(&frame, Frame::Image(image) if image.channels() == [image.pixels(); 3])
        {
            self.notes.push(format!("{name}: warning: `extract.colour` is set, but the first frame is gray"));
        }
        let mut rest =
            Workshop::new(run, || Extractor::new(stage.clone()), |it, frame| Ok(it.reduce(frame)?.clone()));

        let mut unplaced = 0;
        for outcome in [Ok((first, signal))].into_iter().chain(std::iter::from_fn(|| rest.next())) {
            let (record, signal) = outcome?;
            match truth(&record, origin) {
                Some(truth) => self
                    .add_signal(signal, truth, purpose)
                    .map_err(|cause| in_frame(&name, &record, cause))?,
                None => unplaced += 1,
            }
            progress(Progress { task: "reading", done: record.index() + 1, total });
        }
        rest.run.check_poses()?;
        self.end_run();
        self.notes.extend(rest.run.notes().into_iter().map(|note| format!("{name}: {note}")));
        self.notes
            .extend((unplaced > 0).then(|| format!("{name}: left out {unplaced} frames that have no pose")));
        Ok(())
    }
}

/// One frame of a run, with its scores.
#[derive(Debug)]
#[non_exhaustive]
pub struct Scored {
    /// The frame.
    pub record: Record,
    /// Its nearness to each of [`Model::landmarks`].
    pub scores: Vec<f32>,
    /// What the run itself says of where the frame was taken.
    pub truth: Option<Truth>,
}

/// The scores of a run's frames, in order. An error stands for one frame, and iteration may go on after it.
pub struct ScoredRun {
    workshop: Workshop<Observer, Evidence>,
    judge: Judge,
}

impl Model {
    /// How to read runs for it: in colour or gray, a sonar's channel, and how much of each ping. Add other options to these.
    pub fn run_options(&self) -> RunOptions {
        let config = self.stage().config();
        let options = RunOptions::default().colour(config.colour);
        let Some(duration) = config.duration else { return options };
        config.channel.into_iter().fold(options.ping_length(duration), RunOptions::channel)
    }

    /// Scores a run on all cores, in memory that does not grow with its length.
    pub fn score_run(&self, run: Run) -> ScoredRun {
        let workshop = Workshop::new(run, || Observer::new(self), |it, frame| Ok(it.observe(frame)?.clone()));
        ScoredRun { workshop, judge: Judge::new(self) }
    }
}

impl ScoredRun {
    /// Takes the run as one drive, and weighs each frame with those before it.
    #[must_use]
    pub fn along_route(mut self) -> Self {
        self.judge.follow_route();
        self
    }

    /// What to tell a user who measures accuracy by this run's poses.
    pub fn caveat(&self) -> Option<&'static str> {
        (self.run().pose_origin() == PoseOrigin::Odometry).then_some(ODOMETRY_WARNING)
    }

    /// The run that is being read, for its name and notes.
    pub fn run(&self) -> &Run {
        &self.workshop.run
    }
}

impl Iterator for ScoredRun {
    type Item = Result<Scored, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let (outcome, origin) = (self.workshop.next()?, self.run().pose_origin());
        Some(outcome.map(|(record, evidence)| Scored {
            truth: truth(&record, origin),
            record,
            scores: self.judge.scores(&evidence).to_vec(),
        }))
    }
}

impl std::fmt::Debug for ScoredRun {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ScoredRun").field("run", self.run()).finish_non_exhaustive()
    }
}
