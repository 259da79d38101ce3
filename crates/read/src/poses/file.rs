//! TUM, KITTI, EuRoC, GPX and CSV trajectories.

use std::path::Path;

use glam::{DMat3, DQuat};

use super::axes::Axes;
use super::gpx;
use crate::clock;
use crate::error::{Error, Placed, counted, quoted};
use crate::geo::LatLon;
use crate::paths::{extension, file_size};
use crate::pose::{Attitude, Pose};
use crate::table::Table;
use crate::table::numbers::Numbers;

/// A TUM, KITTI, EuRoC, GPX or CSV trajectory.
#[derive(Debug, Clone)]
pub struct PoseFile {
    pub(crate) description: String,
    pub(crate) times: Vec<f64>,
    pub(crate) poses: Vec<Pose>,
    pub(crate) attitude: Attitude,
    pub(crate) geo_origin: Option<LatLon>,
}

impl PoseFile {
    /// The format, and which axes were taken to be up and ahead.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// In the file's order and coordinates; never empty.
    pub fn poses(&self) -> &[Pose] {
        &self.poses
    }

    /// The point from which its poses are metres east and north, if the file has latitudes and longitudes.
    pub fn geo_origin(&self) -> Option<LatLon> {
        self.geo_origin
    }

    /// Seconds, one for each pose.
    pub fn times(&self) -> Option<&[f64]> {
        (!self.times.is_empty()).then_some(&self.times)
    }

    /// Detects the format from the contents, except GPX by its ending. Poses without times take those of `NAME_times.txt` or
    /// `times.txt` beside them, if there is one.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let read = |path| match extension(path).as_str() {
            "gpx" => track(path),
            _ if Table::has_column(path, "x") || Table::has_degrees(path) => named_columns(path),
            _ => bare_numbers(path),
        };
        let mut file = file_size(path).and_then(|_| read(path)).in_file(path)?;
        let own = format!("{}_times.txt", path.file_stem().unwrap_or_default().to_string_lossy());
        let beside = [&own, "times.txt"].map(|name| path.with_file_name(name));
        if let Some(times) = beside.iter().find(|times| file.times.is_empty() && times.is_file()) {
            file.times = read_times(times, file.poses.len()).in_file(times)?;
            file.description += &format!(", timed by {}", times.display());
        }
        Ok(file)
    }
}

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
const FORMATS: &str = "give a TUM (8 columns), KITTI (12) or EuRoC trajectory, a .gpx track, or CSV with a header such as \
                       `time,x,y,heading`; a table of traces needs the option `sample_rate` or \
                       the option `field_of_view`";

/// `times` and `rotations` each have one entry per pose, or are empty.
#[derive(Default)]
struct Rows {
    times: Vec<f64>,
    poses: Vec<Pose>,
    rotations: Vec<DQuat>,
    geo_origin: Option<LatLon>,
}

impl Rows {
    fn add(&mut self, time: Option<f64>, pose: Pose, rotation: Option<DQuat>) -> Result<(), Error> {
        ensure!(self.poses.len() < MAX_POSES, "there are more than {MAX_POSES} poses", "thin them out");
        self.times.extend(time);
        self.poses.push(pose);
        self.rotations.extend(rotation);
        Ok(())
    }

    fn finish(mut self, format: &str) -> Result<PoseFile, Error> {
        ensure!(!self.poses.is_empty(), "the file has no poses", "{FORMATS}");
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
        Ok(PoseFile {
            description,
            times: self.times,
            poses: self.poses,
            attitude,
            geo_origin: self.geo_origin,
        })
    }
}

fn track(path: &Path) -> Result<PoseFile, Error> {
    let mut rows = Rows::default();
    for (time, point) in gpx::read(path)? {
        let pose = rows.geo_origin.get_or_insert(point).pose_of(point);
        rows.add(time, pose, None)?;
    }
    rows.finish("GPX")
}

fn named_columns(path: &Path) -> Result<PoseFile, Error> {
    let time = TIME_NAMES.into_iter().find(|name| Table::has_column(path, name)).unwrap_or("time");
    let has_quaternion = QUATERNION.iter().any(|part| Table::has_column(path, part));
    let turn = if has_quaternion { &QUATERNION[..] } else { &["heading"] };
    let numbering = NUMBER_NAMES.into_iter().find(|name| Table::has_column(path, name));
    let mut table =
        Table::open(path, &[Table::position_columns(path), &[time], turn, numbering.as_slice()].concat())?;
    let (has_times, mut rows, mut last_number) = (table.has(time), Rows::default(), f64::MIN);
    table.each_row(|row| {
        // Without times, rows are matched to frames in order.
        if let Some(name) = numbering.filter(|_| !has_times)
            && let Ok(Some(number)) = row.number(name)
        {
            let rises = number > std::mem::replace(&mut last_number, number);
            ensure!(
                rises,
                "`{name}` does not rise from row to row",
                "sort the rows by `{name}`, or add a `time` column"
            );
        }
        let Some(pose) = row.pose()? else {
            ensure!(has_times, "the row has no position", "fill it in, or add a `time` column");
            return Ok(());
        };
        let part = |at: usize| row.needed(QUATERNION[at]);
        let rotation =
            has_quaternion.then(|| rotation([part(0)?, part(1)?, part(2)?, part(3)?])).transpose()?;
        rows.add(has_times.then(|| row.needed_time(time)).transpose()?, pose, rotation)
    })?;
    rows.geo_origin = table.geo_origin();
    rows.finish(&table.zone_note().map_or("CSV".into(), |note| format!("CSV, whose {note}")))
}

