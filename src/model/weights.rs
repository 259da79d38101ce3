//! The two forms that a model's weights take.

use super::fine;
use super::settings::Settings;
use crate::learn::Learner;
use crate::map::Map;
use crate::tables::{Indexed, Matcher};

/// `T` is [`Indexed`] tables as they are learned or read, and a [`Matcher`] once they are in a model.
#[derive(Debug)]
pub(crate) enum Weights<T = Matcher> {
    /// On the usual grid: a byte for each cell and place.
    Tables(T),
    /// On the grid of `extract.steps`: the learner's virtual weights.
    Learner(Box<Learner>),
}

impl Weights<Indexed> {
    /// Whether they are sound, and of the form and size that these settings and places need.
    pub fn are_valid_for(&self, Settings { stage, learning, .. }: &Settings, places: usize) -> bool {
        match (self, stage.fine_grid()) {
            (Self::Tables(tables), None) => tables.is_valid_for(&stage.views(), learning.search, places),
            (Self::Learner(learner), Some(grid)) => fine::fits(learner, &grid, learning, places),
            _ => false,
        }
    }

    pub(super) fn prepared(self, settings: &Settings, map: &Map) -> Weights {
        match self {
            Self::Tables(tables) => Weights::Tables(Matcher::new(tables, settings.learning.search, map)),
            Self::Learner(learner) => Weights::Learner(learner),
        }
    }
}
