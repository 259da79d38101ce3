//! What one scan or cloud shows of the walls around it.

use std::f64::consts::TAU;

use rustc_hash::FxHashSet;
use rustfft::num_complex::{Complex32, Complex64};
use serde::{Deserialize, Serialize};

use super::grid::cell_of;
use crate::extract::laser::{Laser, Limits};
use crate::extract::{AnyDevice, Config, Error, Ranging, Signal, Stage, turns};

/// A fan has a beam for each degree, anticlockwise from straight ahead.
pub(crate) const BEARINGS: usize = 360;

/// In radians.
const BEARING_ERROR: f64 = 0.01;

/// One hit is kept in each square of this many cells, so that a wall counts by its length, however near it is.
const SPACING: f64 = 2.5;
const MOST_POINTS: usize = 240;

/// Neighbouring hits that are this many cells apart are on different things.
const JUMP: f64 = 5.0;
/// A person is under this many cells wide, and bulges towards the sensor by this share of that width.
const WIDEST: f64 = 16.0;
const BULGE: f64 = 0.1;

#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub(crate) struct Outline {
    /// Evenly spread over all that it hit, except for people.
    pub points: Vec<Complex64>,
    /// For each of the [`BEARINGS`], the nearest hit. The space before it is free.
    pub nearest: Vec<Option<Complex64>>,
}

impl Outline {
    /// `hits` are in the sensor's own unit.
    pub fn new(hits: &[Complex32], ranging: Ranging) -> Self {
        let (mut points, mut taken) = (Vec::new(), FxHashSet::default());
        let mut nearest: Vec<Option<Complex64>> = vec![None; BEARINGS];
        for hit in hits {
            let point = Complex64::new(hit.re.into(), hit.im.into()) / ranging.cell();
            let range = point.norm_sqr().sqrt();
            if !(1.0..ranging.cells).contains(&range) {
                continue;
            }
            if taken.insert(cell_of(point / SPACING)) {
                points.push(point);
            }
            let bearing = (turns(hit.re, hit.im) * BEARINGS as f32 + 0.5) as usize + BEARINGS;
            let aside = (ranging.grain / 2.0 / range / TAU * BEARINGS as f64 + 0.5).min(10.0) as usize;
            for beam in bearing - aside..=bearing + aside {
                let first = &mut nearest[beam % BEARINGS];
                *first = first.filter(|first| first.norm_sqr() < range * range).or(Some(point));
            }
        }
        let mut outline = Self { points: Vec::new(), nearest };
        // Coarse hits cannot tell a person from a post or a trunk.
        if ranging.is_exact() {
            let people = outline.people();
            points.retain(|point| people.iter().all(|at| (at - point).norm_sqr() > WIDEST * WIDEST / 4.0));
        }
        outline.points.extend(sample(&points, MOST_POINTS));
        outline
    }

    /// Whether one from a file could be this sensor's.
    pub fn is_valid_for(&self, ranging: Ranging) -> bool {
        self.points.iter().chain(self.nearest.iter().flatten()).all(|hit| hit.norm() <= ranging.cells)
    }

    /// Each hit that has free space before it, once.
    pub fn beams(&self) -> impl Iterator<Item = Complex64> {
        self.nearest.chunk_by(|a, b| a == b).filter_map(|same| same[0])
    }

    /// The middle of each narrow, round thing that stands in front of its surroundings.
    fn people(&self) -> Vec<Complex64> {
        let (beams, far) = (Vec::from_iter(self.beams()), [Complex64::new(f64::INFINITY, 0.0)]);
        let things = beams.chunk_by(|a, b| (a - b).norm_sqr() < JUMP * JUMP);
        let things: Vec<_> = [&far[..]].into_iter().chain(things).chain([&far[..]]).collect();
        let person = |[before, own, after]: &[&[Complex64]; 3]| {
            let (first, last) = (own[0], own[own.len() - 1]);
            let (middle, width) = ((first + last) / 2.0, (first - last).norm());
            let is_in_front = before[before.len() - 1].norm() > first.norm() || after[0].norm() > last.norm();
            let is_round = own.len() > 2 && middle.norm() - own[own.len() / 2].norm() >= BULGE * width;
            (width < WIDEST && is_in_front && is_round).then_some(middle)
        };
        things.array_windows().filter_map(person).collect()
    }

    /// As a scan for the [`fan_stage`].
    pub fn fan(&self) -> Signal {
        let range = |hit: &Option<Complex64>| hit.map_or(f32::INFINITY, |hit| hit.norm_sqr().sqrt() as f32);
        // It starts behind the robot, where a wall is least likely to be cut in two.
        let values = self.nearest.iter().cycle().skip(BEARINGS / 2).take(BEARINGS).map(range).collect();
        Signal { values, start: -TAU / 2.0, step: TAU / BEARINGS as f64, ..Signal::default() }
    }
}

/// Takes the outlines of any sensor as scans.
pub(crate) fn fan_stage(ranging: Ranging, detail: f64) -> Result<Stage, Error> {
    let laser = Laser { reach: ranging.cells, full_circle: true, limits: Some(Limits::OPEN) };
    Stage::new(Config { detail: Some(detail), ..Config::default() }, AnyDevice::Laser(laser))
}

/// At most `most` of the points, evenly spread over them.
pub(super) fn sample(points: &[Complex64], most: usize) -> impl ExactSizeIterator<Item = Complex64> + Clone {
    let count = most.min(points.len());
    (0..count).map(move |at| points[at * points.len() / count])
}

/// Of a hit. A cell is about its error, and the error of its bearing adds to that with range.
pub(super) fn variance(hit: Complex64) -> f64 {
    1.0 + BEARING_ERROR * BEARING_ERROR * hit.norm_sqr()
}
