//! The two forms that a model's weights take.

use super::{Parts, Settings};
use crate::extract::{Extractor, Signal, Variation};
use crate::input::Frame;
use crate::landmarks::error::{Error, damaged};
use crate::landmarks::estimate::Estimate;
use crate::landmarks::fine;
use crate::landmarks::lookup::{Index, Matcher, Scratch, Tables};
use crate::landmarks::map::Map;
use crate::learn::Learner;

/// `T` is [`Tables`] as they are learned or read, and a [`Matcher`] once they are in a model.
#[derive(Debug)]
pub(crate) enum Weights<T = Matcher> {
    /// On the usual grid: a byte for each cell and place.
    Tables(T),
    /// On the grid of `extract.steps`: the learner's virtual weights.
    Learner(Box<Learner>),
}

impl Weights<Tables> {
    /// Whether they are sound, and of the form and size that these settings and places need.
    pub fn are_valid_for(&self, Settings { stage, learning, .. }: &Settings, places: usize) -> bool {
        match (self, stage.fine_grid()) {
            (Self::Tables(tables), None) => {
                tables.are_valid_for(&stage.views(), places)
                    && (tables.index.is_none() || Index::serves(learning.search))
            }
            (Self::Learner(learner), Some(grid)) => fine::fits(learner, &grid, learning, places),
            _ => false,
        }
    }

    /// With an index, if one suits them.
    pub fn indexed(self, settings: &Settings, map: &Map) -> Self {
        match self {
            Self::Tables(tables) => Self::Tables(tables.indexed(settings.learning.search, map.places())),
            learner => learner,
        }
    }

    pub(super) fn prepared(self, settings: &Settings, map: &Map) -> Weights {
        match self {
            Self::Tables(tables) => Weights::Tables(Matcher::new(tables, settings.learning.search, map)),
            Self::Learner(learner) => Weights::Learner(learner),
        }
    }
}

impl Parts {
    /// Fills in the estimate's raw scores, alignments and unfamiliarity. `wanted` is as for [`Matcher::look_up`].
    pub fn look_up(
        &self,
        frame: &Frame,
        wanted: Option<usize>,
        extractor: &mut Extractor,
        scratch: &mut Scratch,
        estimate: &mut Estimate,
    ) -> Result<(), Error> {
        match &self.weights {
            Weights::Tables(matcher) => matcher.look_up(extractor.extract(frame)?, wanted, scratch, estimate),
            Weights::Learner(learner) => self.predict(learner, extractor.reduce(frame)?, estimate)?,
        }
        Ok(())
    }

    /// The same, for a frame that is already reduced.
    pub fn look_up_signal(
        &self,
        signal: &Signal,
        extractor: &mut Extractor,
        scratch: &mut Scratch,
        estimate: &mut Estimate,
    ) -> Result<(), Error> {
        match &self.weights {
            Weights::Tables(matcher) => {
                matcher.look_up(extractor.points(signal, Variation::default()), None, scratch, estimate);
            }
            Weights::Learner(learner) => self.predict(learner, signal, estimate)?,
        }
        Ok(())
    }

    fn predict(&self, learner: &Learner, signal: &Signal, estimate: &mut Estimate) -> Result<(), Error> {
        let grid = self.settings.stage.fine_grid().ok_or_else(|| damaged("its learner has no grid"))?;
        fine::predict(learner, &grid, &self.settings.learning, signal, estimate)
    }
}
