//! The landmarks file.

use std::collections::HashSet;
use std::path::Path;

use crate::error::{Error, Placed, quoted};
use crate::geo::LatLon;
use crate::pose::{Landmark, Pose};
use crate::table::Table;

/// Metres by which a row's two positions may differ. Degrees that were rounded to six decimals stay within it.
const ROUNDING: f64 = 0.1;

/// Reads a CSV table with a `name` column and any of `x`, `y`, `z` and `heading`.
///
/// Names are unique and none is `run`, `frame`, `source` or `time`, which are columns of scores.
/// With no position column, the landmarks have no pose.
pub fn read_landmarks(path: impl AsRef<Path>) -> Result<Vec<Landmark>, Error> {
    read_landmarks_about(path, None)
}

/// As [`read_landmarks`], and the table may have `latitude` and `longitude` if there is an `origin` to measure them
/// from. That is the `geo_origin` of the model, or of the first run of a new one.
pub fn read_landmarks_about(path: impl AsRef<Path>, origin: Option<LatLon>) -> Result<Vec<Landmark>, Error> {
    read(path.as_ref(), origin).in_file(path.as_ref())
}

fn read(path: &Path, origin: Option<LatLon>) -> Result<Vec<Landmark>, Error> {
    let positions = match origin {
        Some(_) if Table::has_degrees(path) => &["x", "y", "z", "latitude", "longitude"],
        _ => Table::position_columns(path),
    };
    let mut table = Table::open(path, &[&["name"], positions, &["heading"]].concat())?;
    let has_positions = positions.iter().any(|axis| table.has(axis));
    let (mut names, mut landmarks) = (HashSet::new(), Vec::new());
    table.each_row(|row| {
        let name = row.text("name")?.ok_or_else(|| error!("the landmark has no name", "give it one"))?;
        let name = Landmark::unescaped(name);
        let shown = quoted(name);
        ensure!(add_name(name, &mut names)?, "an earlier landmark is also named {shown}", "rename one");
        let pose = pose(row, origin)?;
        ensure!(pose.is_some() || !has_positions, "{shown} has no position", "fill it in, or remove the row");
        landmarks.push(Landmark { name: name.into(), pose });
        Ok(())
    })?;
    ensure!(!landmarks.is_empty(), "the table lists no landmarks", "add a row for each under the header");
    Ok(landmarks)
}

/// A row with both kinds of position keeps its metres, which are exact.
fn pose(row: &Table, origin: Option<LatLon>) -> Result<Option<Pose>, Error> {
    let (metres, Some(point)) = (row.pose_in_metres()?, row.lat_lon()?) else { return row.pose_in_metres() };
    let Some(origin) = origin else {
        bail!(
            "the landmark has a latitude and longitude, and no poses with those are known to relate it to",
            "give it `x` and `y`, or train on a GPS track"
        );
    };
    let pose = Pose { heading: row.heading()?, ..origin.pose_of(point) };
    let Some(metres @ Pose { position: [x, y, _], .. }) = metres else { return Ok(Some(pose)) };
    let apart = pose.distance(&Pose::at(x, y, 0.0));
    ensure!(
        apart <= ROUNDING,
        "`x` and `y` are {apart:.1} m from `latitude` and `longitude`",
        "remove the pair that is out of date, and `z` with `x` and `y`"
    );
    Ok(Some(metres))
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
