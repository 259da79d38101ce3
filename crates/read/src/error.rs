//! Errors and notes for the user.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, io};

use crate::frame::FrameError;
use crate::kind::ErrorKind;

/// An [`Error`] from a cause and perhaps a remedy, which are both format strings.
macro_rules! error {
    ($cause:literal $(, $remedy:literal)? $(,)?) => {
        $crate::error::Error::new(format!($cause))$(.remedy(format!($remedy)))?
    };
}

/// Returns an `error!`.
macro_rules! bail {
    ($($texts:literal),+ $(,)?) => { return Err(error!($($texts),+)) };
}

/// Returns an `error!` unless a condition holds.
macro_rules! ensure {
    ($holds:expr, $($texts:literal),+ $(,)?) => {
        match $holds {
            true => {}
            false => bail!($($texts),+),
        }
    };
}

/// A file that could not be read. Displays as `file, place: cause; remedy`.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct Error {
    kind: ErrorKind,
    file: Option<PathBuf>,
    place: Option<String>,
    cause: String,
    remedy: Option<String>,
}

impl Error {
    pub(crate) fn new(cause: impl fmt::Display) -> Self {
        Self { kind: ErrorKind::Content, file: None, place: None, cause: cause.to_string(), remedy: None }
    }

    /// Sets the file, unless one is already set: the code nearest to the error knows best which file caused it.
    pub(crate) fn in_file(self, file: &Path) -> Self {
        Self { file: self.file.or_else(|| Some(file.to_owned())), ..self }
    }

    pub(crate) fn at(self, place: impl fmt::Display) -> Self {
        Self { place: Some(place.to_string()), ..self }
    }

    pub(crate) fn at_line(self, line: u64) -> Self {
        self.at(format_args!("line {line}"))
    }

    pub(crate) fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    /// Adds a remedy that is to set or change one of the `RunOptions`, and sets the kind to match.
    pub(crate) fn option_remedy(self, remedy: impl Into<String>) -> Self {
        self.remedy(remedy).with_kind(ErrorKind::Options)
    }

    pub(crate) fn with_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    /// What sort of error this is. [`ErrorKind::Options`] means that the remedy is to set or change one of the
    /// [`RunOptions`](crate::RunOptions).
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The file or folder that caused the error.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// Where in the file, such as `line 3`.
    pub fn place(&self) -> Option<&str> {
        self.place.as_deref()
    }
}

/// Says where the error of a result is.
pub(crate) trait Placed<T> {
    fn in_file(self, file: &Path) -> Result<T, Error>;
    fn at_line(self, line: u64) -> Result<T, Error>;
}

impl<T> Placed<T> for Result<T, Error> {
    fn in_file(self, file: &Path) -> Self {
        self.map_err(|error| error.in_file(file))
    }

    fn at_line(self, line: u64) -> Self {
        self.map_err(|error| error.at_line(line))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, &self.place) {
            (Some(file), Some(place)) => write!(f, "{}, {place}: ", file.display())?,
            (Some(file), None) => write!(f, "{}: ", file.display())?,
            (None, Some(place)) => write!(f, "{place}: ")?,
            (None, None) => {}
        }
        f.write_str(self.cause.trim_end_matches(['.', '\n']))?;
        self.remedy.iter().try_for_each(|remedy| write!(f, "; {remedy}"))
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        let kind = ErrorKind::of_io(&error);
        let error = match error.kind() {
            io::ErrorKind::NotFound => Self::new("there is no such file or folder").remedy("check the path"),
            _ => Self::new(error),
        };
        error.with_kind(kind)
    }
}

impl From<FrameError> for Error {
    fn from(error: FrameError) -> Self {
        Self::new(error)
    }
}

/// The user's text in quotes, short and printable enough for a message.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Messages for the user about a run. Clones share one list, because some notes are added only while frames are
/// decoded, on other threads.
#[derive(Debug, Clone, Default)]
pub(crate) struct Notes(Arc<Mutex<Vec<String>>>);

impl Notes {
    /// A note is kept once, however often it is added.
    pub(crate) fn add(&self, note: impl Into<String>) {
        let (mut notes, note) = (self.lock(), note.into());
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, Vec<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Such as `1 frame` or `2 frames`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
