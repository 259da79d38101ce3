//! Writes a simulated run as a manifest or a CARMEN log. The benchmarks and `make_fixtures` use it too.

use std::error::Error;
use std::f64::consts::PI;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use image::ExtendedColorType;
use image::codecs::jpeg::JpegEncoder;
use nearmark::input::{Cloud, Image, Pose, Scan, Sensor, Waveform};
use nearmark::simulate::World;
use rayon::prelude::*;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const SECONDS_A_FRAME: f64 = 0.5;
/// The range that a CARMEN log gives a beam with no return.
const NO_RETURN: f32 = 81.9;

/// Returns the path of the run: `dir/run.log` for a laser, and otherwise `dir/run.csv`, beside its frames.
pub fn record(world: &World, dir: &Path, sensor: Sensor, poses: &[Pose], seed: u64) -> Result<PathBuf> {
    fs::create_dir_all(dir)?;
    let line = |(frame, &pose): (usize, &Pose)| {
        let (seed, time) = (seed << 32 | frame as u64, frame as f64 * SECONDS_A_FRAME);
        let ([x, y, _], heading) = (pose.position, pose.heading.unwrap_or(0.0));
        let ending = match sensor {
            Sensor::Camera => "jpg",
            Sensor::Lidar => "bin",
            _ => "wav",
        };
        let file = format!("{frame:05}.{ending}");
        match sensor {
            Sensor::Camera => write_jpeg(&dir.join(&file), &world.image(pose, 320, 180, seed)?)?,
            Sensor::Sonar => write_wav(&dir.join(&file), &world.echo(pose, seed)?)?,
            Sensor::Lidar => write_kitti(&dir.join(&file), &world.cloud(pose, 16, 120, seed)?)?,
            _ => return Ok(flaser(&world.scan(pose, 181, PI, seed)?, [x, y, heading], time)),
        }
        Ok(format!("{file},{time:.1},{x:.3},{y:.3},{heading:.4}\n"))
    };
    let lines: String = poses.par_iter().enumerate().map(line).collect::<Result<_>>()?;
    let (name, header) =
        if sensor == Sensor::Laser { ("run.log", "") } else { ("run.csv", "file,time,x,y,heading\n") };
    fs::write(dir.join(name), [header, &lines].concat())?;
    Ok(dir.join(name))
}

pub fn write_jpeg(path: &Path, image: &Image) -> Result<()> {
    let (width, height) = (image.width() as u32, image.height() as u32);
    let mut encoder = JpegEncoder::new_with_quality(std::io::BufWriter::new(File::create(path)?), 85);
    Ok(encoder.encode(image.pixels(), width, height, ExtendedColorType::L8)?)
}

fn write_wav(path: &Path, echo: &Waveform) -> Result<()> {
    let (sample_rate, sample_format) = (echo.sample_rate() as u32, hound::SampleFormat::Int);
    let spec = hound::WavSpec { channels: 1, sample_rate, bits_per_sample: 16, sample_format };
    let mut writer = hound::WavWriter::create(path, spec)?;
    for sample in echo.samples() {
        writer.write_sample((sample * f32::from(i16::MAX)).round() as i16)?;
    }
    Ok(writer.finalize()?)
}

pub fn write_kitti(path: &Path, cloud: &Cloud) -> Result<()> {
    let values = cloud.points().iter().flat_map(|&[x, y, z]| [x, y, z, 0.5]);
    Ok(fs::write(path, values.flat_map(f32::to_le_bytes).collect::<Vec<_>>())?)
}

fn flaser(scan: &Scan, [x, y, heading]: [f64; 3], time: f64) -> String {
    let ranges: Vec<_> = scan.ranges().iter().map(|range| format!("{:.2}", range.min(NO_RETURN))).collect();
    let pose = format!("{x:.3} {y:.3} {heading:.4}");
    format!("FLASER {} {} {pose} {pose} {time:.1} nearmark {time:.1}\n", ranges.len(), ranges.join(" "))
}
