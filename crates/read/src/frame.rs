//! One reading of a sensor, checked once so that later stages can trust it.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The most pixels in an image, and points in a cloud.
const MAX_PIXELS: usize = 1 << 27;
const MAX_POINTS: usize = 1 << 23;

/// The kind of device that took a frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sensor {
    /// Takes [`Image`]s.
    Camera,
    /// Takes [`Waveform`]s.
    Sonar,
    /// Takes [`Scan`]s.
    Laser,
    /// Takes [`Cloud`]s. An imaging sonar's detections count as a lidar's.
    Lidar,
}

impl fmt::Display for Sensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Camera => "camera",
            Self::Sonar => "sonar",
            Self::Laser => "laser",
            Self::Lidar => "lidar",
        })
    }
}

/// One reading of a sensor.
#[derive(Debug, Clone, PartialEq)]
pub enum Frame {
    /// A camera frame.
    Image(Image),
    /// One sonar ping.
    Waveform(Waveform),
    /// One sweep of a range finder.
    Scan(Scan),
    /// One point cloud.
    Cloud(Cloud),
}

impl Frame {
    /// The kind of device that took it.
    pub fn sensor(&self) -> Sensor {
        match self {
            Self::Image(_) => Sensor::Camera,
            Self::Waveform(_) => Sensor::Sonar,
            Self::Scan(_) => Sensor::Laser,
            Self::Cloud(_) => Sensor::Lidar,
        }
    }
}

/// Why some numbers do not make a frame.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct FrameError(pub(crate) String);

/// Returns a [`FrameError`] with this formatted text unless a condition holds.
macro_rules! require {
    ($holds:expr, $($text:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err(FrameError(format!($($text)+)));
        }
    };
}

/// The shares of red, green and blue in gray. They are JPEG's, so that formats agree.
pub(crate) const LUMA: [f32; 3] = [0.299, 0.587, 0.114];

/// An upright 8-bit picture, in gray and perhaps also in colour.
#[derive(Clone, PartialEq, Eq)]
pub struct Image {
    width: usize,
    height: usize,
    /// The gray picture, followed by the red, green and blue ones if it has them.
    planes: Vec<u8>,
}

impl Image {
    /// Takes pixels row by row from the top left, with no padding.
    pub fn gray(width: usize, height: usize, pixels: Vec<u8>) -> Result<Self, FrameError> {
        Self::check_size(width, height)?;
        let (wanted, found) = (width * height, pixels.len());
        require!(found == wanted, "a {width} x {height} gray image has {wanted} bytes, not {found}");
        Ok(Self { width, height, planes: pixels })
    }

    /// Takes each pixel's red, green and blue, row by row from the top left, with no padding.
    pub fn rgb(width: usize, height: usize, samples: &[u8]) -> Result<Self, FrameError> {
        Self::check_size(width, height)?;
        let (wanted, found) = (3 * width * height, samples.len());
        require!(found == wanted, "a {width} x {height} RGB image has {wanted} bytes, not {found}");
        let (pixels, mut planes) = (samples.as_chunks::<3>().0, Vec::with_capacity(4 * width * height));
        let luma = |[r, g, b]: [f32; 3]| (LUMA[0] * r + LUMA[1] * g + LUMA[2] * b + 0.5) as u8;
        planes.extend(pixels.iter().map(|pixel| luma(pixel.map(f32::from))));
        for channel in 0..3 {
            planes.extend(pixels.iter().map(|pixel| pixel[channel]));
        }
        Ok(Self { width, height, planes })
    }

    pub(crate) fn from_planes(width: usize, height: usize, planes: Vec<u8>) -> Result<Self, FrameError> {
        Self::check_size(width, height)?;
        let (pixels, found) = (width * height, planes.len());
        require!(
            found == pixels || found == 4 * pixels,
            "{found} bytes do not make a {width} x {height} image"
        );
        Ok(Self { width, height, planes })
    }

