//! From a mapper to a model, and back.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::blocks::{Block, Blocks, SETTLED, places_of};
use super::driving::{Mapper, Phase};
use super::mapping::Mapping;
use super::places::Places;
use super::start::NO_TABLES;
use super::tracker::Tracker;
use crate::error::{Error, damaged, require};
use crate::extract::Extractor;
use crate::map::{Basis, GroundPlane, Map};
use crate::model::{Model, Parts, Resumable, Settings, Weights};
use crate::tables::{Axes, Index, Indexed, Matcher, Tables};
use crate::train::{Memory, Monitor, PLACES, TrainOptions, assemble};

/// No count in a file is larger, so adding to one cannot overflow.
const MOST_COUNT: u64 = 1 << 50;

/// The `mapper` section of a model.
#[derive(Serialize, Deserialize)]
struct Record {
    seed: u64,
    run: u32,
    is_fitted: bool,
    ground: GroundPlane,
    /// For each place in the order that they were started, its index in the model.
    order: Vec<usize>,
    /// For each kept frame, its number and the index of its list in the memory.
    frames: Vec<(u64, usize)>,
}

/// The `session` section: what a mapper can do without, but needs in order to go on exactly as it would have.
#[derive(Serialize, Deserialize)]
struct Session {
    blocks: Vec<SavedBlock>,
    centred_at: usize,
    changes: usize,
    focus: Vec<usize>,
    axes: Option<Arc<Axes>>,
    tracker: Option<Tracker>,
}

#[derive(Serialize, Deserialize)]
struct SavedBlock {
    /// With the number of places that they are for.
    tables: Option<(usize, Tables)>,
    changes: usize,
    is_stale: bool,
    is_draft: bool,
}

impl Mapper {
    /// Goes on from a model, with its settings. Of the options, it takes `landmarks`, which are added, `aligned` and
    /// `cancel_flag`.
    ///
    /// If a mapper of this release made the model, this one is exactly as that one was, and in the same run. That holds once the
    /// first had its 32 frames to choose settings from. After an edit, the kept frames are numbered afresh from 0.
    /// Set [`gap`](Self::gap) and [`min_score`](Self::min_score) again, as they are not saved.
    ///
    /// # Errors
    /// If the model was exported or has `extract.steps`, or the options would change its radius or config.
    pub fn resume(model: &Model, options: TrainOptions) -> Result<Self, Error> {
        let Parts { settings, map, weights, .. } = &*model.parts;
        let Weights::Tables(matcher) = weights else { return Err(Error::Request(NO_TABLES.into())) };
        require(!options.differs_from(&map.layout, &settings.chosen), || {
            "a mapper keeps the model's settings; leave out the option `radius`, the option `every`, \
             the option `turn` and the option `config`"
                .into()
        })?;
        require(options.landmarks.is_empty() || map.layout.basis != Basis::Tracked, || {
            "the model was mapped with no poses, so landmarks cannot be placed in it".into()
        })?;
        let names = model.names(&options.landmarks)?;
        let (mut mapping, run, count) = restored(model, matcher)?;
        if !model.resumable.session.is_empty() {
            postcard::from_bytes::<Session>(&model.resumable.session)
                .map_err(damaged)?
                .restore(&mut mapping, model)?;
        }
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
            may_restart: false,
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
        let record = Record {
            seed: blocks.seed,
            run: self.run,
            is_fitted: mapping.is_fitted,
            ground: places.map.ground,
            order: in_model,
            frames: kept.iter().map(|(list, it)| (it.0, *list)).collect(),
        };
        let mapper = postcard::to_stdvec(&record).map_err(damaged)?;
        let session = postcard::to_stdvec(&Session::of(&mapping)).map_err(damaged)?;
        let (calibration, origin, next_number) =
            (mapping.calibration(&map), self.origin.clone(), self.names.next_number);
        let weights = Weights::Tables(Indexed::new(tables, settings.learning.search, &map));
        let settings = Settings { calibration, origin, next_number, frames: self.frames, ..settings.clone() };
        let monitor = Monitor { report: &|_| (), cancel: &self.options.cancel };
        let model =
            assemble(settings, map, (weights, mapping.boxes.clone()), (&frames, &[]), blocks.seed, &monitor)?;
        Ok(model.resuming(Resumable { mapper, session, ..Resumable::of(frames) }))
    }
}

