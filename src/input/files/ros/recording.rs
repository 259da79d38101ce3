//! The messages of a recording's files, as one stream.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::bag::Bag;
use super::compression::Unpacked;
use super::container::{Container, damaged};
use super::mcap::Mcap;
use super::message::Message;
use super::names::{Format, earlier_files, identify, name_of, split_files};
use super::sqlite::Database;
use super::{Error, Notes};
use crate::input::files::paths::{extension, not_a_file};

/// A file of no more than this holds at most its header.
const MAX_STUB_BYTES: u64 = 4096;

pub(super) struct Recording(Vec<Arc<Part>>);

impl Recording {
    pub(super) fn open(path: &Path, notes: &Notes) -> Result<Self, Error> {
        let files = if path.is_dir() { split_files(path, notes)? } else { vec![path.to_owned()] };
        let parts = files.iter().filter_map(|file| {
            let part = Part::new(file, identify(file)?.1, notes);
            Some(part.map(Arc::new).map_err(|error| error.in_file(file)))
        });
        parts.collect::<Result<_, _>>().map(Self)
    }

    /// If the recording starts at a later part of a split one: that part's name, the earlier files, and whether
    /// none is missing.
    pub(super) fn earlier_files(&self) -> Option<(String, Vec<PathBuf>, bool)> {
        let first = &self.0.first()?.path;
        earlier_files(first).map(|(files, has_all)| (name_of(first), files, has_all))
    }

    /// Every message, in the order in which they were written.
    pub(super) fn messages(
        &self,
        notes: &Notes,
    ) -> impl Iterator<Item = Result<Message, Error>> + Send + use<> {
        let (notes, count) = (notes.clone(), self.0.len());
        let parts = self.0.clone().into_iter().enumerate();
        parts.flat_map(move |(index, part)| part.messages(index > 0 && index + 1 == count, notes.clone()))
    }
}

struct Part {
    path: PathBuf,
    format: Format,
    unpacked: Option<Unpacked>,
}

impl Part {
    fn new(path: &Path, format: Format, notes: &Notes) -> Result<Self, Error> {
        if !path.is_file() {
            return Err(not_a_file(path));
        }
        let is_packed = extension(path) == "zstd";
        let unpacked = is_packed.then(|| Unpacked::new(path, format)).transpose()?;
        if unpacked.as_ref().is_some_and(|copy| copy.is_cut) {
            notes.add(cut_short(path));
        }
        Ok(Self { path: path.to_owned(), format, unpacked })
    }

    fn open(&self) -> Result<Box<dyn Container>, Error> {
        Ok(match (&self.unpacked, self.format) {
            (Some(copy), _) => copy.open()?,
            (None, Format::Bag) => Box::new(Bag::open(&self.path)?),
            (None, Format::Mcap) => Box::new(Mcap::new(File::open(&self.path)?)?),
            (None, Format::Sqlite) => Box::new(Database::open(&self.path)?),
        })
    }

    /// Stops at the first error. If the last of several files ends before its first message, that is only a warning.
    fn messages(
        self: Arc<Self>,
        is_last_of_several: bool,
        notes: Notes,
    ) -> impl Iterator<Item = Result<Message, Error>> {
        let mut state = Some(self.open());
        std::iter::from_fn(move || {
            let (is_cut, error) = match state.take()? {
                Ok(mut container) => match container.next_message() {
                    Ok(Some(message)) => {
                        state = Some(Ok(container));
                        return Some(Ok(message));
                    }
                    end => (!container.is_closed(), end.err().map(damaged)),
                },
                Err(error) => {
                    let is_stub = self.path.metadata().is_ok_and(|file| file.len() <= MAX_STUB_BYTES);
                    (is_last_of_several && is_stub, Some(error))
                }
            };
            if is_cut {
                notes.add(cut_short(&self.path));
                return None;
            }
            error.map(|error| Err(error.in_file(&self.path)))
        })
    }
}

fn cut_short(path: &Path) -> String {
    format!("warning: {} is cut short; only what comes before the cut is read", name_of(path))
}
