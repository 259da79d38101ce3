//! A lidar or an imaging sonar: a cloud becomes points `(range, kind, bearing)` wherever its height steps.
//!
//! Each step gives three kinds of point: its wall's angle to the line of sight, its top and its height. None of them
//! changes when the robot turns on the spot, so a turn only rotates the points along the last axis.

mod columns;

pub(crate) use columns::Column;
use columns::{Columns, MOST_COLUMNS};
use fastrand::Rng;
use rustfft::num_complex::Complex32;

use super::device::{Device, Pipeline, Ranging};
use super::error::check_range;
use super::laser::DIRECTIONS;
use super::{Config, Error, Points, Search, Signal, Tuning, Variation, quantile, quantise};
use crate::input::{Cloud, Frame, Sensor};

const RANGES: usize = 32;
/// The cells of each kind of point.
const LEVELS: usize = 4;
/// The bounds between the levels of a top and of a step, as shares of the reach.
const TOPS: [f32; LEVELS - 1] = [0.0125, 0.05, 0.11];
const STEPS: [f32; LEVELS - 1] = [0.03, 0.06, 0.11];

/// The reach is this many times the range that takes in 95% of the columns.
const REACH: f32 = 1.5;
/// The reach of a lidar that has not yet seen anything.
const DEFAULT_REACH: f64 = 50.0;
/// For locating: the cells within reach, and those across a column.
const WALL_CELLS: f64 = 150.0;
const COLUMN_CELLS: f64 = 2.0;
/// The most training clouds looked at.
const SAMPLED_CLOUDS: usize = 200;

/// In a disturbed copy, the most directions that are hidden and the greatest share of columns that are lost.
const MOST_HIDDEN: usize = 4;
const MOST_DROPOUTS: f32 = 0.5;

/// A signal's `values` are those of its [`Column`]s.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Lidar {
    /// The farthest range that the grid covers.
    pub reach: f64,
    pub full_circle: bool,
}

impl Lidar {
    pub(super) fn of(cloud: &Cloud) -> Self {
        let (mut lidar, mut signal) = (Self { reach: DEFAULT_REACH, full_circle: false }, Signal::default());
        Columns::default().find(cloud.points(), &mut signal.values);
        lidar.adapt(&[&signal]);
        lidar
    }
}

impl Device for Lidar {
    fn sensor(&self) -> Sensor {
        Sensor::Lidar
    }

    fn check(&self, config: &Config) -> Result<(), Error> {
        config.refuse_plain_derivative("clouds")?;
        check_range("reach", Some(self.reach), 1e-6..=1e9)?;
        check_range("reach", config.reach, 1e-6..=1e9)
    }

    fn complete(&self, config: &mut Config) {
        config.reach.get_or_insert(self.reach);
    }

    fn adapt(&mut self, signals: &[&Signal]) {
        let sample = signals.iter().step_by(signals.len() / SAMPLED_CLOUDS + 1);
        let columns = sample.flat_map(|signal| Column::all(&signal.values));
        if let Some(far) = quantile(columns.clone().map(|column| column.at.norm()), 0.95) {
            self.reach = f64::from(REACH * far).clamp(1e-6, 1e9);
        }
        let mut counts = [0; DIRECTIONS];
        columns.for_each(|column| counts[direction(column.at)] += 1);
        // A mast or a load may hide a few directions.
        let total: usize = counts.iter().sum();
        self.full_circle = counts.iter().filter(|&&count| 200 * count <= total).count() <= DIRECTIONS / 6;
    }

    fn views(&self, config: &Config) -> Vec<Points> {
        vec![Points::new(
            &["range", "kind", "bearing"],
            vec![config.cells(RANGES), 3 * LEVELS, DIRECTIONS],
            true,
        )]
    }

    fn accepts(&self, _: &Config, Signal { values, .. }: &Signal) -> bool {
        values.len().is_multiple_of(Column::VALUES)
            && values.len() <= MOST_COLUMNS * Column::VALUES
            && values.iter().all(|value| value.abs() < 1e12)
    }

