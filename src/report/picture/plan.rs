//! A scan or a cloud from above, with the robot facing up the page. Positions are ahead of it and to its left.

use std::f32::consts::TAU;

use rustc_hash::FxHashMap;

use super::canvas::{Canvas, LETTER, Spot};
use super::panel::{FAINT, GRAY, INK, PANEL, Panel, TALLEST, bounds, share};
use crate::extract::ring::Ring;
use crate::extract::{AnyDevice, Config, Points, Stage, laser, lidar};
use crate::input::{Cloud, Scan};

pub struct Plan {
    /// Each returned beam's end, by its number, or each step in a cloud's height.
    hits: Vec<Option<[f32; 2]>>,
    cells: Cells,
    reach: f32,
    centre: [f32; 2],
    /// The length that the panel's height stands for.
    span: f32,
}

/// What a view's cells stand for.
enum Cells {
    /// With, for each occupied cell, one of the beams that fell in it.
    Walls(FxHashMap<usize, usize>),
    Bearings,
    Finders(Ring, Box<Config>),
    Steps,
}

impl Plan {
    pub fn of_scan(stage: &Stage, scan: &Scan, view: &Points) -> Self {
        let hit = |(beam, &range): (usize, &f32)| {
            polar(range, (scan.first_bearing() + scan.bearing_step() * beam as f64) as f32)
        };
        let cells = match stage.parts() {
            (config, AnyDevice::Ring(ring)) => Cells::Finders(ring.clone(), Box::new(config.clone())),
            (config, AnyDevice::Laser(laser)) if view.is_cyclic() => {
                let mut struck = laser.wall_cells(config, scan, view);
                struck.sort_unstable();
                Cells::Walls(struck.chunk_by(|a, b| a.0 == b.0).map(|same| same[same.len() / 2]).collect())
            }
            _ => Cells::Bearings,
        };
        Self::new(stage, scan.ranges().iter().enumerate().map(hit), cells)
    }

    pub fn of_cloud(stage: &Stage, cloud: &Cloud) -> Self {
        Self::new(stage, lidar::columns(cloud).into_iter(), Cells::Steps)
    }

    fn new(stage: &Stage, hits: impl Iterator<Item = [f32; 2]>, cells: Cells) -> Self {
        let reach = stage.config().reach.unwrap_or(1.0) as f32;
        let hits: Vec<_> = hits.map(|[x, y]| (x.hypot(y) < 1.5 * reach).then_some([x, y])).collect();
        let [(back, front), (right, left)] =
            [0, 1].map(|axis| bounds(hits.iter().flatten().map(|hit| hit[axis])));
        let span = 1.15 * (front - back).max((left - right) * TALLEST / PANEL).max(0.01 * reach);
        Self { hits, cells, reach, centre: [(back + front) / 2.0, (right + left) / 2.0], span }
    }

    pub fn is_cloud(&self) -> bool {
        matches!(self.cells, Cells::Steps)
    }

    fn shares(&self, [ahead, left]: [f32; 2]) -> [f32; 2] {
        [
            0.5 - (left - self.centre[1]) / self.span * TALLEST / PANEL,
            0.5 - (ahead - self.centre[0]) / self.span,
        ]
    }

    /// As shares of the panel.
    pub fn locate(&self, view: &Points, cell: usize) -> [f32; 2] {
        let sizes = view.sizes();
        self.shares(match &self.cells {
            Cells::Walls(beams) => {
                let hit = beams.get(&cell).and_then(|&beam| self.hits[beam]);
                hit.unwrap_or_else(|| laser::wall_middle(self.reach, view, cell))
            }
            // The literal rule keeps only a bearing, so the point goes as far out as the nearest beam did.
            Cells::Bearings => {
                let bearing = (share(view, cell, 0) - 0.5) * TAU;
                let [cos, sin] = polar(1.0, bearing);
                let facing = |[x, y]: &[f32; 2]| (x * cos + y * sin) / x.hypot(*y).max(1e-30);
                let nearest = self.hits.iter().flatten().max_by(|a, b| facing(a).total_cmp(&facing(b)));
                polar(nearest.map_or(0.0, |[x, y]| x.hypot(*y)), bearing)
            }
            Cells::Finders(ring, config) => {
                let place = cell / (sizes[2] * sizes[3]);
                polar(
                    ring.range_of(config, place % sizes[1], sizes[1]),
                    ring.bearings[place / sizes[1]] as f32,
                )
            }
            Cells::Steps => {
                polar(self.reach * share(view, cell, 0), TAU * (cell % sizes[2]) as f32 / sizes[2] as f32)
            }
        })
    }

    /// The middle of a cell of a scan's walls, as shares of the panel.
    pub fn wall(&self, view: &Points, cell: usize) -> [f32; 2] {
        self.shares(laser::wall_middle(self.reach, view, cell)).map(|share| share.clamp(0.025, 0.975))
    }

    pub(super) fn draw(&self, canvas: &mut Canvas, panel: Panel) {
        let robot = panel.at(self.shares([0.0; 2]));
        let hits = || self.hits.iter().flatten().map(|&hit| panel.at(self.shares(hit)));
        if !self.is_cloud() {
            hits().step_by(self.hits.len() / 360 + 1).for_each(|hit| canvas.line(robot, hit, 0.6, FAINT));
        }
        hits().for_each(|hit| canvas.dot(hit, 3.0, GRAY));
        for side in [-6.0, 6.0] {
            canvas.line([robot[0], robot[1] - 8.0], [robot[0] + side, robot[1] + 6.0], 2.5, INK);
        }
        let power = (self.span / 2.0).log10().floor();
        let [x, y]: Spot = panel.at([0.0, 1.0]);
        let length = 10_f32.powf(power) / self.span * TALLEST;
        canvas.line([x, y + 12.0], [x + length, y + 12.0], 2.0, INK);
        canvas
            .text([x + length + LETTER, y + 4.0], &format!("{:.*} m", (-power) as usize, 10_f32.powf(power)));
    }
}

fn polar(range: f32, bearing: f32) -> [f32; 2] {
    [range * bearing.cos(), range * bearing.sin()]
}
