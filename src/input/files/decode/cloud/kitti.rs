//! KITTI's `.bin` files: `x`, `y`, `z` and reflectance as 32-bit floats, with no header.

use std::fs;
use std::path::Path;

use crate::input::Cloud;
use crate::input::files::Error;

const POINT_BYTES: usize = 16;
/// One point in this many may look wrong before the file is taken to have another layout.
const RARE: usize = 50;

pub(super) fn points(path: &Path, size: usize) -> Result<Vec<[f32; 3]>, Error> {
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
    Error::new(format!("the file is cut short, or lacks KITTI's 4 floats for each point: {sign}")).remedy(
        "save another layout as .npy, such as the 5 floats of nuScenes with \
         numpy.save(NAME, numpy.fromfile(FILE, 'float32').reshape(-1, 5)[:, :3])",
    )
}
