//! From gathered frames to a model: fit the settings, run the learner, and check the result.

use std::sync::Arc;

use super::gathered::bytes_of;
use super::progress::Monitor;
use super::schedule::Schedule;
use super::{fine, fit, kept_frames, learning, measure, notes, one_place, room, site, unknown};
use crate::extract::Stage;
use crate::landmarks::calibration::Calibration;
use crate::landmarks::error::{Error, require};
use crate::landmarks::learner_settings::LearnerSettings;
use crate::landmarks::lookup::Tables;
use crate::landmarks::map::{Map, Scale};
use crate::landmarks::model::{Origin, Settings, Weights};
use crate::landmarks::training_frame::{TrainingFrame, nearest_to_each_place, stretches};
use crate::landmarks::{Config, Measures, Model};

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
    /// What the user chose. Fitting may fill in the rest.
    pub chosen: Config,
    pub stage: Stage,
    pub map: Map,
    pub frames: Vec<TrainingFrame>,
    /// The frames of a second run, if the user gave one.
    pub validation: Vec<TrainingFrame>,
    pub seed: u64,
    /// Including the frames of earlier trainings.
    pub frame_count: u64,
    pub origin: Origin,
    pub notes: Vec<String>,
}

impl Training {
    pub fn run(self, monitor: &Monitor) -> Result<Trained, Error> {
        let Self { chosen, stage, map, frames, validation, seed, frame_count, origin, mut notes } = self;
        notes.push(notes::choices(&map, frames.len()));
        notes.extend(notes::coverage(&map, &frames)?);
        notes.extend(notes::mismatch(&map, &frames));
        notes.extend(notes::units(&map, &stage));
        let is_one_place = one_place::is_all_there_is(&map, frames.iter());
        notes.extend(is_one_place.then(|| one_place::WARNING.into()));

        let check_room = |stage: &Stage, learning: &LearnerSettings| {
            let held =
                bytes_of(&frames).min(bytes_of(frames.first()).saturating_mul(kept_frames::most(&map)));
            room::check(room::needed(stage, learning, map.places(), held), map.places())
        };
        check_room(&stage, &LearnerSettings::new(&stage, &chosen.learner)?)?;

        // Small trial models choose the settings and the calibration.
        let fitted = match chosen.learner.fit {
            Some(false) => None,
            _ if is_one_place && validation.is_empty() => None,
            // On a fine grid, each of them would cost about as much as the real one.
            _ if stage.fine_grid().is_some() => None,
            _ => fit::fit(&chosen, &stage, &map, (&frames, &validation), seed, monitor)?,
        };
        let config = fitted.as_ref().map_or(&chosen, |fitted| &fitted.config);
        notes.extend(notes::changes(&chosen, config));
        let stage = stage.with_config(config.extract.clone())?;
        let learning = LearnerSettings::new(&stage, &config.learner)?;
        check_room(&stage, &learning)?;

        // The real model is then learned from all of the frames.
        let all: Vec<_> = frames.iter().collect();
        let schedule = Schedule::new(&stage, &map, &learning, &all);
        let advance = monitor.counting("learning", schedule.length());
        let weights = match stage.fine_grid() {
            Some(grid) => Weights::Learner(Box::new(fine::trained(&grid, &schedule, seed, &advance)?)),
            None => Weights::Tables(learning::tables(&stage, &schedule, seed, &advance)?),
        };

        let default = Calibration::default_for(learning.search, &stage, &map);
        let calibration = match (&fitted, &weights) {
            (_, Weights::Tables(tables)) if is_one_place && learning.centre && learning.normalises() => {
                one_place::calibration(&stage, tables, &frames, default)
            }
            (Some(fitted), _) => fitted.calibration_for(default),
            (None, _) => default,
        };
        let kept = kept_frames::encode(&stage, &map, &frames)?;
        let settings = Settings { chosen, stage, learning, calibration, frames: frame_count, origin };
        let model = assemble(settings, map, weights, (&frames, kept), seed, monitor)?;
        let nearest = nearest_to_each_place(&frames, &model.parts.map);
        notes.extend(notes::look_alikes(&model, &frames, &nearest));
        let measures = (!validation.is_empty()).then(|| measure::accuracy(&model, &validation));
        notes.push(notes::accuracy(&model.stage().tuning(), measures, fitted.map(|fitted| fitted.measures)));
        Ok(Trained { model, measures, notes })
    }
}

/// Revises the stage by what the frames show of their sensor. Their signals must then be converted.
pub(crate) fn adapt(stage: &mut Stage, frames: &[TrainingFrame], radius: f64) {
    let starts = stretches(frames, Scale { radius, turn: None }).map(|stretch| &stretch[0].signal);
    let neighbours: Vec<_> = Vec::from_iter(starts).array_windows().copied().collect();
    stage.adapt(&Vec::from_iter(frames.iter().map(|frame| &frame.signal)), &neighbours);
}

/// Makes learned weights into a model, by adding the walls and what tells an unknown place. `kept` is the section
/// of frames that the model saves.
pub(crate) fn assemble(
    settings: Settings,
    map: Map,
    weights: Weights<Tables>,
    (frames, kept): (&[TrainingFrame], Vec<u8>),
    seed: u64,
    monitor: &Monitor,
) -> Result<Model, Error> {
    require(weights.are_valid_for(&settings, map.places()), || learning::DIVERGED.into())?;
    let has_site = !settings.origin.is_tracked;
    let site = has_site.then(|| site::site(&settings.stage, &settings.learning, &map, frames, seed, monitor));
    let weights = weights.indexed(&settings, &map);
    let mut model = Model::new(settings, map, weights, site.transpose()?.flatten(), kept);
    let rejection = unknown::rejection(&model, frames);
    if let Some(parts) = Arc::get_mut(&mut model.parts) {
        parts.settings.calibration.rejection = rejection;
    }
    Ok(model)
}
