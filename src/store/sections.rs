//! A model as named sections, and back.

use std::fmt::Display;
use std::io::{BufWriter, Write};

use rustfft::num_complex::Complex64;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::boxes::Boxes;
use crate::error::{Error, damaged};
use crate::learn::Learner;
use crate::map::{Layout, Map};
use crate::model::{AllRound, Floor, KeptFrames, Model, Parts, Resumable, Settings, WallMap, Weights};
use crate::tables::{Indexed, Matcher, Row, Tables};

#[derive(Debug, Clone, Copy)]
pub(super) struct Section {
    pub name: &'static str,
    pub version: u32,
}

const SETTINGS: Section = Section { name: "settings", version: 1 };
const PLACES: Section = Section { name: "places", version: 1 };
const TABLES: Section = Section { name: "tables", version: 1 };
const ENTRIES: Section = Section { name: "entries", version: 1 };
const INDEX: Section = Section { name: "index", version: 1 };
const LEARNER: Section = Section { name: "learner", version: 1 };
const BOXES: Section = Section { name: "boxes", version: 1 };
const WALLS: Section = Section { name: "walls", version: 1 };
const ALL_ROUND: Section = Section { name: "all-round", version: 1 };
const FRAMES: Section = Section { name: "frames", version: 1 };
const MAPPER: Section = Section { name: "mapper", version: 1 };
/// It needs no converter: any other version is left out, and the mapper then finds its place anew.
const SESSION: Section = Section { name: "session", version: 1 };

/// What a file of any format holds, before its parts are checked against each other.
pub(super) struct Contents {
    pub settings: Settings,
    pub layout: Layout,
    pub weights: Weights<Indexed>,
    /// Whether an index of an earlier format was left out, so that one must be made.
    pub had_index: bool,
    pub boxes: Option<Boxes>,
    /// The floors, the floor of each place, and where the sensor is on the robot.
    pub walls: Option<(Vec<Floor>, Vec<usize>, Complex64)>,
    /// The detail, the places and their tables.
    pub all_round: Option<(f64, Vec<usize>, Indexed)>,
    pub resumable: Resumable,
}

type Writer<'a> = Box<dyn Fn(&mut dyn Write) -> Result<(), Error> + 'a>;

/// A section that is encoded as it is written, so that saving a large model does not copy it.
pub(super) struct Filled<'a> {
    pub section: Section,
    pub length: usize,
    pub write: Writer<'a>,
}

impl Section {
    fn holding<'a>(self, bytes: impl AsRef<[u8]> + 'a) -> Filled<'a> {
        let length = bytes.as_ref().len();
        Filled { section: self, length, write: Box::new(move |out| Ok(out.write_all(bytes.as_ref())?)) }
    }

    fn encoding<'a>(self, value: impl Serialize + 'a) -> Result<Filled<'a>, Error> {
        let length = postcard::experimental::serialized_size(&value).map_err(damaged)?;
        let write = move |out: &mut dyn Write| {
            let mut out = BufWriter::new(out);
            postcard::to_io(&value, &mut out).map_err(damaged)?;
            Ok(out.flush()?)
        };
        Ok(Filled { section: self, length, write: Box::new(write) })
    }
}

pub(super) fn of(model: &Model) -> Result<Vec<Filled<'_>>, Error> {
    let (Parts { settings, map, weights, boxes, wall_map }, Resumable { frames, mapper, session }) =
        (&*model.parts, &*model.resumable);
    let mut all =
        vec![SETTINGS.holding(serde_json::to_vec(settings).map_err(damaged)?), PLACES.encoding(&map.layout)?];
    match weights {
        Weights::Tables(Matcher { tables: Tables { centring, scales, biases, entries }, index, .. }) => {
            all.push(TABLES.encoding((centring, scales, biases))?);
            all.push(ENTRIES.holding(bytemuck::cast_slice::<_, u8>(entries)));
            all.extend(index.as_ref().map(|it| INDEX.encoding(it)).transpose()?);
        }
        Weights::Learner(learner) => all.push(LEARNER.holding(learner.to_bytes()?)),
    }
    all.extend(boxes.as_ref().map(|it| BOXES.encoding(it)).transpose()?);
    if let Some(WallMap { floors, floor_of, mount, all_round, .. }) = wall_map {
        all.push(WALLS.encoding((floors, floor_of, mount))?);
        if let Some(AllRound { detail, places, matcher, .. }) = all_round {
            all.push(ALL_ROUND.encoding((detail, places, &matcher.tables, &matcher.index))?);
        }
    }
    all.push(match frames {
        KeptFrames::Encoded(bytes) => FRAMES.holding(bytes),
        KeptFrames::Held(frames) => FRAMES.encoding(frames)?,
    });
    all.extend([MAPPER.holding(mapper), SESSION.holding(session)]);
    all.retain(|it| it.length > 0);
    Ok(all)
}

