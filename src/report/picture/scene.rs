//! A frame as a backdrop, and where on it each cell of a view lies.

use std::f32::consts::TAU;

use image::GrayImage;
use image::imageops::{self, FilterType};
use rustc_hash::FxHashMap;

use super::canvas::{Canvas, LETTER, Spot};
use super::{FAINT, GRAY, INK, PANEL, Panel};
use crate::extract::{Error, Extractor, Points, Stage, laser};
use crate::input::{Frame, Image, Scan};

const TALLEST: f32 = 480.0;

/// A ping has more cells than there is room for dots, so it is marked in this many slices of time.
const SLICES: f32 = 64.0;

pub enum Scene {
    /// At the size that it is drawn.
    Photo(GrayImage),
    /// The levels run from 0 to 1.
    Envelope {
        levels: Vec<f32>,
        seconds: f64,
    },
    Plan(Plan),
}

/// A scan from above, with the robot facing up the page. Positions are ahead of it and to its left.
pub struct Plan {
    /// Each returned beam's end, by its number.
    hits: Vec<Option<[f32; 2]>>,
    /// For each occupied cell, one of the beams that fell in it.
    beams: FxHashMap<usize, usize>,
    reach: f32,
    centre: [f32; 2],
    /// The length that the panel's height stands for.
    span: f32,
}

impl Scene {
    /// With the frame's points.
    pub fn new(stage: &Stage, frame: &Frame) -> Result<(Self, Vec<Points>), Error> {
        let (mut extractor, config) = (Extractor::new(stage.clone()), stage.config());
        let views = extractor.extract(frame)?.to_vec();
        let scene = match frame {
            Frame::Image(image) => Self::Photo(fitted(image)),
            Frame::Scan(scan) => Self::Plan(Plan::new(stage, scan, &views[0])),
            Frame::Waveform(ping) => {
                let levels = &extractor.reduce(frame)?.values;
                let (low, high) = bounds(levels.iter().copied());
                let levels = levels.iter().map(|level| (level - low) / (high - low).max(1e-30)).collect();
                Self::Envelope { levels, seconds: config.duration.unwrap_or(ping.duration()) }
            }
        };
        Ok((scene, views))
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Photo(_) => "the image",
            Self::Envelope { .. } => "the ping's envelope",
            Self::Plan(_) => "the scan from above, the robot facing up",
        }
    }

    pub fn size(&self) -> [f32; 2] {
        match self {
            Self::Photo(pixels) => [pixels.width() as f32, pixels.height() as f32],
            Self::Envelope { .. } => [PANEL, 220.0],
            Self::Plan(_) => [PANEL, TALLEST],
        }
    }

    pub fn draw(&self, canvas: &mut Canvas, panel: Panel) {
        match self {
            Self::Photo(pixels) => canvas.photo(panel.corner, pixels.clone()),
            Self::Envelope { levels, seconds } => {
                let at = |sample: usize| on_envelope(levels, (sample as f32 + 0.5) / levels.len() as f32);
                for sample in 1..levels.len() {
                    canvas.line(panel.at(at(sample - 1)), panel.at(at(sample)), 1.2, GRAY);
                }
                panel.label_ends(canvas, "0", &format!("{:.2} ms", seconds * 1e3));
            }
            Self::Plan(plan) => plan.draw(canvas, panel),
        }
    }

    /// As shares of the panel's width and height.
    pub fn locate(&self, view: &Points, cell: usize) -> [f32; 2] {
        match self {
            Self::Photo(_) => [share(view, cell, 1), share(view, cell, 0)],
            Self::Envelope { levels, .. } => {
                on_envelope(levels, ((share(view, cell, 0) * SLICES).floor() + 0.5) / SLICES)
            }
            Self::Plan(plan) => plan.shares(plan.locate(view, cell)),
        }
    }
}

