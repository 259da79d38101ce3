//! CSV as people and spreadsheets save it. Every table with named columns is read through here.

mod header;
pub mod lines;
pub mod numbers;

use std::cell::Cell;
use std::f64::consts::TAU;
use std::path::Path;

use csv::{ByteRecord, Reader};

use self::header::Header;
use self::lines::{Lines, column_name, csv_reader, not_text, unquoted};
use self::numbers::DecimalMark;
use crate::clock;
use crate::error::{Error, Notes, Placed, counted, quoted};
use crate::geo::LatLon;
use crate::pose::Pose;

/// The rows under a header, read one at a time.
pub struct Table {
    reader: Reader<Lines>,
    header: Header,
    cells: ByteRecord,
    decimal_mark: DecimalMark,
    /// The first latitude and longitude that was read.
    geo_origin: Cell<Option<LatLon>>,
    lacks_zone: Cell<bool>,
}

impl Table {
    /// Finds the header by the `wanted` column names, of which the first must be there.
    pub fn open(path: &Path, wanted: &[&'static str]) -> Result<Self, Error> {
        let header = Header::find(path, wanted)?;
        let reader = csv_reader(Lines::open(path)?, header.separator);
        let (cells, decimal_mark, geo_origin, lacks_zone) = Default::default();
        let mut table = Self { reader, header, cells, decimal_mark, geo_origin, lacks_zone };
        for _ in 0..=table.header.row {
            table.advance()?;
        }
        table.header.check(wanted).at_line(table.line())?;
        Ok(table)
    }

    /// Whether the file is a table whose header names `column`.
    pub fn has_column(path: &Path, column: &'static str) -> bool {
        Header::find(path, &[column]).is_ok()
    }

    /// Latitude and longitude if the file has those and no `x`.
    pub fn position_columns(path: &Path) -> &'static [&'static str] {
        let is_geographic = !Self::has_column(path, "x") && Self::has_degrees(path);
        if is_geographic { &["latitude", "longitude"] } else { &["x", "y", "z"] }
    }

    pub fn has_degrees(path: &Path) -> bool {
        Self::has_column(path, "latitude") || Self::has_column(path, "longitude")
    }

    pub fn has(&self, column: &str) -> bool {
        self.header.position(column).is_some()
    }

    pub fn note_other_columns(&self, notes: &Notes) {
        let others = self.header.names.iter().filter(|name| !name.is_empty() && !self.has(name));
        let others: Vec<_> = others.map(|name| quoted(name)).collect();
        if !others.is_empty() {
            notes.add(format!("ignored these columns: {}", others.join(", ")));
        }
    }

    /// Calls `visit` on each row that is neither blank nor a repeat of the header, and adds the line to its error.
    pub fn each_row(&mut self, mut visit: impl FnMut(&Self) -> Result<(), Error>) -> Result<(), Error> {
        while self.advance()? {
            self.cells.trim();
            let (columns, cells) = (&self.header.columns, &self.cells);
            let is_name =
                |&(name, at): &(&str, usize)| cells.get(at).is_some_and(|it| column_name(it) == name);
            let repeats_header = columns.len() > 1 && columns.iter().all(is_name);
            if !repeats_header && !cells.iter().all(<[u8]>::is_empty) {
                self.check_width().and_then(|()| visit(self)).at_line(self.line())?;
            }
        }
        Ok(())
    }

    fn check_width(&self) -> Result<(), Error> {
        let (header, found) = (&self.header, self.cells.len());
        let named = header.names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let has_more = self.cells.iter().skip(named).any(|cell| !cell.is_empty());
        if has_more || header.columns.iter().any(|&(_, at)| at >= found) {
            let (named, separator) = (counted(named, "column"), char::from(header.separator));
            bail!(
                "the header has {named} and this row has {found}",
                "give a cell for each column, and quote any that contains {separator:?}"
            );
        }
        Ok(())
    }

    /// Reads the next cells. Returns false at the end.
    fn advance(&mut self) -> Result<bool, Error> {
        let has_row = self.reader.read_byte_record(&mut self.cells);
        let has_row = has_row.map_err(|error| Error::new(error).at_line(self.line()))?;
        if has_row && self.reader.get_ref().has_ended() {
            let start =
                self.line() - self.cells.as_slice().iter().filter(|&&byte| byte == b'\n').count() as u64;
            return Err(error!("a quote is never closed").at_line(start).remedy("close or remove it"));
        }
        Ok(has_row)
    }

