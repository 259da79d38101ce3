//! The rows of TUM, KITTI, EuRoC and CSV trajectories.

use std::path::Path;

use glam::{DMat3, DQuat};

use super::pose_file::PoseFile;
use crate::input::files::axes::Axes;
use crate::input::files::error::quoted;
use crate::input::files::table::{Numbers, Table};
use crate::input::files::{Error, clock};
use crate::input::{Attitude, Pose};
use crate::words::counted;

const MAX_POSES: usize = 5_000_000;
/// How far from unit length rounding may leave a quaternion or an axis.
const ROUNDING: f64 = 0.05;
const TIME_NAMES: [&str; 4] = ["time", "timestamp", "stamp", "t"];
/// What a column of frame numbers may be called.
const NUMBER_NAMES: [&str; 4] = ["frame", "ping", "scan", "index"];
const QUATERNION: [&str; 4] = ["qx", "qy", "qz", "qw"];
/// What TUM, EuRoC and others call the position and quaternion, in TUM's order.
const NAMES: [[&str; 3]; 7] = [
    ["tx", "p_rs_r_x", "x"],
    ["ty", "p_rs_r_y", "y"],
    ["tz", "p_rs_r_z", "z"],
    ["qx", "q_rs_x", "q_x"],
    ["qy", "q_rs_y", "q_y"],
    ["qz", "q_rs_z", "q_z"],
    ["qw", "q_rs_w", "q_w"],
];
const FORMATS: &str = "give a TUM (8 columns), KITTI (12) or EuRoC trajectory, or CSV with a header such as \
                       `time,x,y,heading`; a table of traces needs `RunOptions::sample_rate` or \
                       `RunOptions::field_of_view`";

/// `times` and `rotations` each have one entry per pose, or are empty.
#[derive(Default)]
struct Rows {
    times: Vec<f64>,
    poses: Vec<Pose>,
    rotations: Vec<DQuat>,
}

impl Rows {
    fn add(&mut self, time: Option<f64>, pose: Pose, rotation: Option<DQuat>) -> Result<(), Error> {
        if self.poses.len() == MAX_POSES {
            return Err(Error::new(format!("there are more than {MAX_POSES} poses")).remedy("thin them out"));
        }
        self.times.extend(time);
        self.poses.push(pose);
        self.rotations.extend(rotation);
        Ok(())
    }

    fn finish(mut self, format: &str) -> Result<PoseFile, Error> {
        if self.poses.is_empty() {
            return Err(Error::new("the file has no poses").remedy(FORMATS));
        }
        let is_nanoseconds = format == "EuRoC" && self.times.iter().all(|time| time.fract() == 0.0);
        for time in &mut self.times {
            *time = if is_nanoseconds { *time / 1e9 } else { clock::seconds(*time) };
        }
        let (mut description, mut attitude) = (format.to_owned(), Attitude::default());
        if !self.rotations.is_empty() {
            let extent = |axis: usize| {
                let values = self.poses.iter().map(|pose| pose.position[axis]);
                values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
            };
            let axes = match format {
                "EuRoC" => Axes::new(&self.rotations, false),
                _ => Axes::of(&self.rotations, extent(2) > extent(1)),
            };
            for (pose, &rotation) in self.poses.iter_mut().zip(&self.rotations) {
                pose.heading = Some(axes.heading(rotation));
            }
            (description, attitude) = (format!("{format}, {}", axes.describe()), axes.attitude());
        }
        Ok(PoseFile { description, times: self.times, poses: self.poses, attitude })
    }
}

pub(super) fn read(path: &Path) -> Result<PoseFile, Error> {
    if Table::has_column(path, "x") { named_columns(path) } else { bare_numbers(path) }
}

fn named_columns(path: &Path) -> Result<PoseFile, Error> {
    let time = TIME_NAMES.into_iter().find(|name| Table::has_column(path, name)).unwrap_or("time");
    let has_quaternion = QUATERNION.iter().any(|part| Table::has_column(path, part));
    let turn = if has_quaternion { &QUATERNION[..] } else { &["heading"] };
    let numbering = NUMBER_NAMES.into_iter().find(|name| Table::has_column(path, name));
    let mut table = Table::open(path, &[&["x", "y", "z", time], turn, numbering.as_slice()].concat())?;
    let (has_times, mut rows, mut last_number) = (table.has(time), Rows::default(), f64::MIN);
    while let Some(row) = table.next_row()? {
        // Without times, rows are matched to frames in order.
        if let Some(name) = numbering.filter(|_| !has_times)
            && let Ok(Some(number)) = row.number(name)
            && number <= std::mem::replace(&mut last_number, number)
        {
            let remedy = format!("sort the rows by `{name}`, or add a `time` column");
            return Err(row.error(format!("`{name}` does not rise from row to row"), &remedy));
        }
        let needed = |column| {
            row.number(column)?.ok_or_else(|| row.error(format!("`{column}` is missing"), "fill it in"))
        };
        let pose = match row.pose()? {
            Some(pose) => pose,
            None if has_times => continue,
            None => return Err(row.error("the row has no position", "fill it in, or add a `time` column")),
        };
        let placed = |error: Error| error.at_line(row.line());
        let rotation = match has_quaternion {
            true => {
                Some(rotation([needed("qx")?, needed("qy")?, needed("qz")?, needed("qw")?]).map_err(placed)?)
            }
            false => None,
        };
        rows.add(has_times.then(|| needed(time)).transpose()?, pose, rotation).map_err(placed)?;
    }
    rows.finish("CSV")
}

