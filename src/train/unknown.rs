//! Measures what tells the site's frames from those of unknown places.

use super::measure;
use crate::extract::Search;
use crate::map::TrainingFrame;
use crate::model::{Mode, Model, Rejection};
use crate::score::Estimate;

/// The most frames measured.
const SAMPLES: usize = 100;

/// An echo is foreign below both of these shares: of the training frames' median correlation with their mean, and
/// of their 5th percentile.
const ECHO_SHARES: (f32, f32) = (0.72, 0.85);

/// Where pictures look much the same upside down, chance is taken as this share of their own cosine.
const MOST_CHANCE: f32 = 0.3;

/// Below this correlation the frames share no layout.
const LEAST_USUAL: f32 = 0.05;

pub(super) fn rejection(model: &Model, frames: &[TrainingFrame]) -> Rejection {
    let settings = &model.parts.settings;
    if settings.calibration.mode != Mode::Relative || !settings.learning.normalises() {
        return settings.calibration.rejection;
    }
    let sample: Vec<_> = frames.iter().step_by(frames.len().div_ceil(SAMPLES)).collect();
    let own = measure::look_up(model, &sample);
    let usual = quantile(&own, |it| it.lookup.correlation, 0.5);
    let tuning = settings.stage.tuning();
    let rejection = if usual < LEAST_USUAL || tuning.search == Search::Headings {
        Rejection::None
    } else if tuning.search == Search::Fixed {
        let low = quantile(&own, |it| it.lookup.correlation, 0.05);
        Rejection::echo((ECHO_SHARES.0 * usual).min(ECHO_SHARES.1 * low))
    } else {
        // Upside down, a picture has the site's kind of detail and is of no place.
        let mut turned: Vec<TrainingFrame> = sample.into_iter().cloned().collect();
        turned.iter_mut().for_each(|frame| frame.signal.bytes.reverse());
        let turned = measure::look_up(model, &turned.iter().collect::<Vec<_>>());
        let [chance, best] = [turned, own].map(|estimates| quantile(&estimates, |it| it.lookup.cosine, 0.5));
        Rejection::picture(chance.min(MOST_CHANCE * best), usual)
    };
    if rejection.is_valid() { rejection } else { Rejection::None }
}

fn quantile(estimates: &[Estimate], value: fn(&Estimate) -> f32, share: f32) -> f32 {
    let mut values: Vec<f32> = estimates.iter().map(value).collect();
    *values.select_nth_unstable_by((share * estimates.len() as f32) as usize, f32::total_cmp).1
}
