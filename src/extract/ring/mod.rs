//! A ring of range finders. They are too few to show a wall's direction, so a point is three ranges taken together.

use std::f64::consts::PI;

use super::device::{Device, Pipeline};
use super::error::check_range;
use super::laser::{Laser, SPARSE_STEP};
use super::points::spread;
use super::{Config, Error, Points, Signal, Tuning, Variation, quantile};
use crate::input::{Frame, Sensor, wrapped};

/// The fewest and the most range finders. More are taken as a laser's beams.
const COUNTS: (usize, usize) = (2, 24);
/// A range finder is taken to cover the angle to its neighbour, up to this.
const WIDEST_CONE: f64 = 30_f64.to_radians();
/// The cells of each axis of range, and the standard deviation with which a range is spread over them.
const CELLS: usize = 10;
const WIDTH: f32 = 0.6;
/// Lighter points are left out, which saves most of the work.
const LEAST_WEIGHT: f32 = 0.03;

/// A signal's `values` are the range finders' ranges, with infinity for no return.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Ring {
    /// Of the range finders, anticlockwise.
    pub bearings: Vec<f64>,
    /// The angle within which each reports the nearest thing.
    pub cone: f64,
    /// The ranges that the grid covers, on a logarithmic scale.
    pub nearest: f32,
    pub reach: f32,
}

impl Ring {
    /// `None` unless the scans have only a few beams that ever return, far apart.
    pub(super) fn of(laser: &Laser, scans: &[&Signal]) -> Option<Self> {
        let first = scans.first().filter(|scan| scan.step > SPARSE_STEP)?;
        let is_wall = |range: &f32| laser.limits.is_some_and(|limits| limits.contain(*range));
        let returns = |beam: &usize| scans.iter().filter_map(|scan| scan.values.get(*beam)).any(is_wall);
        let bearings: Vec<f64> = (0..first.values.len())
            .filter(returns)
            .map(|beam| first.start + first.step * beam as f64)
            .collect();
        let cone = bearings.array_windows().map(|[a, b]| b - a).fold(WIDEST_CONE, f64::min);
        let ranges = || scans.iter().flat_map(|scan| scan.values.iter().copied()).filter(is_wall);
        let (nearest, reach) = (0.8 * quantile(ranges(), 0.01)?, quantile(ranges(), 0.99)?);
        (COUNTS.0..=COUNTS.1).contains(&bearings.len()).then_some(Self { bearings, cone, nearest, reach })
    }

    /// The range in the middle of a cell of a range axis.
    #[cfg(feature = "report")]
    pub(crate) fn range_of(&self, config: &Config, cell: usize, cells: usize) -> f32 {
        self.nearest * (self.log_span(config) * cell as f32 / (cells - 1) as f32).exp()
    }

    fn log_span(&self, config: &Config) -> f32 {
        (config.reach.map_or(self.reach, |reach| reach as f32) / self.nearest).ln().max(0.1)
    }

    /// What each range finder would report, given the beams of any scan.
    fn gather(&self, first: f64, step: f64, ranges: &[f32], out: &mut Vec<f32>) {
        out.clear();
        out.extend(self.bearings.iter().map(|bearing| {
            let off = |beam: usize| wrapped(first + step * beam as f64 - bearing).abs();
            let within = (0..ranges.len()).filter(|&beam| off(beam) < self.cone.max(step) / 2.0);
            within.map(|beam| ranges[beam]).fold(f32::INFINITY, f32::min)
        }));
    }
}

impl Device for Ring {
    fn sensor(&self) -> Sensor {
        Sensor::Laser
    }

    fn check(&self, config: &Config) -> Result<(), Error> {
        config.refuse_plain_derivative("a model of a few range finders")?;
        check_range("bearings", Some(self.bearings.len() as f64), COUNTS.0 as f64..=COUNTS.1 as f64)?;
        self.bearings.iter().try_for_each(|&bearing| check_range("bearings", Some(bearing), -1e3..=1e3))?;
        check_range("cone", Some(self.cone), 1e-3..=PI)?;
        check_range("nearest", Some(self.nearest.into()), 1e-9..=self.reach.into())?;
        check_range("reach", Some(self.reach.into()), 1e-6..=1e9)?;
        check_range("reach", config.reach, 1e-6..=1e9)
    }

    fn complete(&self, config: &mut Config) {
        config.reach.get_or_insert(self.reach.into());
    }

    fn convert(&self, signal: &mut Signal) {
        let scan = std::mem::take(signal);
        self.gather(scan.start, scan.step, &scan.values, &mut signal.values);
    }

    fn views(&self, config: &Config) -> Vec<Points> {
        let cells = config.cells(CELLS);
        let sizes = vec![self.bearings.len(), cells, cells, cells];
        vec![Points::new(&["finder", "range", "second", "third"], sizes, false)]
    }

    fn accepts(&self, _: &Config, signal: &Signal) -> bool {
        signal.values.len() == self.bearings.len() && signal.values.iter().all(|&range| range >= 0.0)
    }

    fn tuning(&self, _: &Config) -> Tuning {
        Tuning {
            shapes: vec![vec![0; 4]],
            passes: 5,
            centres: false,
            is_sparse: true,
            sharpness: 1.7,
            copies: 2,
            ..Tuning::default()
        }
    }

    #[cfg(feature = "report")]
    fn likeness(&self, _: &Config, signal: &Signal) -> Option<Frame> {
        let hit =
            |(bearing, range): (&f64, &f32)| [bearing.cos(), bearing.sin(), 0.0].map(|it| it as f32 * range);
        crate::input::Cloud::new(self.bearings.iter().zip(&signal.values).map(hit).collect())
            .ok()
            .map(Frame::Cloud)
    }

    fn pipeline(&self, config: &Config) -> Box<dyn Pipeline> {
        Box::new(Steps { ring: self.clone(), log_span: self.log_span(config) })
    }
}

#[derive(Debug)]
struct Steps {
    ring: Ring,
    log_span: f32,
}

impl Pipeline for Steps {
    fn reduce(&mut self, frame: &Frame, signal: &mut Signal) -> Result<(), Error> {
        let Frame::Scan(scan) = frame else {
            return Err(Error::Sensor { expected: Sensor::Laser, found: frame.sensor() });
        };
        self.ring.gather(scan.first_bearing(), scan.bearing_step(), scan.ranges(), &mut signal.values);
        Ok(())
    }

    fn points(&mut self, signal: &Signal, _: Variation, views: &mut [Points]) {
        let (ranges, view) = (&signal.values, &mut views[0]);
        let cells = view.sizes()[1];
        let along = |finder: usize| {
            spread((ranges[finder % ranges.len()] / self.ring.nearest).ln() / self.log_span, cells, WIDTH)
        };
        view.weights.fill(0.0);
        for finder in (0..ranges.len()).filter(|_| ranges.iter().any(|range| range.is_finite())) {
            // One neighbour on the same wall, and one that is likely to be on another.
            let [first, second, third] = [0, 1, 3].map(|on| along(finder + on));
            for ((a, of_a), (b, of_b)) in first.flat_map(|a| second.clone().map(move |b| (a, b))) {
                for (c, of_c) in third.clone().filter(|it| of_a * of_b * it.1 > LEAST_WEIGHT) {
                    view.weights[((finder * cells + a) * cells + b) * cells + c] = of_a * of_b * of_c;
                }
            }
        }
        view.normalise();
    }
}
