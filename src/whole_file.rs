//! Files that appear only once they are whole. The library and the command each compile this module.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

const OPEN_STREAMS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];

/// Replaces the file if `fill` succeeds, and otherwise leaves it as it was. The outer error is the file's own.
pub(crate) fn write<E>(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> Result<(), E>,
) -> io::Result<Result<(), E>> {
    let is_open_stream = OPEN_STREAMS.iter().any(|name| path.starts_with(name));
    let mut file = match path.metadata() {
        // A device, a pipe, or whatever the shell has opened, must be written to and not replaced.
        Ok(found) if is_open_stream || !found.is_file() => {
            return Ok(fill(&mut File::options().append(true).open(path)?));
        }
        // Nor may a link be: the file that it leads to is meant.
        Ok(_) => AtomicWriteFile::open(path.canonicalize()?)?,
        Err(_) => AtomicWriteFile::open(path)?,
    };
    match fill(&mut file) {
        Ok(()) => file.commit().map(Ok),
        failed => Ok(failed),
    }
}
