//! From a mapper to a model, and back.

use std::sync::Arc;

use super::blocks::{Block, Blocks, SETTLED, places_of};
use super::mapping::Mapping;
use super::places::Places;
use super::tracker::Tracker;
use super::{Mapper, Phase};
use crate::extract::Extractor;
use crate::landmarks::error::{Error, damaged, require};
use crate::landmarks::format::v1;
use crate::landmarks::format::v2::mapper as frozen;
use crate::landmarks::lookup::{Axes, Index, Matcher, Tables};
use crate::landmarks::map::{Ground, Map};
use crate::landmarks::model::{Parts, Settings, Weights};
use crate::landmarks::train::names::Names;
use crate::landmarks::train::part::PLACES;
use crate::landmarks::train::{Monitor, assemble, kept_frames};
use crate::landmarks::training_frame::TrainingFrame;
use crate::landmarks::{Model, TrainOptions};

pub(super) const NO_TABLES: &str =
    "a mapper cannot learn on the grid of `extract.steps`; remove that setting";
/// No count in a file is larger, so adding to one cannot overflow.
pub(super) const MOST_COUNT: u64 = 1 << 50;

impl Mapper {
    /// Goes on from a model, with its settings. Of the options, it takes `landmarks`, which are added, `aligned` and
    /// `cancel_flag`.
    ///
    /// If a mapper made the model, this one is exactly as that one was, and in the same run. That holds once the
    /// first had its 32 frames to choose settings from. After an edit, the kept frames are numbered afresh from 0.
    /// Set [`gap`](Self::gap) and [`min_score`](Self::min_score) again, as they are not saved.
    ///
    /// # Errors
    /// If the model was exported or has `extract.steps`, or the options would change its radius or config.
    pub fn resume(model: &Model, options: TrainOptions) -> Result<Self, Error> {
        let Parts { settings, map, weights, .. } = &*model.parts;
        let Weights::Tables(matcher) = weights else { return Err(Error::Request(NO_TABLES.into())) };
        require(!options.differs_from(&map.layout, &settings.chosen), || {
            "a mapper keeps the model's settings; leave out `TrainOptions::radius`, `TrainOptions::every`, \
             `TrainOptions::turn` and `TrainOptions::config`"
                .into()
        })?;
        require(options.landmarks.is_empty() || !settings.origin.is_tracked, || {
            "the model was mapped with no poses, so landmarks cannot be placed in it".into()
        })?;
        let names = Names::new(model.landmarks(), &options.landmarks)?;
        let (frames, state) = kept_frames::decode(model)?;
        let (mut mapping, run, count) = match state {
            [] => from_trained(model, &matcher.tables, frames),
            state => thaw(model, &matcher.tables, frames, postcard::from_bytes(state).map_err(damaged)?)?,
        };
        let mut layout = map.layout.clone();
        layout.landmarks.clone_from(&names.landmarks);
        Map::new(layout)?;
        let (Places { map: grown, named, memory, .. }, landmarks) = (mapping.places, model.landmarks().len());
        mapping.places = Places::new(grown, named, &names);
        mapping.places.memory = memory;
        for &place in &mapping.places.named[landmarks..] {
            mapping.blocks.blocks.resize_with(place / PLACES + 1, Block::default);
            mapping.blocks.blocks[place / PLACES].changes += 1;
        }
        Ok(Self {
            names,
            basis: Some(map.layout.basis),
            origin: settings.origin.clone(),
            frames: count.max(settings.frames).min(MOST_COUNT),
            run,
            phase: Phase::Mapping(Box::new(mapping)),
            ..Self::new(options)?
        })
    }

