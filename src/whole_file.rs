//! Files that appear only once they are whole. The library and the command each compile this module.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

/// Replaces the file if `fill` succeeds, and otherwise leaves it as it was. The outer error is the file's own.
pub(crate) fn write<E>(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> Result<(), E>,
) -> io::Result<Result<(), E>> {
    let mut file = match path.metadata() {
        // A device or a pipe, such as /dev/null, must be written to and not replaced.
        Ok(found) if !found.is_file() => return Ok(fill(&mut File::create(path)?)),
        // Nor may a link be, such as /dev/stdout: the file that it leads to is meant.
        Ok(_) => AtomicWriteFile::open(path.canonicalize()?)?,
        Err(_) => AtomicWriteFile::open(path)?,
    };
    match fill(&mut file) {
        Ok(()) => file.commit().map(Ok),
        failed => Ok(failed),
    }
}
