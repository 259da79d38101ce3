//! CSV as people and spreadsheets save it. Every table with named columns is read through here.

mod decimals;
mod header;
mod numbers;
mod row;
mod text;

use std::path::Path;

use csv::{ByteRecord, Reader};

use super::Error;
use super::error::quoted;
use super::lines::Lines;
use super::notes::Notes;
pub(super) use decimals::{DecimalMark, number};
use header::Header;
pub(super) use numbers::Numbers;
pub(super) use row::Row;
pub(super) use text::lines;
use text::{column_name, csv_reader};

/// The rows under a header, read one at a time.
pub(super) struct Table {
    reader: Reader<Lines>,
    header: Header,
    cells: ByteRecord,
    decimal_mark: DecimalMark,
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

    pub(super) fn note_other_columns(&self, notes: &Notes) {
        let others: Vec<_> = self.other_columns().map(quoted).collect();
        if !others.is_empty() {
            notes.add(format!("ignored these columns: {}", others.join(", ")));
        }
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
                return Row::new(&self.header, &self.cells, &self.decimal_mark, self.line()).map(Some);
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
