//! Locates stretches of the training run against the rest, which shows what the confidence must be at this site.

use super::{fit, held_back};
use crate::error::Error;
use crate::map::TrainingFrame;
use crate::model::Model;
use crate::track::{Fix, prior};
use crate::verifier::{Case, Outcomes};

/// With fewer true revisits than this, the share that is found is measured on short stretches too.
const FEWEST_REVISITS: usize = 20;

impl Model {
    /// What its verifier is fitted to: the frames of a second run, as another model of it keeps them, or else
    /// held-back stretches of its own.
    #[doc(hidden)]
    pub fn cases(&self, second_run: Option<&Self>) -> Result<Vec<Case>, Error> {
        let second_run = second_run.map(Self::kept_frames).transpose()?.unwrap_or_default();
        let frames = self.kept_frames()?;
        let Some(wall_map) = &self.parts.wall_map else { return fit::cases(self, &frames, &second_run) };
        let small = if second_run.is_empty() {
            held_back::in_small_maps(self, wall_map, &frames)
        } else {
            Vec::new()
        };
        Ok([held_back::cases(self, wall_map, &frames, &second_run).concat(), small].concat())
    }
}

/// The verifier's weights for a model with walls, and what to expect of them.
pub(super) fn by_walls(
    model: &Model,
    frames: &[TrainingFrame],
    second_run: &[TrainingFrame],
) -> Option<(Vec<f64>, Outcomes)> {
    let is_real = !model.parts.settings.origin.is_from_map || !second_run.is_empty();
    let wall_map = model.parts.wall_map.as_ref().filter(|_| is_real)?;
    let [long, short] = held_back::cases(model, wall_map, frames, second_run);
    // Coarse hits need many frames to make a wall, so a cloud fits a map with a gap far worse than a later run will.
    let is_fair = wall_map.ranging.is_exact() || !second_run.is_empty();
    let own = long.iter().chain(&short).filter(|_| is_fair).map(|case| (case, 1.0));
    let weights = prior(wall_map.ranging).updated(&Vec::from_iter(own)).weights;
    let needs_short = long.iter().filter(|case| case.is_revisit).count() < FEWEST_REVISITS;
    let expected = Outcomes::of(
        long.iter().chain(short.iter().filter(|_| needs_short)),
        &weights,
        Fix::DEFAULT_MIN_CONFIDENCE,
    );
    Some((weights, expected))
}
