//! Files that appear only once they are whole.
//!
//! On Linux the unfinished file has no name, so a process that is stopped leaves nothing behind.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

const OPEN_STREAMS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];

/// The file that writing to `path` makes or replaces; for a link, the file that it leads to. `None` for a
/// device, a pipe or a stream that the shell has opened, as those are written to and never replaced.
pub(crate) fn target(path: &Path) -> io::Result<Option<PathBuf>> {
    match path.metadata() {
        Ok(found) if !found.is_file() || OPEN_STREAMS.iter().any(|name| path.starts_with(name)) => Ok(None),
        Ok(_) if path.is_symlink() => path.canonicalize().map(Some),
        Err(error) if path.is_symlink() && error.kind() == io::ErrorKind::NotFound => {
            target(&path.parent().unwrap_or(path).join(path.read_link()?))
        }
        _ => Ok(Some(path.to_owned())),
    }
}

/// An empty file that takes the place of `target` when it is committed, and disappears if it is dropped.
pub(crate) fn start(target: &Path) -> io::Result<AtomicWriteFile> {
    let mut options = AtomicWriteFile::options();
    // The owner protected the old contents, not the new ones.
    #[cfg(unix)]
    atomic_write_file::unix::OpenOptionsExt::preserve_mode(&mut options, !is_read_only(target));
    options.read(true).open(target)
}

/// By the mode's bits, so the answer is the same for the superuser.
#[cfg_attr(not(unix), allow(dead_code))]
pub(crate) fn is_read_only(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.permissions().readonly())
}

/// Replaces the file if `fill` succeeds, and otherwise leaves it as it was. The outer error is the file's own.
pub(crate) fn write<E>(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> Result<(), E>,
) -> io::Result<Result<(), E>> {
    let Some(target) = target(path)? else { return Ok(fill(&mut File::options().append(true).open(path)?)) };
    let mut file = start(&target)?;
    match fill(&mut file) {
        Ok(()) => file.commit().map(Ok),
        failed => Ok(failed),
    }
}
