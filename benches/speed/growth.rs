//! What ten times the frames cost: `train`, a live `train` and `loops`, on one lap of new ground.

use std::time::Instant;

use nearmark::input::Sensor;
use nearmark::landmarks::{Config, Mapper, TrainOptions, Truth};
use nearmark::simulate::World;

use super::{Result, frames, show, simulated_model};

/// The metres of the shorter lap, at two frames a metre.
const METRES: usize = 500;

pub fn compare() -> Result {
    for sensor in [Sensor::Camera, Sensor::Laser] {
        let (short, long) = (seconds(sensor, METRES)?, seconds(sensor, 10 * METRES)?);
        for (at, work) in ["train", "a live train", "loops"].iter().enumerate() {
            show(
                &format!("{sensor}, {work}: {} frames / {}", 20 * METRES, 2 * METRES),
                [long[at], short[at]],
            );
        }
    }
    Ok(())
}

fn seconds(sensor: Sensor, metres: usize) -> Result<[f64; 3]> {
    let world = World::new(1, metres as f64)?;
    let poses = world.lap(2 * metres, 1);
    let frames = frames(&world, sensor, &poses, 1)?;
    let map = |has_poses: bool| -> Result<f64> {
        let (start, options) = (Instant::now(), TrainOptions::default());
        let mut mapper =
            if has_poses { Mapper::new(options.radius(2.0))? } else { Mapper::new(options)?.only_closures() };
        for (frame, &pose) in frames.iter().zip(&poses) {
            mapper.add(frame, has_poses.then_some(Truth::Pose(pose)))?;
        }
        has_poses.then(|| mapper.model()).transpose()?;
        Ok(start.elapsed().as_secs_f64())
    };
    Ok([simulated_model(&[world], sensor, metres, Config::default())?.1, map(true)?, map(false)?])
}
