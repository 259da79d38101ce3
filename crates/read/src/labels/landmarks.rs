//! The landmarks file.

use std::collections::HashSet;
use std::path::Path;

use crate::error::{Error, Placed, quoted};
use crate::pose::Landmark;
use crate::table::Table;

/// Reads a CSV table with a `name` column and any of `x`, `y`, `z` and `heading`.
///
/// Names are unique and none is `run`, `frame`, `source` or `time`, which are columns of scores.
/// With no position column, the landmarks have no pose.
pub fn read_landmarks(path: impl AsRef<Path>) -> Result<Vec<Landmark>, Error> {
    read(path.as_ref()).in_file(path.as_ref())
}

fn read(path: &Path) -> Result<Vec<Landmark>, Error> {
    let mut table = Table::open(path, &["name", "x", "y", "z", "heading"])?;
    let has_positions = ["x", "y", "z"].iter().any(|axis| table.has(axis));
    let (mut names, mut landmarks) = (HashSet::new(), Vec::new());
    table.each_row(|row| {
        let name = row.text("name")?.ok_or_else(|| error!("the landmark has no name", "give it one"))?;
        let name = Landmark::unescaped(name);
        let shown = quoted(name);
        ensure!(add_name(name, &mut names)?, "an earlier landmark is also named {shown}", "rename one");
        let pose = row.pose()?;
        ensure!(pose.is_some() || !has_positions, "{shown} has no position", "fill it in, or remove the row");
        landmarks.push(Landmark { name: name.into(), pose });
        Ok(())
    })?;
    ensure!(!landmarks.is_empty(), "the table lists no landmarks", "add a row for each under the header");
    Ok(landmarks)
}

/// Adds a landmark's name to those seen, if it is allowed. Returns whether it is new.
pub fn add_name(name: &str, names: &mut HashSet<String>) -> Result<bool, Error> {
    if names.contains(name) {
        return Ok(false);
    }
    Landmark::check_name(name).map_err(Error::new)?;
    let most = Landmark::MAX_COUNT;
    ensure!(names.len() < most, "there are more than {most} landmarks", "split them among several models");
    Ok(names.insert(name.into()))
}
