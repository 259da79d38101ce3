//! A camera: an image becomes points `(row, column, angle of the edge)`.

mod blobs;
pub(crate) mod cells;
pub(super) mod edges;
mod noise;
mod shifts;

pub use blobs::Blobs;
pub(crate) use edges::ANGLES;
pub(crate) use shifts::{BANDS, SHIFT_COUNT, band_costs, band_rows, shifts};

use super::device::{Device, Pipeline};
use super::error::check_range;
use super::resample::Resizer;
use super::{Alternatives, Config, Error, Points, Rule, Search, Signal, Tuning, Variation};
use crate::input::{Frame, Image, Sensor};
use crate::simd::vectorised;
use edges::MAX_SIZE;

const MIN_SIDE: usize = 16;

/// The size at which its frames are differentiated. A signal's `bytes` are a gray picture of this size or, in
/// colour, a red, a green and a blue one.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Camera {
    pub width: usize,
    pub height: usize,
    /// Whether it allows for noise and for a moved mount. It does not in a model of format 1.
    pub is_tolerant: bool,
}

impl Camera {
    /// Tiny frames are enlarged, so that each cell has pixels to count.
    pub(super) fn of(image: &Image) -> Self {
        let side = |pixels: usize, most: usize| (2 * pixels).clamp(MIN_SIDE, most);
        Self {
            width: side(image.width(), MAX_SIZE.0),
            height: side(image.height(), MAX_SIZE.1),
            is_tolerant: true,
        }
    }
}

fn channels(config: &Config) -> &'static [Option<u32>] {
    if config.colour { &[Some(1), Some(2), Some(3)] } else { &[None] }
}

impl Device for Camera {
    fn sensor(&self) -> Sensor {
        Sensor::Camera
    }

    fn check(&self, _: &Config) -> Result<(), Error> {
        check_range("width", Some(self.width as f64), MIN_SIDE as f64..=MAX_SIZE.0 as f64)?;
        check_range("height", Some(self.height as f64), MIN_SIDE as f64..=MAX_SIZE.1 as f64)
    }

    fn signal_difference(&self, old: &Config, new: &Config) -> Option<&'static str> {
        (old.colour != new.colour).then_some("colour")
    }

    /// No box spans two channels, so to the learner a view for each channel is the same as a fourth axis.
    fn views(&self, config: &Config) -> Vec<Points> {
        let of_channel =
            |&channel| edges::views(config).into_iter().map(move |view| view.in_channel(channel));
        channels(config).iter().flat_map(of_channel).collect()
    }

    fn accepts(&self, config: &Config, signal: &Signal) -> bool {
        signal.bytes.len() == self.width * self.height * channels(config).len()
    }

    fn is_noise(&self, signal: &Signal) -> bool {
        signal.bytes.chunks_exact(self.width * self.height).all(|plane| noise::is_noise(plane, self.width))
    }

    fn tuning(&self, config: &Config) -> Tuning {
        Tuning {
            search: Search::Shifts {
                is_tall: self.is_tolerant,
                cost: if self.is_tolerant { 0.003 } else { 0.005 },
            },
            shapes: vec![vec![0, 0, 0]],
            passes: 5,
            far_places: 96,
            alternatives: Some(Alternatives {
                details: [0.5, 2.0],
                shapes: vec![vec![0, 0, 0], vec![1, 2, 1]],
            }),
            ignores_warps: self.is_tolerant && config.rule == Rule::Tuned,
            varies_between_runs: true,
            ..Tuning::default()
        }
    }

    #[cfg(feature = "report")]
    fn likeness(&self, _: &Config, signal: &Signal) -> Option<Frame> {
        let first_plane = signal.bytes.get(..self.width * self.height)?.to_vec();
        Image::gray(self.width, self.height, first_plane).ok().map(Frame::Image)
    }

    fn pipeline(&self, config: &Config) -> Box<dyn Pipeline> {
        let (resizer, edges) = Default::default();
        Box::new(Steps { camera: *self, config: config.clone(), resizer, edges })
    }
}

#[derive(Debug)]
struct Steps {
    camera: Camera,
    config: Config,
    resizer: Resizer,
    edges: edges::Scratch,
}

impl Pipeline for Steps {
    fn reduce(&mut self, frame: &Frame, signal: &mut Signal) -> Result<(), Error> {
        let Frame::Image(image) = frame else {
            return Err(Error::Sensor { expected: Sensor::Camera, found: frame.sensor() });
        };
        let Camera { width, height, .. } = self.camera;
        let planes: &[_] = if self.config.colour { &image.channels() } else { &[image.pixels()] };
        signal.bytes.resize(width * height * planes.len(), 0);
        for (plane, small) in planes.iter().zip(signal.bytes.chunks_exact_mut(width * height)) {
            vectorised(
                #[inline(always)]
                || self.resizer.resize(plane, image.width(), small, width),
            );
        }
        Ok(())
    }

    fn points(&mut self, signal: &Signal, _: Variation, views: &mut [Points]) {
        let (Camera { width, height, is_tolerant }, each) =
            (self.camera, views.len() / channels(&self.config).len());
        for (plane, views) in signal.bytes.chunks_exact(width * height).zip(views.chunks_exact_mut(each)) {
            vectorised(
                #[inline(always)]
                || self.edges.points(&self.config, plane, width, is_tolerant, views),
            );
        }
    }
}
