//! A folder of frames, in natural order.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::file_list::{self, Entry};
use super::notes::Notes;
use super::{Error, Run, RunOptions, decode};

/// Files that Windows creates in folders. On other systems the names of such files start with a dot.
const SYSTEM_FILES: [&str; 2] = ["thumbs.db", "desktop.ini"];

pub(super) fn open(folder: &Path, options: &RunOptions) -> Result<Run, Error> {
    let mut names = Vec::new();
    for entry in folder.read_dir()? {
        let name = entry?.file_name();
        let key = name.to_string_lossy().to_lowercase();
        if !key.starts_with('.') && !SYSTEM_FILES.contains(&key.as_str()) {
            names.push((key, name));
        }
    }
    names.sort_unstable_by(|a, b| natord::compare(&a.0, &b.0).then_with(|| a.1.cmp(&b.1)));
    let (frames, others): (Vec<_>, Vec<_>) =
        names.into_iter().map(|(_, name)| name).partition(|name| decode::sensor_of(name.as_ref()).is_some());

    if frames.is_empty() {
        let contents = if others.is_empty() { String::new() } else { format!(", only {}", some_of(&others)) };
        let remedy = match subfolder_of_frames(folder, &others) {
            Some(subfolder) => {
                format!("give the folder that directly holds them, such as {}", subfolder.display())
            }
            None => format!("give a manifest, a log, or a folder of frames ({})", decode::endings()),
        };
        return Err(Error::new(format!("the folder holds no frames{contents}")).remedy(remedy));
    }
    let notes = Notes::default();
    if !others.is_empty() {
        notes.add(format!("skipped what is not a frame: {}", some_of(&others)));
    }
    let mut entries: Vec<_> = frames.into_iter().map(Entry::new).collect();
    if file_list::time_by_name(&mut entries).is_some() {
        // Natural order would put 0.5 before 0.25.
        entries.sort_by(|a, b| a.time.unwrap_or_default().total_cmp(&b.time.unwrap_or_default()));
    }
    file_list::run_of(folder, entries, options, notes)
}

/// Data sets keep their frames a level or two down, often beside depth images.
fn subfolder_of_frames(folder: &Path, names: &[OsString]) -> Option<PathBuf> {
    let inside = |folder: &PathBuf| {
        folder.read_dir().into_iter().flatten().flatten().take(20).map(|entry| entry.path())
    };
    let mut level: Vec<_> = names.iter().take(20).map(|name| folder.join(name)).collect();
    for _ in 0..3 {
        let with_frames =
            level.iter().filter(|folder| inside(folder).any(|file| decode::sensor_of(&file).is_some()));
        if let Some(found) = with_frames.min_by_key(|folder| (folder.ends_with("depth"), *folder)) {
            return Some(found.clone());
        }
        level = level.iter().flat_map(inside).collect();
    }
    None
}

fn some_of(names: &[OsString]) -> String {
    let shown: Vec<_> = names.iter().take(3).map(|name| name.to_string_lossy()).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
