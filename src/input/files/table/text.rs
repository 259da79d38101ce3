//! Helpers for reading the lines and cells of any table.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use csv::{Reader, ReaderBuilder};

use crate::input::files::Error;
use crate::input::files::lines::Lines;

const MAX_LINE_BYTES: usize = 1 << 24;

pub(in crate::input::files) fn lines(path: &Path) -> io::Result<Lines> {
    Ok(Lines::new(BufReader::new(File::open(path)?), MAX_LINE_BYTES))
}

pub(super) fn csv_reader<R: Read>(bytes: R, separator: u8) -> Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(bytes)
}

/// NumPy and others put a `#` before the header.
pub(super) fn column_name(cell: &[u8]) -> String {
    String::from_utf8_lossy(cell)
        .trim_start_matches(['\u{FEFF}', '#'])
        .trim()
        .trim_matches('"')
        .to_lowercase()
}

/// For quotes that the CSV reader leaves on, as it does after a separator and a space.
pub(super) fn unquoted(cell: &str) -> &str {
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
}

pub(super) fn not_text() -> Error {
    Error::new("the text is not UTF-8").remedy("save the table as \"CSV UTF-8\"")
}
