//! Models of up to 100,000 landmarks. They are kept in `target/tmp`, as training them takes half an hour and 21 GB.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use nearmark::extract::Extractor;
use nearmark::input::{Frame, Sensor};
use nearmark::landmarks::{Config, Mapper, Model, TrainOptions, Truth};
use nearmark::simulate::World;

use super::{Result, frames, race, raised, show, simulated_model};

/// The landmarks in one simulated building, a metre apart. A larger model has several buildings in one style.
const BUILDING: usize = 10_000;
const TEST_FRAMES: usize = 500;
const MAPPED_FRAMES: usize = 192;

/// Names the job of a process that only times one start. In a used one, memory is reused and reading is far quicker.
pub const JOB: &str = "NEARMARK_BENCH_JOB";

/// Prints the seconds to read a model's file, or to load it and give a frame's best landmark or all its scores.
pub fn time_start(job: &str, path: &str) -> Result {
    let (world, sensor) =
        (World::new(1, 20.0)?, if path.contains("camera-") { Sensor::Camera } else { Sensor::Laser });
    let (frames, start) = (frames(&world, sensor, &world.lap(1, 1), 1)?, Instant::now());
    match job {
        "read" => drop(std::fs::read(path)?),
        "best" => _ = Model::load(path)?.scorer().top(&frames[0], 1)?,
        _ => _ = Model::load(path)?.scorer().score(&frames[0])?,
    }
    println!("{}", start.elapsed().as_secs_f64());
    Ok(())
}

pub fn compare() -> Result {
    for (sensor, most) in [(Sensor::Camera, 100_000), (Sensor::Laser, 10_000)] {
        let sizes = [1000, 10_000, 100_000].into_iter().filter(|&landmarks| landmarks <= most);
        let times = sizes.map(|landmarks| measure(sensor, landmarks)).collect::<Result<Vec<_>>>()?;
        for (at, work) in
            ["all scores", "the best landmark", "locate", "a mapper's search"].iter().enumerate()
        {
            show(
                &format!("{sensor}, {work}: {most} landmarks / 1000"),
                [times[times.len() - 1][at], times[0][at]],
            );
        }
    }
    Ok(())
}

fn buildings(landmarks: usize) -> Result<Vec<World>> {
    let building = |seed| Ok(World::new(seed, landmarks.min(BUILDING) as f64)?);
    (1..=landmarks.div_ceil(BUILDING) as u64).map(building).collect()
}

/// The file of an exported model that has two frames for each landmark.
fn trained(sensor: Sensor, landmarks: usize) -> Result<PathBuf> {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{sensor}-{landmarks}.nearmark"));
    if path.exists() {
        return Ok(path);
    }
    let (start, worlds) = (Instant::now(), buildings(landmarks)?);
    // Fitting might give the sizes different grids.
    let mut config = Config::default();
    config.learner.fit = Some(false);
    let model = simulated_model(&worlds, sensor, landmarks.min(BUILDING), config)?;
    model.save(path.with_extension("full"))?;
    model.export().save(&path)?;
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("unknown").trim();
    println!("{sensor}, {landmarks} landmarks: trained in {:.0?}, peak memory {peak}", start.elapsed());
    Ok(path)
}

