//! Embeds the scorer in a control loop. `docs/guides/localise.md` makes the model.
//!
//!     cargo run --no-default-features --example control_loop -- robot.nearmark

use std::error::Error;
use std::f64::consts::PI;

use nearmark::input::{Frame, Scan};
use nearmark::landmarks::Model;
use nearmark::simulate::World;

fn main() -> Result<(), Box<dyn Error>> {
    let model = Model::load(std::env::args().nth(1).ok_or("give the model's path")?)?;
    drive(&model, |landmark| println!("at {landmark}"))
}

/// Drives a lap, and tells `arrive` of each new landmark.
pub fn drive(model: &Model, mut arrive: impl FnMut(&str)) -> Result<(), Box<dyn Error>> {
    // The demo's building stands in for your robot and its driver.
    let world = World::new(1, 60.0)?;
    let (mut scorer, mut last) = (model.scorer().along_route(), None);
    for pose in world.lap(300, 9) {
        let ranges = world.scan(pose, 181, PI, 0)?.into_ranges();

        let frame = Frame::Scan(Scan::new(-PI / 2.0, PI / 180.0, ranges)?);
        let scores = scorer.score(&frame)?;
        if let Some(best) = model.best(scores).filter(|best| best.score > 0.5)
            && last.replace(best.index) != Some(best.index)
        {
            arrive(&best.landmark.name);
        }
    }
    Ok(())
}
