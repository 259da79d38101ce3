//! What more laps add to the memory of a mapper, and how it closes loops among rooms that look alike.

use nearmark::input::{Pose, Sensor};
use nearmark::landmarks::{Mapper, TrainOptions, Truth};
use nearmark::simulate::World;

use super::{Result, plain};

pub fn compare() -> Result {
    for (has_poses, site) in [true, false].into_iter().flat_map(|it| (51..=54).map(move |site| (it, site))) {
        let [two, twelve, all] = memory(has_poses, site)?;
        println!(
            "mapper, site {site}, with poses {has_poses}: {two} bytes after 2 laps, {:.3} times that after 12, and \
             {:.3} times after 22",
            twelve / two,
            all / two
        );
    }
    for metres in [60, 200] {
        let sites = (51..=58).map(|site| closures(site, metres)).collect::<Result<Vec<_>>>()?;
        let [recall, precision] = [0, 1].map(|at| Vec::from_iter(sites.iter().map(|site| site[at])));
        println!("mapper, two laps of {metres} m: recall {recall:.2?}, precision {precision:.2?}");
    }
    Ok(())
}

/// Recall and precision with no poses, at four frames a metre. A closure is right within 2 m.
fn closures(site: u64, metres: usize) -> Result<[f64; 2]> {
    let (world, frames) = (World::new(site, metres as f64)?, 4 * metres);
    let (mut mapper, mut seen) = (Mapper::new(TrainOptions::default())?, Vec::<Pose>::new());
    let [mut closed, mut right, mut given] = [0; 3];
    for seed in 1..=2 {
        let poses = world.lap(frames, seed);
        for (frame, pose) in super::frames(&world, Sensor::Camera, &poses, seed)?.iter().zip(poses) {
            if let Some(closure) = mapper.add(frame, None)?.closure {
                let is_right = u32::from(seen[closure.frame].distance(&pose) < 2.0);
                (closed, right, given) =
                    (closed + is_right * u32::from(seed == 2), right + is_right, given + 1);
            }
            seen.push(pose);
        }
    }
    Ok([f64::from(closed) / frames as f64, f64::from(right) / f64::from(given)])
}

/// The bytes that it holds after two laps, and after every ten more.
fn memory(has_poses: bool, site: u64) -> Result<[f64; 3]> {
    let (world, mut sizes) = (World::new(site, 60.0)?, Vec::new());
    let mut mapper = Mapper::new(TrainOptions::default().config(plain()))?;
    for seed in 1..=22 {
        let poses = world.lap(240, seed);
        for (frame, pose) in super::frames(&world, Sensor::Camera, &poses, seed)?.iter().zip(poses) {
            mapper.add(frame, has_poses.then_some(Truth::Pose(pose)))?;
        }
        // A mapper's model holds its frames, its tables and all of its other state.
        if seed % 10 == 2 {
            sizes.push(mapper.model()?.to_bytes()?.len() as f64);
        }
    }
    Ok([sizes[0], sizes[1], sizes[2]])
}