    fn tuning(&self, _: &Config) -> Tuning {
        Tuning {
            search: Search::Headings,
            shapes: vec![vec![1, 0, 0]],
            margin: 0.15,
            disturbed_share: 0.5,
            sees_all_round: self.full_circle,
            ..Tuning::default()
        }
    }

    fn ranging(&self, config: &Config) -> Option<Ranging> {
        Some(Ranging { reach: config.reach.unwrap_or(self.reach), cells: WALL_CELLS, grain: COLUMN_CELLS })
    }

    fn hits(&self, signal: &Signal) -> Vec<Complex32> {
        Column::all(&signal.values).map(|column| column.at).collect()
    }

    #[cfg(feature = "report")]
    fn likeness(&self, _: &Config, signal: &Signal) -> Option<Frame> {
        Cloud::new(self.hits(signal).iter().map(|hit| [hit.re, hit.im, 0.0]).collect()).ok().map(Frame::Cloud)
    }

    fn pipeline(&self, config: &Config) -> Box<dyn Pipeline> {
        Box::new(Steps { reach: config.reach.unwrap_or(self.reach) as f32, columns: Columns::default() })
    }
}

#[derive(Debug)]
struct Steps {
    reach: f32,
    columns: Columns,
}

impl Pipeline for Steps {
    fn reduce(&mut self, frame: &Frame, signal: &mut Signal) -> Result<(), Error> {
        let Frame::Cloud(cloud) = frame else {
            return Err(Error::Sensor { expected: Sensor::Lidar, found: frame.sensor() });
        };
        self.columns.find(cloud.points(), &mut signal.values);
        Ok(())
    }

    fn points(&mut self, signal: &Signal, from: Variation, views: &mut [Points]) {
        let (view, origin) = (&mut views[0], Complex32::new(from.ahead as f32, from.left as f32));
        let (ranges, back) = (view.sizes()[0], Complex32::cis(-from.turn as f32));
        let level = |bounds: [f32; LEVELS - 1], length: f32| {
            bounds.iter().filter(|&&bound| length > bound * self.reach).count()
        };
        let mut is_seen = visibility(from.disturbance);
        view.weights.fill(0.0);
        for Column { at, top, step, wall } in Column::all(&signal.values).filter(|column| is_seen(column.at))
        {
            let ray = at - origin;
            let range = (ray.norm_sqr().sqrt() / self.reach * ranges as f32) as usize;
            if range < ranges {
                let slant = wall * (ray * ray).conj();
                let angle =
                    quantise::nearest(quantise::turns(slant.re, slant.im) * LEVELS as f32) as usize % LEVELS;
                let kinds = [angle, LEVELS + level(TOPS, top), 2 * LEVELS + level(STEPS, step)];
                let bearing = direction(ray * back);
                for (kind, weight) in kinds.into_iter().zip([wall.norm_sqr().sqrt(), 1.0, 1.0]) {
                    view.weights[(range * 3 * LEVELS + kind) * DIRECTIONS + bearing] += weight;
                }
            }
        }
        view.merge();
    }
}

/// How far ahead and to the left each step in a cloud's height is.
#[cfg(feature = "report")]
pub(crate) fn columns(cloud: &Cloud) -> Vec<[f32; 2]> {
    let mut values = Vec::new();
    Columns::default().find(cloud.points(), &mut values);
    Column::all(&values).map(|column| [column.at.re, column.at.im]).collect()
}

fn direction(ray: Complex32) -> usize {
    quantise::nearest(quantise::turns(ray.re, ray.im) * DIRECTIONS as f32) as usize % DIRECTIONS
}

/// Whether a column is seen. In a disturbed copy something hides a few directions, and some columns give no return.
fn visibility(disturbance: Option<u64>) -> impl FnMut(Complex32) -> bool {
    let mut drawn = disturbance
        .map(Rng::with_seed)
        .map(|mut rng| (rng.usize(..DIRECTIONS), rng.usize(..=MOST_HIDDEN), MOST_DROPOUTS * rng.f32(), rng));
    move |at| {
        drawn.as_mut().is_none_or(|(first, hidden, dropouts, rng)| {
            (direction(at) + *first) % DIRECTIONS >= *hidden && rng.f32() >= *dropouts
        })
    }
}