    pub(super) fn saved(&self, mapping: &Mapping) -> Result<Model, Error> {
        let mut mapping = mapping.clone();
        mapping.places.add_landmarks(&self.names);
        let Mapping { settings, places, blocks, .. } = &mapping;
        let kept = places.memory.in_order();
        require(!kept.is_empty(), || "there are no frames to train on".into())?;
        let (numbers, frames): (Vec<u64>, Vec<_>) =
            kept.iter().map(|(_, it)| (it.0, (*it.1).clone())).unzip();
        let (map, order) = (places.finished(&self.names, &numbers, &frames)?, places.in_model_order());
        let tables = blocks.clone().finish(settings, places, &order)?;

        let mut in_model = vec![0; order.len()];
        order.iter().enumerate().for_each(|(index, &place)| in_model[place] = index);
        let state = frozen::Mapper {
            seed: blocks.seed,
            run: self.run,
            is_fitted: mapping.is_fitted,
            ground: places.map.ground.0,
            places: in_model,
            frames: kept.iter().map(|(list, it)| (it.0, *list)).collect(),
            blocks: blocks.blocks.iter().map(freeze_block).collect(),
            centred_at: blocks.centred_at,
            changes: blocks.changes,
            focus: blocks.focus.clone(),
            axes: blocks.axes.as_deref().map(|Axes(it)| frozen::Axes {
                centring: it.centring.clone().into(),
                scales: it.scales.clone(),
                entries: it.entries.clone(),
            }),
            tracker: mapping.tracker.as_ref().map(|it| it.freeze(&settings.stage)).transpose()?,
        };
        let section = v1::encode_frames(settings.stage.sensor(), &Vec::from_iter(&frames))?;
        let section = postcard::to_extend(&state, section).map_err(damaged)?;
        let (calibration, origin) = (mapping.calibration(&map), self.origin.clone());
        let settings = Settings { calibration, origin, frames: self.frames, ..settings.clone() };
        let monitor = Monitor { report: &|_| (), cancel: &self.options.cancel };
        assemble(settings, map, Weights::Tables(tables), (&frames, section), blocks.seed, &monitor)
    }
}

/// A mapping, the number of its run, and a number that no kept frame has reached.
type Resumed = (Mapping, u32, u64);

/// With no frames and no tables. `order` has each place's index in the model.
fn bare(model: &Model, tables: &Tables, order: &[usize]) -> Mapping {
    let Parts { settings, map, .. } = &*model.parts;
    let mut named = vec![0; model.landmarks().len()];
    for (place, &index) in order.iter().enumerate() {
        named.get_mut(index).into_iter().for_each(|named| *named = place);
    }
    let names = Names::new(model.landmarks(), &[]).unwrap_or_default();
    Mapping {
        settings: settings.clone(),
        is_fitted: true,
        extractor: Extractor::new(settings.stage.clone()),
        places: Places::new(map.part(order.iter().copied()), named, &names),
        blocks: Blocks::new(tables.centring.clone(), 0),
        tracker: None,
    }
}

/// For a model that has no mapper's state: one from a trainer, or one that was edited.
fn from_trained(model: &Model, tables: &Tables, frames: Vec<TrainingFrame>) -> Resumed {
    let Parts { settings, map, .. } = &*model.parts;
    let mut mapping = bare(model, tables, &Vec::from_iter(0..map.places()));
    let (run, count) = (frames.last().map_or(0, |frame| frame.run.saturating_add(1)), frames.len());
    for frame in (0..).zip(frames.into_iter().map(Arc::new)) {
        mapping.places.memory.keep(map, frame);
    }
    let block = |block: usize| {
        let own: Vec<_> = places_of(block, map).map(|place| (tables, place)).collect();
        let own = Tables::gather(tables.centring.clone(), &own);
        let matcher = Matcher::new(own, settings.learning.search, &map.part(places_of(block, map)));
        Block { matcher: Some(Arc::new(matcher)), ..Block::default() }
    };
    mapping.blocks.blocks = (0..map.places().div_ceil(PLACES)).map(block).collect();
    tables.index.iter().for_each(|index| mapping.blocks.set_axes(index.axes.clone()));
    (mapping.blocks.centred_at, mapping.blocks.changes) = (count.min(SETTLED), count);
    mapping.tracker = settings.origin.is_tracked.then(|| Tracker::after(settings, map));
    (mapping, run, count as u64)
}

