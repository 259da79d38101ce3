//! Finds the likely places of a large map without reading every table.
//!
//! Each table is reduced to its coordinates along the directions in which the tables differ most. A frame's
//! coordinates, at each alignment, then give an approximate score for each place. Only the blocks of places where
//! that is high are looked up in full.

mod axes;
mod search;

pub(crate) use axes::Axes;
pub(super) use search::Coordinates;

use super::Tables;
use super::kernel::{LANES, Lanes, Row};
use crate::extract::{Points, Search};

/// The coordinates that are kept of each table.
const AXES: usize = 256;

/// With fewer places, looking up every one costs about as much as using an index.
const FEWEST_PLACES: usize = 2048;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Index {
    pub axes: Axes,
    pub codes: Codes,
}

/// The coordinates of some tables, rounded to bytes.
#[derive(Debug, Clone, PartialEq, Default)]
pub(crate) struct Codes {
    /// For each block of places.
    pub scales: Vec<Lanes>,
    /// For each block of places, for each axis.
    pub entries: Vec<Row>,
}

impl Index {
    /// Without a search a table is read only at the frame's points, which is as quick. Format 1 has no index.
    pub fn serves(search: Search) -> bool {
        matches!(search, Search::Shifts { is_tall: true } | Search::Headings)
    }

    /// Whether it is worth having.
    pub fn suits(search: Search, places: usize) -> bool {
        places >= FEWEST_PLACES && Self::serves(search)
    }

    pub(super) fn is_valid_for(&self, views: &[Points], places: usize) -> bool {
        let (Codes { scales, entries }, blocks) = (&self.codes, places.div_ceil(LANES));
        self.axes.is_valid_for(views)
            && (scales.len(), entries.len()) == (blocks, blocks * AXES)
            && scales.iter().flatten().all(|scale| scale.abs() < 1e12)
    }
}

impl Tables {
    /// The same tables, with an index if one [suits](Index::suits) them.
    pub fn indexed(self, search: Search, places: usize) -> Self {
        let axes = || Axes::of(&Vec::from_iter((0..places).map(|place| (&self, place))));
        let axes = Index::suits(search, places).then(axes);
        Self { index: axes.map(|axes| Box::new(Index { codes: axes.codes(&self), axes })), ..self }
    }
}
