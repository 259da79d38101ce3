//! From gathered frames to a model: fit the settings, run the learner, and check the result.

use std::sync::Arc;

use super::progress::Monitor;
use super::schedule::Schedule;
use super::{boxes, check, fine, fit, keep, learning, measure, notes, one_place, room, wall_map};
use crate::boxes::Boxes;
use crate::error::{Error, require};
use crate::eval::Measures;
use crate::extract::{Search, Stage};
use crate::map::{Map, Scale, TrainingFrame, nearest_to_each_place, stretches};
use crate::model::{Calibration, LearnerSettings, Model, Resumable, Settings, WallMap, Weights};
use crate::tables::Indexed;

/// What training gives.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Trained {
    /// The model.
    pub model: Model,
    /// Its accuracy on the validation frames, if there were any.
    pub measures: Option<Measures>,
    /// What was chosen, and what the user should know. Their wording may change.
    pub notes: Vec<String>,
}

pub(super) struct Training {
    /// With the usual values for what the user left open. Fitting may change those.
    pub settings: Settings,
    pub map: Map,
    pub frames: Vec<TrainingFrame>,
    /// The frames of a second run, if the user gave one.
    pub validation: Vec<TrainingFrame>,
    pub seed: u64,
    pub notes: Vec<String>,
}

impl Training {
    pub fn run(self, monitor: &Monitor) -> Result<Trained, Error> {
        let Self { settings, map, frames, validation, seed, mut notes } = self;
        let Settings { chosen, stage, .. } = &settings;
        notes.push(notes::choices(&map, frames.len()));
        notes.extend(notes::coverage(&map, &frames)?);
        notes.extend(notes::mismatch(&map));

        let is_one_place = one_place::is_all_there_is(&map, frames.iter());
        notes.extend(is_one_place.then(|| one_place::WARNING.into()));

        let check_room = |stage: &Stage| room::check(room::needed(stage, map.places()), map.places());
        check_room(stage)?;

        // Small trial models choose the settings and the calibration.
        let fitted = match chosen.learner.fit {
            Some(false) => None,
            _ if (is_one_place || settings.origin.is_from_map) && validation.is_empty() => None,
            // Its own run moves none of a scanner's settings, and the walls show better what to expect.
            _ if settings.learning.search == Search::Headings
                && WallMap::new(stage, &map).is_some()
                && validation.is_empty() =>
            {
                None
            }
            // On a fine grid, each of them would cost about as much as the real one.
            _ if stage.fine_grid().is_some() => None,
            _ => fit::fit(chosen, stage, &map, (&frames, &validation), seed, monitor)?,
        };
        let config = fitted.as_ref().map_or(chosen, |fitted| &fitted.config);
        notes.extend(notes::changes(chosen, config));
        let stage = stage.with_config(config.extract.clone())?;
        let learning = LearnerSettings::new(&stage, &config.learner)?;
        check_room(&stage)?;

        // The real model is then learned from all of the frames.
        let all: Vec<_> = frames.iter().collect();
        let schedule = Schedule::new(&stage, &map, &learning, &all);
        let advance = monitor.counting("learning", schedule.length());
        let weights = match stage.fine_grid() {
            Some(grid) => Weights::Learner(Box::new(fine::trained(&grid, &schedule, seed, &advance)?)),
            None => Weights::Tables(Indexed::new(
                learning::tables(&stage, &schedule, seed, &advance)?,
                learning.search,
                &map,
            )),
        };

        let default = Calibration::default_for(learning.search, &stage, &map);
        let calibration = match (&fitted, &weights) {
            (_, Weights::Tables(Indexed { tables, .. }))
                if is_one_place && learning.centre && learning.normalises() =>
            {
                one_place::calibration(&stage, tables, &frames, default)
            }
            (Some(fitted), _) => fitted.calibration_for(default, map.places()),
            (None, _) => default,
        };
        let (verifier, expected) = fitted.as_ref().map(|it| it.verified_for(default)).unwrap_or_default();
        let settings = Settings { stage, learning, calibration, verifier, expected, ..settings };
        let boxes = boxes::start(&settings, map.layout.basis, &all);
        let model = assemble(settings, map, (weights, boxes), (&frames, &validation), seed, monitor)?;
        notes.extend(model.warnings());
        notes.extend(model.parts.settings.expected.map(notes::expectation));
        let nearest = nearest_to_each_place(&frames, &model.parts.map);
        notes.extend(notes::look_alikes(&model, &frames, &nearest));
        let measures = (!validation.is_empty()).then(|| measure::accuracy(&model, &validation));
        notes.push(notes::accuracy(&model.stage().tuning(), measures, fitted.map(|fitted| fitted.measures)));
        let kept = keep::saved(&model.parts.map, frames);
        Ok(Trained { model: model.resuming(Resumable::of(kept)), measures, notes })
    }
}

/// Revises the stage by what the frames show of their sensor. Their signals must then be converted.
pub(crate) fn adapt(stage: &mut Stage, frames: &[TrainingFrame], radius: f64) {
    let starts = stretches(frames, Scale { radius, turn: None }).map(|stretch| &stretch[0].signal);
    let neighbours: Vec<_> = Vec::from_iter(starts).array_windows().copied().collect();
    stage.adapt(&Vec::from_iter(frames.iter().map(|frame| &frame.signal)), &neighbours);
}

/// Makes learned weights into a model, by adding the keyframes of the boxes, or the walls and their verifier.
pub(crate) fn assemble(
    settings: Settings,
    map: Map,
    (weights, boxes): (Weights<Indexed>, Option<Boxes>),
    (frames, second_run): (&[TrainingFrame], &[TrainingFrame]),
    seed: u64,
    monitor: &Monitor,
) -> Result<Model, Error> {
    require(weights.are_valid_for(&settings, map.places()), || learning::DIVERGED.into())?;
    let wall_map = wall_map::draw(&settings.stage, &settings.learning, &map, frames, seed, monitor)?;
    let boxes =
        boxes.map(|it| boxes::learn(it, &settings, (&map, &Vec::from_iter(frames)), |_| true)).transpose()?;
    let mut model = Model::new(settings, map, (weights, boxes), wall_map);
    let checked = check::by_walls(&model, frames, second_run);
    if let Some((parts, (weights, expected))) = Arc::get_mut(&mut model.parts).zip(checked) {
        (parts.settings.verifier, parts.settings.expected) = (Some(weights), Some(expected));
    }
    Ok(model)
}
