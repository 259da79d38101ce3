//! Reads spans of time from a table or an Audacity label track.

use std::collections::HashSet;
use std::path::Path;

use crate::input::Landmark;
use crate::input::files::error::{Error, quoted};
use crate::input::files::notes::Notes;
use crate::input::files::paths::not_a_file;
use crate::input::files::table::{self, DecimalMark, Table};
use crate::input::files::{clock, landmarks};

const COLUMNS: [&str; 3] = ["start", "end", "landmark"];
const MAX_SPANS: usize = 1_000_000;

/// The seconds during which the robot was at a landmark.
pub(super) struct Span {
    pub start: f64,
    pub end: f64,
    pub landmark: String,
    pub line: u64,
}

/// Gives at least one span.
pub(super) fn read(path: &Path, notes: &Notes) -> Result<Vec<Span>, Error> {
    if !path.is_file() {
        return Err(not_a_file(path));
    }
    let mut spans = Spans::default();
    if is_track(path)? {
        spans.read_track(path)?;
    } else {
        spans.read_table(path, notes)?;
    }
    if spans.list.is_empty() {
        return Err(Error::new("the table lists no spans").remedy("add a row for each under the header"));
    }
    Ok(spans.list)
}

/// A track has no header, so it starts with a number and a tab.
fn is_track(path: &Path) -> Result<bool, Error> {
    let mut lines = table::lines(path)?;
    while lines.advance().unwrap_or(false) {
        let line = String::from_utf8_lossy(lines.text());
        if !line.trim().is_empty() {
            return Ok(line.split_once('\t').is_some_and(|(first, _)| table::number(first.trim()).is_some()));
        }
    }
    Ok(false)
}

#[derive(Default)]
struct Spans {
    list: Vec<Span>,
    names: HashSet<String>,
}

impl Spans {
    fn read_table(&mut self, path: &Path, notes: &Notes) -> Result<(), Error> {
        let mut table = Table::open(path, &COLUMNS)?;
        if let Some(column) = COLUMNS.iter().find(|column| !table.has(column)) {
            return Err(Error::new(format!("there is no `{column}` column"))
                .remedy("name the columns `start,end,landmark`"));
        }
        table.note_other_columns(notes);
        while let Some(row) = table.next_row()? {
            let time = |column| {
                row.number(column)?
                    .ok_or_else(|| row.error(format!("`{column}` is empty"), "give it in seconds"))
            };
            let name = Landmark::unescaped(row.text("landmark")?.unwrap_or_default());
            self.add(time("start")?, time("end")?, name, row.line())
                .map_err(|error| error.at_line(row.line()))?;
        }
        Ok(())
    }

    fn read_track(&mut self, path: &Path) -> Result<(), Error> {
        let (mut lines, mark) = (table::lines(path)?, DecimalMark::default());
        while lines.advance().map_err(|error| error.at_line(lines.number()))? {
            self.add_label(lines.text(), &mark, lines.number())
                .map_err(|error| error.at_line(lines.number()))?;
        }
        Ok(())
    }

    fn add_label(&mut self, line: &[u8], mark: &DecimalMark, number: u64) -> Result<(), Error> {
        let refuse =
            |cause| Error::new(cause).remedy("write a start, an end and a name in UTF-8, with tabs between");
        let line = str::from_utf8(line).map_err(|_| refuse("the text is not UTF-8".to_owned()))?.trim_end();
        // A line that starts with a backslash holds the frequencies of the label above it.
        if line.is_empty() || line.starts_with('\\') {
            return Ok(());
        }
        let time = |cell: &str| match mark.read(cell, false) {
            Ok(time) if time.is_finite() => Ok(time),
            time => {
                Err(refuse(format!("{} {}", quoted(cell), time.err().unwrap_or("is not a finite number"))))
            }
        };
        match line.split('\t').map(str::trim).collect::<Vec<_>>()[..] {
            [start, end] => self.add(time(start)?, time(end)?, "", number),
            [start, end, name] => self.add(time(start)?, time(end)?, name, number),
            ref cells => Err(refuse(format!("a label has 3 cells, and this line has {}", cells.len()))),
        }
    }

    fn add(&mut self, start: f64, end: f64, name: &str, line: u64) -> Result<(), Error> {
        if name.is_empty() {
            return Err(Error::new("the span names no landmark").remedy("name one, or remove the line"));
        }
        if end < start {
            return Err(Error::new(format!("the span ends at {end}, before its start at {start}"))
                .remedy("give the time of its end, and not its length"));
        }
        if self.list.len() == MAX_SPANS {
            return Err(Error::new(format!("there are more than {MAX_SPANS} spans")).remedy("split the run"));
        }
        landmarks::add_name(name, &mut self.names)?;
        let ticks = clock::date_unit(start).unwrap_or(1.0);
        self.list.push(Span { start: start / ticks, end: end / ticks, landmark: name.into(), line });
        Ok(())
    }
}