/// The mean seconds for a frame of another lap at dusk: for all its scores, its best landmark, its pose, and a mapper.
fn measure(sensor: Sensor, landmarks: usize) -> Result<[f64; 4]> {
    let (path, world) = (trained(sensor, landmarks)?, buildings(landmarks)?.swap_remove(0).at_dusk());
    let (model, poses) = (Model::load(&path)?, world.lap(TEST_FRAMES, 2));
    let unseen = frames(&world, sensor, &poses, 2)?;
    let [mut whole, mut indexed, mut locator] = [(); 3].map(|()| model.scorer());
    let (mut exact, mut found) = (Vec::new(), Vec::new());
    let [all] = race(
        1,
        [&mut || {
            let best = |frame| Ok(model.top(whole.score(frame)?, 1)[0]);
            unseen.iter().map(best).collect::<Result<_>>().map(|all| exact = all)
        }],
    )?;
    let [best, locate] = race(
        2,
        [
            &mut || {
                let best = |frame| Ok(indexed.top(frame, 1).map(|top| (top[0].index, top[0].score))?);
                unseen.iter().map(best).collect::<Result<_>>().map(|all| found = all)
            },
            &mut || Ok(unseen.iter().try_for_each(|frame| locator.locate(frame).map(drop))?),
        ],
    )?;
    let same = exact.iter().zip(&found).filter(|(a, b)| a.index == b.0).count();
    let gap = exact.iter().zip(&found).map(|(a, b)| (a.score - b.1).abs()).sum::<f32>() / TEST_FRAMES as f32;
    let is_right = |at: &usize| exact[*at].landmark.pose.is_some_and(|it| it.distance(&poses[*at]) < 2.0);
    let size = path.metadata()?.len() as f64 / 1000.0 / landmarks as f64;
    let [all, best, locate] = [all, best, locate].map(|time| time / TEST_FRAMES as f64);
    println!(
        "{sensor}, {landmarks} landmarks of {size:.1} kB: of {TEST_FRAMES} frames {} are right, and the index gives the \
         same best landmark for {same}, its score {gap:.4} apart; {:.2} ms against {:.2}",
        (0..TEST_FRAMES).filter(is_right).count(),
        1e3 * best,
        1e3 * all,
    );
    if landmarks == BUILDING {
        let in_new_process = |job: &str| -> Result<f64> {
            let output = Command::new(std::env::current_exe()?).env(JOB, job).arg(&path).output()?;
            Ok(String::from_utf8(output.stdout)?.trim().parse()?)
        };
        let mut least = [f64::INFINITY; 3];
        for (job, at) in ["best", "all", "read"].into_iter().zip(0..).cycle().take(45) {
            least[at] = least[at].min(in_new_process(job)?);
        }
        let [best, all, read] = least;
        show(&format!("{sensor}: loading and the first best landmark / reading"), [best, read]);
        show(&format!("{sensor}: loading and all the first scores / reading"), [all, read]);
    }
    save_points(&model, &unseen, &path.with_extension("points"))?;
    let mut mapper = Mapper::resume(&Model::load(path.with_extension("full"))?, TrainOptions::default())?;
    let [search] =
        race(2, [&mut || Ok(unseen.iter().try_for_each(|frame| mapper.add(frame, None).map(drop))?)])?;
    // The largest map is full.
    if landmarks <= BUILDING {
        let time = 1e3 * learning_time(&mut mapper, &world, sensor, landmarks)?;
        println!("{sensor}, {landmarks} landmarks: a mapper takes {time:.1} ms a frame on new ground");
    }
    Ok([all, best, locate, search / TEST_FRAMES as f64])
}

/// The mean seconds for a frame of another lap. The lap is given as new ground, so the map also grows.
fn learning_time(mapper: &mut Mapper, world: &World, sensor: Sensor, landmarks: usize) -> Result<f64> {
    let poses = &world.lap(2 * landmarks.min(BUILDING), 2)[..MAPPED_FRAMES];
    let (frames, start) = (frames(world, sensor, poses, 2)?, Instant::now());
    for (frame, &pose) in frames.iter().zip(poses) {
        mapper.add(frame, Some(Truth::Pose(raised(pose, 20))))?;
    }
    Ok(start.elapsed().as_secs_f64() / MAPPED_FRAMES as f64)
}

/// For `index.py`: each point's frame, view, coordinates and weight.
fn save_points(model: &Model, frames: &[Frame], path: &Path) -> Result {
    let (mut extractor, mut out) = (Extractor::new(model.stage().clone()), Vec::new());
    for (number, frame) in frames.iter().enumerate() {
        for (view, points) in extractor.extract(frame)?.iter().enumerate() {
            for (point, weight) in points.iter() {
                writeln!(out, "{number} {view} {} {} {} {weight}", point[0], point[1], point[2])?;
            }
        }
    }
    Ok(std::fs::write(path, out)?)
}
