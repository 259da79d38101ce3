//! Tables of bare numbers, which need no header and may be separated by spaces.

use std::path::Path;

use super::decimals::{DecimalMark, number};
use super::text::{column_name, lines, unquoted};
use crate::input::files::error::{Error, quoted};
use crate::input::files::lines::Lines;
use crate::words::counted;

/// Rows of equal length, read one at a time. An empty cell is NaN.
pub(in crate::input::files) struct Numbers {
    lines: Lines,
    header: Vec<String>,
    width: Option<usize>,
    decimal_mark: DecimalMark,
}

impl Numbers {
    pub fn open(path: &Path) -> Result<Self, Error> {
        Ok(Self {
            lines: lines(path)?,
            header: Vec::new(),
            width: None,
            decimal_mark: DecimalMark::default(),
        })
    }

    /// The cells of the last comment or line of words above the first row, in lower case.
    pub fn header(&self) -> &[String] {
        &self.header
    }

    /// The line of the latest row.
    pub fn line(&self) -> u64 {
        self.lines.number()
    }

    fn next_row(&mut self) -> Result<Option<Vec<f64>>, Error> {
        while self.lines.advance()? {
            let text = String::from_utf8_lossy(self.lines.text()).into_owned();
            if let Some(row) = self.parse(text.trim_matches([' ', '\n']))? {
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
        let value = |&cell: &&str| {
            let value =
                if cell.is_empty() { Ok(f64::NAN) } else { self.decimal_mark.read(cell, has_semicolons) };
            value.map_err(|problem| {
                Error::new(format!("{} {problem}", quoted(cell))).remedy("write numbers like -1234.5")
            })
        };
        cells[..width].iter().map(value).collect::<Result<_, _>>().map(Some)
    }
}

impl Iterator for Numbers {
    type Item = Result<Vec<f64>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_row().map_err(|error| error.at_line(self.line())).transpose()
    }
}

fn split(text: &str) -> Vec<&str> {
    let has_tabs = text.contains('\t') && !text.contains(",\t");
    // Between two tabs is an empty cell, unless spaces separate numbers too.
    let is_spaced =
        |cell: &str| cell.trim().split_once(' ').is_some_and(|(first, _)| number(first).is_some());
    let comma_or_tab = if has_tabs { (!text.split('\t').any(is_spaced)).then_some('\t') } else { Some(',') };
    let bare = |cell| unquoted(str::trim(cell)).trim();
    match [Some(';'), Some('|'), comma_or_tab].into_iter().flatten().find(|&mark| text.contains(mark)) {
        Some(separator) => text.split(separator).map(bare).collect(),
        None => text.split_whitespace().map(bare).collect(),
    }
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
