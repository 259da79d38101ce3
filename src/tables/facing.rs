//! Turns the tables of scans to their places' own headings, for an index. They then have more in common, and a frame
//! need be tried only at the headings that are near those.

use std::array::from_fn;
use std::f64::consts::TAU;

use super::entries::Tables;
use super::kernel::LANES;
use crate::extract::Search;
use crate::extract::camera::SHIFT_COUNT;
use crate::extract::laser::DIRECTIONS;
use crate::map::Map;

/// The kernel takes this many directions to each side of a place's own at once.
pub(super) const ASIDE: usize = SHIFT_COUNT / 2;

#[derive(Debug, Clone)]
pub(crate) struct Facing {
    /// Each place's heading, in directions.
    steps: Vec<u8>,
    /// The square of the distance in radii, for each of the directions around it.
    pub(super) squares: [f32; SHIFT_COUNT],
}

/// A place of some tables, and the directions by which it is turned.
pub(crate) type Turned<'a> = (&'a Tables, usize, u8);

impl Facing {
    /// `None` unless headings are searched, and no place is near at a heading beyond those [`ASIDE`].
    pub fn of(search: Search, map: &Map) -> Option<Self> {
        let sector = TAU / DIRECTIONS as f64;
        let turn = map
            .layout
            .scale
            .turn
            .filter(|&it| search == Search::Headings && it < (ASIDE + 1) as f64 * sector)?;
        let step = |place| Some(((map.facing(place)? / sector).round().rem_euclid(DIRECTIONS as f64)) as u8);
        let squares = from_fn(|at| (at.abs_diff(ASIDE) as f64 * sector / turn).powi(2) as f32);
        Some(Self { steps: (0..map.places()).map(step).collect::<Option<_>>()?, squares })
    }
}

pub(super) fn turned<'a>(tables: &'a Tables, places: usize, facing: Option<&Facing>) -> Vec<Turned<'a>> {
    (0..places).map(|place| (tables, place, facing.map_or(0, |it| it.steps[place]))).collect()
}

/// There must be at least one place.
pub(super) fn gather(places: &[Turned]) -> Tables {
    let unturned = Vec::from_iter(places.iter().map(|&(tables, place, _)| (tables, place)));
    let mut tables = Tables::gather(places[0].0.centring.clone(), &unturned);
    let cells = tables.cells();
    for (at, &(.., step)) in places.iter().enumerate().filter(|it| it.1.2 > 0) {
        for ring in tables.entries[at / LANES * cells..][..cells].as_chunks_mut::<DIRECTIONS>().0 {
            let mut own = ring.map(|row| row[at % LANES]);
            own.rotate_left(step.into());
            ring.iter_mut().zip(own).for_each(|(row, entry)| row[at % LANES] = entry);
        }
    }
    tables
}
