//! CSV as people and spreadsheets save it. Every table with named columns is read through here.

mod lines;
mod numbers;
mod row;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use csv::{ByteRecord, Reader, ReaderBuilder};

use super::error::{Error, quoted};
use lines::Lines;
pub(super) use numbers::Numbers;
pub(super) use row::Row;

const SEPARATORS: [u8; 4] = *b",;\t|";
/// The header must lie within this much of the start.
const HEAD_BYTES: u64 = 1 << 16;

/// Other names for a column. They are refused, not guessed at, since they may differ in unit.
const LOOKALIKES: [(&str, &[&str]); 3] = [
    ("heading", &["yaw", "theta", "angle"]),
    ("time", &["t", "timestamp", "stamp"]),
    ("label", &["labels", "nearness"]),
];

/// The rows under a header, read one at a time.
pub(super) struct Table {
    reader: Reader<Lines<File>>,
    header: Header,
    cells: ByteRecord,
    /// Whichever of `.` and `,` the numbers so far have used.
    decimal_mark: std::cell::Cell<Option<char>>,
}

struct Header {
    separator: u8,
    /// Among the rows that are not blank.
    row: usize,
    names: Vec<String>,
    /// The wanted columns that are present, and where.
    columns: Vec<(&'static str, usize)>,
}

impl Table {
    /// Finds the header by the `wanted` column names, of which the first must be there.
    pub(super) fn open(path: &Path, wanted: &[&'static str]) -> Result<Self, Error> {
        let header = Header::find(&head(path)?, wanted)?;
        let mut reader = csv_reader(Lines::new(File::open(path)?), header.separator);
        let mut cells = ByteRecord::new();
        for _ in 0..=header.row {
            reader.read_byte_record(&mut cells).map_err(io::Error::from)?;
        }
        let table = Self { reader, header, cells, decimal_mark: None.into() };
        table.header.check(wanted).map_err(|error| error.at_line(table.line()))?;
        Ok(table)
    }

    /// Whether the file is a table whose header names `column`.
    pub(super) fn has_column(path: &Path, column: &'static str) -> bool {
        head(path).is_ok_and(|head| Header::find(&head, &[column]).is_ok())
    }

    pub(super) fn has(&self, column: &str) -> bool {
        self.header.position(column).is_some()
    }

    /// The names of the columns that were not wanted.
    pub(super) fn other_columns(&self) -> impl Iterator<Item = &str> {
        self.header.names.iter().map(String::as_str).filter(|name| !name.is_empty() && !self.has(name))
    }

    /// Skips rows that are blank or repeat the header.
    pub(super) fn next_row(&mut self) -> Result<Option<Row<'_>>, Error> {
        while self
            .reader
            .read_byte_record(&mut self.cells)
            .map_err(|error| Error::new(error).at_line(self.line() + 1))?
        {
            let is_open = self.cells.as_slice().ends_with(b"\n") && self.reader.get_ref().has_ended();
            if is_open {
                let start = self.line() + 1
                    - self.cells.as_slice().iter().filter(|&&byte| byte == b'\n').count() as u64;
                return Err(Error::new("a quote is never closed")
                    .at_line(start)
                    .remedy("close or remove it"));
            }
            self.cells.trim();
            let is_blank = self.cells.iter().all(<[u8]>::is_empty);
            let repeats_header = self.header.columns.len() > 1
                && self
                    .header
                    .columns
                    .iter()
                    .all(|&(name, at)| self.cells.get(at).is_some_and(|cell| column_name(cell) == name));
            if !is_blank && !repeats_header {
                return Row::new(self).map(Some);
            }
        }
        Ok(None)
    }

    /// The line on which the latest row ends.
    fn line(&self) -> u64 {
        self.reader.position().line() - 1
    }
}

impl Header {
    /// Takes the row and separator that give the most wanted columns, so that a title is passed over.
    fn find(head: &[u8], wanted: &[&'static str]) -> Result<Self, Error> {
        let required = wanted.first().copied().unwrap_or_default();
        let mut best: Option<Self> = None;
        for separator in SEPARATORS {
            for (row, cells) in csv_reader(head, separator).into_byte_records().flatten().enumerate() {
                let names: Vec<_> = cells.iter().map(column_name).collect();
                let position = |column| Some((column, names.iter().position(|name| name == column)?));
                let columns = wanted.iter().copied().filter_map(position).collect();
                let header = Self { separator, row, names, columns };
                let is_better = best.as_ref().is_none_or(|best| header.columns.len() > best.columns.len());
                if is_better && header.position(required).is_some() {
                    best = Some(header);
                }
            }
        }
        best.ok_or_else(|| {
            let cause = match String::from_utf8_lossy(head).trim().lines().next() {
                Some(first) => {
                    format!("no header names a `{required}` column (the file begins {})", quoted(first))
                }
                None => "the file is empty".into(),
            };
            Error::new(cause)
                .remedy(format!("begin it with a row of column names, from `{}`", wanted.join(",")))
        })
    }

    fn position(&self, column: &str) -> Option<usize> {
        self.columns.iter().find(|(name, _)| *name == column).map(|&(_, at)| at)
    }

    /// Refuses a wanted column that is there twice, or that seems to be there under another name.
    fn check(&self, wanted: &[&str]) -> Result<(), Error> {
        for &column in wanted {
            if self.names.iter().filter(|name| *name == column).count() > 1 {
                return Err(
                    Error::new(format!("two columns are named `{column}`")).remedy("rename or remove one")
                );
            }
            let resembles = |name: &&String| {
                let is_alias =
                    |word| LOOKALIKES.iter().any(|(of, aliases)| *of == column && aliases.contains(&word));
                name.split(|c: char| !c.is_alphanumeric()).any(|word| word == column || is_alias(word))
            };
            if let (None, Some(name)) = (self.position(column), self.names.iter().find(resembles)) {
                return Err(Error::new(format!(
                    "there is a column {} but none named `{column}`",
                    quoted(name)
                ))
                .remedy(format!(
                    "rename it to `{column}` (times are seconds, headings radians), or remove it"
                )));
            }
        }
        Ok(())
    }
}

fn head(path: &Path) -> Result<Vec<u8>, Error> {
    let mut head = Vec::new();
    Lines::new(File::open(path)?).take(HEAD_BYTES).read_to_end(&mut head)?;
    if head.contains(&0) { Err(not_text()) } else { Ok(head) }
}

fn csv_reader<R: Read>(bytes: R, separator: u8) -> Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(bytes)
}

/// NumPy and others put a `#` before the header.
fn column_name(cell: &[u8]) -> String {
    String::from_utf8_lossy(cell)
        .trim_start_matches(['\u{FEFF}', '#'])
        .trim()
        .trim_matches('"')
        .to_lowercase()
}

fn not_text() -> Error {
    Error::new("the text is not UTF-8").remedy("save the table as \"CSV UTF-8\"")
}
