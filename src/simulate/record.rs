//! Writes a simulated run as the files that a real robot would leave.

use std::f64::consts::PI;
use std::fs;
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};

use image::ExtendedColorType;
use image::codecs::jpeg::JpegEncoder;
use rayon::prelude::*;

use super::texture::mix;
use super::{SimulateError, World};
use crate::input::{Image, Pose, Scan, Sensor, Waveform};

const SECONDS_A_FRAME: f64 = 0.5;
/// The range that a CARMEN log gives a beam with no return.
const NO_RETURN: f32 = 81.9;

impl World {
    /// Writes a frame for each pose into `dir`, two a second, and returns the path of the run.
    ///
    /// A camera leaves 320 × 180 JPEGs and a sonar 16-bit WAVs, listed in `run.csv`. A laser leaves `run.log`,
    /// a CARMEN log of 181 beams over 180°. The folder is made if need be, and files of those names are replaced.
    pub fn record(
        &self,
        dir: impl AsRef<Path>,
        sensor: Sensor,
        poses: &[Pose],
        seed: u64,
    ) -> Result<PathBuf, SimulateError> {
        let dir = dir.as_ref();
        fs::create_dir_all(dir).map_err(|cause| SimulateError::Write { path: dir.into(), cause })?;
        let line = |(frame, &pose): (usize, &Pose)| {
            let (seed, time) = (mix(mix(seed, 0), frame as i32), frame as f64 * SECONDS_A_FRAME);
            let ([x, y], heading) = self.stand(pose)?;
            let (extension, bytes) = match sensor {
                Sensor::Camera => ("jpg", jpeg(&self.image(pose, 320, 180, seed)?).map_err(io::Error::other)),
                Sensor::Sonar => ("wav", wav(&self.echo(pose, seed)?).map_err(io::Error::other)),
                Sensor::Laser => return Ok(flaser(&self.scan(pose, 181, PI, seed)?, [x, y, heading], time)),
            };
            let file = format!("{frame:05}.{extension}");
            write(dir.join(&file), bytes)?;
            Ok(format!("{file},{time:.1},{x:.3},{y:.3},{heading:.4}\n"))
        };
        let lines: String = poses.par_iter().enumerate().map(line).collect::<Result<_, SimulateError>>()?;
        let (name, header) = match sensor {
            Sensor::Camera | Sensor::Sonar => ("run.csv", "file,time,x,y,heading\n"),
            Sensor::Laser => ("run.log", ""),
        };
        write(dir.join(name), Ok([header, &lines].concat().into_bytes()))
    }
}

fn write(path: PathBuf, encoded: io::Result<Vec<u8>>) -> Result<PathBuf, SimulateError> {
    match encoded.and_then(|bytes| fs::write(&path, bytes)) {
        Ok(()) => Ok(path),
        Err(cause) => Err(SimulateError::Write { path, cause }),
    }
}

fn jpeg(image: &Image) -> image::ImageResult<Vec<u8>> {
    let (mut bytes, width, height) = (Vec::new(), image.width() as u32, image.height() as u32);
    JpegEncoder::new_with_quality(&mut bytes, 85).encode(
        image.pixels(),
        width,
        height,
        ExtendedColorType::L8,
    )?;
    Ok(bytes)
}

fn wav(echo: &Waveform) -> hound::Result<Vec<u8>> {
    let (sample_rate, sample_format) = (echo.sample_rate() as u32, hound::SampleFormat::Int);
    let spec = hound::WavSpec { channels: 1, sample_rate, bits_per_sample: 16, sample_format };
    let mut bytes = Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut bytes, spec)?;
    for sample in echo.samples() {
        writer.write_sample((sample * f32::from(i16::MAX)).round() as i16)?;
    }
    writer.finalize()?;
    Ok(bytes.into_inner())
}

fn flaser(scan: &Scan, [x, y, heading]: [f64; 3], time: f64) -> String {
    let ranges: Vec<_> = scan.ranges().iter().map(|range| format!("{:.2}", range.min(NO_RETURN))).collect();
    let pose = format!("{x:.3} {y:.3} {heading:.4}");
    format!("FLASER {} {} {pose} {pose} {time:.1} nearmark {time:.1}\n", ranges.len(), ranges.join(" "))
}
