//! Rows of CSV or JSON lines.

use std::borrow::Cow;
use std::io::{self, Write};
use std::iter::repeat;

use super::Format;
use crate::input::{Attitude, LatLon, Pose, Record};

/// The columns that a frame's row starts with.
pub const FRAME_COLUMNS: [&str; 4] = ["run", "frame", "source", "time"];

/// One field of a row. `None` is an empty field in CSV, and `null` in JSON.
#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Text(Option<&'a str>),
    Count(usize),
    Flag(bool),
    /// With all the digits that reading it back needs.
    Exact(Option<f64>),
    /// With six decimals.
    Fixed(Option<f64>),
    /// With eight decimals, which is a millimetre.
    Degrees(Option<f64>),
    Variance(Option<f64>),
    /// From 0 to 1, with six decimals.
    Score(f32),
}

/// The columns `x`, `y` and `heading`.
pub fn pose_cells(pose: Option<Pose>, axes: &[usize]) -> [Cell<'static>; 3] {
    let along = |column: usize| Some(pose?.position[*axes.get(column)?]);
    [along(0), along(1), pose.and_then(|pose| pose.heading)].map(Cell::Fixed)
}

/// The columns that end a row with a pose, if the model has an origin on the Earth.
pub fn geo_columns(origin: Option<LatLon>) -> &'static [&'static str] {
    if origin.is_some() { &["latitude", "longitude"] } else { &[] }
}

pub fn geo_cells(origin: Option<LatLon>, pose: Option<Pose>) -> [Cell<'static>; 2] {
    let point = origin.zip(pose).map(|(origin, pose)| origin.lat_lon_of(&pose));
    [point.map(|it| it.latitude), point.map(|it| it.longitude)].map(Cell::Degrees)
}

pub struct Table<'a> {
    out: &'a mut dyn Write,
    pub format: Format,
    /// It waits for the first row, so that a run that cannot be read prints only its error.
    header: String,
    /// What comes before each field.
    prefixes: Vec<String>,
    row: Vec<u8>,
}

impl<'a> Table<'a> {
    pub fn new(out: &'a mut dyn Write, format: Format, columns: &[&str]) -> Self {
        let names = columns.iter().map(|name| quoted(format, name));
        let header = match format {
            Format::Csv => Vec::from_iter(names.clone()).join(",") + "\n",
            Format::Tum => "# nearmark: timestamp tx ty tz qx qy qz qw\n".into(),
            Format::Jsonl | Format::G2o => String::new(),
        };
        let prefix = |(column, name)| match (format, column) {
            (Format::Jsonl, 0) => format!("{{{name}:"),
            (Format::Jsonl, _) => format!(",{name}:"),
            (_, 0) => String::new(),
            _ => ",".into(),
        };
        Self { out, format, header, prefixes: names.enumerate().map(prefix).collect(), row: Vec::new() }
    }

    /// Columns past the last cell are empty, and cells past the last column are left out.
    pub fn row<'b>(&mut self, cells: impl IntoIterator<Item = Cell<'b>>) -> io::Result<()> {
        let (nothing, end) = if self.format == Format::Jsonl { ("null", "}\n") } else { ("", "\n") };
        let mut row = std::mem::take(&mut self.row);
        row.clear();
        for (prefix, cell) in self.prefixes.iter().zip(cells.into_iter().chain(repeat(Cell::Text(None)))) {
            row.extend(prefix.as_bytes());
            match cell {
                Cell::Score(score) => row.extend(digits(score)),
                Cell::Text(Some(text)) => row.extend(quoted(self.format, text).as_bytes()),
                Cell::Count(count) => write!(row, "{count}")?,
                Cell::Flag(flag) => write!(row, "{flag}")?,
                Cell::Exact(Some(number)) => write!(row, "{number}")?,
                Cell::Fixed(Some(number)) => write!(row, "{number:.6}")?,
                Cell::Degrees(Some(number)) => write!(row, "{number:.8}")?,
                Cell::Variance(Some(number)) => write!(row, "{number:.4e}")?,
                _ => row.extend(nothing.as_bytes()),
            }
        }
        row.extend(end.as_bytes());
        self.raw()?.write_all(&row)?;
        self.row = row;
        Ok(())
    }

    /// A row that starts with the [`FRAME_COLUMNS`].
    pub fn frame_row<'b>(
        &mut self,
        run: &'b str,
        record: &'b Record,
        cells: impl IntoIterator<Item = Cell<'b>>,
    ) -> io::Result<()> {
        let (frame, source) = (Cell::Count(record.index()), Cell::Text(Some(record.source())));
        self.row([Cell::Text(Some(run)), frame, source, Cell::Exact(record.time())].into_iter().chain(cells))
    }

    pub fn tum_row(&mut self, time: f64, pose: Pose, attitude: Attitude) -> io::Result<()> {
        let [x, y, z] = pose.position;
        let [qx, qy, qz, qw] = pose.heading.map_or([0.0, 0.0, 0.0, 1.0], |it| attitude.quaternion(it));
        writeln!(self.raw()?, "{time} {x:.6} {y:.6} {z:.6} {qx:.8} {qy:.8} {qz:.8} {qw:.8}")
    }

    /// The stream after the header, for the lines of TUM and g2o.
    pub fn raw(&mut self) -> io::Result<&mut dyn Write> {
        self.out.write_all(std::mem::take(&mut self.header).as_bytes())?;
        Ok(self.out)
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.raw()?.flush()
    }
}

/// A user's text as one field. In CSV, an apostrophe keeps a spreadsheet from running it as a formula.
fn quoted(format: Format, text: &str) -> Cow<'_, str> {
    let is_formula = text != "-" && text.trim_start().starts_with(['=', '+', '-', '@']);
    let guard = if is_formula || text.starts_with(['\t', '\r']) { "'" } else { "" };
    if format == Format::Jsonl {
        serde_json::Value::from(text).to_string().into()
    } else if text.contains([',', ';', '"', '\t', '\n', '\r']) {
        format!("\"{guard}{}\"", text.replace('"', "\"\"")).into()
    } else {
        Cow::from(guard) + text
    }
}

/// A score to six decimals. General float formatting would cost more than scoring a scan does.
fn digits(score: f32) -> [u8; 8] {
    let millionths = (f64::from(score) * 1e6).round() as u32;
    let digit = |unit: u32| b'0' + (millionths / unit % 10) as u8;
    [digit(1_000_000), b'.', digit(100_000), digit(10_000), digit(1000), digit(100), digit(10), digit(1)]
}

#[test]
fn digits_match_general_formatting() {
    let mut rng = fastrand::Rng::with_seed(1);
    for score in [0.0, 1.0, 0.999_999_9].into_iter().chain((0..1000).map(|_| rng.f32())) {
        assert_eq!(digits(score), format!("{score:.6}").as_bytes());
    }
}
