//! Places a point `(along the wall, out to the wall, direction of the wall)` for each beam.
//!
//! The first two are measured in the wall's own frame, so they do not change when the robot turns on the
//! spot: a turn only rotates the points along the last axis, and a scorer can try every heading.

use std::f32::consts::TAU;

use rustfft::num_complex::Complex32;

use super::beams::{Beams, HALF_CHORD, Piece, SPARSE_STEP, beams_aside};
use super::disturb::disturb;
use super::limits::Limits;
use super::outline::Outline;
use crate::extract::{Config, Points, Rule, Variation, quantise};

const GRID: (usize, usize) = (24, 20);
pub(crate) const DIRECTIONS: usize = 24;
const LITERAL_GRID: (usize, usize) = (72, 16);

/// Cells are even out to this share of the reach, and grow with distance beyond it.
pub(crate) const KNEE: f32 = 0.1;

/// The most that one beam weighs, as a share of the reach. It keeps a jump in depth from counting as a long wall.
pub(crate) const LONGEST_WALL: f32 = 0.025;

pub(super) fn views(config: &Config) -> Vec<Points> {
    vec![match config.rule {
        Rule::Tuned => {
            let sizes = vec![config.cells(GRID.0), config.cells(GRID.1), DIRECTIONS];
            Points::new(&["along", "out", "direction"], sizes, true)
        }
        Rule::Literal => {
            Points::new(&["bearing", "derivative"], vec![config.cells(LITERAL_GRID.0), LITERAL_GRID.1], false)
        }
    }]
}

/// A reach that takes in nearly all of these ranges, or `None` if no beam returned.
pub(super) fn reach_of(ranges: impl Iterator<Item = f32>) -> Option<f64> {
    let returns: Vec<f32> = ranges.filter(|range| range.is_finite()).collect();
    let far = (!returns.is_empty()).then(|| quantise::quantiles(&returns, [0.95; 2], &mut Vec::new())[0])?;
    Some((2.5 * f64::from(far)).clamp(1e-6, 1e9))
}

/// Makes one laser's points, with buffers that it reuses.
#[derive(Debug, Clone, Default)]
pub(super) struct WallPoints {
    reach: f32,
    limits: Option<Limits>,
    /// The first bearing, step and count that `rays` were made for.
    fan: (f64, f64, usize),
    rays: Vec<Complex32>,
    kept: Vec<f32>,
    hits: Vec<Complex32>,
    outline: Outline,
    /// The pieces' numbers in columns, so that their cells are found side by side.
    found: [Vec<f32>; 5],
    cells: Vec<u32>,
    slopes: Vec<f32>,
    sample: Vec<u32>,
}

impl WallPoints {
    pub fn new(reach: f32, limits: Option<Limits>) -> Self {
        Self { reach, limits, ..Self::default() }
    }

    #[inline(always)]
    pub fn points(&mut self, config: &Config, beams: Beams, from: Variation, view: &mut Points) {
        view.weights.fill(0.0);
        match config.rule {
            Rule::Tuned => {
                let grid = Grid::of(self.reach, view);
                let mut found = std::mem::take(&mut self.found);
                found.iter_mut().for_each(|column| {
                    column.clear();
                    column.reserve(2 * beams.ranges.len());
                });
                let [x, y, along_x, along_y, weights] = &mut found;
                self.pieces(
                    beams,
                    from,
                    #[inline(always)]
                    |Piece { hit, wall, weight, .. }| {
                        x.push(hit.re);
                        y.push(hit.im);
                        along_x.push(wall.re);
                        along_y.push(wall.im);
                        weights.push(weight);
                    },
                );
                self.cells.clear();
                self.cells.reserve(2 * beams.ranges.len());
                self.cells.resize(x.len(), 0);
                let pieces = x.iter().zip(&*y).zip(along_x.iter().zip(&*along_y));
                for (cell, ((&x, &y), (&along_x, &along_y))) in self.cells.iter_mut().zip(pieces) {
                    *cell = grid.cell(Complex32::new(x, y), Complex32::new(along_x, along_y));
                }
                for (&cell, weight) in self.cells.iter().zip(&*weights) {
                    view.weights.get_mut(cell as usize).into_iter().for_each(|sum| *sum += weight);
                }
                self.found = found;
            }
            Rule::Literal => self.derivative(config.threshold(), self.reach, beams, view),
        }
        view.merge();
    }

    #[inline(always)]
    fn pieces(&mut self, beams: Beams, from: Variation, visit: impl FnMut(Piece)) {
        let Some(limits) = self.limits else {
            self.place_hits(beams, from);
            return self.chords(beams.step, visit);
        };
        let mut kept = std::mem::take(&mut self.kept);
        limits.apply(beams.ranges, &mut kept);
        if let Some(seed) = from.disturbance {
            disturb(&mut kept, beams.step as f32, self.reach, seed);
        }
        let beams = Beams { ranges: &kept, ..beams };
        self.place_hits(beams, from);
        if beams.step > SPARSE_STEP {
            self.chords(beams.step, visit);
        } else {
            self.outline.trace(self.reach, beams, &self.hits, visit);
        }
        self.kept = kept;
    }

