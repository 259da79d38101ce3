//! What a frame costs a mapper as its map grows, and what more laps add to its memory.

use std::time::Instant;

use nearmark::input::{Frame, Pose};
use nearmark::landmarks::{Mapper, TrainOptions, Truth};
use nearmark::simulate::World;
use rayon::prelude::*;

use super::{Result, plain, show, simulated_model};

const FRAMES: usize = 192;

pub fn compare() -> Result {
    show("mapper, a frame: 10,000 places / 1,000", [frame_time(10_000)?, frame_time(1000)?]);
    for has_poses in [true, false] {
        let [first, last] = memory(has_poses)?;
        println!(
            "mapper, with poses {has_poses}: {first} bytes after 2 laps, and {:.3} times that after 12",
            last / first
        );
    }
    Ok(())
}

fn images(world: &World, poses: &[Pose], seed: u64) -> Result<Vec<Frame>> {
    poses.par_iter().map(|&pose| Ok(Frame::Image(world.image(pose, 256, 144, seed)?))).collect()
}

/// The mean seconds for a frame of another lap. The lap is given as new ground, so the map also grows.
fn frame_time(places: usize) -> Result<f64> {
    let (world, model) = simulated_model(places, plain())?;
    let mut mapper = Mapper::resume(&model, TrainOptions::default())?;
    let poses = &world.lap(2 * places, 2)[..FRAMES];
    let (frames, start) = (images(&world, poses, 2)?, Instant::now());
    for (frame, mut pose) in frames.iter().zip(poses.iter().copied()) {
        pose.position[2] += 100.0;
        mapper.add(frame, Some(Truth::Pose(pose)))?;
    }
    Ok(start.elapsed().as_secs_f64() / FRAMES as f64)
}

/// The bytes that it holds after two laps, and after ten more.
fn memory(has_poses: bool) -> Result<[f64; 2]> {
    let (world, mut sizes) = (World::new(1, 60.0)?, Vec::new());
    let mut mapper = Mapper::new(TrainOptions::default().config(plain()))?;
    for seed in 1..=12 {
        let poses = world.lap(240, seed);
        for (frame, pose) in images(&world, &poses, seed)?.iter().zip(poses) {
            mapper.add(frame, has_poses.then_some(Truth::Pose(pose)))?;
        }
        // A mapper's model holds its frames, its tables and all of its other state.
        if seed % 10 == 2 {
            sizes.push(mapper.model()?.to_bytes()?.len() as f64);
        }
    }
    Ok([sizes[0], sizes[1]])
}
