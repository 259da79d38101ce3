//! Which files make a recording, judged by their names.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Error, Notes};
use crate::input::files::decode;

/// A larger number in a name is a date or a time.
const MAX_PARTS: usize = 10_000;

const METADATA: &str = "metadata.yaml";

#[derive(Clone, Copy)]
pub(super) enum Format {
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

pub(super) fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The name without its ending, and the format that the ending stands for.
pub(super) fn identify(path: &Path) -> Option<(String, Format)> {
    let name = name_of(path).to_lowercase();
    ENDINGS.iter().find_map(|&(ending, format)| Some((name.strip_suffix(ending)?.to_owned(), format)))
}

fn visible_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| !name_of(path).starts_with('.'))
}

/// Whether the path is a ROS recording. A folder that holds both a bag and images or pings counts as a folder of
/// frames, unless it has rosbag2's metadata file.
pub(in crate::input::files) fn is_recording(path: &Path) -> bool {
    if !path.is_dir() {
        return identify(path).is_some();
    }
    visible_files(path).any(|file| identify(&file).is_some())
        && (path.join(METADATA).exists() || visible_files(path).all(|file| !decode::is_image_or_ping(&file)))
}

/// The recording's name and the part's number, from `NAME_3` or `3_NAME_2026_03_01-10_00_00`.
fn numbered(stem: &str) -> Option<(&str, usize)> {
    const TIME: &str = "_0000_00_00-00_00_00";
    let (name, number) = if stem.replace(|c: char| c.is_ascii_digit(), "0").ends_with(TIME) {
        stem[..stem.len() - TIME.len()].split_once('_').map(|(number, name)| (name, number))?
    } else {
        stem.rsplit_once('_')?
    };
    // ROS 1 also puts the time into each name.
    let has_time = name.matches('-').count() >= 5;
    Some((
        name.trim_end_matches(|c: char| has_time && (c == '-' || c.is_ascii_digit())),
        number.parse().ok()?,
    ))
}

fn follows(a: &str, b: &str) -> bool {
    numbered(a).zip(numbered(b)).is_some_and(|(a, b)| a.0 == b.0 && a.1 < b.1)
}

/// The recording files in a folder, each with its name without the ending, in natural order.
fn recorded_files(folder: &Path) -> Vec<(String, PathBuf)> {
    let mut files: Vec<_> =
        visible_files(folder).filter_map(|file| Some((identify(&file)?.0, file))).collect();
    files.sort_by(|a, b| natord::compare(&a.0, &b.0).then_with(|| a.1.cmp(&b.1)));
    // Playing a compressed recording leaves an unpacked copy beside each file.
    files.dedup_by(|packed, plain| packed.1.with_extension("") == plain.1);
    files
}

/// The earlier parts of a split recording that are in the same folder as `file`, and whether none is missing.
/// `None` unless the name of `file` is that of a later part.
pub(super) fn earlier_files(file: &Path) -> Option<(Vec<PathBuf>, bool)> {
    let stem = identify(file)?.0;
    let (name, number) = numbered(&stem).filter(|part| (1..MAX_PARTS).contains(&part.1))?;
    let mut files = recorded_files(Path::new(".").join(file).parent()?);
    files.retain(|(other, _)| numbered(other).is_some_and(|part| part.0 == name));
    // The folder may hold earlier recordings of the same name.
    let parts =
        files.chunk_by(|a, b| follows(&a.0, &b.0)).find(|parts| parts.iter().any(|it| it.0 == stem))?;
    let earlier: Vec<_> = parts.iter().take_while(|it| it.0 != stem).map(|it| it.1.clone()).collect();
    let has_all = earlier.len() == number;
    // Runs that a person numbered from 1 are separate recordings. A recorder starts at 0.
    let has_first = numbered(&parts[0].0).is_some_and(|part| part.1 == 0);
    Some((if has_first { earlier } else { Vec::new() }, has_all))
}

/// The files that a recorder split one run into.
pub(super) fn split_files(folder: &Path, notes: &Notes) -> Result<Vec<PathBuf>, Error> {
    let files = recorded_files(folder);
    if let Some([a, b]) = files.array_windows().find(|[a, b]| !follows(&a.0, &b.0)) {
        let (a, b) = (name_of(&a.1), name_of(&b.1));
        return Err(Error::new(format!("{a} and {b} are not parts of one recording"))
            .remedy("give each file as a run"));
    }
    if let [(_, first), .., (_, last)] = &files[..]
        && !folder.join(METADATA).exists()
    {
        notes.add(format!("{} to {} are read as parts of one run", name_of(first), name_of(last)));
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
