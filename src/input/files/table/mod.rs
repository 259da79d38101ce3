//! CSV as people and spreadsheets save it. Every table with named columns is read through here.

mod decimals;
mod numbers;
mod row;

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use csv::{ByteRecord, Reader, ReaderBuilder};

use super::error::{Error, quoted};
use super::lines::Lines;
use decimals::DecimalMark;
pub(super) use numbers::Numbers;
pub(super) use row::Row;

const SEPARATORS: [u8; 4] = *b",;\t|";
/// The header must lie within this much of the start.
const HEAD_BYTES: u64 = 1 << 16;
const MAX_LINE_BYTES: usize = 1 << 24;

/// Other names for a column. They are refused, not guessed at, since they may differ in unit.
const LOOKALIKES: [(&str, &[&str]); 3] = [
    ("heading", &["yaw", "theta", "angle"]),
    ("time", &["t", "timestamp", "stamp"]),
    ("label", &["labels", "nearness"]),
];

/// The rows under a header, read one at a time.
pub(super) struct Table {
    reader: Reader<Lines>,
    header: Header,
    cells: ByteRecord,
    decimal_mark: DecimalMark,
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
        let header = Header::find(path, wanted)?;
        let reader = csv_reader(lines(path)?, header.separator);
        let mut table =
            Self { reader, header, cells: ByteRecord::new(), decimal_mark: DecimalMark::default() };
        for _ in 0..=table.header.row {
            table.advance()?;
        }
        table.header.check(wanted).map_err(|error| error.at_line(table.line()))?;
        Ok(table)
    }

    /// Whether the file is a table whose header names `column`.
    pub(super) fn has_column(path: &Path, column: &'static str) -> bool {
        Header::find(path, &[column]).is_ok()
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
        while self.advance()? {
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

    /// Reads the next cells. Returns false at the end.
    fn advance(&mut self) -> Result<bool, Error> {
        let has_row = self.reader.read_byte_record(&mut self.cells);
        let has_row = has_row.map_err(|error| Error::new(error).at_line(self.line()))?;
        if has_row && self.reader.get_ref().has_ended() {
            let start =
                self.line() - self.cells.as_slice().iter().filter(|&&byte| byte == b'\n').count() as u64;
            return Err(Error::new("a quote is never closed").at_line(start).remedy("close or remove it"));
        }
        Ok(has_row)
    }

    /// The line on which the latest row ends.
    fn line(&self) -> u64 {
        self.reader.get_ref().number()
    }
}

impl Header {
    /// Takes the row and separator that give the most wanted columns, so that a title is passed over.
    fn find(path: &Path, wanted: &[&'static str]) -> Result<Self, Error> {
        let mut head = Vec::new();
        File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
        let required = wanted.first().copied().unwrap_or_default();
        let mut best: Option<Self> = None;
        for separator in SEPARATORS {
            for (row, cells) in csv_reader(&head[..], separator).into_byte_records().flatten().enumerate() {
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
            let cause = match String::from_utf8_lossy(&head).trim().lines().next() {
                Some(_) if head.contains(&0) => return not_text(),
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

fn lines(path: &Path) -> io::Result<Lines> {
    Ok(Lines::new(BufReader::new(File::open(path)?), MAX_LINE_BYTES))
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

/// For quotes that the CSV reader leaves on, as it does after a separator and a space.
fn unquoted(cell: &str) -> &str {
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
}

fn not_text() -> Error {
    Error::new("the text is not UTF-8").remedy("save the table as \"CSV UTF-8\"")
}
