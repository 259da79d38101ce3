//! Simulated runs, in the forms that each sensor's users bring.

use std::f64::consts::PI;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Cursor;
use std::path::Path;

use crate::input::Pose;
use crate::learn::{Aggregation, Concept, Generator};
use crate::simulate::World;
use anyhow::Context;
use image::ExtendedColorType;
use image::codecs::jpeg::JpegEncoder;
use rayon::prelude::*;

use super::mcap::Mcap;
use crate::cli::output::{Kind, Outcome, Output};

const FRAMES_A_SECOND: usize = 10;
const FIRST_MORNING: f64 = 1_750_064_400.0;
const DAY: f64 = 86_400.0;

/// The words that name a run and say how to read it, and those that give its poses.
pub struct Recorded {
    pub run: Vec<OsString>,
    pub poses: Vec<OsString>,
}

pub fn words(words: &[&dyn AsRef<OsStr>]) -> Vec<OsString> {
    words.iter().map(|word| word.as_ref().to_owned()).collect()
}

/// Once round the world. Each day takes a slightly different line.
pub struct Drive<'a> {
    world: &'a World,
    moments: Vec<Moment>,
    /// Unix time.
    start: f64,
}

struct Moment {
    pose: Pose,
    /// Since the start.
    seconds: f64,
    seed: u64,
}

impl<'a> Drive<'a> {
    pub fn new(world: &'a World, frames: usize, day: u64) -> Self {
        let moment = |(frame, pose)| Moment {
            pose,
            seconds: frame as f64 / FRAMES_A_SECOND as f64,
            seed: day << 32 | frame,
        };
        let moments = (0..).zip(world.lap(frames, day)).map(moment).collect();
        Self { world, moments, start: FIRST_MORNING + DAY * (day - 1) as f64 }
    }
}

/// JPEG frames named by their times, and a TUM trajectory.
pub fn images(drive: &Drive, path: &Path) -> anyhow::Result<Recorded> {
    let (width, height) = (320, 180);
    folder(drive, path, "jpg", |&Moment { pose, seed, .. }| {
        let (image, mut jpeg) = (drive.world.image(pose, width as usize, height as usize, seed)?, Vec::new());
        JpegEncoder::new_with_quality(&mut jpeg, 85).encode(
            image.pixels(),
            width,
            height,
            ExtendedColorType::L8,
        )?;
        Ok(jpeg)
    })
}

/// PCD files named by their times, and a TUM trajectory.
pub fn clouds(drive: &Drive, path: &Path) -> anyhow::Result<Recorded> {
    folder(drive, path, "pcd", |&Moment { pose, seed, .. }| {
        let cloud = drive.world.cloud(pose, 16, 180, seed)?;
        let count = cloud.points().len();
        let header = format!(
            "VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH {count}\nHEIGHT 1\n\
             VIEWPOINT 0 0 0 1 0 0 0\nPOINTS {count}\nDATA binary\n"
        );
        let points = cloud.points().as_flattened().iter().flat_map(|value| value.to_le_bytes());
        Ok(header.bytes().chain(points).collect())
    })
}

fn folder(
    drive: &Drive,
    path: &Path,
    ending: &str,
    encode: impl Fn(&Moment) -> anyhow::Result<Vec<u8>> + Sync,
) -> anyhow::Result<Recorded> {
    let trajectory = path.with_extension("tum");
    let record = |moment @ &Moment { pose, seconds, .. }: &Moment| {
        let (time, [x, y, z], [.., qz, qw]) = (drive.start + seconds, pose.position, quaternion(pose));
        write(&path.join(format!("{time:.3}.{ending}")), encode(moment)?)?;
        Ok(format!("{time:.3} {x:.3} {y:.3} {z} 0 0 {qz:.6} {qw:.6}\n"))
    };
    let lines: String = drive.moments.par_iter().map(record).collect::<anyhow::Result<_>>()?;
    write(&trajectory, format!("# timestamp tx ty tz qx qy qz qw\n{lines}"))?;
    Ok(Recorded { run: words(&[&path]), poses: words(&[&"--poses", &trajectory]) })
}