    /// The line on which the latest row ends.
    pub fn line(&self) -> u64 {
        self.reader.get_ref().number()
    }

    /// A cell of the latest row. `None` if it is empty, or the table lacks the column.
    pub fn text(&self, column: &str) -> Result<Option<&str>, Error> {
        let cell = self.header.position(column).and_then(|at| self.cells.get(at)).unwrap_or_default();
        let text = str::from_utf8(cell).map_err(|_| not_text())?.trim();
        if text.contains(char::is_control) {
            let text = quoted(text);
            bail!("the `{column}` cell {text} holds a line break or other control character", "remove it");
        }
        Ok(Some(unquoted(text)).filter(|text| !text.is_empty()))
    }

    /// Finite, with a decimal point or comma. `None` if the cell is empty.
    pub fn number(&self, column: &str) -> Result<Option<f64>, Error> {
        let Some(text) = self.text(column)? else { return Ok(None) };
        self.decimal_mark.finite(text, self.header.separator == b';').map(Some).map_err(|problem| {
            let text = quoted(text);
            error!("`{column}` is {text}, which {problem}", "write numbers like -1234.5")
        })
    }

    /// A number that must be there.
    pub fn needed(&self, column: &str) -> Result<f64, Error> {
        self.number(column)?.ok_or_else(|| error!("`{column}` is empty", "fill it in"))
    }

    /// A number, or the Unix time of a date. `None` if the cell is empty.
    pub fn time(&self, column: &str) -> Result<Option<f64>, Error> {
        let Some(text) = self.text(column)?.filter(|text| text.contains(':')) else {
            return self.number(column);
        };
        let date = clock::date(text).map_err(|_| {
            let text = quoted(text);
            error!(
                "`{column}` is {text}, which is not a date and time in ISO 8601",
                "write seconds, or a date like 2025-06-30T14:05:09.5+02:00"
            )
        })?;
        self.lacks_zone.set(self.lacks_zone.get() || !date.has_zone);
        Ok(Some(date.seconds))
    }

    pub fn needed_time(&self, column: &str) -> Result<f64, Error> {
        self.time(column)?.map_or_else(|| self.needed(column), Ok)
    }

    /// What to tell the user, if any date so far had no zone.
    pub fn zone_note(&self) -> Option<&'static str> {
        self.lacks_zone.get().then_some(clock::NO_ZONE)
    }

    /// `None` if the row has no fix.
    pub fn lat_lon(&self) -> Result<Option<LatLon>, Error> {
        match (self.number("latitude")?, self.number("longitude")?) {
            (None, None) => Ok(None),
            (Some(latitude), Some(longitude)) => LatLon::checked(latitude, longitude).map_err(Error::new),
            _ => bail!("there is only one of `latitude` and `longitude`", "give both"),
        }
    }

    /// Where [`pose`](Self::pose) measures latitudes and longitudes from, once it has read one.
    pub fn geo_origin(&self) -> Option<LatLon> {
        self.geo_origin.get()
    }

    /// From latitude and longitude, or else from metres. `None` if the row has neither.
    pub fn pose(&self) -> Result<Option<Pose>, Error> {
        let Some(point) = self.lat_lon()? else { return self.pose_in_metres() };
        let origin = self.geo_origin().unwrap_or(point);
        self.geo_origin.set(Some(origin));
        Ok(Some(Pose { heading: self.heading()?, ..origin.pose_of(point) }))
    }

    /// From whichever of `x`, `y`, `z` and `heading` the table has. `None` if all are empty.
    pub fn pose_in_metres(&self) -> Result<Option<Pose>, Error> {
        let position = [self.number("x")?, self.number("y")?, self.number("z")?];
        let heading = self.heading()?;
        if position == [None; 3] {
            ensure!(
                heading.is_none() || self.has("latitude"),
                "there is a heading but no position",
                "give `x` too"
            );
            return Ok(None);
        }
        for (axis, value) in ["x", "y", "z"].into_iter().zip(position) {
            ensure!(
                value.is_some() || !self.has(axis),
                "`{axis}` is empty",
                "fill it in, or remove the column"
            );
        }
        Ok(Some(Pose { position: position.map(Option::unwrap_or_default), heading }))
    }

    pub fn heading(&self) -> Result<Option<f64>, Error> {
        let heading = self.number("heading")?;
        if let Some(heading) = heading.filter(|heading| heading.abs() > TAU + 0.1) {
            bail!("`heading` is {heading}, which looks like degrees", "give radians, from -6.28 to 6.28");
        }
        Ok(heading)
    }
}
