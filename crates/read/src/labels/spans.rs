//! Reads spans of time from a table or an Audacity label track.

use std::collections::HashSet;
use std::path::Path;

use super::landmarks;
use crate::clock;
use crate::error::{Error, Notes, Placed, quoted};
use crate::paths::file_size;
use crate::pose::Landmark;
use crate::table::Table;
use crate::table::lines::Lines;
use crate::table::numbers::{DecimalMark, number};

const COLUMNS: [&str; 3] = ["start", "end", "landmark"];
const MAX_SPANS: usize = 1_000_000;

/// The seconds during which the robot was at a landmark.
pub struct Span {
    pub start: f64,
    pub end: f64,
    pub landmark: String,
    pub line: u64,
    /// The latest end among this span and those that start before it, which bounds a search.
    pub latest_end: f64,
    /// Whether a frame has fallen in it.
    pub is_used: bool,
}

/// Gives at least one span.
pub fn read(path: &Path, notes: &Notes) -> Result<Vec<Span>, Error> {
    file_size(path)?;
    let mut spans = Spans::default();
    if is_track(path)? {
        spans.read_track(path)?;
    } else {
        spans.read_table(path, notes)?;
    }
    ensure!(!spans.list.is_empty(), "the table lists no spans", "add a row for each under the header");
    Ok(spans.list)
}

/// A track has no header, so it starts with a number and a tab.
fn is_track(path: &Path) -> Result<bool, Error> {
    let mut lines = Lines::open(path)?;
    while lines.advance().unwrap_or(false) {
        let line = String::from_utf8_lossy(lines.text());
        if !line.trim().is_empty() {
            return Ok(line.split_once('\t').is_some_and(|(first, _)| number(first.trim()).is_some()));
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
            bail!("there is no `{column}` column", "name the columns `start,end,landmark`");
        }
        table.note_other_columns(notes);
        table.each_row(|row| {
            let name = Landmark::unescaped(row.text("landmark")?.unwrap_or_default());
            self.add(row.needed_time("start")?, row.needed_time("end")?, name, row.line())
        })?;
        table.zone_note().into_iter().for_each(|note| notes.add(note));
        Ok(())
    }

    fn read_track(&mut self, path: &Path) -> Result<(), Error> {
        let (mut lines, mark) = (Lines::open(path)?, DecimalMark::default());
        while lines.advance().at_line(lines.number())? {
            self.add_label(lines.text(), &mark, lines.number()).at_line(lines.number())?;
        }
        Ok(())
    }

    fn add_label(&mut self, line: &[u8], mark: &DecimalMark, number: u64) -> Result<(), Error> {
        const FORM: &str = "write a start, an end and a name in UTF-8, with tabs between";
        let line = str::from_utf8(line).map_err(|_| error!("the text is not UTF-8", "{FORM}"))?.trim_end();
        // A line that starts with a backslash holds the frequencies of the label above it.
        if line.is_empty() || line.starts_with('\\') {
            return Ok(());
        }
        let time = |cell: &str| {
            let shown = quoted(cell);
            mark.finite(cell, false).map_err(|problem| error!("{shown} {problem}", "{FORM}"))
        };
        let cells: Vec<_> = line.split('\t').map(str::trim).collect();
        let count = cells.len();
        ensure!(matches!(count, 2 | 3), "a label has 3 cells, and this line has {count}", "{FORM}");
        self.add(time(cells[0])?, time(cells[1])?, cells.get(2).unwrap_or(&""), number)
    }

    fn add(&mut self, start: f64, end: f64, name: &str, line: u64) -> Result<(), Error> {
        ensure!(!name.is_empty(), "the span names no landmark", "name one, or remove the line");
        ensure!(
            end >= start,
            "the span ends at {end}, before its start at {start}",
            "give the time of its end, and not its length"
        );
        ensure!(self.list.len() < MAX_SPANS, "there are more than {MAX_SPANS} spans", "split the run");
        landmarks::add_name(name, &mut self.names)?;
        let ticks = clock::date_unit(start).unwrap_or(1.0);
        let (start, end) = (start / ticks, end / ticks);
        self.list.push(Span { start, end, landmark: name.into(), line, latest_end: end, is_used: false });
        Ok(())
    }
}
