//! Runs a stage on frame after frame, reusing its buffers.

use serde::{Deserialize, Serialize};

use super::resample::Resizer;
use super::scan::Beams;
use super::stage::Device;
use super::waveform::{Envelope, Window};
use super::{Error, Points, Stage, Viewpoint, image, scan, waveform};
use crate::input::Frame;
use crate::simd::vectorised;

/// A waveform this many times as long as a ping holds more than one.
const MOST_PING_LENGTHS: f64 = 1.9;

/// A frame at its working size: all that its points depend on, and what a model remembers of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Signal {
    /// Gray, or red, green and blue one after the other.
    Picture(Vec<u8>),
    Envelope(Vec<f32>),
    Ranges {
        first: f64,
        step: f64,
        ranges: Vec<f32>,
    },
}

/// Turns frames into points. Once it has seen a frame of a size, it allocates nothing for the next.
#[derive(Debug)]
pub struct Extractor {
    stage: Stage,
    signal: Signal,
    resizer: Resizer,
    envelope: Envelope,
    stages: Stages,
}

/// The steps from a signal to its points.
#[derive(Debug)]
struct Stages {
    image: image::Scratch,
    waveform: waveform::Scratch,
    scan: scan::Scratch,
    views: Vec<Points>,
}

impl Extractor {
    /// An extractor for one stage's settings.
    pub fn new(stage: Stage) -> Self {
        let signal = match stage.device {
            Device::Camera { width, height } => {
                Signal::Picture(vec![0; width * height * stage.config.planes()])
            }
            Device::Sonar { sample_rate, ping_length } => {
                Signal::Envelope(vec![0.0; stage.envelope_length(sample_rate, ping_length)])
            }
            Device::Laser { .. } => Signal::Ranges { first: 0.0, step: 0.0, ranges: Vec::new() },
        };
        let stages = Stages {
            image: image::Scratch::default(),
            waveform: waveform::Scratch::default(),
            scan: scan::Scratch::default(),
            views: stage.views(),
        };
        let envelope = Envelope::new(&stage.config);
        Self { stage, signal, resizer: Resizer::default(), envelope, stages }
    }

    /// Its settings.
    pub fn stage(&self) -> &Stage {
        &self.stage
    }

    /// The frame's points, one set for each view.
    ///
    /// # Errors
    /// If the frame is from another sensor, or is several pings long.
    pub fn extract(&mut self, frame: &Frame) -> Result<&[Points], Error> {
        self.reduce(frame)?;
        Ok(self.stages.points(&self.stage, &self.signal, Viewpoint::default()))
    }

    /// The points that it gave last.
    pub(crate) fn views(&self) -> &[Points] {
        &self.stages.views
    }

    pub(crate) fn reduce(&mut self, frame: &Frame) -> Result<&Signal, Error> {
        match (frame, self.stage.device, &mut self.signal) {
            (Frame::Image(image), Device::Camera { width, height }, Signal::Picture(pixels)) => {
                let planes: &[_] =
                    if self.stage.config.colour { &image.channels() } else { &[image.pixels()] };
                for (plane, small) in planes.iter().zip(pixels.chunks_exact_mut(width * height)) {
                    vectorised(
                        #[inline(always)]
                        || self.resizer.resize(plane, image.width(), small, width),
                    );
                }
            }
            (Frame::Waveform(ping), Device::Sonar { sample_rate, ping_length }, Signal::Envelope(levels)) => {
                let duration = self.stage.config.duration.unwrap_or(ping_length);
                let expected = duration.max(ping_length);
                if ping.duration() > MOST_PING_LENGTHS * expected {
                    return Err(Error::TooLong { expected, found: ping.duration() });
                }
                self.envelope.trace(ping, Window { duration, sample_rate }, levels);
            }
            (Frame::Scan(scan), Device::Laser { .. }, Signal::Ranges { first, step, ranges }) => {
                (*first, *step) = (scan.first_bearing(), scan.bearing_step());
                scan.ranges().clone_into(ranges);
            }
            _ => return Err(Error::Sensor { expected: self.stage.sensor(), found: frame.sensor() }),
        }
        Ok(&self.signal)
    }

    /// Whether a signal read from a file is one that [`reduce`](Self::reduce) could have made.
    pub(crate) fn accepts(&self, signal: &Signal) -> bool {
        match (signal, &self.signal) {
            (Signal::Picture(pixels), Signal::Picture(own)) => pixels.len() == own.len(),
            (Signal::Envelope(levels), Signal::Envelope(own)) => {
                levels.len() == own.len() && levels.iter().all(|level| level.is_finite())
            }
            (Signal::Ranges { first, step, ranges }, Signal::Ranges { .. }) => {
                *step > 0.0 && crate::input::Scan::new(*first, *step, ranges.clone()).is_ok()
            }
            _ => false,
        }
    }

    /// The points of a signal that it [`accepts`](Self::accepts). Only a scan can be seen from another viewpoint.
    pub(crate) fn points(&mut self, signal: &Signal, from: Viewpoint) -> &[Points] {
        self.stages.points(&self.stage, signal, from)
    }
}

impl Stages {
    fn points(&mut self, stage: &Stage, signal: &Signal, from: Viewpoint) -> &[Points] {
        let Self { image, waveform, scan, views } = self;
        let config = &stage.config;
        vectorised(
            #[inline(always)]
            || match (signal, stage.device) {
                (Signal::Picture(pixels), Device::Camera { width, height }) => {
                    let each = views.len() / config.planes();
                    for (plane, views) in
                        pixels.chunks_exact(width * height).zip(views.chunks_exact_mut(each))
                    {
                        image.points(config, plane, width, views);
                    }
                }
                (Signal::Envelope(levels), _) => waveform.points(config, levels, views),
                (&Signal::Ranges { first, step, ref ranges }, Device::Laser { reach, .. }) => {
                    let reach = config.reach.unwrap_or(reach) as f32;
                    scan.points(config, reach, Beams { first, step, ranges }, from, &mut views[0]);
                }
                _ => {}
            },
        );
        views
    }
}
