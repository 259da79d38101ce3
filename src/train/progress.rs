//! Telling the caller how far training has come, and letting the caller stop it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::Error;

/// How far some long work has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done, for a person to read.
    pub task: &'static str,
    /// Steps finished.
    pub done: usize,
    /// Steps in all, if that is known.
    pub total: Option<usize>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct CancelFlag(pub Arc<AtomicBool>);

impl CancelFlag {
    pub fn check(&self) -> Result<(), Error> {
        if self.0.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}

pub(crate) struct Monitor<'a> {
    pub report: &'a dyn Fn(Progress),
    pub cancel: &'a CancelFlag,
}

impl Monitor<'_> {
    /// Takes the size of each piece of a task as it is done.
    pub fn counting(&self, task: &'static str, total: usize) -> impl Fn(usize) -> Result<(), Error> {
        let done = std::cell::Cell::new(0);
        move |piece| {
            done.set(done.get() + piece);
            self.reached(task, done.get(), total)
        }
    }

    /// Fails if the caller has cancelled, which it may do from within `report`.
    pub fn reached(&self, task: &'static str, done: usize, total: usize) -> Result<(), Error> {
        (self.report)(Progress { task, done, total: Some(total) });
        self.cancel.check()
    }
}
