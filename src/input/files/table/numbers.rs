//! Tables of bare numbers, which need no header and may be separated by spaces.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use super::lines::Lines;
use super::row::may_be_thousands;
use super::{column_name, not_text};
use crate::input::files::error::{Error, quoted};
use crate::words::counted;

/// Rows of equal length, read one at a time. An empty cell is NaN.
pub(in crate::input::files) struct Numbers {
    /// `None` at the end, or after a failure to read.
    reader: Option<BufReader<Lines<File>>>,
    line: u64,
    header: Vec<String>,
    width: Option<usize>,
    decimal_mark: Option<char>,
}

impl Numbers {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let reader = Some(BufReader::new(Lines::new(File::open(path)?)));
        Ok(Self { reader, line: 0, header: Vec::new(), width: None, decimal_mark: None })
    }

    /// The cells of the last comment or line of words above the first row, in lower case.
    pub fn header(&self) -> &[String] {
        &self.header
    }

    /// The line of the latest row.
    pub fn line(&self) -> u64 {
        self.line
    }

    fn next_row(&mut self) -> Result<Option<Vec<f64>>, Error> {
        while let Some(mut reader) = self.reader.take() {
            self.line += 1;
            let mut bytes = Vec::new();
            if reader.read_until(b'\n', &mut bytes)? == 0 {
                break;
            }
            if bytes.contains(&0) {
                return Err(not_text());
            }
            self.reader = Some(reader);
            let text = String::from_utf8_lossy(&bytes);
            if let Some(row) = self.parse(text.trim_start_matches('\u{FEFF}').trim_matches([' ', '\n']))? {
                return Ok(Some(row));
            }
        }
        Ok(None)
    }

    /// `None` for a line that is blank, a comment, a title or the header.
    fn parse(&mut self, text: &str) -> Result<Option<Vec<f64>>, Error> {
        let start = text.trim_start();
        let is_comment =
            start.starts_with(['#', '%']) && !SPREADSHEET_ERRORS.iter().any(|error| start.starts_with(error));
        let cells = split(if is_comment { start.trim_start_matches(['#', '%']).trim_start() } else { text });
        let Some(filled) = cells.iter().rposition(|cell| !cell.is_empty()).map(|last| last + 1) else {
            return Ok(None);
        };
        let names = || cells[..filled].iter().map(|cell| column_name(cell.as_bytes()));
        if self.width.is_none() && (is_comment || is_header(text, &cells[..filled])) {
            self.header = names().collect();
            return Ok(None);
        }
        if is_comment || names().eq(self.header.iter().cloned()) {
            return Ok(None);
        }
        let width =
            *self.width.get_or_insert(if self.header.len() == cells.len() { cells.len() } else { filled });
        if !(filled..=cells.len()).contains(&width) {
            return Err(Error::new(format!(
                "the first row has {} and this row has {filled}",
                counted(width, "number")
            ))
            .remedy("make the rows equally long, or remove this one"));
        }
        let has_semicolons = text.contains(';');
        cells[..width].iter().map(|cell| self.cell(cell, has_semicolons)).collect::<Result<_, _>>().map(Some)
    }

    fn cell(&mut self, cell: &str, has_semicolons: bool) -> Result<f64, Error> {
        let refuse =
            |fault| Error::new(format!("{} {fault}", quoted(cell))).remedy("write numbers like -1234.5");
        let value =
            if cell.is_empty() { f64::NAN } else { number(cell).ok_or_else(|| refuse("is not a number"))? };
        if let Some(mark) = cell.chars().find(|c| matches!(c, '.' | ',')) {
            if self.decimal_mark.is_none() && !has_semicolons && may_be_thousands(cell) {
                return Err(refuse("could have a decimal comma or a thousands comma"));
            }
            if *self.decimal_mark.get_or_insert(mark) != mark {
                return Err(refuse("has another decimal mark than the numbers before it"));
            }
        }
        Ok(value)
    }
}

impl Iterator for Numbers {
    type Item = Result<Vec<f64>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_row().map_err(|error| error.at_line(self.line)).transpose()
    }
}

fn split(text: &str) -> Vec<&str> {
    let has_tabs = text.contains('\t') && !text.contains(",\t");
    // Between two tabs is an empty cell, unless spaces separate numbers too.
    let is_spaced =
        |cell: &str| cell.trim().split_once(' ').is_some_and(|(first, _)| number(first).is_some());
    let comma_or_tab = if has_tabs { (!text.split('\t').any(is_spaced)).then_some('\t') } else { Some(',') };
    match [Some(';'), Some('|'), comma_or_tab].into_iter().flatten().find(|&mark| text.contains(mark)) {
        Some(separator) => text.split(separator).map(unquoted).collect(),
        None => text.split_whitespace().map(unquoted).collect(),
    }
}

fn unquoted(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell).trim()
}

fn number(cell: &str) -> Option<f64> {
    cell.parse().or_else(|_| cell.replace(',', ".").replace('\u{2212}', "-").parse()).ok()
}

/// Mostly words, or the `0,1,2,...` that pandas puts above unnamed columns of a CSV file.
fn is_header(text: &str, cells: &[&str]) -> bool {
    let filled = || cells.iter().filter(|cell| !cell.is_empty());
    let words = filled().filter(|cell| number(cell).is_none() && cell.contains(char::is_alphabetic)).count();
    let counts_up = filled().skip(words).zip(0_usize..).all(|(cell, at)| cell.parse() == Ok(at));
    2 * words >= filled().count() || (counts_up && cells.len() > 2 && text.contains([',', ';', '\t']))
}

/// Cells that start as a comment does.
const SPREADSHEET_ERRORS: [&str; 7] = ["#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];
