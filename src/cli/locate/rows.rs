//! Poses as rows of CSV, JSON lines or a TUM trajectory.

use std::f64::consts::FRAC_PI_2;
use std::io::{self, Write};

use nearmark::input::Pose;
use nearmark::landmarks::{Model, Scored};

use crate::cli::output::{Format, Kind};

const COLUMNS: &str = "x,y,heading,confidence,var_x,cov_xy,var_y,var_heading";

#[derive(clap::ValueEnum, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Csv,
    Jsonl,
    Tum,
}

impl Layout {
    fn table(self) -> Option<Format> {
        match self {
            Self::Csv => Some(Format::Csv),
            Self::Jsonl => Some(Format::Jsonl),
            Self::Tum => None,
        }
    }

    pub fn ending(self) -> &'static str {
        self.table().map_or("tum", Format::ending)
    }

    pub fn kind(self) -> Kind {
        self.table().map_or(Kind::Trajectory, |format| Kind::Table(format, "poses"))
    }
}

pub struct Rows<'a> {
    out: &'a mut dyn Write,
    layout: Layout,
    axes: &'static [usize],
    has_started: bool,
}

impl<'a> Rows<'a> {
    pub fn new(out: &'a mut dyn Write, layout: Layout, model: &Model) -> Self {
        Self { out, layout, axes: model.axes(), has_started: false }
    }

    /// The header waits for the first row, so that a run that cannot be read prints only its error.
    fn start(&mut self) -> io::Result<()> {
        match (std::mem::replace(&mut self.has_started, true), self.layout) {
            (false, Layout::Csv) => writeln!(self.out, "run,frame,source,time,{COLUMNS}"),
            (false, Layout::Tum) => writeln!(self.out, "# nearmark: timestamp tx ty tz qx qy qz qw"),
            _ => Ok(()),
        }
    }

    pub fn write(&mut self, run: &str, Scored { record, fix, confidence, .. }: &Scored) -> io::Result<()> {
        self.start()?;
        let Some(format) = self.layout.table() else {
            let time = record.time().unwrap_or(record.index() as f64);
            return fix.iter().try_for_each(|fix| self.write_tum(time, fix.pose));
        };
        let variance = |row: usize, column: usize| {
            fix.filter(|_| column < self.axes.len()).map(|it| it.covariance[row][column])
        };
        let variances =
            [variance(0, 0), variance(0, 1), variance(1, 1), fix.and_then(|fix| fix.heading_variance)];
        let values = [
            &pose_fields(fix.map(|fix| fix.pose), self.axes)[..],
            &[Some(format!("{confidence:.6}"))],
            &variances.map(|value| value.map(|value| format!("{value:.4e}"))),
        ];
        write!(self.out, "{}", format.first_fields(run, record.index(), record.source(), record.time()))?;
        format.last_fields(self.out, COLUMNS, &values.concat())
    }

    /// A row with no pose and no confidence, for a frame that could not be read.
    pub fn write_failed(&mut self, run: &str, frame: usize, source: &str) -> io::Result<()> {
        self.start()?;
        let Some(format) = self.layout.table() else { return Ok(()) };
        write!(self.out, "{}", format.first_fields(run, frame, source, None))?;
        format.last_fields(self.out, COLUMNS, &[const { None }; 8])
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.start()?;
        self.out.flush()
    }

    fn write_tum(&mut self, time: f64, Pose { position: [x, y, z], heading, .. }: Pose) -> io::Result<()> {
        // A camera looks along z and turns about y.
        let is_camera = self.axes == [0, 2];
        let turn = heading.map_or(0.0, |heading| if is_camera { FRAC_PI_2 - heading } else { heading });
        let (sin, qw) = (turn / 2.0).sin_cos();
        let (qy, qz) = if is_camera { (sin, 0.0) } else { (0.0, sin) };
        writeln!(self.out, "{time} {x:.6} {y:.6} {z:.6} 0 {qy:.8} {qz:.8} {qw:.8}")
    }
}

/// The columns `x`, `y` and `heading`.
pub fn pose_fields(pose: Option<Pose>, axes: &[usize]) -> [Option<String>; 3] {
    let along = |column: usize| Some(pose?.position[*axes.get(column)?]);
    [along(0), along(1), pose.and_then(|pose| pose.heading)]
        .map(|value| value.map(|value| format!("{value:.6}")))
}
