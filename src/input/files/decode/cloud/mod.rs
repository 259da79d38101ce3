//! Files that hold one point cloud.

mod array;
pub(in crate::input::files) mod binary;
mod kitti;
mod lzf;
mod pcd;
mod ply;
mod text;

use std::fs;
use std::path::Path;

use crate::input::Cloud;
use crate::input::files::error::quoted;
use crate::input::files::notes::Notes;
use crate::input::files::paths::extension;
use crate::input::files::{Error, RunOptions};
pub(in crate::input::files) use array::holds_points;

/// The most bytes in a file, packed or unpacked.
const MAX_BYTES: u64 = 1 << 30;

pub(super) fn read(path: &Path, size: u64, options: &RunOptions, notes: &Notes) -> Result<Cloud, Error> {
    if size > MAX_BYTES {
        return Err(
            Error::new(format!("the file has {size} bytes; a cloud may have {MAX_BYTES}")).remedy("thin it")
        );
    }
    let points = match extension(path).as_str() {
        "pcd" => pcd::points(&fs::read(path)?, notes),
        "ply" => ply::points(&fs::read(path)?),
        "npy" => array::points(path, options),
        _ => kitti::points(path, size as usize),
    };
    Ok(Cloud::new(points?)?)
}

/// Where `x`, `y` and `z` are among the names of a point's fields.
pub(in crate::input::files) fn find_axes(names: &[&str]) -> Result<[usize; 3], Error> {
    let find = |axis: &str| {
        let mut found = (0..names.len()).filter(|&at| names[at].eq_ignore_ascii_case(axis));
        match (found.next(), found.count()) {
            (Some(at), 0) => Ok(at),
            _ => Err(Error::new(format!(
                "a point's fields are {}, and must have `{axis}` once",
                quoted(&names.join(" "))
            ))
            .remedy("save the points with `x`, `y` and `z`")),
        }
    };
    Ok([find("x")?, find("y")?, find("z")?])
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(cause).remedy("copy the file again, or save the cloud afresh")
}

fn cut_short(found: usize, count: usize) -> Error {
    damaged(format!("the file is cut short: it holds {found} of {count} points"))
}

fn too_long(count: usize) -> Error {
    damaged(format!("the file holds more than the {count} points that its header states"))
}
