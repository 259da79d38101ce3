//! `PointCloud2` messages as frames.

use super::fields::Fields;
use super::frame_names::is_ground;
use super::rigid::Rigid;
use super::survey::Stream;
use super::tf::Tree;
use super::{Error, Notes, mounting};
use crate::input::Cloud;
use crate::input::files::decode::cloud::binary::{self, Column, Number};
use crate::input::files::decode::cloud::find_axes;

/// The sensor's `x`, `y` and `z` axes, as directions of the body.
#[derive(Clone, Copy)]
pub(super) struct Axes([[f32; 3]; 3]);

impl Axes {
    /// `None` unless the sensor is rotated relative to `body`.
    pub(super) fn find(
        tree: &Tree,
        body: Option<&str>,
        topic: &Stream,
        notes: &Notes,
    ) -> Result<Option<Self>, Error> {
        let sensor = topic.frame.as_str();
        if is_ground(sensor) {
            return Err(Error::new(format!(
                "the clouds of {} are in {sensor:?}, which is fixed to the ground",
                topic.name
            ))
            .option_remedy("give `RunOptions::topic` the clouds as the sensor measured them"));
        }
        // Without tf, the sensor passes for the body.
        let body = body.filter(|&body| body != sensor);
        let Some((body, place)) =
            body.and_then(|it| Some((it, mounting::find(tree, it, sensor, "clouds", notes)?)))
        else {
            // By REP 103, such a frame has x to the right, y down and z ahead.
            return Ok(sensor.contains("optical").then(|| {
                notes.add(format!(
                    "tf does not place {sensor}, so it is taken to look straight ahead along z"
                ));
                Self([[0.0, -1.0, 0.0], [0.0, 0.0, -1.0], [1.0, 0.0, 0.0]])
            }));
        };
        let (turn, tilt) = (place.heading(), place.rotate([0.0, 0.0, 1.0])[2].clamp(-1.0, 1.0).acos());
        Ok((turn.abs().max(tilt) > 1e-4).then(|| {
            let (turn, tilt) = (turn.to_degrees(), tilt.to_degrees());
            notes.add(format!(
                "the sensor is turned by {turn:.1} degrees and tilted by {tilt:.1}; points take the axes of {body}"
            ));
            Self::of(&place)
        }))
    }

    fn of(place: &Rigid) -> Self {
        let axes = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
        Self(axes.map(|axis| place.rotate(axis).map(|part| part as f32)))
    }

    /// There is no shift, so a point at the sensor stays there, and still means that there was no return.
    fn turn(&self, [x, y, z]: [f32; 3]) -> [f32; 3] {
        [0, 1, 2].map(|at| x * self.0[0][at] + y * self.0[1][at] + z * self.0[2][at])
    }
}

/// Reads the fields after the header.
pub(super) fn decode(fields: &mut Fields, axes: Option<Axes>) -> Result<Cloud, Error> {
    let (height, width) = (fields.count()?, fields.count()?);
    let count = height.saturating_mul(width);
    Cloud::check_size(count)?;
    if count == 0 {
        return Ok(Cloud::new(Vec::new())?);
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
    if let Some(axes) = axes {
        points.iter_mut().for_each(|point| *point = axes.turn(*point));
    }
    Ok(Cloud::new(points)?)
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