    /// Takes each wall as the chord between the beams at a fixed angle to either side.
    #[inline(always)]
    fn chords(&self, step: f64, mut visit: impl FnMut(Piece)) {
        let side = beams_aside(step);
        for (beam, window) in (side..).zip(self.hits.windows(2 * side + 1)) {
            let hit = window[side];
            // A lone beam is taken to strike its wall squarely, as a sonar's must to return at all.
            let wall = if side == 0 { hit * Complex32::I } else { window[2 * side] - window[0] };
            visit(Piece { beam, hit, wall, weight: (wall.norm_sqr().sqrt() / self.reach).min(LONGEST_WALL) });
        }
    }

    #[inline(always)]
    fn place_hits(&mut self, beams: Beams, from: Variation) {
        let fan = (beams.first, beams.step, beams.ranges.len());
        if self.fan != fan {
            self.fan = fan;
            self.rays.clear();
            self.rays.extend((0..fan.2).map(|beam| Complex32::cis((fan.0 + fan.1 * beam as f64) as f32)));
        }
        let (origin, back) =
            (Complex32::new(from.ahead as f32, from.left as f32), Complex32::cis(-from.turn as f32));
        self.hits.clear();
        self.hits
            .extend(self.rays.iter().zip(beams.ranges).map(|(ray, range)| (ray * range - origin) * back));
    }

    fn derivative(&mut self, threshold: f32, reach: f32, beams: Beams, view: &mut Points) {
        // Over a fixed angle: between neighbours, a denser scanner would see less slope and as much noise.
        let lag = ((2.0 * HALF_CHORD / beams.step).round() as usize).max(1);
        let slope = |(from, to): (&f32, &f32)| if from.max(*to) < reach { (to - from) / reach } else { 0.0 };
        self.slopes.clear();
        self.slopes.extend(beams.ranges.iter().zip(beams.ranges.iter().skip(lag)).map(slope));
        if self.slopes.is_empty() {
            return;
        }
        let [weakest, full_scale] = quantise::quantiles(&self.slopes, [threshold, 0.9], &mut self.sample);
        let (bearings, levels) = (view.sizes()[0], view.sizes()[1]);
        for (beam, slope) in self.slopes.iter().enumerate().filter(|(_, slope)| slope.abs() > weakest) {
            let bearing = beams.first + beams.step * (beam as f64 + lag as f64 / 2.0);
            let turns = (bearing as f32 / TAU + 0.5).rem_euclid(1.0);
            let cell = quantise::level_cell(2.0 * turns - 1.0, bearings) * levels;
            view.weights[cell + quantise::level_cell(slope / full_scale, levels)] += 1.0;
        }
    }
}

struct Grid {
    alongs: usize,
    outs: usize,
    knee: f32,
}

impl Grid {
    fn of(reach: f32, view: &Points) -> Self {
        Self { alongs: view.sizes()[0], outs: view.sizes()[1], knee: KNEE * reach }
    }

    /// That of a piece of wall, or `u32::MAX` if it is off the grid.
    #[inline(always)]
    fn cell(&self, hit: Complex32, wall: Complex32) -> u32 {
        let edge = compress(KNEE.recip());
        let local = hit * wall.conj() / (wall.norm_sqr().sqrt() * self.knee);
        let (along, out) = (compress(local.re) / edge, compress(local.im.abs()) / edge);
        let direction = quantise::nearest(quantise::turns(wall.re, wall.im) * DIRECTIONS as f32);
        let [row, column] = [(along, self.alongs), (2.0 * out - 1.0, self.outs)]
            .map(|(it, cells)| quantise::level_cell(it, cells) as u32);
        let place = row.wrapping_mul(self.outs as u32).wrapping_add(column);
        let cell = place.wrapping_mul(DIRECTIONS as u32).wrapping_add(direction % DIRECTIONS as u32);
        // A beam with no return has made these NaN.
        if (along.abs() < 1.0) & (out < 1.0) { cell } else { u32::MAX }
    }
}

#[cfg(feature = "report")]
pub(super) fn cells(mut walls: WallPoints, scan: &crate::input::Scan, view: &Points) -> Vec<(usize, usize)> {
    let mut cells = Vec::new();
    let grid = Grid::of(walls.reach, view);
    let beams = Beams { first: scan.first_bearing(), step: scan.bearing_step(), ranges: scan.ranges() };
    walls.pieces(beams, Variation::default(), |piece| {
        let cell = grid.cell(piece.hit, piece.wall);
        cells.extend((cell != u32::MAX).then_some((cell as usize, piece.beam)));
    });
    cells
}

/// How far ahead and to the left a wall in the middle of this cell is.
#[cfg(feature = "report")]
pub(crate) fn wall_middle(reach: f32, view: &Points, cell: usize) -> [f32; 2] {
    let (alongs, outs, place) = (view.sizes()[0], view.sizes()[1], cell / DIRECTIONS);
    let middle = |at: usize, cells: usize| (at as f32 + 0.5) / cells as f32;
    let expand = |share: f32| {
        let level = share * compress(KNEE.recip());
        KNEE * reach * level * (1.0 + level.abs() / 2.0)
    };
    // Beams sweep anticlockwise, so a wall runs with the robot on its left.
    let local =
        Complex32::new(expand(2.0 * middle(place / outs, alongs) - 1.0), -expand(middle(place % outs, outs)));
    let hit = local * Complex32::cis((cell % DIRECTIONS) as f32 * TAU / DIRECTIONS as f32);
    [hit.re, hit.im]
}

/// Linear near 0 and like a square root far from it.
#[inline(always)]
pub(crate) fn compress(distance: f32) -> f32 {
    ((1.0 + 2.0 * distance.abs()).sqrt() - 1.0).copysign(distance)
}
