//! Decodes a run's frames and works on them on all cores, a few at a time.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use crate::error::Error;
use crate::input::{self, Frame, Record, Run};

/// Records read ahead for each thread. This, not the length of the run, sets the memory used.
const READ_AHEAD: usize = 32;

type Outcome<T> = Result<(Record, T), Error>;

/// Does some work on each frame of a run, in parallel, and gives the results in order.
pub(crate) struct ParallelMap<W, T> {
    pub run: Run,
    workers: Vec<Mutex<W>>,
    work: fn(&mut W, &Frame) -> Result<T, Error>,
    waiting: Vec<Result<Record, input::Error>>,
    finished: std::vec::IntoIter<Outcome<T>>,
}

impl<W: Send, T: Send> ParallelMap<W, T> {
    pub fn new(mut run: Run, worker: impl Fn() -> W, work: fn(&mut W, &Frame) -> Result<T, Error>) -> Self {
        let workers: Vec<_> = (0..rayon::current_num_threads()).map(|_| Mutex::new(worker())).collect();
        let ahead = if run.is_live() { 0 } else { READ_AHEAD * workers.len() };
        let waiting = run.by_ref().take(ahead).collect();
        Self { run, workers, work, waiting, finished: Vec::new().into_iter() }
    }

    pub fn workers(&mut self) -> impl Iterator<Item = &mut W> {
        self.workers.iter_mut().map(|worker| worker.get_mut().unwrap_or_else(PoisonError::into_inner))
    }
}

impl<W: Send, T: Send> Iterator for ParallelMap<W, T> {
    type Item = Outcome<T>;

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

pub(crate) fn in_frame(run: &str, record: &Record, cause: Error) -> Error {
    Error::Frame {
        run: run.into(),
        index: record.index(),
        name: record.source().into(),
        cause: Box::new(cause),
    }
}
