//! NumPy arrays with a row for each point.

use std::path::Path;

use crate::input::Cloud;
use crate::input::files::npy::Array;
use crate::input::files::{Error, RunOptions, traces};

/// Whether the file is an array with the shape of a cloud.
pub(in crate::input::files) fn holds_points(path: &Path) -> bool {
    Array::open(path).is_ok_and(|array| matches!(array.shape(), [_, 3 | 4]))
}

pub(super) fn points(path: &Path, options: &RunOptions) -> Result<Vec<[f32; 3]>, Error> {
    if traces::are_asked_for(options) {
        return Err(Error::new("an array that is one frame of a run is a cloud, and not traces")
            .option_remedy(
                "give an array of traces as a run of its own, or leave out `RunOptions::sample_rate` and \
             `RunOptions::field_of_view`",
            ));
    }
    let mut array = Array::open(path)?;
    let (count, width) = match *array.shape() {
        [count, width @ (3 | 4)] => (count as usize, width as usize),
        ref shape => {
            return Err(Error::new(format!("the array's shape is {shape:?}"))
                .remedy("give a cloud a row for each point, with x, y, z and at most one more value"));
        }
    };
    Cloud::check_size(count)?;
    array.check_length()?;
    let values = array.read(0, count * width)?;
    let (row_step, column_step) = if array.is_by_column() { (1, count) } else { (width, 1) };
    Ok((0..count).map(|row| [0, 1, 2].map(|axis| values[row * row_step + axis * column_step])).collect())
}
