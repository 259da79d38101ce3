//! A table that lists a run's files, with their times and poses or labels.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::error::{Error, quoted};
use super::file_list::{self, Entry};
use super::notes::Notes;
use super::table::{Numbers, Row, Table};
use super::{Run, RunOptions, decode, landmarks};
use crate::input::Landmark;

const COLUMNS: [&str; 8] = ["file", "time", "x", "y", "z", "heading", "landmark", "label"];
/// The header of EuRoC's `cam0/data.csv`, whose files are in `data` beside it.
const EUROC: [&str; 2] = ["timestamp [ns]", "filename"];
const MAX_ROWS: usize = 10_000_000;

/// The name of the landmark of a manifest with labels and no `landmark` column.
const ONLY_LANDMARK: &str = "landmark";

pub(super) fn is_euroc(path: &Path) -> bool {
    EUROC.iter().all(|column| Table::has_column(path, column))
}

pub(super) fn open(path: &Path, options: &RunOptions) -> Result<Run, Error> {
    let is_euroc = is_euroc(path);
    let mut table =
        Table::open(path, if is_euroc { &EUROC } else { &COLUMNS }).map_err(
            |error| match Numbers::open(path).map(|mut rows| rows.next()) {
                Ok(Some(Ok(_))) => error.option_remedy(
                    "a manifest needs one; give a table of positions with `RunOptions::poses`, and give \
                 `RunOptions::sample_rate` or `RunOptions::field_of_view` for a table of traces",
                ),
                _ => error,
            },
        )?;
    let mut labelling = match (table.has("label"), table.has("landmark")) {
        (true, has_names) => Some(Labelling { has_names, ..Labelling::default() }),
        (false, false) => None,
        (false, true) => {
            return Err(Error::new("there is a `landmark` column but no `label` column")
                .remedy("add one, with each frame's nearness from 0 to 1"));
        }
    };
    let notes = Notes::default();
    table.note_other_columns(&notes);

    let mut entries = Vec::new();
    let mut rows = 0;
    while let Some(row) = table.next_row()? {
        rows += 1;
        if rows > MAX_ROWS {
            return Err(row.error(format!("there are more than {MAX_ROWS} rows"), "split the run"));
        }
        let (file, time) = match is_euroc {
            true => {
                (Path::new("data").join(file(&row, EUROC[1])?), row.number(EUROC[0])?.map(|time| time / 1e9))
            }
            false => (file(&row, "file")?, row.number("time")?),
        };
        let entry = Entry { file, time, pose: row.pose()?, labels: None };
        match &mut labelling {
            Some(labelling) => labelling.add(&row, entry, &mut entries)?,
            None => entries.push(entry),
        }
    }
    if entries.is_empty() {
        return Err(Error::new("the manifest lists no frames").remedy("add a row for each under the header"));
    }
    if !table.has("time") && !is_euroc {
        file_list::time_by_name(&mut entries);
    }
    file_list::run_of(path.parent().unwrap_or(path), entries, options, notes)
}

fn file(row: &Row, column: &str) -> Result<PathBuf, Error> {
    let text = row.text(column)?.ok_or_else(|| {
        row.error(format!("`{column}` is empty"), "name the frame's file, or remove the row")
    })?;
    let file = PathBuf::from(text.replace('\\', "/"));
    if decode::sensor_of(&file).is_none() {
        let remedy = format!("a frame's name ends in one of {}", decode::endings());
        return Err(row.error(format!("{} is not an image, audio or cloud file", quoted(text)), remedy));
    }
    Ok(file)
}

/// Gathers the rows that label one file into one frame.
#[derive(Default)]
struct Labelling {
    has_names: bool,
    names: HashSet<String>,
    frame_of: HashMap<PathBuf, usize>,
    given: HashMap<(usize, String), f64>,
}

impl Labelling {
    fn add(&mut self, row: &Row, entry: Entry, entries: &mut Vec<Entry>) -> Result<(), Error> {
        let frame = *self.frame_of.entry(entry.file.clone()).or_insert(entries.len());
        match entries.get_mut(frame) {
            None => entries.push(entry),
            Some(first) => {
                if !(merge(&mut first.time, entry.time) && merge(&mut first.pose, entry.pose)) {
                    return Err(
                        row.error("an earlier row gives this file another time or pose", "make them agree")
                    );
                }
            }
        }
        let labels = entries[frame].labels.get_or_insert_default();
        let Some((name, label)) = self.label(row)? else { return Ok(()) };
        landmarks::add_name(name, &mut self.names).map_err(|error| error.at_line(row.line()))?;
        match self.given.insert((frame, name.into()), label) {
            None => labels.push((name.into(), label)),
            Some(earlier) if earlier == label => {}
            Some(earlier) => {
                let cause = format!("an earlier row labels this file {earlier} for {}", quoted(name));
                return Err(row.error(cause, "keep one of the two"));
            }
        }
        Ok(())
    }

    /// `None` for a row that lists a frame near no landmark.
    fn label<'a>(&self, row: &Row<'a>) -> Result<Option<(&'a str, f64)>, Error> {
        let name =
            if self.has_names { row.text("landmark")?.map(Landmark::unescaped) } else { Some(ONLY_LANDMARK) };
        match (name, row.number("label")?) {
            (None, None | Some(0.0)) => Ok(None),
            (None, Some(_)) => Err(row.error("there is a label but no landmark", "name the landmark")),
            (Some(name), Some(label @ 0.0..=1.0)) => Ok(Some((name, label))),
            (Some(_), label) => {
                let found = label.map_or("empty".into(), |label| label.to_string());
                Err(row.error(format!("`label` is {found}"), "give a nearness from 0 to 1"))
            }
        }
    }
}

/// Fills in what is not yet known. Returns false if the two differ.
fn merge<T: PartialEq + Copy>(known: &mut Option<T>, new: Option<T>) -> bool {
    new.is_none_or(|new| *known.get_or_insert(new) == new)
}
