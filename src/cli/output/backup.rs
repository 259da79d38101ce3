//! Decides whether a file may be replaced, and keeps it under another name if not.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Context;

use super::Kind;
use crate::cli::console;
use crate::whole_file;

/// Call this just before an output of this kind takes the name `path`. An empty file, or an earlier output of
/// the same kind that is not read-only, stays to be replaced. Any other file moves to a numbered backup name.
pub fn make_room(path: &Path, kind: Kind) -> anyhow::Result<()> {
    let Some(found) = path.metadata().ok().filter(fs::Metadata::is_file) else { return Ok(()) };
    let reason = if whole_file::is_read_only(path) {
        "read-only"
    } else if found.len() > 0 && !kind.recognises(path) {
        "not an earlier output of this kind"
    } else {
        return Ok(());
    };
    keep(path, reason)
}

/// Moves a file to a numbered backup name, and says why.
pub fn keep(path: &Path, reason: &str) -> anyhow::Result<()> {
    let name = path.display();
    let backup = next_name(path)
        .and_then(|backup| fs::rename(path, &backup).map(|()| backup))
        .with_context(|| format!("{name} is {reason} and cannot be backed up, so give another name"))?;
    console::say(format_args!("warning: {name} was {reason}, so it is kept as {}", backup.display()));
    Ok(())
}

/// `NAME.~N~`, where N is one more than the highest in use, as for `cp --backup=numbered`.
fn next_name(path: &Path) -> io::Result<PathBuf> {
    let prefix = format!("{}.~", path.file_name().unwrap_or_default().to_string_lossy());
    let number = |name: &str| name.strip_prefix(&prefix)?.strip_suffix('~')?.parse::<u32>().ok();
    let names = fs::read_dir(super::folder_of(path))?.flatten().map(|entry| entry.file_name());
    let highest = names.filter_map(|name| number(&name.to_string_lossy())).max().unwrap_or(0);
    let mut next = u64::from(highest) + 1;
    // A file system that ignores letter case may hold a backup that the listing did not match.
    while path.with_added_extension(format!("~{next}~")).symlink_metadata().is_ok() {
        next += 1;
    }
    Ok(path.with_added_extension(format!("~{next}~")))
}