/// A mapping with the model's tables and frames, the number of its run, and a number that no kept frame has reached.
fn restored(model: &Model, Matcher { tables, index, .. }: &Matcher) -> Result<(Mapping, u32, u64), Error> {
    let (Parts { settings, map, .. }, frames) = (&*model.parts, model.kept_frames()?);
    let (next_run, count) = (frames.last().map_or(0, |frame| frame.run.saturating_add(1)), frames.len());
    let (record, frames) = (&model.resumable.mapper, frames.into_iter().map(Arc::new));
    let (Record { seed, run, is_fitted, ground, order, .. }, memory) = if record.is_empty() {
        // A trainer made the model, or it was edited.
        let order = Vec::from_iter(0..map.places());
        let record =
            Record { seed: 0, run: next_run, is_fitted: true, ground: map.ground, order, frames: Vec::new() };
        (record, Memory::of(map, (0..).zip(frames), None))
    } else {
        let record: Record = postcard::from_bytes(record).map_err(damaged)?;
        record.check(model, count)?;
        let mut memory = Memory::new();
        memory.lists.resize_with(map.places() + 1, Vec::new);
        record
            .frames
            .iter()
            .zip(frames)
            .for_each(|(&(number, list), frame)| memory.lists[list].push((number, frame)));
        (record, memory)
    };

    let mut named = vec![0; model.landmarks().len()];
    for (place, &index) in order.iter().enumerate() {
        named.get_mut(index).into_iter().for_each(|named| *named = place);
    }
    let mut places = Places::new(map.part(order.iter().copied()), named, &model.names(&[])?);
    (places.memory, places.map.ground) = (memory, ground);
    let block = |own: &[usize]| {
        let gathered =
            Tables::gather(tables.centring.clone(), &Vec::from_iter(own.iter().map(|&it| (tables, it))));
        let matcher = Matcher::new(gathered.into(), settings.learning.search, &map.part(own.iter().copied()));
        Block { matcher: Some(Arc::new(matcher)), ..Block::default() }
    };
    let mut blocks = Blocks::new(tables.centring.clone(), seed);
    (blocks.blocks, blocks.centred_at, blocks.changes) =
        (order.chunks(PLACES).map(block).collect(), count.min(SETTLED), count);
    index.iter().for_each(|index| blocks.set_axes(index.axes.clone()));
    let tracker = (map.layout.basis == Basis::Tracked).then(|| Tracker::after(settings, map));
    let extractor = Extractor::new(settings.stage.clone());
    let (boxes, scratch) = (model.parts.boxes.clone(), crate::boxes::Scratch::thorough());
    let mut mapping =
        Mapping { settings: settings.clone(), is_fitted, extractor, places, blocks, boxes, scratch, tracker };
    (0..map.places()).for_each(|place| mapping.choose_keyframes(place));
    Ok((mapping, run, count as u64))
}

impl Record {
    fn check(&self, model: &Model, frames: usize) -> Result<(), Error> {
        let (Parts { settings, map, .. }, mut sorted) = (&*model.parts, self.order.clone());
        sorted.sort_unstable();
        let is_sound = sorted.into_iter().eq(0..map.places())
            && (!map.poses.is_empty() || self.order.is_sorted())
            && [GroundPlane::XY, GroundPlane::XZ].contains(&self.ground)
            && self.frames.len() == frames
            && self.frames.iter().all(|&(number, list)| number < settings.frames && list <= map.places());
        is_sound.then_some(()).ok_or_else(|| damaged("its mapper does not fit its places"))
    }
}

impl Session {
    fn of(Mapping { blocks, tracker, .. }: &Mapping) -> Self {
        let saved = |&Block { ref matcher, changes, is_stale, is_draft, .. }: &Block| SavedBlock {
            tables: matcher.as_ref().map(|it| (it.places, it.tables.clone())),
            changes,
            is_stale,
            is_draft,
        };
        let Blocks { centred_at, changes, .. } = *blocks;
        let (focus, axes, tracker) = (blocks.focus.clone(), blocks.axes.clone(), tracker.clone());
        Self { blocks: blocks.blocks.iter().map(saved).collect(), centred_at, changes, focus, axes, tracker }
    }

    fn restore(
        self,
        Mapping { settings, places, blocks, tracker, .. }: &mut Mapping,
        model: &Model,
    ) -> Result<(), Error> {
        let (map, views, search) = (&places.map, settings.stage.views(), settings.learning.search);
        let fits = |(at, block): (usize, &SavedBlock)| {
            block.tables.iter().all(|(count, tables)| {
                *count <= places_of(at, map).len() && tables.are_valid_for(&views, *count)
            })
        };
        let counts = self.blocks.iter().map(|block| block.changes).chain([self.centred_at, self.changes]);
        let is_sound = self.blocks.len() <= map.places().div_ceil(PLACES)
            && self.blocks.iter().enumerate().all(fits)
            && self.focus.iter().all(|&block| block < self.blocks.len())
            && counts.into_iter().all(|count| (count as u64) < MOST_COUNT)
            && self.axes.iter().all(|axes| axes.is_valid_for(&views) && Index::serves(search))
            && self.tracker.is_some() == tracker.is_some()
            && self.tracker.iter().zip(&*tracker).all(|(saved, fresh)| saved.can_replace(fresh, model));
        if !is_sound {
            return Err(damaged("its mapper does not fit its places"));
        }
        let block = |(at, SavedBlock { tables, changes, is_stale, is_draft })| {
            let matcher = |(count, tables): (usize, Tables)| {
                Arc::new(Matcher::new(tables.into(), search, &map.part(places_of(at, map).take(count))))
            };
            Block { matcher: tables.map(matcher), codes: None, changes, is_stale, is_draft }
        };
        blocks.blocks = self.blocks.into_iter().enumerate().map(block).collect();
        (blocks.centred_at, blocks.changes, blocks.focus, blocks.axes) =
            (self.centred_at, self.changes, self.focus, None);
        self.axes.into_iter().for_each(|axes| blocks.set_axes(Arc::unwrap_or_clone(axes)));
        *tracker = self.tracker;
        Ok(())
    }
}
