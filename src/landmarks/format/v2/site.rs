//! Converts what a model keeps in order to give a pose.

use rustfft::num_complex::Complex64;

use super::types;
use crate::landmarks::error::{Error, damaged};
use crate::landmarks::format::convert::{each, same_fields};
use crate::landmarks::lookup::{Row, Tables};
use crate::landmarks::map::Map;
use crate::landmarks::model::{Settings, Site};
use crate::landmarks::walls::{Plan, Tile};

/// With the entries of its tables.
pub(super) fn freeze(site: &Site) -> (types::Site, &[Row]) {
    let all_round = site.all_round.as_ref().map(|it| {
        let Tables { centring, scales, biases, entries } = &it.matcher.tables;
        let (centring, scales, biases) = (centring.clone().into(), scales.clone(), biases.clone());
        (
            types::AllRound {
                detail: it.detail,
                places: it.places.clone(),
                centring,
                scales,
                biases,
                rows: entries.len(),
            },
            &entries[..],
        )
    });
    let (all_round, entries) = all_round.unzip();
    let (tiles, mount) = (each(site.plan.tiles.clone()), [site.mount.re, site.mount.im]);
    (types::Site { tiles, mount, all_round }, entries.unwrap_or_default())
}

/// A site as it was read. It can be checked only once the settings and the map are.
pub(in crate::landmarks::format) struct Frozen(types::Site, Vec<Row>);

impl Frozen {
    /// Takes its entries off the end of the others.
    pub(super) fn new(site: types::Site, entries: &mut Vec<Row>) -> Self {
        let rows = site.all_round.as_ref().map_or(0, |it| it.rows);
        Self(site, entries.split_off(entries.len().saturating_sub(rows)))
    }

    pub fn thaw(self, settings: &Settings, map: &Map) -> Result<Site, Error> {
        let Self(types::Site { tiles, mount: [ahead, left], all_round }, entries) = self;
        let mut site = Site::new(&settings.stage, map).ok_or_else(|| damaged("its sensor sees no walls"))?;
        (site.plan, site.mount) = (Plan { tiles: each(tiles) }, Complex64::new(ahead, left));
        if !(site.plan.is_valid() && site.mount.norm() < site.ranging.cells) {
            return Err(damaged("its walls are out of range"));
        }
        if let Some(types::AllRound { detail, places, centring, scales, biases, rows: _ }) = all_round {
            let tables = Tables { centring: centring.into(), scales, biases, entries };
            site.set_all_round(detail, places, tables, map).map_err(damaged)?;
        }
        Ok(site)
    }
}

same_fields!(Tile = types::Tile: key, free, walls);
