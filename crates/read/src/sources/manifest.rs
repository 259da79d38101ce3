//! A table that lists a run's files, with their times and poses or labels.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::entry::Entry;
use super::file_list;
use crate::error::{Error, Notes, quoted};
use crate::geo::degrees_warning;
use crate::labels::landmarks;
use crate::options::RunOptions;
use crate::paths::{endings, sensor_of};
use crate::pose::Landmark;
use crate::run::Run;
use crate::table::Table;
use crate::table::numbers::Numbers;

/// The header of EuRoC's `cam0/data.csv`, whose files are in `data` beside it.
const EUROC: [&str; 2] = ["timestamp [ns]", "filename"];
const MAX_ROWS: usize = 10_000_000;

/// The name of the landmark of a manifest with labels and no `landmark` column.
const ONLY_LANDMARK: &str = "landmark";

pub fn is_euroc(path: &Path) -> bool {
    EUROC.iter().all(|column| Table::has_column(path, column))
}

pub fn open(path: &Path, options: &RunOptions) -> Result<Run, Error> {
    let is_euroc = is_euroc(path);
    let hint = "a manifest needs one; give a table of positions with the option `poses`, and give \
                the option `sample_rate` or the option `field_of_view` for a table of traces";
    let holds_numbers = || matches!(Numbers::open(path).map(|mut rows| rows.next()), Ok(Some(Ok(_))));
    let columns =
        [&["file", "time"], Table::position_columns(path), &["heading", "landmark", "label"]].concat();
    let table = Table::open(path, if is_euroc { &EUROC } else { &columns });
    let mut table = table.map_err(|error| if holds_numbers() { error.option_remedy(hint) } else { error })?;
    if table.has("landmark") && !table.has("label") {
        bail!(
            "there is a `landmark` column but no `label` column",
            "add one, with each frame's nearness from 0 to 1"
        );
    }
    let notes = Notes::default();
    table.note_other_columns(&notes);

    let (folder, [time_column, file_column], ticks) =
        if is_euroc { ("data", EUROC, 1e9) } else { ("", ["time", "file"], 1.0) };
    let (mut entries, mut labelling, mut rows) = (Vec::new(), Labelling::default(), 0);
    table.each_row(|row| {
        rows += 1;
        ensure!(rows <= MAX_ROWS, "there are more than {MAX_ROWS} rows", "split the run");
        let file = Path::new(folder).join(file(row, file_column)?);
        let time = row.time(time_column)?.map(|time| time / ticks);
        entries.push(Entry { file, time, pose: row.pose()?, labels: None });
        if row.has("label") { labelling.add(row, &mut entries) } else { Ok(()) }
    })?;
    ensure!(!entries.is_empty(), "the manifest lists no frames", "add a row for each under the header");
    if !table.has(time_column) {
        file_list::time_by_name(&mut entries);
    }
    table.zone_note().into_iter().for_each(|note| notes.add(note));
    if table.geo_origin().is_none() && options.poses.is_none() {
        degrees_warning(entries.iter().filter_map(|entry| entry.pose))
            .into_iter()
            .for_each(|it| notes.add(it));
    }
    let mut run = file_list::run_of(path.parent().unwrap_or(path), entries, options, notes)?;
    run.geo = run.geo.or(table.geo_origin().filter(|_| !table.has("label")));
    Ok(run)
}

fn file(row: &Table, column: &str) -> Result<PathBuf, Error> {
    let Some(text) = row.text(column)? else {
        bail!("`{column}` is empty", "name the frame's file, or remove the row")
    };
    let file = PathBuf::from(text.replace('\\', "/"));
    if sensor_of(&file).is_none() {
        let (text, endings) = (quoted(text), endings());
        bail!("{text} is not an image, audio or cloud file", "a frame's name ends in one of {endings}");
    }
    Ok(file)
}

/// Gathers the rows that label one file into one frame.
#[derive(Default)]
struct Labelling {
    names: HashSet<String>,
    frame_of: HashMap<PathBuf, usize>,
    given: HashMap<(usize, String), f64>,
}

impl Labelling {
    /// Labels the last entry, or merges it into an earlier one of the same file.
    fn add(&mut self, row: &Table, entries: &mut Vec<Entry>) -> Result<(), Error> {
        let last = entries.len() - 1;
        let frame = *self.frame_of.entry(entries[last].file.clone()).or_insert(last);
        if let Some(Entry { time, pose, .. }) = entries.pop_if(|_| frame < last) {
            let agrees = merge(&mut entries[frame].time, time) && merge(&mut entries[frame].pose, pose);
            ensure!(agrees, "an earlier row gives this file another time or pose", "make them agree");
        }
        let labels = entries[frame].labels.get_or_insert_default();
        let name = if row.has("landmark") { row.text("landmark")? } else { Some(ONLY_LANDMARK) };
        let (name, label) = match (name, row.number("label")?) {
            // The frame is near no landmark.
            (None, None | Some(0.0)) => return Ok(()),
            (None, Some(_)) => bail!("there is a label but no landmark", "name the landmark"),
            (Some(name), Some(label @ 0.0..=1.0)) => (Landmark::unescaped(name), label),
            (_, Some(label)) => bail!("`label` is {label}", "give a nearness from 0 to 1"),
            (_, None) => bail!("`label` is empty", "give a nearness from 0 to 1"),
        };
        landmarks::add_name(name, &mut self.names)?;
        match (self.given.insert((frame, name.into()), label), quoted(name)) {
            (None, _) => labels.push((name.into(), label)),
            (Some(earlier), name) => ensure!(
                earlier == label,
                "an earlier row labels this file {earlier} for {name}",
                "keep one of the two"
            ),
        }
        Ok(())
    }
}

/// Fills in what is not yet known. Returns false if the two differ.
fn merge<T: PartialEq + Copy>(known: &mut Option<T>, new: Option<T>) -> bool {
    new.is_none_or(|new| *known.get_or_insert(new) == new)
}
