//! Trains on one lap of laser scans, and scores another.
//!
//!     cargo run --example run

use std::error::Error;

use nearmark::input::{Run, RunOptions};
use nearmark::landmarks::{TrainOptions, Trainer};

fn main() -> Result<(), Box<dyn Error>> {
    let open = |name: &str| {
        Run::open(format!("{}/fixtures/{name}", env!("CARGO_MANIFEST_DIR")), &RunOptions::default())
    };

    let mut trainer = Trainer::new(TrainOptions::default().radius(2.0))?;
    trainer.add_run(open("laser-train.log")?, |_progress| ())?;
    let model = trainer.train(|_progress| ())?.model;

    for scored in model.score_run(open("laser-test.log")?) {
        let scored = scored?;
        let best = model.landmarks().iter().zip(&scored.scores).max_by(|a, b| a.1.total_cmp(b.1));
        if let Some((landmark, score)) = best {
            println!("frame {:2}: {} {score:.2}", scored.record.index(), landmark.name);
        }
    }
    Ok(())
}