/// `found` has each section's name, version and bytes.
pub(super) fn read(mut found: Vec<(String, u32, Vec<u8>)>) -> Result<Contents, Error> {
    let known =
        [SETTINGS, PLACES, TABLES, ENTRIES, INDEX, LEARNER, BOXES, WALLS, ALL_ROUND, FRAMES, MAPPER, SESSION];
    let [settings, places, tables, entries, index, learner, boxes, walls, all_round, frames, mapper, session] =
        known.map(|it| {
            let at = found.iter().position(|(name, version, _)| name == it.name && *version == it.version);
            at.map(|at| found.remove(at).2).unwrap_or_default()
        });
    if let Some((name, version, _)) = found.iter().find(|(name, ..)| name != SESSION.name) {
        return Err(too_new(format_args!("version {version} of a section {name:?}")));
    }
    let weights = match optional(&tables)? {
        Some((centring, scales, biases)) => {
            let tables = Tables { centring, scales, biases, entries: rows(entries)? };
            Weights::Tables(Indexed { tables, index: optional(&index)? })
        }
        None => saved_learner(&learner)?,
    };
    Ok(Contents {
        settings: serde_json::from_slice(&settings).map_err(damaged)?,
        layout: postcard::from_bytes(&places).map_err(damaged)?,
        weights,
        had_index: false,
        boxes: optional(&boxes)?,
        walls: optional(&walls)?,
        all_round: optional(&all_round)?,
        resumable: Resumable { frames: KeptFrames::Encoded(frames), mapper, session },
    })
}

impl Contents {
    pub fn into_model(self, format: u32) -> Result<Model, Error> {
        let Self { settings, layout, weights, had_index, boxes, walls, all_round, resumable } = self;
        let map = Map::new(layout).map_err(damaged)?;
        settings.learning.check(&settings.stage).map_err(damaged)?;
        if !weights.are_valid_for(&settings, map.places())
            || !boxes.iter().all(|it| it.is_valid_for(map.places()))
            || !settings.calibration.is_valid()
            || settings.next_number > u32::MAX.into()
        {
            return Err(damaged("its weights do not fit its settings"));
        }
        let wall_map = walls.map(|(floors, floor_of, mount)| {
            let mut wall_map =
                WallMap::new(&settings.stage, &map).ok_or_else(|| damaged("its sensor sees no walls"))?;
            let is_sound = floors.iter().all(|it| it.occupancy.is_valid())
                && floor_of.len() == map.places()
                && floor_of.iter().all(|&it| it < floors.len());
            (wall_map.floors, wall_map.floor_of, wall_map.mount) = (floors, floor_of, mount);
            if !(is_sound && wall_map.mount.norm() < wall_map.ranging.cells) {
                return Err(damaged("its walls are out of range"));
            }
            if let Some((detail, places, tables)) = all_round {
                wall_map.set_all_round(detail, places, (tables, had_index), &map).map_err(damaged)?;
            }
            Ok(wall_map)
        });
        let wall_map = wall_map.transpose()?;
        let weights = match weights {
            Weights::Tables(it) if had_index => {
                Weights::Tables(Indexed::with_index(it.tables, settings.learning.search, &map))
            }
            other => other,
        };
        Ok(Model { format, ..Model::new(settings, map, (weights, boxes), wall_map).resuming(resumable) })
    }
}

pub(super) fn too_new(what: impl Display) -> Error {
    Error::Format(format!("the model has {what}, which is newer than this nearmark; upgrade nearmark"))
}

pub(super) fn saved_learner(bytes: &[u8]) -> Result<Weights<Indexed>, Error> {
    let learner = Learner::from_bytes(bytes).map_err(|cause| Error::Format(cause.to_string()))?;
    Ok(Weights::Learner(Box::new(learner)))
}

pub(super) fn rows(bytes: Vec<u8>) -> Result<Vec<Row>, Error> {
    bytemuck::try_cast_vec(bytes).map_err(|_| damaged("its tables are cut short"))
}

fn optional<T: DeserializeOwned>(bytes: &[u8]) -> Result<Option<T>, Error> {
    (!bytes.is_empty()).then(|| postcard::from_bytes(bytes).map_err(damaged)).transpose()
}
