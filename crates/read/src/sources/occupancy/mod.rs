//! An occupancy map as a run: the scans that a robot would take all over its free space.

mod file;

use std::f64::consts::{PI, TAU};
use std::path::Path;
use std::sync::Arc;

use crate::error::{Error, Notes};
use crate::frame::{Frame, Scan};
use crate::run::{PoseOrigin, Record, Run};
use file::{Cell, Grid};

/// In metres: between two scans, from a scanner to the nearest wall, and the farthest that a beam goes.
const SPACING: f64 = 0.5;
const CLEARANCE: f64 = 0.2;
const RANGE: f64 = 30.0;
/// On a larger map the scans are farther apart.
const MOST_SCANS: f64 = 20_000.0;
/// The user's scanner is unknown, so scans take turns to see this many degrees. The first shows that it may be all.
const FIELDS: [usize; 3] = [360, 270, 180];

pub fn open(path: &Path) -> Result<Run, Error> {
    let grid = Arc::new(Grid::read(path)?);
    let all = || (0..grid.height).flat_map(|y| (0..grid.width).map(move |x| [x as f64, y as f64]));
    let count = |kind: Cell| all().filter(|&it| grid.at(it) == kind).count() as f64;
    let side =
        (SPACING / grid.resolution).max((count(Cell::Free) / MOST_SCANS).sqrt()).round().max(1.0) as usize;
    let stops = stops(&grid, side);
    let remedy = "check `negate`, `free_thresh`, `occupied_thresh` and `resolution`";
    ensure!(stops.len() > 1, "the map has no free space that a robot fits in", "{remedy}");
    ensure!(count(Cell::Wall) > 0.0, "the map has no walls", "{remedy}");

    let spacing = side as f64 * grid.resolution;
    let record = move |(at, stop): (usize, [f64; 2])| {
        // The golden angle spreads the headings evenly.
        let (heading, grid) = (at as f64 * PI * (3.0 - 5_f64.sqrt()), Arc::clone(&grid));
        let (pose, degrees) = (grid.pose(stop, heading), FIELDS[at % FIELDS.len()]);
        let (first, step) = (-(degrees as f64).to_radians() / 2.0, TAU / 360.0);
        let mut record = Record::new(format!("scan {at}"), None, move || {
            let ranges = (0..degrees).map(|beam| cast(&grid, stop, heading + first + step * beam as f64));
            Ok(Frame::Scan(Scan::new(first, step, ranges.collect())?))
        });
        record.pose = Some(pose);
        Ok(record)
    };
    let mut run = Run::new(stops.into_iter().enumerate().map(record), Notes::default());
    (run.pose_origin, run.map_spacing) = (PoseOrigin::Given, Some(spacing));
    Ok(run)
}

/// In each square of this side, the point nearest its middle that has room for a scanner. The rows run to and fro.
fn stops(grid: &Grid, side: usize) -> Vec<[f64; 2]> {
    let around =
        |reach: i32| (-reach..=reach).flat_map(move |y| (-reach..=reach).map(move |x| [x, y].map(f64::from)));
    let step = (side / 10).max(1) as f64;
    let mut offsets =
        Vec::from_iter(around((side as f64 / step / 2.0) as i32).map(|it| it.map(|it| it * step)));
    offsets.sort_by(|a, b| a[0].hypot(a[1]).total_cmp(&b[0].hypot(b[1])));
    let gap = CLEARANCE / grid.resolution / 3.0;
    let has_room =
        |&[x, y]: &[f64; 2]| around(3).all(|[a, b]| grid.at([x + gap * a, y + gap * b]) == Cell::Free);
    let columns = grid.width.div_ceil(side);
    let stop = |square: usize| {
        let (row, along) = (square / columns, square % columns);
        let [x, y] = [if row % 2 == 0 { along } else { columns - 1 - along }, row]
            .map(|it| (it * side + side / 2) as f64 + 0.5);
        offsets.iter().map(|[a, b]| [x + a, y + b]).find(has_room)
    };
    (0..columns * grid.height.div_ceil(side)).filter_map(stop).collect()
}

/// A map leaves small gaps of unknown space between its own beams, which a beam crosses.
fn cast(grid: &Grid, [x, y]: [f64; 2], angle: f64) -> f32 {
    let ((sin, cos), mut unknown) = (angle.sin_cos(), 0.0);
    for along in (1..(2.0 * RANGE / grid.resolution) as u32).map(|half| f64::from(half) / 2.0) {
        match grid.at([x + along * cos, y + along * sin]) {
            // The wall is inside its cell, on average half of one from where the beam enters.
            Cell::Wall => return ((along + 0.25) * grid.resolution) as f32,
            Cell::Unknown if unknown > SPACING => break,
            Cell::Unknown => unknown += grid.resolution / 2.0,
            Cell::Free => unknown = 0.0,
        }
    }
    f32::INFINITY
}