    pub(crate) fn planes(&self) -> impl Iterator<Item = &[u8]> {
        self.planes.chunks_exact(self.width * self.height)
    }

    #[doc(hidden)]
    pub fn check_size(width: usize, height: usize) -> Result<(), FrameError> {
        let fits = (1..=MAX_PIXELS).contains(&width.saturating_mul(height));
        require!(fits, "the image is {width} x {height}; it must have 1 to {MAX_PIXELS} pixels");
        Ok(())
    }

    /// Pixels in a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Rows.
    pub fn height(&self) -> usize {
        self.height
    }

    /// In gray, row by row from the top left.
    pub fn pixels(&self) -> &[u8] {
        &self.planes[..self.width * self.height]
    }

    /// Red, green and blue, each laid out as [`pixels`](Self::pixels) are. A gray image's are all equal.
    pub fn channels(&self) -> [&[u8]; 3] {
        [1, 2, 3].map(|plane| self.planes().nth(plane).unwrap_or(self.pixels()))
    }

    /// Gives the gray pixels' buffer back, to fill with the next frame.
    pub fn into_pixels(mut self) -> Vec<u8> {
        self.planes.truncate(self.width * self.height);
        self.planes
    }
}

impl fmt::Debug for Image {
    /// Leaves out the pixels, which may be millions.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image {{ width: {}, height: {}, .. }}", self.width, self.height)
    }
}

/// The samples of one ping, starting when it was sent, from one or more receivers.
#[derive(Debug, Clone, PartialEq)]
pub struct Waveform {
    sample_rate: f64,
    /// The samples in each channel.
    length: usize,
    /// One channel after another.
    samples: Vec<f32>,
}

impl Waveform {
    /// The most samples in a ping.
    pub(crate) const MAX_SAMPLES: usize = 1 << 24;
    /// The most channels in a ping.
    #[doc(hidden)]
    pub const MAX_CHANNELS: usize = 16;

    /// Takes samples on any scale, at `sample_rate` a second.
    pub fn new(sample_rate: f64, samples: Vec<f32>) -> Result<Self, FrameError> {
        let (is_rate, length, most) =
            ((1e-3..=1e12).contains(&sample_rate), samples.len(), Self::MAX_SAMPLES);
        require!(is_rate, "the sample rate is {sample_rate}; it must be from 0.001 to 1e12 a second");
        require!((1..=most).contains(&length), "the ping has {length} samples; it must have 1 to {most}");
        match samples.iter().position(|sample| !sample.is_finite()) {
            Some(at) => Err(FrameError(format!("sample {at} is {}; samples must be finite", samples[at]))),
            None => Ok(Self { sample_rate, length, samples }),
        }
    }

    /// Takes 1 to 16 channels of one length, each as for [`new`](Self::new), on a common scale.
    pub fn with_channels(sample_rate: f64, channels: Vec<Vec<f32>>) -> Result<Self, FrameError> {
        let (count, most) = (channels.len(), Self::MAX_CHANNELS);
        require!((1..=most).contains(&count), "the ping has {count} channels; it must have 1 to {most}");
        let mut channels = channels.into_iter();
        let mut ping = Self::new(sample_rate, channels.next().unwrap_or_default())?;
        for samples in channels {
            let (first, other) = (ping.length, samples.len());
            require!(first == other, "the channels have {first} and {other} samples; make them equal");
            ping.samples.extend(Self::new(sample_rate, samples)?.samples);
        }
        Ok(ping)
    }

    /// Samples a second.
    pub fn sample_rate(&self) -> f64 {
        self.sample_rate
    }

    /// Those of the first channel. All finite.
    pub fn samples(&self) -> &[f32] {
        &self.samples[..self.length]
    }

    /// The samples of each channel.
    pub fn channels(&self) -> impl ExactSizeIterator<Item = &[f32]> {
        self.samples.chunks_exact(self.length)
    }

