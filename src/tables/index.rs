//! Finds the likely places of a large map without reading every table.
//!
//! Each table is reduced to its coordinates along the directions in which the tables differ most. A frame's
//! coordinates, at each alignment, then give an approximate score for each place. Only the blocks of places where
//! that is high are looked up in full.

use serde::{Deserialize, Serialize};

use super::axes::{AXES, Axes, Codes};
use super::entries::Tables;
use super::kernel::LANES;
use crate::extract::{Points, Search};

/// With fewer places, looking up every one costs about as much as using an index.
const FEWEST_PLACES: usize = 2048;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Index {
    pub axes: Axes,
    pub codes: Codes,
}

impl Index {
    /// Without a search a table is read only at the frame's points, which is as quick. Nor has a camera of format 1 an index.
    pub fn serves(search: Search) -> bool {
        matches!(search, Search::Shifts { is_tall: true, .. } | Search::Headings)
    }

    /// Whether it is worth having.
    pub fn suits(search: Search, places: usize) -> bool {
        places >= FEWEST_PLACES && Self::serves(search)
    }

    /// `None` unless one [suits](Self::suits) the tables.
    pub fn of(tables: &Tables, search: Search, places: usize) -> Option<Self> {
        let axes = || Axes::of(&Vec::from_iter((0..places).map(|place| (tables, place))));
        Self::suits(search, places).then(axes).map(|axes| Self { codes: axes.codes(tables), axes })
    }

    fn is_valid_for(&self, views: &[Points], places: usize) -> bool {
        let (Codes { scales, entries }, blocks) = (&self.codes, places.div_ceil(LANES));
        self.axes.is_valid_for(views)
            && (scales.len(), entries.len()) == (blocks, blocks * AXES)
            && scales.iter().flatten().all(|scale| scale.abs() < 1e12)
    }
}

/// Tables as they are learned or read, with their index if they have one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Indexed {
    pub tables: Tables,
    pub index: Option<Index>,
}

impl Indexed {
    pub fn new(tables: Tables, search: Search, places: usize) -> Self {
        Self { index: Index::of(&tables, search, places), tables }
    }

    pub fn is_valid_for(&self, views: &[Points], search: Search, places: usize) -> bool {
        self.tables.are_valid_for(views, places)
            && self.index.as_ref().is_none_or(|it| Index::serves(search) && it.is_valid_for(views, places))
    }
}

impl From<Tables> for Indexed {
    fn from(tables: Tables) -> Self {
        Self { tables, index: None }
    }
}
