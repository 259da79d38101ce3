//! The files of a recording, and their messages as one stream.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::{NamedTempFile, TempPath};

use super::bag::Bag;
use super::mcap::Mcap;
use super::message::{Container, Message};
use super::sqlite::Database;
use super::{Error, Notes, bytes};
use crate::input::files::{frame_file, not_a_file};

const METADATA: &str = "metadata.yaml";
/// How many times its own size a file may unpack to, beyond [`bytes::MAX_BYTES`].
const MAX_EXPANSION: u64 = 200;

#[derive(Clone, Copy)]
enum Format {
    Bag,
    Mcap,
    Sqlite,
}

const ENDINGS: [(&str, Format); 6] = [
    (".bag", Format::Bag),
    (".bag.active", Format::Bag),
    (".mcap", Format::Mcap),
    (".mcap.zstd", Format::Mcap),
    (".db3", Format::Sqlite),
    (".db3.zstd", Format::Sqlite),
];

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The name without its ending, and the format that the ending stands for.
fn identify(path: &Path) -> Option<(String, Format)> {
    let name = name_of(path).to_lowercase();
    ENDINGS.iter().find_map(|&(ending, format)| Some((name.strip_suffix(ending)?.to_owned(), format)))
}

fn visible_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| !name_of(path).starts_with('.'))
}

/// Judged by names alone. Frames that lie beside the bag they came from are a folder of frames.
pub(in crate::input::files) fn is_recording(path: &Path) -> bool {
    if !path.is_dir() {
        return identify(path).is_some();
    }
    visible_files(path).any(|file| identify(&file).is_some())
        && (path.join(METADATA).exists()
            || visible_files(path).all(|file| frame_file::sensor_of(&file).is_none()))
}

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

/// The files that a recorder split one run into: `NAME_0`, `NAME_1` and so on.
fn split_files(folder: &Path, notes: &Notes) -> Result<Vec<PathBuf>, Error> {
    let mut files: Vec<_> =
        visible_files(folder).filter_map(|file| Some((identify(&file)?.0, file))).collect();
    files.sort_by(|a, b| natord::compare(&a.0, &b.0).then_with(|| a.1.cmp(&b.1)));
    // Playing a compressed recording leaves an unpacked copy beside each file.
    files.dedup_by(|packed, plain| packed.1.with_extension("") == plain.1);

    let numbered = |stem: &str| {
        let (name, number) = stem.rsplit_once('_')?;
        // ROS 1 also puts the time into each name.
        let name = if name.matches('-').count() >= 5 {
            name.trim_end_matches(|c: char| c == '-' || c.is_ascii_digit())
        } else {
            name
        };
        Some((name.to_owned(), number.parse::<u32>().ok()?))
    };
    let follows = |a, b| numbered(a).zip(numbered(b)).is_some_and(|(a, b)| a.0 == b.0 && a.1 < b.1);
    if let Some([a, b]) = files.array_windows().find(|[a, b]| !follows(&a.0, &b.0)) {
        let (a, b) = (name_of(&a.1), name_of(&b.1));
        return Err(Error::new(format!("{a} and {b} are not parts of one recording"))
            .remedy("give each file as a run"));
    }
    let metadata = fs::read_to_string(folder.join(METADATA)).unwrap_or_default();
    for listed in metadata.lines().filter_map(|line| line.trim().strip_prefix("- ")) {
        if let Some((stem, _)) = identify(listed.as_ref()).filter(|_| !listed.contains(": "))
            && !files.iter().any(|file| file.0 == stem)
        {
            notes.add(format!("warning: {METADATA} lists {listed}, which is not in the folder"));
        }
    }
    Ok(files.into_iter().map(|(_, file)| file).collect())
}

struct Part {
    path: PathBuf,
    format: Format,
    /// A copy of a file that was compressed whole, as SQLite must be able to seek.
    unpacked: Option<TempPath>,
}

impl Part {
    fn new(path: &Path, format: Format, notes: &Notes) -> Result<Self, Error> {
        if !path.is_file() {
            return Err(not_a_file(path));
        }
        let is_packed = crate::input::files::extension(path) == "zstd";
        let unpacked = is_packed.then(|| unpack(path, notes)).transpose()?;
        Ok(Self { path: path.to_owned(), format, unpacked })
    }

    fn open(&self) -> Result<Box<dyn Container>, Error> {
        let path = self.unpacked.as_deref().unwrap_or(&self.path);
        Ok(match self.format {
            Format::Bag => Box::new(Bag::open(path)?),
            Format::Mcap => Box::new(Mcap::open(path)?),
            Format::Sqlite => Box::new(Database::open(path)?),
        })
    }

    /// Ends at the first fault. The last of several files may have been cut before its first byte.
    fn messages(
        self: Arc<Self>,
        is_last_of_several: bool,
        notes: Notes,
    ) -> impl Iterator<Item = Result<Message, Error>> {
        let mut state = Some(self.open());
        std::iter::from_fn(move || {
            let (closed, end) = match state.take()? {
                Ok(mut container) => match container.next_message() {
                    Ok(Some(message)) => {
                        state = Some(Ok(container));
                        return Some(Ok(message));
                    }
                    end => (container.is_closed(), end.err()),
                },
                Err(error) => (
                    !is_last_of_several || self.path.metadata().is_ok_and(|file| file.len() > 4096),
                    Some(error),
                ),
            };
            if !closed {
                notes.add(cut_short(&self.path));
                return None;
            }
            end.map(|error| Err(error.remedy("the file is damaged, so copy it again").in_file(&self.path)))
        })
    }
}

fn cut_short(path: &Path) -> String {
    format!("warning: {} is cut short; only what comes before the cut is read", name_of(path))
}

fn unpack(path: &Path, notes: &Notes) -> Result<TempPath, Error> {
    let most = path.metadata()?.len().saturating_mul(MAX_EXPANSION).max(bytes::MAX_BYTES);
    let mut from = bytes::decompressor("zstd", BufReader::new(File::open(path)?))?.take(most);
    let remedy = |error| Error::new(error).remedy("unpack it with `zstd -d`");
    let mut copy = NamedTempFile::new().map_err(remedy)?;
    match io::copy(&mut from, &mut copy) {
        Ok(size) if size == most => Err(remedy(io::Error::other(format!("it unpacks to over {most} bytes")))),
        Ok(_) => Ok(copy.into_temp_path()),
        // The decompressor's errors are of this kind, and the disk's are not.
        Err(error) if error.kind() == io::ErrorKind::Other => {
            notes.add(cut_short(path));
            Ok(copy.into_temp_path())
        }
        Err(error) => Err(remedy(error)),
    }
}
