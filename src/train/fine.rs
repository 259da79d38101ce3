//! Runs the learner over a schedule on a fine grid. Each place is one output of the learner.

use fastrand::Rng;

use super::schedule::Schedule;
use crate::error::Error;
use crate::extract::FineGrid;
use crate::learn::{Learner, Step};
use crate::model::fine::{bags, config, reworded};

/// `advance` is told of each trial that is done, and may stop the work.
pub(super) fn trained(
    grid: &FineGrid,
    schedule: &Schedule,
    seed: u64,
    advance: &dyn Fn(usize) -> Result<(), Error>,
) -> Result<Learner, Error> {
    let (settings, initial) = (schedule.settings, initial_weight(grid, schedule)?);
    let mut learner =
        Learner::new(&config(grid, settings, schedule.map.places(), initial)).map_err(reworded)?;
    if learner.config().centre {
        for frame in &schedule.frames {
            if let Some(bags) = bags(grid, &frame.signal)? {
                learner.centre_on(&bags).map_err(reworded)?;
            }
            advance(0)?;
        }
    }

    let mut rng = Rng::with_seed(seed);
    for pass in 0..settings.passes {
        learner.set_step(Step::Normalised(settings.step_in(pass)));
        for example in schedule.pass(&[], &mut rng) {
            if let Some(bags) = bags(grid, &example.frame.signal)? {
                learner.learn(&bags, &schedule.labels(&example)).map_err(reworded)?;
            }
            advance(1)?;
        }
    }
    Ok(learner)
}

/// The weight at which the first frame gives the offset. Each bag adds up to 1, so the others give nearly that.
fn initial_weight(grid: &FineGrid, Schedule { settings, frames, .. }: &Schedule) -> Result<f64, Error> {
    let first = frames.iter().find_map(|frame| bags(grid, &frame.signal).transpose()).transpose()?;
    let first = first
        .ok_or_else(|| Error::Request("no frame gives a point on the grid of `extract.steps`".into()))?;
    let unit = Learner::new(&config(grid, settings, 1, 1.0)).and_then(|learner| learner.predict(&first));
    Ok(settings.offset() / unit.map_err(reworded)?[0].raw.max(f64::MIN_POSITIVE))
}