/// One long WAV file, and a table of positions.
pub fn recording(drive: &Drive, path: &Path) -> anyhow::Result<Recorded> {
    let echo = |moment: &Moment| drive.world.echo(moment.pose, moment.seed);
    let pings: Vec<_> = drive.moments.par_iter().map(echo).collect::<Result<_, _>>()?;
    let sample_rate = pings.first().context("the drive has no frames")?.sample_rate() as u32;
    let spec = hound::WavSpec {
        channels: 1,
        sample_rate,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let (mut sound, mut table) = (Cursor::new(Vec::new()), String::from("time,x,y,heading\n"));
    let mut writer = hound::WavWriter::new(&mut sound, spec)?;
    for (ping, Moment { pose, seconds, .. }) in pings.iter().zip(&drive.moments) {
        let padded = ping.samples().iter().chain(std::iter::repeat(&0.0));
        for sample in padded.take(sample_rate as usize / FRAMES_A_SECOND) {
            writer.write_sample((sample * f32::from(i16::MAX)).round() as i16)?;
        }
        let ([x, y, _], heading) = (pose.position, pose.heading.unwrap_or(0.0));
        table += &format!("{seconds:.1},{x:.3},{y:.3},{heading:.4}\n");
    }
    writer.finalize()?;
    let (wav, csv) = (path.with_extension("wav"), path.with_extension("csv"));
    write(&wav, sound.into_inner())?;
    write(&csv, table)?;
    let period = (FRAMES_A_SECOND as f64).recip().to_string();
    Ok(Recorded { run: words(&[&wav, &"--ping-period", &period]), poses: words(&[&"--poses", &csv]) })
}

/// A ROS 2 recording of scans, and of poses on a map.
pub fn bag(drive: &Drive, path: &Path) -> anyhow::Result<Recorded> {
    let (mut bag, path) = (Mcap::new()?, path.with_extension("mcap"));
    for &Moment { pose, seconds, seed } in &drive.moments {
        bag.add_pose(drive.start + seconds, pose.position, quaternion(pose))?;
        bag.add_scan(drive.start + seconds, &drive.world.scan(pose, 181, PI, seed)?)?;
    }
    write(&path, bag.finish()?)?;
    Ok(Recorded { run: words(&[&path]), poses: Vec::new() })
}

/// For `nearmark learn`: bags of points, labelled by how well they fill either of two boxes.
pub fn labelled_bags(dir: &Path) -> anyhow::Result<()> {
    let concept = Concept::fuzzy_box(&[8, 8], &[3, 3])?.union(Concept::fuzzy_box(&[24, 12], &[3, 3])?);
    let (mut generator, mut lines) =
        (Generator::new(&concept, &[32, 32], Aggregation::Average, 1), String::new());
    for _ in 0..200 {
        let (bag, label) = generator.draw()?;
        let points: Vec<_> = bag.points().map(|(point, _weight)| point).collect();
        lines += &format!("{}\n", serde_json::json!({"bag": points, "label": label}));
    }
    write(&dir.join("bags.jsonl"), lines)?;
    write(&dir.join("config.toml"), "sizes = [32, 32]\nshapes = [[3, 3]]\n")
}

/// As `x`, `y`, `z` and `w`.
fn quaternion(pose: Pose) -> [f64; 4] {
    let (z, w) = (pose.heading.unwrap_or(0.0) / 2.0).sin_cos();
    [0.0, 0.0, z, w]
}

/// Makes the folder if need be.
fn write(path: &Path, contents: impl AsRef<[u8]>) -> anyhow::Result<()> {
    // A new file is written plainly, as waiting for the disk after each frame would take most of the demo's time.
    if path.exists() {
        let is_same = fs::read(path).is_ok_and(|old| old == contents.as_ref());
        let mut output = Output::new(path, Kind::Simulated, false);
        return if is_same { Ok(()) } else { output.save(contents.as_ref(), Outcome::Succeeded) };
    }
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, contents));
    written.with_context(|| path.display().to_string())
}
