//! The learner's errors, and helpers that check settings, input and memory use.

/// Why a learner could not be made or used.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range or contradicts another.
    #[error("setting `{key}` {problem}")]
    #[non_exhaustive]
    Setting {
        /// The setting's key in a config file.
        key: &'static str,
        /// What is allowed, and what was given.
        problem: String,
    },
    /// A bag, label or request does not fit the learner.
    #[error("{0}")]
    Input(String),
    /// Bytes are not a saved learner that this release can read.
    #[error("{0}")]
    Format(String),
    /// The memory budget is too small. The learner is as it was before the trial that failed.
    #[error(
        "the learner needs more than its {memory_mb} MB: raise `memory_mb`, \
         or use fewer outputs, smaller `shapes` or coarser `sizes`"
    )]
    #[non_exhaustive]
    Memory {
        /// The budget that was exceeded.
        memory_mb: u64,
    },
    /// Too large a step has made the weights overflow. The learner cannot recover.
    #[error("the weights have diverged: lower `eta` or `step`")]
    Diverged,
}

/// Refuses the setting `key` unless it is `valid`.
pub(super) fn require(valid: bool, key: &'static str, problem: impl FnOnce() -> String) -> Result<(), Error> {
    if valid { Ok(()) } else { Err(Error::Setting { key, problem: problem() }) }
}

/// Refuses input unless it is `valid`.
pub(super) fn accept(valid: bool, problem: impl FnOnce() -> String) -> Result<(), Error> {
    if valid { Ok(()) } else { Err(Error::Input(problem())) }
}

/// The limit on a learner's memory use.
#[derive(Debug, Clone, Copy)]
pub(super) struct Budget {
    pub memory_mb: u64,
}

impl Budget {
    pub fn allow(self, bytes: usize) -> Result<(), Error> {
        let fits = bytes < usize::MAX && bytes as u64 <= self.memory_mb.saturating_mul(1_000_000);
        if fits { Ok(()) } else { Err(Error::Memory { memory_mb: self.memory_mb }) }
    }
}
