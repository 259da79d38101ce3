//! What more laps add to the memory of a mapper.

use nearmark::input::{Frame, Pose};
use nearmark::landmarks::{Mapper, TrainOptions, Truth};
use nearmark::simulate::World;
use rayon::prelude::*;

use super::{Result, plain};

pub fn compare() -> Result {
    for (has_poses, site) in [true, false].into_iter().flat_map(|it| (1..=4).map(move |site| (it, site))) {
        let [two, twelve, all] = memory(has_poses, site)?;
        println!(
            "mapper, site {site}, with poses {has_poses}: {two} bytes after 2 laps, {:.3} times that after 12, and \
             {:.3} times after 22",
            twelve / two,
            all / two
        );
    }
    Ok(())
}

fn images(world: &World, poses: &[Pose], seed: u64) -> Result<Vec<Frame>> {
    poses.par_iter().map(|&pose| Ok(Frame::Image(world.image(pose, 256, 144, seed)?))).collect()
}

/// The bytes that it holds after two laps, and after every ten more.
fn memory(has_poses: bool, site: u64) -> Result<[f64; 3]> {
    let (world, mut sizes) = (World::new(site, 60.0)?, Vec::new());
    let mut mapper = Mapper::new(TrainOptions::default().config(plain()))?;
    for seed in 1..=22 {
        let poses = world.lap(240, seed);
        for (frame, pose) in images(&world, &poses, seed)?.iter().zip(poses) {
            mapper.add(frame, has_poses.then_some(Truth::Pose(pose)))?;
        }
        // A mapper's model holds its frames, its tables and all of its other state.
        if seed % 10 == 2 {
            sizes.push(mapper.model()?.to_bytes()?.len() as f64);
        }
    }
    Ok([sizes[0], sizes[1], sizes[2]])
}
