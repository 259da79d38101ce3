//! `PointCloud2` messages, and Livox's `CustomMsg`, as frames.

use glam::{DAffine3, DVec3, Vec3};

use super::Error;
use super::fields::Fields;
use super::message::POINT_CLOUD;
use super::mounting::turn_and_tilt;
use crate::input::Cloud;
use crate::input::files::decode::cloud::binary::{self, Column, Number};
use crate::input::files::decode::cloud::find_axes;

/// Reads the fields after the header.
pub(super) fn decode(fields: &mut Fields, type_name: &str, place: &DAffine3) -> Result<Cloud, Error> {
    // Points with no return are dropped first, while they are still at the origin.
    let cloud = Cloud::new(if type_name == POINT_CLOUD { points(fields)? } else { livox_points(fields)? })?;
    if turn_and_tilt(place) == (0.0, 0.0) && place.translation == DVec3::ZERO {
        return Ok(cloud);
    }
    let (place, mut points) = (place.as_affine3(), cloud.into_points());
    points.iter_mut().for_each(|point| *point = place.transform_point3(Vec3::from(*point)).into());
    Ok(Cloud::new(points)?)
}

fn livox_points(fields: &mut Fields) -> Result<Vec<[f32; 3]>, Error> {
    let (_time, _count, _lidar_and_reserved) = (fields.number::<8>()?, fields.count()?, fields.take(4)?);
    let count = fields.count()?;
    Cloud::check_size(count)?;
    let point = |_| {
        let (_time, point) = (fields.count()?, [fields.float()?, fields.float()?, fields.float()?]);
        fields.take(3).map(|_reflectivity_tag_and_line| point)
    };
    (0..count).map(point).collect()
}

fn points(fields: &mut Fields) -> Result<Vec<[f32; 3]>, Error> {
    let (height, width) = (fields.count()?, fields.count()?);
    let count = height.saturating_mul(width);
    Cloud::check_size(count)?;
    if count == 0 {
        return Ok(Vec::new());
    }
    let (mut names, mut places) = (Vec::new(), Vec::new());
    for _ in 0..fields.count()? {
        names.push(fields.text()?);
        let (offset, datatype, _count) = (fields.count()?, fields.byte()?, fields.count()?);
        places.push((offset, datatype));
    }
    let (big_endian, step, row_step) = (fields.flag()?, fields.count()?, fields.count()?);
    let column = |at: usize| {
        let (name, (start, datatype)) = (&names[at], places[at]);
        let number = number(datatype).filter(|number| start.saturating_add(number.size()) <= step);
        number.map(|number| Column { number, start, step }).ok_or_else(|| {
            Error::new(format!(
                "`{name}`, of datatype {datatype} at byte {start}, is not in a point of {step} bytes"
            ))
        })
    };
    let [x, y, z] = find_axes(&names.iter().map(String::as_str).collect::<Vec<_>>())?;
    let (columns, data) = ([column(x)?, column(y)?, column(z)?], fields.bytes()?);
    // Publishers of rows without padding often leave `row_step` unset.
    let (size, row_size) = (data.len(), width.saturating_mul(step));
    let stride = if row_size.checked_mul(height) == Some(size) { row_size } else { row_step };
    if stride < row_size || stride.checked_mul(height) != Some(size) {
        return Err(Error::new(format!(
            "{size} bytes in rows of {row_step} do not make {width} x {height} points of {step} bytes"
        )));
    }
    let mut points = Vec::with_capacity(count);
    for row in data.chunks_exact(stride) {
        points.extend(binary::points(row, width, columns, big_endian));
    }
    Ok(points)
}

fn number(datatype: u8) -> Option<Number> {
    Some(match datatype {
        1 | 3 | 5 => Number::Signed(1 << (datatype / 2)),
        2 | 4 | 6 => Number::Unsigned(1 << (datatype / 2 - 1)),
        7 => Number::Float,
        8 => Number::Double,
        _ => return None,
    })
}
