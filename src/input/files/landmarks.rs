//! The landmarks file.

use std::collections::HashSet;
use std::path::Path;

use super::error::{Error, quoted};
use super::table::Table;
use crate::input::Landmark;

/// Reads a CSV table with a `name` column and any of `x`, `y`, `z` and `heading`.
///
/// Names are unique and none is `run`, `frame`, `source` or `time`, which are columns of scores.
/// With no position column, the landmarks have no pose.
pub fn read_landmarks(path: impl AsRef<Path>) -> Result<Vec<Landmark>, Error> {
    read(path.as_ref()).map_err(|error| error.in_file(path.as_ref()))
}

fn read(path: &Path) -> Result<Vec<Landmark>, Error> {
    let mut table = Table::open(path, &["name", "x", "y", "z", "heading"])?;
    let has_positions = ["x", "y", "z"].iter().any(|axis| table.has(axis));
    let mut names = HashSet::new();
    let mut landmarks = Vec::new();
    while let Some(row) = table.next_row()? {
        let name = row.text("name")?.ok_or_else(|| row.error("the landmark has no name", "give it one"))?;
        let name = Landmark::unescaped(name);
        if !add_name(name, &mut names).map_err(|error| error.at_line(row.line()))? {
            return Err(
                row.error(format!("an earlier landmark is also named {}", quoted(name)), "rename one")
            );
        }
        let pose = row.pose()?;
        if has_positions && pose.is_none() {
            return Err(
                row.error(format!("{} has no position", quoted(name)), "fill it in, or remove the row")
            );
        }
        landmarks.push(Landmark { name: name.into(), pose });
    }
    if landmarks.is_empty() {
        return Err(Error::new("the table lists no landmarks").remedy("add a row for each under the header"));
    }
    Ok(landmarks)
}

/// Adds a landmark's name to those seen, if it is allowed. Returns whether it is new.
pub(super) fn add_name(name: &str, names: &mut HashSet<String>) -> Result<bool, Error> {
    if names.contains(name) {
        return Ok(false);
    }
    Landmark::check_name(name).map_err(Error::new)?;
    if names.len() == Landmark::MAX_COUNT {
        let cause = format!("there are more than {} landmarks", Landmark::MAX_COUNT);
        return Err(Error::new(cause).remedy("split them among several models"));
    }
    Ok(names.insert(name.into()))
}
