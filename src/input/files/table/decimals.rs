//! Numbers with a decimal point or a decimal comma.

use std::cell::Cell;

/// Whichever of `.` and `,` the numbers of a file have used so far.
#[derive(Default)]
pub(in crate::input::files) struct DecimalMark(Cell<Option<char>>);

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
}

pub(in crate::input::files) fn number(cell: &str) -> Option<f64> {
    cell.parse().or_else(|_| cell.replace(',', ".").replace('\u{2212}', "-").parse()).ok()
}

fn may_be_thousands(number: &str) -> bool {
    let parts = number.trim_start_matches(|c: char| !c.is_ascii_digit()).split_once(',');
    parts.is_some_and(|(whole, rest)| whole.len() <= 3 && !whole.starts_with('0') && rest.len() == 3)
}
