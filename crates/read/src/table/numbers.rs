//! Tables of bare numbers, which need no header and may be separated by spaces.

use std::cell::Cell;
use std::path::Path;

use super::lines::{Lines, column_name, unquoted};
use crate::error::{Error, Placed, counted, quoted};

/// Rows of equal length, read one at a time. An empty cell is NaN.
pub struct Numbers {
    lines: Lines,
    /// The cells of the last comment or line of words above the first row, in lower case.
    pub header: Vec<String>,
    width: Option<usize>,
    mark: DecimalMark,
}

impl Numbers {
    pub fn open(path: &Path) -> Result<Self, Error> {
        Ok(Self { lines: Lines::open(path)?, header: Vec::new(), width: None, mark: DecimalMark::default() })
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
            let first = counted(width, "number");
            bail!(
                "the first row has {first} and this row has {filled}",
                "make the rows equally long, or remove this one"
            );
        }
        let has_semicolons = text.contains(';');
        let value = |&cell: &&str| {
            let value = if cell.is_empty() { Ok(f64::NAN) } else { self.mark.read(cell, has_semicolons) };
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
        self.next_row().at_line(self.line()).transpose()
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

/// Whichever of `.` and `,` the numbers of a file have used so far.
#[derive(Default)]
pub struct DecimalMark(Cell<Option<char>>);

impl DecimalMark {
    /// The error is the end of a sentence that starts with the cell's text. Spreadsheets separate cells with
    /// semicolons when they write decimal commas, so a comma is then not ambiguous.
    pub fn read(&self, cell: &str, has_semicolons: bool) -> Result<f64, &'static str> {
        let value = number(cell).ok_or("is not a number")?;
        let Some(mark) = cell.chars().find(|c| matches!(c, '.' | ',')) else { return Ok(value) };
        match self.0.get() {
            Some(earlier) if earlier != mark => {
                return Err("has another decimal mark than the numbers before it");
            }
            None if !has_semicolons && may_be_thousands(cell) => {
                return Err("could have a decimal comma or a thousands comma");
            }
            _ => self.0.set(Some(mark)),
        }
        Ok(value)
    }

    pub fn finite(&self, cell: &str, has_semicolons: bool) -> Result<f64, &'static str> {
        Some(self.read(cell, has_semicolons)?).filter(|it| it.is_finite()).ok_or("is not a finite number")
    }
}

pub fn number(cell: &str) -> Option<f64> {
    cell.parse().or_else(|_| cell.replace(',', ".").replace('\u{2212}', "-").parse()).ok()
}

fn may_be_thousands(number: &str) -> bool {
    let parts = number.trim_start_matches(|c: char| !c.is_ascii_digit()).split_once(',');
    parts.is_some_and(|(whole, rest)| whole.len() <= 3 && !whole.starts_with('0') && rest.len() == 3)
}
