//! The weights of a model on a fine grid. No table could hold them, so it keeps the learner and scores with that.

use super::learner_settings::LearnerSettings;
use super::settings::Settings;
use crate::error::{Error, damaged};
use crate::extract::{FineGrid, Points, Signal};
use crate::learn::{self, Bag, Learner};
use crate::tables::Lookup;

/// Raw scores are kept within this, so that calibration can square them.
const MOST_RAW: f64 = 1e12;

/// The config of a learner on this grid.
pub(crate) fn config(
    grid: &FineGrid,
    settings: &LearnerSettings,
    outputs: usize,
    initial: f64,
) -> learn::Config {
    let mut config = settings.learner(&grid.views, outputs, initial);
    config.views.iter_mut().for_each(|view| view.sizes.fill(grid.steps));
    config.unit_norm = settings.normalises();
    config
}

/// Whether a learner from a file has the boxes and outputs that the model's settings give.
pub(crate) fn fits(learner: &Learner, grid: &FineGrid, settings: &LearnerSettings, places: usize) -> bool {
    let boxes = |config: &learn::Config| -> Vec<_> {
        config.views.iter().map(|view| (view.sizes.clone(), view.shapes.clone())).collect()
    };
    learner.config().outputs == places
        && boxes(learner.config()) == boxes(&config(grid, settings, places, 0.0))
}

/// A frame's bag for each view, or `None` if it is flat or silent.
pub(crate) fn bags(grid: &FineGrid, signal: &Signal) -> Result<Option<Vec<Bag>>, Error> {
    let bag = |(points, view): (Vec<(Vec<u64>, f64)>, &Points)| {
        let mut bag = Bag::new(view.axes().len());
        points.iter().try_for_each(|(point, weight)| bag.push(point, *weight)).map(|()| bag)
    };
    let bags: Vec<Bag> =
        grid.points(signal).into_iter().zip(&grid.views).map(bag).collect::<Result<_, _>>()?;
    Ok(bags.iter().any(|bag| !bag.is_empty()).then_some(bags))
}

/// The raw scores, as a look-up in tables gives them. Nothing is searched.
pub(crate) fn predict(learner: &Learner, settings: &Settings, signal: &Signal) -> Result<Lookup, Error> {
    let grid = settings.stage.fine_grid().ok_or_else(|| damaged("its learner has no grid"))?;
    let Some(bags) = bags(&grid, signal)? else { return Ok(Lookup::default()) };
    let offset = settings.learning.offset() + settings.learning.margin;
    let raws = learner.predict(&bags).map_err(reworded)?.into_iter().map(|it| it.raw - offset);
    let raws = Vec::from_iter(raws.map(|raw| raw.clamp(-MOST_RAW, MOST_RAW) as f32));
    Ok(Lookup { alignments: vec![0; raws.len()], raws, ..Lookup::default() })
}

/// The learner's own advice on memory names settings that a model does not have.
pub(crate) fn reworded(error: learn::Error) -> Error {
    match error {
        learn::Error::Memory { memory_mb, .. } => Error::Memory(format!(
            "the weights on the grid of `extract.steps` need more than {memory_mb} MB: narrow `learner.shapes`, \
             raise `learner.memory_mb`, or use fewer frames or landmarks"
        )),
        other => other.into(),
    }
}
