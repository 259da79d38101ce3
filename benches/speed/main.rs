//! The speed of training and scoring, as ratios measured in one run.
//!
//!     cargo bench --bench speed -- [PART...] [TRAINING_RUN SCORED_RUN]
//!
//! The parts are `run`, `frame`, `kernel`, `cloud`, `threads`, `city`, `growth` and `mapper`. The default is the first five, as the others
//! take minutes.
//! `run` and `threads` use the two runs if they are given, and simulated ones otherwise.

mod city;
mod growth;
mod mapper;
#[path = "../../tests/suite/record.rs"]
mod record;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::Instant;

use nearmark::input::{Frame, Landmark, Pose, Run, RunOptions, Sensor};
use nearmark::landmarks::{Config, Model, TrainOptions, Trainer, Truth};
use nearmark::simulate::World;
use rayon::prelude::*;

type Result<T = ()> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const PARTS: [&str; 8] = ["run", "frame", "kernel", "cloud", "threads", "city", "growth", "mapper"];

fn main() -> Result {
    if let Ok(name) = std::env::var(city::JOB) {
        return city::train(&name);
    }
    let words = std::env::args().skip(1).filter(|word| !word.starts_with("--"));
    let (mut parts, paths): (Vec<_>, Vec<_>) = words.partition(|word| PARTS.contains(&&**word));
    if parts.is_empty() {
        parts.extend(PARTS[..5].iter().map(|&part| part.into()));
    }
    let dir = tempfile::tempdir()?;
    let runs = || match &paths[..] {
        [training, scored] => Ok([training, scored].map(PathBuf::from)),
        [] => simulated_runs(dir.path()),
        _ => Err("give a run to train on and a run to score, or neither".into()),
    };
    parts.iter().try_for_each(|part| match &**part {
        "run" => whole_run(&runs()?, dir.path()),
        "frame" => one_frame(dir.path()),
        "kernel" => kernel(),
        "cloud" => cloud(dir.path()),
        "threads" => threads(&runs()?),
        "city" => city::compare(),
        "growth" => growth::compare(),
        _ => mapper::compare(),
    })
}

/// The least seconds that each job takes. They take turns, so that other load on the machine falls on all alike.
fn race<const N: usize>(rounds: usize, mut jobs: [&mut dyn FnMut() -> Result; N]) -> Result<[f64; N]> {
    let mut best = [f64::INFINITY; N];
    for _ in 0..rounds {
        for (job, best) in jobs.iter_mut().zip(&mut best) {
            let start = Instant::now();
            job()?;
            *best = best.min(start.elapsed().as_secs_f64());
        }
    }
    Ok(best)
}

fn show(what: &str, [top, bottom]: [f64; 2]) {
    println!("{what:<56} {:>6.2}x  ({:.3} / {:.3} ms)", top / bottom, 1e3 * top, 1e3 * bottom);
}

fn open(path: &Path) -> Result<Run> {
    Ok(Run::open(path, &RunOptions::default())?)
}

fn simulated_runs(dir: &Path) -> Result<[PathBuf; 2]> {
    let world = World::new(1, 100.0)?;
    let record = |seed: u64| {
        record::record(&world, &dir.join(seed.to_string()), Sensor::Camera, &world.lap(400, seed), seed)
    };
    Ok([record(1)?, record(2)?])
}

fn train(run: &Path) -> Result<Model> {
    let mut trainer = Trainer::new(TrainOptions::default())?;
    trainer.add_run(open(run)?, |_| ())?;
    Ok(trainer.train(|_| ())?.model)
}

fn score(model: &Model, run: &Path) -> Result {
    Ok(model.score_run(open(run)?).try_for_each(|scored| scored.map(drop))?)
}

/// What the sensor sees at each pose.
fn frames(world: &World, sensor: Sensor, poses: &[Pose], seed: u64) -> Result<Vec<Frame>> {
    let frame = |&pose: &Pose| match sensor {
        Sensor::Camera => Ok(Frame::Image(world.image(pose, 256, 144, seed)?)),
        Sensor::Lidar => Ok(Frame::Cloud(world.cloud(pose, 16, 180, seed)?)),
        _ => Ok(Frame::Scan(world.scan(pose, 181, 3.1, seed)?)),
    };
    poses.par_iter().map(frame).collect()
}

/// Buildings stand one above another.
fn raised(mut pose: Pose, building: usize) -> Pose {
    pose.position[2] += 100.0 * building as f64;
    pose
}

/// Trained on a lap of each building, with this many landmarks in each and two frames for a landmark. The seconds
/// leave out the simulation.
fn simulated_model(
    buildings: &[World],
    sensor: Sensor,
    landmarks: usize,
    config: Config,
) -> Result<(Model, f64)> {
    let laps = Vec::from_iter(buildings.iter().map(|world| world.lap(2 * landmarks, 1)));
    let poses =
        laps.iter().enumerate().flat_map(|(at, lap)| lap.iter().step_by(2).map(move |&it| raised(it, at)));
    let named = poses.enumerate().map(|(at, pose)| Landmark::new(format!("L{at}"), pose));
    let mut trainer =
        Trainer::new(TrainOptions::default().landmarks(named.collect()).radius(2.0).config(config))?;
    let mut seconds = 0.0;
    for (building, (world, lap)) in buildings.iter().zip(&laps).enumerate() {
        for poses in lap.chunks(256) {
            let (frames, start) = (frames(world, sensor, poses, 1)?, Instant::now());
            for (frame, &pose) in frames.iter().zip(poses) {
                trainer.add_frame(frame, Truth::Pose(raised(pose, building)))?;
            }
            seconds += start.elapsed().as_secs_f64();
        }
        trainer.end_run();
    }
    let start = Instant::now();
    Ok((trainer.train(|_| ())?.model, seconds + start.elapsed().as_secs_f64()))
}