fn bare_numbers(path: &Path) -> Result<PoseFile, Error> {
    let (mut numbers, mut rows, mut found) = (Numbers::open(path)?, Rows::default(), None);
    while let Some(row) = numbers.next().transpose()? {
        let (format, columns) =
            found.map_or_else(|| layout(&numbers.header, &row), Ok).at_line(numbers.line())?;
        found = Some((format, columns));
        add_row(&mut rows, &row, columns).at_line(numbers.line())?;
    }
    rows.finish(found.map_or("", |(format, _)| format))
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
            let header = quoted(&header.join(","));
            bail!(
                "the header {header} is not that of a trajectory",
                "name the position `x`, and any of `time`, `y`, `z` and `heading`, with commas between, \
                 or name it `latitude` and `longitude`; \
                 a table of traces needs the option `sample_rate` or the option `field_of_view`"
            );
        }
        width => {
            let width = counted(width, "number");
            bail!("the row has {width}", "{FORMATS}");
        }
    };
    let find = |names: &[&str]| {
        let is_named =
            |cell: &String| cell.split([' ', '[']).next().is_some_and(|word| names.contains(&word));
        header.iter().position(is_named).filter(|_| header.len() == row.len())
    };
    let named = [find(&TIME_NAMES)].into_iter().chain(NAMES.iter().map(|names| find(names)));
    columns.iter_mut().zip(named).for_each(|(column, named)| *column = named.unwrap_or(*column));
    ensure!(
        !(1..8).any(|at| columns[..at].contains(&columns[at])),
        "the header does not name each column of the pose",
        "name them `timestamp tx ty tz qx qy qz qw`, in any order"
    );
    Ok((format, Some(columns)))
}

fn add_row(rows: &mut Rows, row: &[f64], columns: Option<[usize; 8]>) -> Result<(), Error> {
    for (column, value) in
        (1..).zip(row).filter(|(column, _)| columns.is_none_or(|it| it.contains(&(column - 1))))
    {
        ensure!(value.is_finite(), "column {column} is empty or not finite", "fill it in, or remove the row");
    }
    if let Some(columns) = columns {
        let [time, x, y, z, quaternion @ ..] = columns.map(|at| row[at]);
        return rows.add(Some(time), Pose::at(x, y, z), Some(rotation(quaternion)?));
    }
    let matrix = DMat3::from_cols_array_2d(&[0, 1, 2].map(|at| [row[at], row[at + 4], row[at + 8]]));
    let is_rotation = (matrix * matrix.transpose()).abs_diff_eq(DMat3::IDENTITY, 2.0 * ROUNDING)
        && matrix.determinant() >= 0.0;
    ensure!(is_rotation, "the 12 numbers are not a rotation and a position, row by row", "{FORMATS}");
    rows.add(None, Pose::at(row[3], row[7], row[11]), Some(DQuat::from_mat3(&matrix).normalize()))
}

fn rotation(quaternion: [f64; 4]) -> Result<DQuat, Error> {
    let rotation = DQuat::from_array(quaternion);
    let is_unit = (rotation.length() - 1.0).abs() < ROUNDING;
    ensure!(is_unit, "the quaternion {quaternion:?} is not of length 1", "check the order of the columns");
    Ok(rotation.normalize())
}

/// A time on each line, as KITTI keeps beside its poses.
fn read_times(path: &Path, poses: usize) -> Result<Vec<f64>, Error> {
    let wrong = error!(
        "this is not one time for each pose: the file beside it has {poses}",
        "correct it, or move it away"
    );
    let (mut numbers, mut times) = (Numbers::open(path)?, Vec::new());
    while let Some(row) = numbers.next().transpose()? {
        match row[..] {
            [time] if time.is_finite() && times.len() < poses => times.push(clock::seconds(time)),
            _ => return Err(wrong.at_line(numbers.line())),
        }
    }
    if times.len() == poses { Ok(times) } else { Err(wrong) }
}
