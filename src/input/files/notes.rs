//! Remarks and warnings that a reader collects for the user.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Messages for the user about a run. Clones share one list, because some notes are added only while frames are
/// decoded, on other threads.
#[derive(Debug, Clone, Default)]
pub(super) struct Notes(Arc<Mutex<Vec<String>>>);

impl Notes {
    /// A note is kept once, however often it is added.
    pub(super) fn add(&self, note: String) {
        let mut notes = self.lock();
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Vec<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
