//! The threads that the library's parallel work runs on.
//!
//! A forked child has none of its parent's threads, and rayon's global pool cannot be made again. So every call that
//! may use rayon must go through this module.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{env, io, mem, process};

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::convert::{Error, Result, lock};

/// The time between two checks for Ctrl-C.
const PATIENCE: Duration = Duration::from_millis(50);

/// A call has a pool to itself, since in a shared one a short call could get stuck under a long one. This is the last
/// call's. It is locked only under the GIL, so never while Python forks.
static SPARE: Mutex<Option<Pool>> = Mutex::new(None);

struct Pool {
    process: u32,
    size: usize,
    threads: ThreadPool,
}

impl Pool {
    fn take(size: usize) -> Result<Self> {
        match lock(&SPARE).take() {
            // Dropping it would wait on locks that the parent's threads may have held.
            Some(pool) if pool.process != process::id() => mem::forget(pool),
            Some(pool) if pool.size == size => return Ok(pool),
            _ => {}
        }
        let threads = ThreadPoolBuilder::new().num_threads(size).thread_name(|at| format!("nearmark-{at}"));
        let threads = threads.build().map_err(io::Error::other)?;
        Ok(Self { process: process::id(), size, threads })
    }
}

pub struct Task {
    /// 0 stands for one on each core.
    pub threads: usize,
    /// Set when a signal's handler raises. Long work should then end, and its result is not used.
    pub stop: Arc<AtomicBool>,
}

impl Task {
    /// Ray and joblib give a worker its share of the cores in `OMP_NUM_THREADS`.
    pub fn new() -> Self {
        let limit = |name| env::var(name).ok()?.parse().ok();
        let threads = limit("RAYON_NUM_THREADS").or_else(|| limit("OMP_NUM_THREADS"));
        Self { threads: threads.unwrap_or(0), stop: Arc::default() }
    }

    /// Does the work in a pool, with the GIL released. This thread meanwhile runs Python's signal handlers.
    pub fn run<T: Send>(&self, py: Python, work: impl FnOnce(&AtomicBool) -> Result<T> + Send) -> Result<T> {
        let (pool, mut done) = (Pool::take(self.threads)?, None);
        let waited = py.detach(|| {
            pool.threads.in_place_scope(|scope| {
                let ((running, ended), done) = (mpsc::channel::<()>(), &mut done);
                scope.spawn(move |_| {
                    *done = Some(work(&self.stop));
                    drop(running);
                });
                while ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                    Python::attach(|py| py.check_signals())
                        .inspect_err(|_| self.stop.store(true, Ordering::Relaxed))?;
                }
                PyResult::Ok(())
            })
        });
        *lock(&SPARE) = Some(pool);
        waited?;
        done.unwrap_or_else(|| Err(Error::value("the work did not end")))
    }
}

pub fn parallel<T: Send>(py: Python, work: impl FnOnce(&AtomicBool) -> Result<T> + Send) -> Result<T> {
    Task::new().run(py, work)
}
