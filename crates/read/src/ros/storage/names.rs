//! Which files make a recording, judged by their names.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Error, Notes};
use crate::paths::is_image_or_ping;

/// A larger number in a name is a date or a time.
const MAX_PARTS: usize = 10_000;

const METADATA: &str = "metadata.yaml";

#[derive(Clone, Copy)]
pub enum Format {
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

pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// A file whose name is that of a recording.
pub struct Recorded {
    path: PathBuf,
    /// In lower case, without the ending.
    stem: String,
    pub format: Format,
}

pub fn identify(path: &Path) -> Option<Recorded> {
    let name = name_of(path).to_lowercase();
    let (stem, format) =
        ENDINGS.iter().find_map(|&(ending, format)| Some((name.strip_suffix(ending)?, format)))?;
    Some(Recorded { path: path.to_owned(), stem: stem.into(), format })
}

fn visible_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| !name_of(path).starts_with('.'))
}

/// Whether the path is a ROS recording. A folder that holds both a bag and images or pings counts as a folder of
/// frames, unless it has rosbag2's metadata file.
pub fn is_recording(path: &Path) -> bool {
    if !path.is_dir() {
        return identify(path).is_some();
    }
    visible_files(path).any(|file| identify(&file).is_some())
        && (path.join(METADATA).exists() || visible_files(path).all(|file| !is_image_or_ping(&file)))
}

impl Recorded {
    /// The recording's name and the part's number, from `NAME_3` or `3_NAME_2026_03_01-10_00_00`.
    fn part(&self) -> Option<(&str, usize)> {
        const TIME: &str = "_0000_00_00-00_00_00";
        let (name, number) = if self.stem.replace(|c: char| c.is_ascii_digit(), "0").ends_with(TIME) {
            self.stem[..self.stem.len() - TIME.len()].split_once('_').map(|(number, name)| (name, number))?
        } else {
            self.stem.rsplit_once('_')?
        };
        // ROS 1 also puts the time into each name.
        let is_time = |c: char| name.matches('-').count() >= 5 && (c == '-' || c.is_ascii_digit());
        Some((name.trim_end_matches(is_time), number.parse().ok()?))
    }

    fn precedes(&self, other: &Self) -> bool {
        self.part().zip(other.part()).is_some_and(|((name, at), (same, later))| name == same && at < later)
    }
}

/// In natural order.
fn recorded_files(folder: &Path) -> Vec<Recorded> {
    let mut files: Vec<_> = visible_files(folder).filter_map(|file| identify(&file)).collect();
    files.sort_by(|a, b| natord::compare(&a.stem, &b.stem).then_with(|| a.path.cmp(&b.path)));
    // Playing a compressed recording leaves an unpacked copy beside each file.
    files.dedup_by(|packed, plain| packed.path.with_extension("") == plain.path);
    files
}

/// The earlier parts of a split recording that are in the same folder as `path`, and whether none is missing.
/// `None` unless its name is that of a later part.
pub fn earlier_files(path: &Path) -> Option<(Vec<PathBuf>, bool)> {
    let file = identify(path)?;
    let (name, number) = file.part().filter(|(_, number)| (1..MAX_PARTS).contains(number))?;
    let mut files = recorded_files(Path::new(".").join(path).parent()?);
    files.retain(|other| other.part().is_some_and(|(same, _)| same == name));
    // The folder may hold earlier recordings of the same name.
    let parts =
        files.chunk_by(Recorded::precedes).find(|parts| parts.iter().any(|it| it.stem == file.stem))?;
    let earlier: Vec<_> =
        parts.iter().take_while(|it| it.stem != file.stem).map(|it| it.path.clone()).collect();
    let has_all = earlier.len() == number;
    // Runs that a person numbered from 1 are separate recordings. A recorder starts at 0.
    Some((if matches!(parts[0].part(), Some((_, 0))) { earlier } else { Vec::new() }, has_all))
}

/// The files that a recorder split one run into.
pub fn split_files(folder: &Path, notes: &Notes) -> Result<Vec<PathBuf>, Error> {
    let files = recorded_files(folder);
    if let Some([a, b]) = files.array_windows().find(|[a, b]| !a.precedes(b)) {
        let (a, b) = (name_of(&a.path), name_of(&b.path));
        bail!("{a} and {b} are not parts of one recording", "give each file as a run");
    }
    if let ([first, .., last], false) = (&files[..], folder.join(METADATA).exists()) {
        notes.add(format!(
            "{} to {} are read as parts of one run",
            name_of(&first.path),
            name_of(&last.path)
        ));
    }
    let metadata = fs::read_to_string(folder.join(METADATA)).unwrap_or_default();
    for listed in metadata.lines().filter_map(|line| line.trim().strip_prefix("- ")) {
        let is_missing = |wanted: Recorded| files.iter().all(|file| file.stem != wanted.stem);
        if !listed.contains(": ") && identify(listed.as_ref()).is_some_and(is_missing) {
            notes.add(format!("warning: {METADATA} lists {listed}, which is not in the folder"));
        }
    }
    Ok(files.into_iter().map(|file| file.path).collect())
}
