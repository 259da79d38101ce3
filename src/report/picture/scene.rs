//! A frame as a backdrop, and where on it each cell of a view lies.

use image::GrayImage;
use image::imageops::{self, FilterType};

use super::canvas::Canvas;
use super::panel::{GRAY, PANEL, Panel, TALLEST, bounds, share};
use super::plan::Plan;
use crate::extract::echoes::Echoes;
use crate::extract::{AnyDevice, Error, Extractor, Points, Stage};
use crate::input::{Frame, Image};

/// A ping has more cells than there is room for dots, so it is marked in this many slices of time.
const SLICES: f32 = 64.0;

pub enum Scene {
    /// At the size that it is drawn.
    Photo(GrayImage),
    /// The levels run from 0 to 1.
    Envelope {
        levels: Vec<f32>,
        seconds: f64,
        /// Given if the points are separate echoes, which have their own scale of time.
        echoes: Option<Echoes>,
    },
    Plan(Plan),
}

impl Scene {
    /// With the frame's points.
    pub fn new(stage: &Stage, frame: &Frame) -> Result<(Self, Vec<Points>), Error> {
        let (mut extractor, config) = (Extractor::new(stage.clone()), stage.config());
        let views = extractor.extract(frame)?.to_vec();
        let scene = match frame {
            Frame::Image(image) => Self::Photo(fitted(image)),
            Frame::Scan(scan) => Self::Plan(Plan::of_scan(stage, scan, &views[0])),
            Frame::Cloud(cloud) => Self::Plan(Plan::of_cloud(stage, cloud)),
            Frame::Waveform(ping) => {
                let mut echoes = None;
                if let (config, AnyDevice::Echoes(device)) = stage.parts() {
                    extractor =
                        Extractor::new(Stage::new(config.clone(), AnyDevice::Sonar(device.sonar.clone()))?);
                    echoes = Some(device.clone());
                }
                let levels = &extractor.reduce(frame)?.values;
                let levels = &levels[..levels.len() / stage.channels()];
                let (low, high) = bounds(levels.iter().copied());
                let levels = levels.iter().map(|level| (level - low) / (high - low).max(1e-30)).collect();
                Self::Envelope { levels, seconds: config.duration.unwrap_or(ping.duration()), echoes }
            }
        };
        Ok((scene, views))
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Photo(_) => "the image",
            Self::Envelope { .. } => "the ping's envelope",
            Self::Plan(plan) if plan.is_cloud() => {
                "the cloud's steps in height from above, the robot facing up"
            }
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
            Self::Envelope { levels, seconds, .. } => {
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
            Self::Envelope { levels, echoes, .. } => {
                let time = echoes.as_ref().map_or(share(view, cell, 0), |it| it.time_of(view, cell));
                on_envelope(levels, ((time * SLICES).floor() + 0.5) / SLICES)
            }
            Self::Plan(plan) => plan.locate(view, cell),
        }
    }
}

fn on_envelope(levels: &[f32], time: f32) -> [f32; 2] {
    [time, 0.92 - 0.84 * levels.get((time * levels.len() as f32) as usize).unwrap_or(&0.0)]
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
