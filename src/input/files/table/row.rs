//! The cells of one row, as text, numbers and poses.

use std::f64::consts::TAU;

use csv::ByteRecord;

use super::decimals::DecimalMark;
use super::header::Header;
use super::text::{not_text, unquoted};
use crate::input::Pose;
use crate::input::files::error::{Error, quoted};
use crate::words::counted;

/// A row that is not blank. A column that the table lacks reads as empty.
pub(in crate::input::files) struct Row<'a> {
    header: &'a Header,
    cells: &'a ByteRecord,
    decimal_mark: &'a DecimalMark,
    line: u64,
}

impl<'a> Row<'a> {
    pub(super) fn new(
        header: &'a Header,
        cells: &'a ByteRecord,
        decimal_mark: &'a DecimalMark,
        line: u64,
    ) -> Result<Self, Error> {
        let row = Self { header, cells, decimal_mark, line };
        let named = header.names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let too_many = cells.iter().skip(named).any(|cell| !cell.is_empty());
        let too_few = header.columns.iter().any(|&(_, at)| at >= cells.len());
        if too_many || too_few {
            return Err(row.error(
                format!("the header has {} and this row has {}", counted(named, "column"), cells.len()),
                format!(
                    "give a cell for each column, and quote any that contains {:?}",
                    char::from(header.separator)
                ),
            ));
        }
        Ok(row)
    }

    pub fn line(&self) -> u64 {
        self.line
    }

    pub fn error(&self, cause: impl std::fmt::Display, remedy: impl Into<String>) -> Error {
        Error::new(cause).at_line(self.line).remedy(remedy)
    }

    /// `None` if the cell is empty.
    pub fn text(&self, column: &str) -> Result<Option<&'a str>, Error> {
        let cell = self.header.position(column).and_then(|at| self.cells.get(at)).unwrap_or_default();
        let text = str::from_utf8(cell).map_err(|_| not_text().at_line(self.line))?.trim();
        if text.contains(char::is_control) {
            let cause =
                format!("the `{column}` cell {} holds a line break or other control character", quoted(text));
            return Err(self.error(cause, "remove it"));
        }
        Ok(Some(unquoted(text)).filter(|text| !text.is_empty()))
    }

    /// Finite, with a decimal point or comma. `None` if the cell is empty.
    pub fn number(&self, column: &str) -> Result<Option<f64>, Error> {
        let Some(text) = self.text(column)? else { return Ok(None) };
        match self.decimal_mark.read(text, self.header.separator == b';') {
            Ok(value) if value.is_finite() => Ok(Some(value)),
            value => {
                let problem = value.err().unwrap_or("is not a finite number");
                let cause = format!("`{column}` is {}, which {problem}", quoted(text));
                Err(self.error(cause, "write numbers like -1234.5"))
            }
        }
    }

    /// From whichever of `x`, `y`, `z` and `heading` the table has. `None` if all are empty.
    pub fn pose(&self) -> Result<Option<Pose>, Error> {
        const AXES: [&str; 3] = ["x", "y", "z"];
        let position = [self.number("x")?, self.number("y")?, self.number("z")?];
        let heading = self.number("heading")?;
        if position == [None; 3] {
            return match heading {
                Some(_) => Err(self.error("there is a heading but no position", "give `x` too")),
                None => Ok(None),
            };
        }
        if let Some((axis, _)) = AXES
            .iter()
            .zip(position)
            .find(|(axis, value)| value.is_none() && self.header.position(axis).is_some())
        {
            return Err(self.error(format!("`{axis}` is empty"), "fill it in, or remove the column"));
        }
        if let Some(heading) = heading.filter(|heading| heading.abs() > TAU + 0.1) {
            let cause = format!("`heading` is {heading}, which looks like degrees");
            return Err(self.error(cause, "give radians, from -6.28 to 6.28"));
        }
        Ok(Some(Pose { position: position.map(Option::unwrap_or_default), heading }))
    }
}
