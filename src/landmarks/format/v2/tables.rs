//! Converts tables, whose entries are saved apart from the rest of them.

use std::borrow::Cow;

use super::types;
use crate::landmarks::error::{Error, damaged};
use crate::landmarks::lookup::{Axes, Centring, Codes, Index, Row, Tables};

/// Appends their entries to the `pieces` of the third section.
pub(super) fn freeze<'a>(tables: &'a Tables, pieces: &mut Vec<Cow<'a, [u8]>>) -> types::Tables {
    let mut append = |rows: &'a [Row]| {
        pieces.push(Cow::Borrowed(bytemuck::cast_slice(rows)));
        rows.len()
    };
    let Tables { centring, scales, biases, entries, index } = tables;
    let rows = append(entries);
    let index = index.as_deref().map(|Index { axes: Axes(axes), codes }| types::Index {
        axis_scales: axes.scales.clone(),
        axis_rows: append(&axes.entries),
        code_scales: codes.scales.clone(),
        code_rows: append(&codes.entries),
    });
    types::Tables {
        centring: centring.clone().into(),
        scales: scales.clone(),
        biases: biases.clone(),
        rows,
        index,
    }
}

/// Takes their entries off the end of the section's.
pub(super) fn thaw(tables: types::Tables, section: &mut Vec<Row>) -> Result<Tables, Error> {
    let mut take = |rows: usize| match section.len().checked_sub(rows) {
        // The first entries are the most, and are not copied.
        Some(0) => Ok(std::mem::take(section)),
        Some(start) => Ok(section.split_off(start)),
        None => Err(damaged("its tables are cut short")),
    };
    let types::Tables { centring, scales, biases, rows, index } = tables;
    let centring = Centring::from(centring);
    let index = index.map(|types::Index { axis_scales, axis_rows, code_scales, code_rows }| {
        let codes = Codes { scales: code_scales, entries: take(code_rows)? };
        let axes = Axes::new(centring.clone(), axis_scales, take(axis_rows)?);
        Ok::<_, Error>(Box::new(Index { axes, codes }))
    });
    let index = index.transpose()?;
    Ok(Tables { centring, scales, biases, entries: take(rows)?, index })
}
