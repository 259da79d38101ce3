//! The learner's speed, as ratios measured in one run: `cargo bench --bench learner`.

use std::time::Instant;

use fastrand::Rng;
use nearmark::learn::{Algorithm, Bag, Config, Error, Learner, Step, Trial, View};

/// Timings are the best of this many, which discounts other work on the machine.
const REPEATS: usize = 3;

fn scattered(config: &Config, frames: usize, points: usize) -> Result<Vec<Vec<Bag>>, Error> {
    let mut rng = Rng::with_seed(1);
    let mut bag = |view: &View| {
        let mut bag = Bag::new(view.sizes.len());
        for _ in 0..points {
            bag.push(&view.sizes.iter().map(|&size| rng.u64(1..=size)).collect::<Vec<_>>(), 1.0)?;
        }
        Ok(bag)
    };
    (0..frames).map(|_| config.views.iter().map(&mut bag).collect()).collect()
}

/// Microseconds a trial with every output labelled, in batches of `batch`.
fn time(config: &Config, frames: &[Vec<Bag>], batch: usize) -> Result<f64, Error> {
    let mut rng = Rng::with_seed(2);
    let labels: Vec<Vec<_>> =
        frames.iter().map(|_| (0..config.outputs).map(|output| (output, rng.f64())).collect()).collect();
    let trials: Vec<_> = frames.iter().zip(&labels).map(|(bags, labels)| Trial::new(bags, labels)).collect();
    let mut best = f64::INFINITY;
    for _ in 0..REPEATS {
        let (mut learner, start) = (Learner::new(config)?, Instant::now());
        trials.chunks(batch).try_for_each(|batch| learner.learn_batch(batch).map(drop))?;
        best = best.min(start.elapsed().as_secs_f64());
    }
    Ok(best * 1e6 / frames.len() as f64)
}

fn compare(what: &str, top: f64, bottom: f64) {
    println!("{what:<58} {:>7.2}x  ({top:.0} / {bottom:.0} µs a trial)", top / bottom);
}

fn huge_grid(axes: usize, size: u64, half: u64) -> Result<f64, Error> {
    let config = Config::new(vec![View::new(vec![size; axes], vec![vec![half; axes]])]);
    time(&config, &scattered(&config, 1000, 20)?, 1)
}

fn small_grids(name: &str, views: Vec<View>, frames: usize, points: usize) -> Result<(), Error> {
    let mut config = Config::new(views);
    (config.algorithm, config.step) = (Algorithm::Gd, Step::Normalised(0.5));
    let frames = scattered(&config, frames, points)?;
    let alone = time(&config, &frames, usize::MAX)?;
    config.outputs = 200;
    let batched = time(&config, &frames, usize::MAX)?;
    compare(&format!("{name}: 200 outputs / 1 output"), batched, alone);
    compare(&format!("{name}: single trials / a batch"), time(&config, &frames, 1)?, batched);
    config.algorithm = Algorithm::Egu;
    compare(&format!("{name}: EGU / GD"), time(&config, &frames, usize::MAX)?, batched);
    Ok(())
}

fn main() -> Result<(), Error> {
    compare(
        "3 axes: size 2^32 / size 2^16, boxes scaled alike",
        huge_grid(3, 1 << 32, 1 << 20)?,
        huge_grid(3, 1 << 16, 16)?,
    );
    compare(
        "2 axes of 2^16: half-width 128 / half-width 32",
        huge_grid(2, 1 << 16, 128)?,
        huge_grid(2, 1 << 16, 32)?,
    );
    let cyclic_last = |sizes, shapes| {
        let mut view = View::new(sizes, shapes);
        view.cyclic = vec![false, false, true];
        view
    };
    let image =
        [16, 24, 16].map(|angles| cyclic_last(vec![18, 32, angles], vec![vec![1, 2, 1], vec![0, 8, 0]]));
    small_grids("image", image.into(), 64, 3500)?;
    small_grids("scan", vec![cyclic_last(vec![24, 16, 24], vec![vec![1, 1, 1]])], 400, 300)?;
    small_grids(
        "waveform",
        vec![View::new(vec![512, 8], vec![vec![2, 1], vec![8, 1], vec![32, 1]])],
        200,
        600,
    )
}
