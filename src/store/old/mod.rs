//! Reads formats 1 and 2. After the format come the lengths of four sections as `u64`s, and then those sections:
//! the settings, the places, the tables' entries, and the training frames.
//!
//! Their places, occupancy grids and frames have the same bytes as version 1 of today's sections.

mod settings;

use std::io::Read;

use serde::Deserialize;

use super::sections::{Contents, rows, saved_learner};
use super::source::Source;
use crate::error::{Error, damaged};
use crate::map::{Basis, Layout, TrainingFrame};
use crate::model::{KeptFrames, Resumable, Weights};
use crate::tables::{Centring, Indexed, Lanes, Row, Tables};
use crate::walls::OccupancyGrid;

/// The second section of format 2.
#[derive(Deserialize)]
struct Places {
    layout: Layout,
    weights: SavedWeights,
    walls: Option<Walls>,
}

#[derive(Deserialize)]
enum SavedWeights {
    Tables(SavedTables),
    Learner { bytes: usize },
}

#[derive(Deserialize)]
struct Walls {
    occupancy: OccupancyGrid,
    mount: num_complex::Complex64,
    all_round: Option<(f64, Vec<usize>, SavedTables)>,
}

/// Their rows are in the third section, followed by those of the index's axes and codes.
#[derive(Deserialize)]
struct SavedTables {
    centring: Centring,
    scales: Vec<Lanes>,
    biases: Vec<Lanes>,
    rows: usize,
    /// The scales and the count of rows, of the axes and of the codes.
    index: Option<[(Vec<Lanes>, usize); 2]>,
}

/// Version 1 of the `mapper` section. In format 2 it follows the frames, and the mapper's session follows it.
type MapperRecord = (u64, u32, bool, usize, Vec<usize>, Vec<(u64, usize)>);

pub(super) fn read(format: u32, mut source: Source<impl Read>) -> Result<Contents, Error> {
    let lengths: [[u8; 8]; 4] = bytemuck::cast(source.array::<32>()?);
    let [settings, places, entries, frames] = lengths.map(|length| source.bytes(u64::from_le_bytes(length)));
    let (settings, places, mut entries, mut frames) = (settings?, places?, rows(entries?)?, frames?);
    source.finish()?;

    let (settings, is_tracked) = settings::convert(format, &settings)?;
    let Places { mut layout, weights, walls } = if format == 1 {
        let (layout, centring, scales, biases) = postcard::from_bytes(&places).map_err(damaged)?;
        let tables = SavedTables { centring, scales, biases, rows: entries.len(), index: None };
        Places { layout, weights: SavedWeights::Tables(tables), walls: None }
    } else {
        postcard::from_bytes(&places).map_err(damaged)?
    };
    if is_tracked {
        layout.basis = Basis::Tracked;
    }
    let one_floor = |Walls { mut occupancy, mount, all_round }| {
        // Every cell that a beam had passed was saved as free. A wall that two beams ended on has three hits.
        // A cloud's hits are too coarse for that to show what is solid.
        if settings.stage.ranging().is_some_and(|it| it.is_exact()) {
            occupancy.make_solid(3);
        }
        ((vec![occupancy.into()], vec![0; layout.landmarks.len() + layout.waypoints.len()], mount), all_round)
    };
    let (walls, all_round) = walls.map(one_floor).unzip();
    let all_round = match all_round.flatten() {
        Some((detail, places, tables)) => Some((detail, places, tables.with_rows(&mut entries)?)),
        None => None,
    };
    let had_index = matches!(&weights, SavedWeights::Tables(it) if it.index.is_some());
    let weights = match weights {
        SavedWeights::Tables(tables) => Weights::Tables(tables.with_rows(&mut entries)?),
        SavedWeights::Learner { bytes } => {
            saved_learner(bytemuck::cast_slice(&entries).get(..bytes).unwrap_or_default())?
        }
    };
    let mut mapper = split_off_after::<Vec<TrainingFrame>>(&mut frames)?;
    split_off_after::<MapperRecord>(&mut mapper)?;
    Ok(Contents {
        boxes: None,
        had_index,
        settings,
        layout,
        weights,
        walls,
        all_round,
        resumable: Resumable { frames: KeptFrames::Encoded(frames), mapper, session: Vec::new() },
    })
}

/// Leaves the bytes of the first value, if there are any, and gives the rest.
fn split_off_after<T: serde::de::DeserializeOwned>(bytes: &mut Vec<u8>) -> Result<Vec<u8>, Error> {
    let rest =
        if bytes.is_empty() { 0 } else { postcard::take_from_bytes::<T>(bytes).map_err(damaged)?.1.len() };
    Ok(bytes.split_off(bytes.len() - rest))
}

impl SavedTables {
    /// Takes their rows off the end of the section. The index is left out, as today's is made another way.
    fn with_rows(self, section: &mut Vec<Row>) -> Result<Indexed, Error> {
        let mut take = |rows: usize| match section.len().checked_sub(rows) {
            // The first rows are the most, and are not copied.
            Some(0) => Ok(std::mem::take(section)),
            Some(start) => Ok(section.split_off(start)),
            None => Err(damaged("its tables are cut short")),
        };
        let Self { centring, scales, biases, rows, index } = self;
        index.iter().flatten().try_for_each(|(_, rows)| take(*rows).map(drop))?;
        Ok(Tables { centring, scales, biases, entries: take(rows)? }.into())
    }
}
