//! Simulates a frame, a ping and two laser logs like those in `fixtures`.
//!
//!     cargo run --example make_fixtures -- FOLDER

#[path = "../tests/suite/record.rs"]
mod record;

use std::error::Error;
use std::fs;
use std::path::PathBuf;

use nearmark::input::Sensor;
use nearmark::simulate::World;

fn main() -> Result<(), Box<dyn Error + Send + Sync>> {
    let fixtures = PathBuf::from(std::env::args_os().nth(1).ok_or("name a folder to write to")?);
    fs::create_dir_all(&fixtures)?;
    let scratch = tempfile::tempdir()?;
    let world = World::new(1, 30.0)?;

    for (seed, name) in [(1, "laser-train.log"), (2, "laser-test.log")] {
        let log = record::record(&world, scratch.path(), Sensor::Laser, &world.lap(60, seed), seed)?;
        fs::copy(log, fixtures.join(name))?;
    }
    for (sensor, recorded, name) in
        [(Sensor::Camera, "00000.jpg", "frame.jpg"), (Sensor::Sonar, "00000.wav", "echo.wav")]
    {
        record::record(&world, scratch.path(), sensor, &world.lap(60, 1)[4..5], 1)?;
        fs::copy(scratch.path().join(recorded), fixtures.join(name))?;
    }
    Ok(())
}
