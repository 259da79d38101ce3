//! Finds the likely places of a large map without reading every table.
//!
//! Each table is reduced to its coordinates along the directions in which the tables differ most. A frame's
//! coordinates, at each alignment, then give an approximate score for each list of places that look alike, and for each
//! place in the best lists. Only the blocks of places where that is high are looked up in full.

use serde::{Deserialize, Serialize};

use super::axes::Axes;
use super::entries::Tables;
use super::facing::{Facing, turned};
use super::lists::Lists;
use crate::extract::{Points, Search};
use crate::map::Map;

/// With fewer places, looking up every one costs about as much as using an index.
const FEWEST_PLACES: usize = 2048;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Index {
    pub axes: Axes,
    pub lists: Lists,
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

    fn of(tables: &Tables, search: Search, map: &Map) -> Self {
        let places = turned(tables, map.places(), Facing::of(search, map).as_ref());
        let axes = Axes::of(&places);
        Self { lists: Lists::of(&axes.codes(&places), &tables.biases.as_flattened()[..places.len()]), axes }
    }

    fn is_valid_for(&self, views: &[Points], places: usize) -> bool {
        self.axes.is_valid_for(views) && self.lists.is_valid_for(places)
    }
}

/// Tables as they are learned or read, with their index if they have one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Indexed {
    pub tables: Tables,
    pub index: Option<Index>,
}

impl Indexed {
    /// With an index if one [suits](Index::suits) them.
    pub fn new(tables: Tables, search: Search, map: &Map) -> Self {
        if Index::suits(search, map.places()) { Self::with_index(tables, search, map) } else { tables.into() }
    }

    pub fn with_index(tables: Tables, search: Search, map: &Map) -> Self {
        Self { index: Index::serves(search).then(|| Index::of(&tables, search, map)), tables }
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