    /// Gives the first channel's buffer back, to fill with the next ping.
    pub fn into_samples(mut self) -> Vec<f32> {
        self.samples.truncate(self.length);
        self.samples
    }

    /// The length in seconds.
    pub fn duration(&self) -> f64 {
        self.length as f64 / self.sample_rate
    }
}

/// Ranges at evenly spaced bearings in a plane.
#[derive(Debug, Clone, PartialEq)]
pub struct Scan {
    first_bearing: f64,
    bearing_step: f64,
    ranges: Vec<f32>,
}

impl Scan {
    /// The most beams in a scan.
    #[doc(hidden)]
    pub const MAX_BEAMS: usize = 1 << 16;

    /// Bearings are radians anticlockwise from straight ahead, and a negative step sweeps clockwise.
    /// A range that is not a positive finite number means that the beam had no return.
    pub fn new(first_bearing: f64, bearing_step: f64, mut ranges: Vec<f32>) -> Result<Self, FrameError> {
        let (count, most) = (ranges.len(), Self::MAX_BEAMS);
        require!((2..=most).contains(&count), "a scan must have 2 to {most} beams, not {count}");
        let sweep = bearing_step * (ranges.len() - 1) as f64;
        let is_radians = first_bearing.abs() < 13.0 && (1e-6..6.6).contains(&sweep.abs());
        require!(
            is_radians,
            "the scan sweeps {sweep} from {first_bearing}; give radians, for at most one turn"
        );
        for range in ranges.iter_mut().filter(|range| !(range.is_finite() && **range > 0.0)) {
            *range = f32::INFINITY;
        }
        if bearing_step < 0.0 {
            ranges.reverse();
        }
        Ok(Self { first_bearing: first_bearing + sweep.min(0.0), bearing_step: bearing_step.abs(), ranges })
    }

    /// The bearing of the first of [`ranges`](Self::ranges), in radians.
    pub fn first_bearing(&self) -> f64 {
        self.first_bearing
    }

    /// Radians from one beam to the next; always positive.
    pub fn bearing_step(&self) -> f64 {
        self.bearing_step
    }

    /// Anticlockwise, with infinity for a beam that had no return.
    pub fn ranges(&self) -> &[f32] {
        &self.ranges
    }

    /// Gives the ranges' buffer back, to fill with the next scan.
    pub fn into_ranges(self) -> Vec<f32> {
        self.ranges
    }

    /// Whether the beams go all the way round.
    #[doc(hidden)]
    pub fn is_full_circle(&self) -> bool {
        self.bearing_step * self.ranges.len() as f64 > 0.97 * std::f64::consts::TAU
    }
}

/// Points around a lidar, a depth camera or an imaging sonar.
#[derive(Clone, PartialEq)]
pub struct Cloud {
    points: Vec<[f32; 3]>,
}

impl Cloud {
    /// Takes points measured from the sensor, with `x` ahead, `y` to the left and `z` up. A flat sensor gives 0 for `z`.
    /// A point that is not finite, or is at the sensor itself, means that there was no return, and is dropped.
    pub fn new(mut points: Vec<[f32; 3]>) -> Result<Self, FrameError> {
        Self::check_size(points.len())?;
        points.retain(|point| point.iter().all(|axis| axis.is_finite()) && *point != [0.0; 3]);
        Ok(Self { points })
    }

    #[doc(hidden)]
    pub fn check_size(points: usize) -> Result<(), FrameError> {
        require!(points <= MAX_POINTS, "the cloud has {points} points; it may have {MAX_POINTS}, so thin it");
        Ok(())
    }

    /// All finite. There may be none.
    pub fn points(&self) -> &[[f32; 3]] {
        &self.points
    }

    /// Gives the points' buffer back, to fill with the next cloud.
    pub fn into_points(self) -> Vec<[f32; 3]> {
        self.points
    }
}

impl fmt::Debug for Cloud {
    /// Leaves out the points, which may be millions.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cloud").field("points", &self.points.len()).finish_non_exhaustive()
    }
}
