//! A laser scanner: a scan becomes points that describe the walls around it.

pub(super) mod beams;
mod disturb;
mod limits;
mod outline;
#[cfg(test)]
mod tests;
pub(super) mod walls;

use beams::Beams;
pub(super) use beams::SPARSE_STEP;
pub(crate) use limits::Limits;
pub(crate) use walls::DIRECTIONS;
use walls::WallPoints;
#[cfg(feature = "report")]
pub(crate) use walls::wall_middle;

use rustfft::num_complex::Complex32;

use super::device::{Device, Pipeline, Ranging};
use super::error::check_range;
use super::{Alternatives, Config, Error, Points, Rule, Search, Signal, Tuning, Variation};
use crate::input::{Frame, Scan, Sensor};
use crate::simd::vectorised;

/// The reach of a laser whose beams have not yet hit anything.
const DEFAULT_REACH: f64 = 20.0;

/// For locating: the cells within reach.
const WALL_CELLS: f64 = 400.0;

/// A signal's `values` are a scan's ranges, and its `start` and `step` give their bearings.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Laser {
    /// The farthest range that the grid covers.
    pub reach: f64,
    pub full_circle: bool,
    /// `None` in a model of format 1, which takes every range as a wall and each wall as a plain chord.
    pub limits: Option<Limits>,
}

impl Laser {
    pub(super) fn of(scan: &Scan) -> Self {
        let reach = walls::reach_of(scan.ranges().iter().copied()).unwrap_or(DEFAULT_REACH);
        Self { reach, full_circle: scan.is_full_circle(), limits: Some(Limits::OPEN) }
    }

    /// A cell and a beam, for each piece of wall that gives a point by the tuned rule.
    #[cfg(feature = "report")]
    pub(crate) fn wall_cells(&self, config: &Config, scan: &Scan, view: &Points) -> Vec<(usize, usize)> {
        walls::cells(self.walls(config), scan, view)
    }

    fn walls(&self, config: &Config) -> WallPoints {
        WallPoints::new(config.reach.unwrap_or(self.reach) as f32, self.limits)
    }
}

impl Device for Laser {
    fn sensor(&self) -> Sensor {
        Sensor::Laser
    }

    fn check(&self, config: &Config) -> Result<(), Error> {
        self.limits.map_or(Ok(()), Limits::check)?;
        check_range("reach", Some(self.reach), 1e-6..=1e9)?;
        check_range("reach", config.reach, 1e-6..=1e9)
    }

    fn complete(&self, config: &mut Config) {
        config.reach.get_or_insert(self.reach);
    }

    fn adapt(&mut self, signals: &[&Signal]) {
        let limits = *self.limits.insert(Limits::of(signals));
        let ranges = signals.iter().flat_map(|scan| scan.values.iter().step_by(scan.values.len() / 16 + 1));
        let ranges = ranges.copied().filter(|&range| limits.contain(range));
        self.reach = walls::reach_of(ranges).unwrap_or(self.reach);
    }

    fn views(&self, config: &Config) -> Vec<Points> {
        walls::views(config)
    }

    fn accepts(&self, _: &Config, signal: &Signal) -> bool {
        signal.step > 0.0 && Scan::new(signal.start, signal.step, signal.values.clone()).is_ok()
    }

    fn tuning(&self, config: &Config) -> Tuning {
        let (search, shapes) = match config.rule {
            Rule::Tuned => (Search::Headings, vec![vec![1, 1, 1]]),
            Rule::Literal => (Search::Fixed, vec![vec![2, 1], vec![8, 1]]),
        };
        let (margin, disturbed_share) = match (config.rule, self.limits) {
            (Rule::Tuned, Some(_)) => (0.15, 0.5),
            (Rule::Tuned, None) => (0.3, 0.0),
            (Rule::Literal, _) => (0.0, 0.0),
        };
        Tuning {
            search,
            shapes,
            passes: 5,
            far_places: 192,
            step: if config.rule == Rule::Tuned { 0.7 } else { 0.5 },
            margin,
            disturbed_share,
            alternatives: Some(Alternatives { details: [0.5, 1.5], shapes: vec![vec![1, 1, 0]] }),
            sees_all_round: self.full_circle,
            ..Tuning::default()
        }
    }

    fn ranging(&self, config: &Config) -> Option<Ranging> {
        Some(Ranging { reach: config.reach.unwrap_or(self.reach), cells: WALL_CELLS, grain: 0.0 })
    }

    fn hits(&self, signal: &Signal) -> Vec<Complex32> {
        let mut ranges = Vec::new();
        self.limits.unwrap_or(Limits::OPEN).apply(&signal.values, &mut ranges);
        let hit =
            |(beam, range)| Complex32::from_polar(range, (signal.start + signal.step * beam as f64) as f32);
        ranges.into_iter().enumerate().filter(|(_, range)| range.is_finite()).map(hit).collect()
    }

    #[cfg(feature = "report")]
    fn likeness(&self, _: &Config, signal: &Signal) -> Option<Frame> {
        Scan::new(signal.start, signal.step, signal.values.clone()).ok().map(Frame::Scan)
    }

    fn pipeline(&self, config: &Config) -> Box<dyn Pipeline> {
        Box::new(Steps { config: config.clone(), walls: self.walls(config) })
    }
}

#[derive(Debug)]
struct Steps {
    config: Config,
    walls: WallPoints,
}

impl Pipeline for Steps {
    fn reduce(&mut self, frame: &Frame, signal: &mut Signal) -> Result<(), Error> {
        let Frame::Scan(scan) = frame else {
            return Err(Error::Sensor { expected: Sensor::Laser, found: frame.sensor() });
        };
        (signal.start, signal.step) = (scan.first_bearing(), scan.bearing_step());
        scan.ranges().clone_into(&mut signal.values);
        Ok(())
    }

    fn points(&mut self, signal: &Signal, from: Variation, views: &mut [Points]) {
        let beams = Beams { first: signal.start, step: signal.step, ranges: &signal.values };
        vectorised(
            #[inline(always)]
            || self.walls.points(&self.config, beams, from, &mut views[0]),
        );
    }
}