impl Plan {
    fn new(stage: &Stage, scan: &Scan, view: &Points) -> Self {
        let reach = stage.config().reach.unwrap_or(1.0) as f32;
        let hit = |(beam, &range): (usize, &f32)| {
            let bearing = (scan.first_bearing() + scan.bearing_step() * beam as f64) as f32;
            (range < 1.5 * reach).then(|| [range * bearing.cos(), range * bearing.sin()])
        };
        let hits: Vec<_> = scan.ranges().iter().enumerate().map(hit).collect();
        let [(back, front), (right, left)] =
            [0, 1].map(|axis| bounds(hits.iter().flatten().map(|hit| hit[axis])));
        let span = 1.15 * (front - back).max((left - right) * TALLEST / PANEL).max(0.01 * reach);
        let mut struck = if view.is_cyclic() { laser::wall_cells(stage, scan, view) } else { Vec::new() };
        struck.sort_unstable();
        let beams = struck.chunk_by(|a, b| a.0 == b.0).map(|same| same[same.len() / 2]).collect();
        Self { hits, beams, reach, centre: [(back + front) / 2.0, (right + left) / 2.0], span }
    }

    fn shares(&self, [ahead, left]: [f32; 2]) -> [f32; 2] {
        [
            0.5 - (left - self.centre[1]) / self.span * TALLEST / PANEL,
            0.5 - (ahead - self.centre[0]) / self.span,
        ]
    }

    fn locate(&self, view: &Points, cell: usize) -> [f32; 2] {
        if view.is_cyclic() {
            let hit = self.beams.get(&cell).and_then(|&beam| self.hits[beam]);
            return hit.unwrap_or_else(|| laser::wall_middle(self.reach, view, cell));
        }
        // The literal rule keeps only a bearing, so the point goes as far out as the nearest beam did.
        let (sin, cos) = ((share(view, cell, 0) - 0.5) * TAU).sin_cos();
        let facing = |[x, y]: &[f32; 2]| (x * cos + y * sin) / x.hypot(*y).max(1e-30);
        let nearest = self.hits.iter().flatten().max_by(|a, b| facing(a).total_cmp(&facing(b)));
        let range = nearest.map_or(0.0, |[x, y]| x.hypot(*y));
        [range * cos, range * sin]
    }

    /// The middle of a cell of the tuned rule, as shares of the panel.
    pub fn wall(&self, view: &Points, cell: usize) -> [f32; 2] {
        self.shares(laser::wall_middle(self.reach, view, cell)).map(|share| share.clamp(0.025, 0.975))
    }

    fn draw(&self, canvas: &mut Canvas, panel: Panel) {
        let robot = panel.at(self.shares([0.0; 2]));
        let hits = || self.hits.iter().flatten().map(|&hit| panel.at(self.shares(hit)));
        hits().step_by(self.hits.len() / 360 + 1).for_each(|hit| canvas.line(robot, hit, 0.6, FAINT));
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

/// How far along an axis the middle of a cell is, from 0 to 1.
pub fn share(view: &Points, cell: usize, axis: usize) -> f32 {
    let (size, stride) = (view.sizes()[axis], view.sizes()[axis + 1..].iter().product::<usize>());
    ((cell / stride % size) as f32 + 0.5) / size as f32
}

fn on_envelope(levels: &[f32], time: f32) -> [f32; 2] {
    [time, 0.92 - 0.84 * levels.get((time * levels.len() as f32) as usize).unwrap_or(&0.0)]
}

/// The least and the greatest, with 0 between them.
fn bounds(values: impl Iterator<Item = f32>) -> (f32, f32) {
    values.fold((0.0, 0.0), |(low, high), value| (low.min(value), high.max(value)))
}

fn fitted(image: &Image) -> GrayImage {
    let (width, height) = (image.width(), image.height());
    let whole = GrayImage::from_fn(width as u32, height as u32, |x, y| {
        [image.pixels()[y as usize * width + x as usize]].into()
    });
    let scale = (PANEL / width as f32).min(TALLEST / height as f32);
    // A sliver is stretched, to leave room for its cells.
    let side = |pixels: usize| (pixels as f32 * scale).round().max(180.0) as u32;
    imageops::resize(&whole, side(width), side(height), FilterType::Triangle)
}
