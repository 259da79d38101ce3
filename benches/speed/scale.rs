//! Ten times the frames and the landmarks together.

use std::path::Path;
use std::time::Instant;

use nearmark::input::Frame;
use nearmark::landmarks::{Config, Evaluation, Model, Truth};

use super::{Result, race, show, simulated_model};

const TEST_FRAMES: usize = 100;

pub fn compare(dir: &Path) -> Result {
    let ([small_train, small_score], [large_train, large_score]) =
        (measure(1000, dir)?, measure(10_000, dir)?);
    show("train: 10,000 landmarks / 1,000", [large_train, small_train]);
    show("score, a frame: 10,000 landmarks / 1,000", [large_score, small_score]);
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status
        .lines()
        .filter_map(|line| line.strip_prefix("VmHWM:"))
        .for_each(|peak| println!("peak memory: {}", peak.trim()));
    Ok(())
}

/// The seconds to train, simulating the frames included, and to score a frame.
fn measure(landmarks: usize, dir: &Path) -> Result<[f64; 2]> {
    // Fitting might otherwise give the two sizes different grids.
    let mut config = Config::default();
    config.extract.detail = Some(1.0);
    let start = Instant::now();
    let (world, model) = simulated_model(landmarks, config)?;
    let training = start.elapsed().as_secs_f64();

    let (dusk, path) = (world.at_dusk(), dir.join("exported.nearmark"));
    let poses = dusk.lap(TEST_FRAMES, 2);
    let frames = poses
        .iter()
        .map(|&pose| Ok(Frame::Image(dusk.image(pose, 256, 144, 2)?)))
        .collect::<Result<Vec<_>>>()?;
    let (mut scorer, mut evaluation) = (model.scorer(), Evaluation::new(&model));
    for (frame, &pose) in frames.iter().zip(&poses) {
        evaluation.add(&Truth::Pose(pose), scorer.score(frame)?)?;
    }
    let [scoring] = race(20, [&mut || Ok(scorer.score(&frames[0]).map(drop)?)])?;

    model.export().save(&path)?;
    let size = path.metadata()?.len() as f64 / 1000.0 / landmarks as f64;
    let recall = evaluation.measures().recall.unwrap_or(0.0);
    println!(
        "{landmarks} landmarks: {size:.1} kB each once exported, recall {recall:.2} on another lap at dusk"
    );
    let mut first_score = || Ok(Model::load(&path)?.scorer().score(&frames[0]).map(drop)?);
    show(
        "loading and the first score / reading the file",
        race(9, [&mut first_score, &mut || Ok(std::fs::read(&path).map(drop)?)])?,
    );
    Ok([training, scoring])
}