fn bare_numbers(path: &Path) -> Result<PoseFile, Error> {
    let (mut numbers, mut rows) = (Numbers::open(path)?, Rows::default());
    let Some(first) = numbers.next().transpose()? else { return rows.finish("") };
    let (format, columns) =
        layout(numbers.header(), &first).map_err(|error| error.at_line(numbers.line()))?;
    let mut next = Some(first);
    while let Some(row) = next {
        add_row(&mut rows, &row, columns).map_err(|error| error.at_line(numbers.line()))?;
        next = numbers.next().transpose()?;
    }
    rows.finish(format)
}

/// Returns the format's name and the columns of the time, position and quaternion. KITTI has no such columns,
/// as its rows are matrices.
fn layout(header: &[String], row: &[f64]) -> Result<(&'static str, Option<[usize; 8]>), Error> {
    let is_euroc = header.iter().any(|name| name.starts_with("p_rs_")) || row.len() == 17;
    let (format, mut columns) = match row.len() {
        8.. if is_euroc => ("EuRoC", [0, 1, 2, 3, 5, 6, 7, 4]),
        8 => ("TUM", [0, 1, 2, 3, 4, 5, 6, 7]),
        12 => return Ok(("KITTI", None)),
        width if header.len() == width && width > 1 => {
            return Err(Error::new(format!(
                "the header {} is not that of a trajectory",
                quoted(&header.join(","))
            ))
            .remedy(
                "name the position `x`, and any of `time`, `y`, `z` and `heading`, with commas between; \
                 a table of traces needs `RunOptions::sample_rate` or `RunOptions::field_of_view`",
            ));
        }
        width => return Err(Error::new(format!("the row has {}", counted(width, "number"))).remedy(FORMATS)),
    };
    let find = |names: &[&str]| {
        let is_named =
            |cell: &String| cell.split([' ', '[']).next().is_some_and(|word| names.contains(&word));
        header.iter().position(is_named).filter(|_| header.len() == row.len())
    };
    let named = [find(&TIME_NAMES)].into_iter().chain(NAMES.iter().map(|names| find(names)));
    columns.iter_mut().zip(named).for_each(|(column, named)| *column = named.unwrap_or(*column));
    if (1..8).any(|at| columns[..at].contains(&columns[at])) {
        return Err(Error::new("the header does not name each column of the pose")
            .remedy("name them `timestamp tx ty tz qx qy qz qw`, in any order"));
    }
    Ok((format, Some(columns)))
}

fn add_row(rows: &mut Rows, row: &[f64], columns: Option<[usize; 8]>) -> Result<(), Error> {
    let is_used = |at: &usize| columns.is_none_or(|columns| columns.contains(at));
    if let Some(at) = (0..row.len()).filter(is_used).find(|&at| !row[at].is_finite()) {
        return Err(Error::new(format!("column {} is empty or not finite", at + 1))
            .remedy("fill it in, or remove the row"));
    }
    if let Some(columns) = columns {
        let [time, x, y, z, quaternion @ ..] = columns.map(|at| row[at]);
        return rows.add(Some(time), Pose::at(x, y, z), Some(rotation(quaternion)?));
    }
    let matrix = DMat3::from_cols_array_2d(&[0, 1, 2].map(|at| [row[at], row[at + 4], row[at + 8]]));
    if !(matrix * matrix.transpose()).abs_diff_eq(DMat3::IDENTITY, 2.0 * ROUNDING)
        || matrix.determinant() < 0.0
    {
        return Err(
            Error::new("the 12 numbers are not a rotation and a position, row by row").remedy(FORMATS)
        );
    }
    rows.add(None, Pose::at(row[3], row[7], row[11]), Some(DQuat::from_mat3(&matrix).normalize()))
}

fn rotation(quaternion: [f64; 4]) -> Result<DQuat, Error> {
    let rotation = DQuat::from_array(quaternion);
    ((rotation.length() - 1.0).abs() < ROUNDING).then(|| rotation.normalize()).ok_or_else(|| {
        Error::new(format!("the quaternion {quaternion:?} is not of length 1"))
            .remedy("check the order of the columns")
    })
}

/// A time on each line, as KITTI keeps beside its poses.
pub(super) fn read_times(path: &Path, poses: usize) -> Result<Vec<f64>, Error> {
    let (mut numbers, mut times) = (Numbers::open(path)?, Vec::new());
    while let Some(row) = numbers.next().transpose()? {
        match row[..] {
            [time] if time.is_finite() && times.len() < poses => times.push(clock::seconds(time)),
            _ => return Err(wrong_times(poses).at_line(numbers.line())),
        }
    }
    if times.len() == poses { Ok(times) } else { Err(wrong_times(poses)) }
}

fn wrong_times(poses: usize) -> Error {
    Error::new(format!("this is not one time for each pose: the file beside it has {poses}"))
        .remedy("correct it, or move it away")
}
