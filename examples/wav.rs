//! Shows the points of a sonar ping, by the slope of its envelope.
//!
//!     cargo run --example wav -- [FILE]

use std::error::Error;

use nearmark::extract::{Config, Extractor, Stage};
use nearmark::input::{Run, RunOptions};

fn main() -> Result<(), Box<dyn Error>> {
    let path =
        std::env::args().nth(1).unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/echo.wav").into());
    let frame = Run::open(path, &RunOptions::default())?.next().ok_or("the file has no frame")??.decode()?;
    let mut extractor = Extractor::new(Stage::for_frame(&Config::default(), &frame)?);
    let seconds = extractor.stage().config().duration.ok_or("this is not a ping")?;

    let fine = &extractor.extract(&frame)?[0];
    let (cells, levels) = (fine.sizes()[0] as f64, fine.sizes()[1] as u32);
    let mut rising: Vec<_> = fine.iter().filter(|(point, _)| point[1] > levels / 2).collect();
    rising.sort_by(|a, b| b.1.total_cmp(&a.1));
    println!("{} points; the steepest rises are at:", fine.iter().count());
    for (point, weight) in rising.iter().take(5) {
        println!("{:7.2} ms  weight {weight:.4}", 1000.0 * seconds * f64::from(point[0]) / cells);
    }
    Ok(())
}
