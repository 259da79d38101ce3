//! The messages of a recording's files, as one stream.

mod bag;
pub mod bytes;
mod mcap;
pub mod message;
pub mod names;
mod sqlite;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::message::{Container, Message, damaged};
use self::names::{Format, identify, name_of, split_files};
use self::sqlite::Database;
use crate::error::{Error, Notes, Placed};
use crate::kind::ErrorKind;
use crate::options::MAX_BYTES;
use crate::paths::{extension, file_size};

/// A file of no more than this holds at most its header.
const MAX_STUB_BYTES: u64 = 4096;

/// How many times its own size a file may unpack to, beyond [`MAX_BYTES`].
const MAX_EXPANSION: u64 = 200;
const UNPACK: &str = "unpack it with `zstd -d`";

pub struct Recording(Vec<Arc<Part>>);

impl Recording {
    pub fn open(path: &Path, notes: &Notes) -> Result<Self, Error> {
        let files = if path.is_dir() { split_files(path, notes)? } else { vec![path.to_owned()] };
        let parts = files.iter().filter_map(|file| {
            Some(Part::new(file, identify(file)?.format, notes).map(Arc::new).in_file(file))
        });
        parts.collect::<Result<_, _>>().map(Self)
    }

    pub fn first_file(&self) -> Option<&Path> {
        Some(&self.0.first()?.path)
    }

    /// Every message, in the order in which they were written.
    pub fn messages(&self, notes: &Notes) -> impl Iterator<Item = Result<Message, Error>> + Send + use<> {
        let (notes, count) = (notes.clone(), self.0.len());
        let parts = self.0.clone().into_iter().enumerate();
        parts.flat_map(move |(index, part)| part.messages(index > 0 && index + 1 == count, notes.clone()))
    }
}

struct Part {
    path: PathBuf,
    source: Source,
}

enum Source {
    File(Format),
    /// A file that was compressed whole is unpacked once, as its reader must be able to seek. The readers share
    /// one position in the copy, so use one at a time.
    UnpackedMcap(File),
    UnpackedDatabase(Arc<Database>),
}

impl Part {
    fn new(path: &Path, format: Format, notes: &Notes) -> Result<Self, Error> {
        let most = file_size(path)?.saturating_mul(MAX_EXPANSION).max(MAX_BYTES);
        let unpack = |copy: &mut File| {
            match io::copy(&mut zstd::Decoder::new(File::open(path)?)?.take(most), copy) {
                Ok(size) => ensure!(size < most, "it unpacks to over {most} bytes", "{UNPACK}"),
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => notes.add(cut_short(path)),
                Err(error) if error.raw_os_error().is_some() => return Err(Error::from(error).remedy(UNPACK)),
                Err(error) => return Err(damaged(error!("zstd cannot unpack it ({error})"))),
            }
            Ok(())
        };
        let source = match format {
            _ if extension(path) != "zstd" => Source::File(format),
            Format::Sqlite => Source::UnpackedDatabase(Database::temporary(unpack)?.into()),
            _ => {
                let mut copy = tempfile::tempfile()?;
                unpack(&mut copy).map(|()| Source::UnpackedMcap(copy))?
            }
        };
        Ok(Self { path: path.to_owned(), source })
    }

    fn open(&self) -> Result<Container, Error> {
        match &self.source {
            Source::File(Format::Bag) => bag::open(&self.path),
            Source::File(Format::Mcap) => mcap::open(File::open(&self.path)?),
            Source::File(Format::Sqlite) => Arc::new(Database::open(&self.path)?).read(),
            Source::UnpackedMcap(copy) => mcap::open(copy.try_clone()?),
            Source::UnpackedDatabase(copy) => copy.clone().read(),
        }
    }

    /// Stops at the first error. If the last of several files ends before its first message, that is only a warning.
    fn messages(
        self: Arc<Self>,
        is_last: bool,
        notes: Notes,
    ) -> impl Iterator<Item = Result<Message, Error>> {
        let mut state = Some(self.open());
        std::iter::from_fn(move || {
            let (is_cut, error) = match state.take()? {
                Ok(mut container) => match (container.next_message)() {
                    Ok(Some(message)) => {
                        state = Some(Ok(container));
                        return Some(Ok(message));
                    }
                    Err(error) if matches!(error.kind(), ErrorKind::Io | ErrorKind::NotFound) => {
                        (false, Some(error))
                    }
                    end => (!container.is_closed, end.err().map(damaged)),
                },
                Err(error) => {
                    (is_last && file_size(&self.path).is_ok_and(|it| it <= MAX_STUB_BYTES), Some(error))
                }
            };
            if is_cut {
                notes.add(cut_short(&self.path));
            }
            error.filter(|_| !is_cut).map(|error| Err(error.in_file(&self.path)))
        })
    }
}

fn cut_short(path: &Path) -> String {
    format!("warning: {} is cut short; only what comes before the cut is read", name_of(path))
}