fn thaw(
    model: &Model,
    tables: &Tables,
    frames: Vec<TrainingFrame>,
    state: frozen::Mapper,
) -> Result<Resumed, Error> {
    let Parts { settings, map, .. } = &*model.parts;
    let mut sorted = state.places.clone();
    sorted.sort_unstable();
    let counts = state.blocks.iter().map(|block| block.changes).chain([state.centred_at, state.changes]);
    let is_sound = sorted.into_iter().eq(0..map.places())
        && (!map.poses.is_empty() || state.places.is_sorted())
        && [1, 2].contains(&state.ground)
        && state.frames.len() == frames.len()
        && state.frames.iter().all(|&(number, list)| number < settings.frames && list <= map.places())
        && state.blocks.len() <= map.places().div_ceil(PLACES)
        && state.focus.iter().all(|&block| block < state.blocks.len())
        && counts.map(|count| count as u64).chain([settings.frames]).all(|count| count < MOST_COUNT)
        && state.tracker.is_some() == settings.origin.is_tracked;
    if !is_sound {
        return Err(damaged("its mapper does not fit its places"));
    }

    let mut mapping = bare(model, tables, &state.places);
    let Mapping { places: Places { map, memory, .. }, blocks, is_fitted, tracker, .. } = &mut mapping;
    (map.ground, *is_fitted) = (Ground(state.ground), state.is_fitted);
    memory.lists.resize_with(map.places() + 1, Vec::new);
    for ((number, list), frame) in state.frames.into_iter().zip(frames) {
        memory.lists[list].push((number, Arc::new(frame)));
    }
    let thawed = state.blocks.into_iter().enumerate().map(|(at, block)| thaw_block(at, block, settings, map));
    blocks.blocks = thawed.collect::<Result<_, _>>()?;
    (blocks.seed, blocks.centred_at, blocks.changes, blocks.focus) =
        (state.seed, state.centred_at, state.changes, state.focus);
    if let Some(frozen::Axes { centring, scales, entries }) = state.axes {
        let axes = Axes::new(centring.into(), scales, entries);
        if !axes.is_valid_for(&settings.stage.views()) || !Index::serves(settings.learning.search) {
            return Err(damaged("its mapper's index does not fit its settings"));
        }
        blocks.set_axes(axes);
    }
    *tracker = state.tracker.map(|it| Tracker::thaw(it, settings, map)).transpose()?;
    Ok((mapping, state.run, 0))
}

fn freeze_block(block: &Block) -> frozen::Block {
    let tables = block.matcher.as_ref().map(|matcher| {
        let Tables { centring, scales, biases, entries, index: _ } = matcher.tables.clone();
        frozen::Tables { places: matcher.places, centring: centring.into(), scales, biases, entries }
    });
    frozen::Block { tables, changes: block.changes, is_stale: block.is_stale, is_draft: block.is_draft }
}

fn thaw_block(at: usize, block: frozen::Block, settings: &Settings, map: &Map) -> Result<Block, Error> {
    let matcher = block.tables.map(|frozen::Tables { places, centring, scales, biases, entries }| {
        let tables = Tables { centring: centring.into(), scales, biases, entries, index: None };
        if places > places_of(at, map).len() || !tables.are_valid_for(&settings.stage.views(), places) {
            return Err(damaged("its mapper's tables do not fit its settings"));
        }
        Ok(Arc::new(Matcher::new(
            tables,
            settings.learning.search,
            &map.part(places_of(at, map).take(places)),
        )))
    });
    Ok(Block {
        matcher: matcher.transpose()?,
        codes: None,
        changes: block.changes,
        is_stale: block.is_stale,
        is_draft: block.is_draft,
    })
}