/// A building with a landmark about every metre, and its model.
fn site(sensor: Sensor, landmarks: usize) -> Result<(World, Model)> {
    let world = World::new(1, (landmarks as f64).max(20.0))?;
    Ok((world.clone(), simulated_model(&[world], sensor, landmarks, plain())?.0))
}

/// The usual grid, so that models of different sizes can be compared.
fn plain() -> Config {
    let mut config = Config::default();
    (config.learner.fit, config.learner.passes) = (Some(false), Some(1));
    config
}

fn whole_run([training, scored]: &[PathBuf; 2], dir: &Path) -> Result {
    let (model, exported) = (train(training)?.export(), dir.join("small.nearmark"));
    model.save(&exported)?;
    let frames = open(scored)?.count() as f64;
    let mut decode = || {
        let records: Vec<_> = open(scored)?.collect();
        Ok(records.into_par_iter().try_for_each(|record| record?.decode().map(drop))?)
    };
    let mut command = || {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_nearmark"));
        let done = command.arg("score").args([&exported, scored]).output()?;
        if done.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&done.stderr).into()) }
    };
    let [command, loaded, decode] = race(15, [&mut command, &mut || score(&model, scored), &mut decode])?;
    show("`nearmark score`, files to CSV / only decoding, a frame", [command / frames, decode / frames]);
    show("scoring with the model loaded / only decoding, a frame", [loaded / frames, decode / frames]);
    Ok(())
}

fn one_frame(dir: &Path) -> Result {
    let (world, model) = site(Sensor::Camera, 100)?;
    let (mut scorer, path) = (model.scorer(), dir.join("frame.jpg"));
    for (width, height) in [(640, 480), (1920, 1080)] {
        record::write_jpeg(&path, &world.image(world.lap(7, 2)[3], width, height, 2)?)?;
        let first = |options| {
            Ok::<_, Box<dyn Error + Send + Sync>>(Run::open(&path, &options)?.next().ok_or("no frame")??)
        };
        let (full, reduced) = (first(RunOptions::default())?, first(model.run_options())?);
        let mut score = || Ok(scorer.score(&reduced.decode()?).map(drop)?);
        show(
            &format!("{width} x {height}, JPEG to 100 scores / only decoding it in full"),
            race(200, [&mut score, &mut || Ok(full.decode().map(drop)?)])?,
        );
    }
    Ok(())
}

/// What 992 more landmarks add to a frame is the kernel's time, and a little for calibration.
fn kernel() -> Result {
    let ((world, large), (_, small)) = (site(Sensor::Camera, 1008)?, site(Sensor::Camera, 16)?);
    let frame = Frame::Image(world.image(world.lap(7, 2)[3], 256, 144, 2)?);
    let (mut large, mut small) = (large.scorer(), small.scorer());
    let [large, small] =
        race(100, [&mut || Ok(large.score(&frame).map(drop)?), &mut || Ok(small.score(&frame).map(drop)?)])?;
    println!("kernel: {:.4} ms a frame for 992 landmarks, 6912 cells and 13 shifts", 1e3 * (large - small));
    Ok(())
}

fn cloud(dir: &Path) -> Result {
    let (world, model) = site(Sensor::Lidar, 1000)?;
    let (mut scorer, path) = (model.scorer(), dir.join("cloud.bin"));
    record::write_kitti(&path, &world.cloud(world.lap(7, 2)[3], 64, 1875, 2)?)?;
    let record = open(&path)?.next().ok_or("no frame")??;
    let mut score = || Ok(scorer.score(&record.decode()?).map(drop)?);
    show(
        "cloud: 120,000 points, 1,000 landmarks / reading its file",
        race(100, [&mut score, &mut || Ok(record.decode().map(drop)?)])?,
    );
    Ok(())
}

fn threads([training, scored]: &[PathBuf; 2]) -> Result {
    let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let (one, two, model) = (pool(1)?, pool(2)?, train(training)?);
    let compare = |what: &str, rounds: usize, job: &(dyn Fn() -> Result + Sync)| {
        race(rounds, [&mut || one.install(job), &mut || two.install(job)]).map(|times| show(what, times))
    };
    compare("train: one thread / two", 2, &|| train(training).map(drop))?;
    compare("score: one thread / two", 7, &|| score(&model, scored))?;
    // Two threads may share one core, and then nothing reaches 2.
    let records: Vec<_> = open(scored)?.collect::<std::result::Result<_, _>>()?;
    compare("only decoding: one thread / two", 7, &|| {
        Ok(records.par_iter().try_for_each(|it| it.decode().map(drop))?)
    })
}
