//! Models of up to 100,000 landmarks. They are kept in `target/tmp`, as training them takes many minutes.
//!
//! `NEARMARK_CITY` may name other sizes to compare with 1,000 landmarks, as in `camera-10000 laser-30000`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use nearmark::input::{Frame, Pose, Sensor};
use nearmark::landmarks::{Config, Model, Scorer};
use nearmark::simulate::World;

use super::{Result, frames, race, raised, show, simulated_model};

/// The landmarks in one simulated building, a metre apart. A larger model has several buildings in one style.
const BUILDING: usize = 10_000;
const TEST_FRAMES: usize = 500;
const DRIVEN_FRAMES: usize = 1024;
const WORK: [&str; 4] =
    ["the best landmark", "locate", "the best landmark along a route", "locate along a route"];

/// Names the model that a process only trains. Its peak memory is then that of the training.
pub const JOB: &str = "NEARMARK_BENCH_JOB";

pub fn compare() -> Result {
    let names = std::env::var("NEARMARK_CITY").unwrap_or("camera-100000 laser-100000".into());
    for name in names.split_whitespace() {
        let (large, small) = (measure(name)?, measure(&format!("{}-1000", parse(name)?.0))?);
        for (at, work) in WORK.iter().enumerate() {
            show(&format!("{name} / 1000, {work}"), [large[at], small[at]]);
        }
    }
    Ok(())
}

fn parse(name: &str) -> Result<(Sensor, usize)> {
    let (sensor, landmarks) = name.split_once('-').ok_or("a name is a sensor and a size")?;
    Ok((if sensor == "camera" { Sensor::Camera } else { Sensor::Laser }, landmarks.parse()?))
}

fn path_of(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name).with_extension("nearmark")
}

fn buildings(landmarks: usize) -> Result<Vec<World>> {
    let building = |seed| Ok(World::new(seed, landmarks.min(BUILDING) as f64)?);
    (1..=landmarks.div_ceil(BUILDING) as u64).map(building).collect()
}

/// Trains on two frames for each landmark, and keeps the exported model.
pub fn train(name: &str) -> Result {
    let ((sensor, landmarks), path) = (parse(name)?, path_of(name));
    let (model, seconds) =
        simulated_model(&buildings(landmarks)?, sensor, landmarks.min(BUILDING), Config::default())?;
    let [whole, exported] = [&model, &model.export()].map(|model| -> Result<f64> {
        model.save(&path)?;
        Ok(path.metadata()?.len() as f64 / 1e6)
    });
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse().ok());
    let (whole, exported, peak) = (whole?, exported?, peak.unwrap_or(f64::NAN) * 1.024e-3);
    println!(
        "{name}: trained in {seconds:.1} s and {peak:.0} MB; the model has {whole:.0} MB, or {exported:.0} MB exported"
    );
    Ok(())
}

/// The mean seconds of each kind of [`WORK`], for a frame of another lap at dusk.
fn measure(name: &str) -> Result<[f64; 4]> {
    if !path_of(name).exists() && !Command::new(std::env::current_exe()?).env(JOB, name).status()?.success() {
        return Err(format!("{name} was not trained").into());
    }
    let ((sensor, landmarks), model) = (parse(name)?, Model::load(path_of(name))?);
    let mut worlds = buildings(landmarks)?;
    let (building, world) = (worlds.len() - 1, worlds.pop().ok_or("no building")?.at_dusk());
    let is_near = |found: Pose, truth: Pose| found.distance(&raised(truth, building)) < 2.0;
    let lap = world.lap(2 * landmarks.min(BUILDING), 2);
    let (spread, driven) = (world.lap(TEST_FRAMES, 2), &lap[..DRIVEN_FRAMES]);

    let (mut scorer, unseen) = (model.scorer(), frames(&world, sensor, &spread, 2)?);
    let start = Instant::now();
    let exact: Vec<_> =
        unseen.iter().map(|it| Ok(model.top(scorer.score(it)?, 1)[0])).collect::<Result<_>>()?;
    let all = 1e3 * start.elapsed().as_secs_f64() / TEST_FRAMES as f64;
    let is_right = |at: &usize| exact[*at].landmark.pose.is_some_and(|it| is_near(it, spread[*at]));
    println!(
        "{name}: all scores take {all:.2} ms, and are right for {} of {TEST_FRAMES} frames",
        (0..TEST_FRAMES).filter(is_right).count()
    );

    let mut times = Vec::new();
    for (poses, has_route) in [(&spread[..], false), (driven, true)] {
        let frames = frames(&world, sensor, poses, 2)?;
        let mut scorer = if has_route { model.scorer().along_route() } else { model.scorer() };
        let (best_time, best) = timed(&mut scorer, &frames, |it, frame| Ok(it.top(frame, 1)?[0].index))?;
        let (locate_time, fixes) =
            timed(&mut scorer, &frames, |it, frame| Ok(it.locate(frame)?.map(|it| it.pose)))?;
        let share = |test: &dyn Fn(usize) -> bool| {
            (0..poses.len()).filter(|&at| test(at)).count() as f64 / poses.len() as f64
        };
        let right = share(&|at| model.landmarks()[best[at]].pose.is_some_and(|it| is_near(it, poses[at])));
        let [found, wrong] = [true, false]
            .map(|is_close| share(&|at| fixes[at].is_some_and(|it| is_near(it, poses[at]) == is_close)));
        println!(
            "{name}, route {has_route}: the best landmark is right for {right:.3}; {found:.3} are located, and {wrong:.3} wrongly"
        );
        if !has_route {
            println!(
                "{name}: the best landmark is that of the full search for {:.3}",
                share(&|at| best[at] == exact[at].index)
            );
        }
        times.extend([best_time, locate_time]);
    }
    Ok([times[0], times[1], times[2], times[3]])
}

/// The seconds for a frame in the quicker of two rounds, each from a lost start, and the results.
fn timed<T>(
    scorer: &mut Scorer,
    frames: &[Frame],
    work: fn(&mut Scorer, &Frame) -> Result<T>,
) -> Result<(f64, Vec<T>)> {
    let mut results = Vec::new();
    let [seconds] = race(
        2,
        [&mut || {
            scorer.reset_route();
            frames.iter().map(|frame| work(scorer, frame)).collect::<Result<_>>().map(|all| results = all)
        }],
    )?;
    Ok((seconds / frames.len() as f64, results))
}
