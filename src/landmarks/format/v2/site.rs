//! Converts what a model keeps in order to give a pose.

use std::borrow::Cow;

use rustfft::num_complex::Complex64;

use super::{tables, types};
use crate::landmarks::error::{Error, damaged};
use crate::landmarks::format::convert::{each, same_fields};
use crate::landmarks::lookup::{Row, Tables};
use crate::landmarks::map::Map;
use crate::landmarks::model::{Settings, Site};
use crate::landmarks::walls::{Plan, Tile};

/// Appends the entries of its tables to the `pieces` of the third section.
pub(super) fn freeze<'a>(site: &'a Site, pieces: &mut Vec<Cow<'a, [u8]>>) -> types::Site {
    let all_round = site.all_round.as_ref().map(|it| types::AllRound {
        detail: it.detail,
        places: it.places.clone(),
        tables: tables::freeze(&it.matcher.tables, pieces),
    });
    types::Site { tiles: each(site.plan.tiles.clone()), mount: [site.mount.re, site.mount.im], all_round }
}

/// A site as it was read. It can be checked only once the settings and the map are.
pub(in crate::landmarks::format) struct Frozen {
    tiles: Vec<types::Tile>,
    mount: [f64; 2],
    all_round: Option<(f64, Vec<usize>, Tables)>,
}

impl Frozen {
    /// Takes its entries off the end of the section's.
    pub(super) fn new(
        types::Site { tiles, mount, all_round }: types::Site,
        section: &mut Vec<Row>,
    ) -> Result<Self, Error> {
        let all_round =
            all_round.map(|it| tables::thaw(it.tables, section).map(|tables| (it.detail, it.places, tables)));
        Ok(Self { tiles, mount, all_round: all_round.transpose()? })
    }

    pub fn thaw(self, settings: &Settings, map: &Map) -> Result<Site, Error> {
        let Self { tiles, mount: [ahead, left], all_round } = self;
        let mut site = Site::new(&settings.stage, map).ok_or_else(|| damaged("its sensor sees no walls"))?;
        (site.plan, site.mount) = (Plan { tiles: each(tiles) }, Complex64::new(ahead, left));
        if !(site.plan.is_valid() && site.mount.norm() < site.ranging.cells) {
            return Err(damaged("its walls are out of range"));
        }
        if let Some((detail, places, tables)) = all_round {
            site.set_all_round(detail, places, tables, map).map_err(damaged)?;
        }
        Ok(site)
    }
}

same_fields!(Tile = types::Tile: key, free, walls);
