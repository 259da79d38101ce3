//! Files that hold one point cloud.

use std::fs;
use std::path::Path;

use super::npy::Array;
use super::{pcd, ply};
use crate::error::{Error, Notes};
use crate::frame::Cloud;
use crate::options::RunOptions;
use crate::paths::extension;

pub fn read(path: &Path, size: u64, options: &RunOptions, notes: &Notes) -> Result<Cloud, Error> {
    let points = match extension(path).as_str() {
        "pcd" => pcd::points(&fs::read(path)?, notes),
        "ply" => ply::points(&fs::read(path)?),
        "npy" => array_points(path, options),
        _ => kitti_points(path, size as usize),
    };
    Ok(Cloud::new(points?)?)
}

/// Whether the file is an array with the shape of a cloud.
pub fn holds_points(path: &Path) -> bool {
    Array::open(path).is_ok_and(|array| matches!(array.shape(), [_, 3 | 4]))
}

fn array_points(path: &Path, options: &RunOptions) -> Result<Vec<[f32; 3]>, Error> {
    if options.asks_for_traces() {
        let remedy = "give an array of traces as a run of its own, or leave out the option `sample_rate` and \
                      the option `field_of_view`";
        return Err(
            error!("an array that is one frame of a run is a cloud, and not traces").option_remedy(remedy)
        );
    }
    let mut array = Array::open(path)?;
    let shape = array.shape();
    let [count, width @ (3 | 4)] = *shape else {
        bail!(
            "the array's shape is {shape:?}",
            "give a cloud a row for each point, with x, y, z and at most one more value"
        );
    };
    let (count, width) = (count as usize, width as usize);
    Cloud::check_size(count)?;
    array.check_length()?;
    let values = array.read(0, count * width)?;
    let (row_step, column_step) = if array.is_by_column() { (1, count) } else { (width, 1) };
    Ok((0..count).map(|row| [0, 1, 2].map(|axis| values[row * row_step + axis * column_step])).collect())
}

/// KITTI's `.bin` files have no header, and four 32-bit floats for each point: `x`, `y`, `z` and reflectance.
const POINT_BYTES: usize = 16;
/// One point in this many may look wrong before the file is taken to have another layout.
const RARE: usize = 50;

fn kitti_points(path: &Path, size: usize) -> Result<Vec<[f32; 3]>, Error> {
    if !size.is_multiple_of(POINT_BYTES) {
        return Err(other_layout(&format!("{size} bytes are not a whole number of points")));
    }
    Cloud::check_size(size / POINT_BYTES)?;
    let bytes = fs::read(path)?;
    let rows = bytes.as_chunks::<4>().0.as_chunks::<4>().0.iter().map(|row| row.map(f32::from_le_bytes));
    let rare = rows.len() / RARE;
    // Bytes that are not floats read as numbers of every size.
    let is_wild = |value: &f32| value.is_finite() && *value != 0.0 && !(1e-25..1e8).contains(&value.abs());
    if rows.clone().filter(|row| row[..3].iter().any(is_wild)).count() > rare {
        return Err(other_layout("the numbers are not coordinates"));
    }
    // With more or fewer floats to a point, coordinates fall into the place of the reflectance.
    let negative = rows.clone().filter(|row| row[3] < 0.0).count();
    if negative.min(rows.len() - negative) > rare {
        return Err(other_layout("every fourth number is not a reflectance, as some are negative"));
    }
    Ok(rows.map(|[x, y, z, _]| [x, y, z]).collect())
}

fn other_layout(sign: &str) -> Error {
    error!(
        "the file is cut short, or lacks KITTI's 4 floats for each point: {sign}",
        "save another layout as .npy, such as the 5 floats of nuScenes with \
         numpy.save(NAME, numpy.fromfile(FILE, 'float32').reshape(-1, 5)[:, :3])"
    )
}
