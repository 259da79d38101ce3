//! The places' tables, in blocks that are each learned by themselves. Adding a place then never touches the others.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::places::Places;
use crate::error::Error;
use crate::extract::laser::DIRECTIONS;
use crate::extract::{Points, Search};
use crate::map::{Basis, Location, Map};
use crate::model::Settings;
use crate::tables::{Axes, Centring, Codes, Index, Lookup, Matcher, Scope, Scratch, Tables};
use crate::train::{Effort, PLACES, mean_frame, part};

/// A block is learned again once this many of its frames are new.
const DUE: usize = 16;
/// The mean frame is found again whenever the changes have grown by half, until there have been this many.
pub(super) const SETTLED: usize = 2000;
const MEAN_FRAMES: usize = 256;
/// A frame is looked up in a map of up to this many blocks whole. A larger one is searched around the last frame's best places, where
/// its index proposes, and in turns elsewhere.
const SEARCHED: usize = 32;
const FOCUS: usize = 4;
const PROPOSED: usize = 8;

#[derive(Debug, Clone, Default)]
pub(super) struct Block {
    /// It lacks the places that were started since it was learned.
    pub matcher: Option<Arc<Matcher>>,
    /// Its tables along the axes of the index, once there are any.
    pub codes: Option<Arc<Codes>>,
    /// The frames near its places that are new since then.
    pub changes: usize,
    /// Whether the mean frame has changed since then.
    pub is_stale: bool,
    pub is_draft: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Blocks {
    pub blocks: Vec<Block>,
    pub centring: Centring,
    /// The changes in all when the mean frame was found, and now.
    pub centred_at: usize,
    pub changes: usize,
    /// The blocks that the last frame matched best.
    pub focus: Vec<usize>,
    /// Found once, when the map has grown large enough for an index.
    pub axes: Option<Arc<Axes>>,
    pub seed: u64,
    /// Whether no model will be made, so that no block need be learned in full.
    pub keeps_drafts: bool,
    scratch: Scratch,
}

pub(super) fn places_of(block: usize, map: &Map) -> Range<usize> {
    block * PLACES..map.places().min((block + 1) * PLACES)
}

impl Blocks {
    pub fn new(centring: Centring, seed: u64) -> Self {
        let (blocks, focus, scratch) = Default::default();
        Self {
            blocks,
            centring,
            centred_at: 0,
            changes: 0,
            focus,
            axes: None,
            seed,
            keeps_drafts: false,
            scratch,
        }
    }

    /// Fills in the raw scores, for the frame of this number.
    pub fn look_up(&mut self, views: &[Points], search: Search, number: u64, lookup: &mut Lookup) {
        let (mut part, mut bests) = (Lookup::default(), Vec::new());
        let proposed = self.proposed(views, search);
        for block in self.searched(number, proposed) {
            let Some(matcher) = &self.blocks[block].matcher else { continue };
            matcher.look_up(views, Scope::All, &mut self.scratch, &mut part);
            bests.push((part.raws.iter().copied().fold(f32::MIN, f32::max), block));
            lookup.searched.extend((block * PLACES..).take(part.raws.len()));
            lookup.raws.extend(&part.raws);
        }
        bests.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.focus = bests.into_iter().take(FOCUS).map(|(_, block)| block).collect();
    }

    /// For each place that was searched, the learner's output at each heading.
    pub fn at_each_heading(&mut self, views: &[Points], lookup: &Lookup) -> Vec<[f32; DIRECTIONS]> {
        let firsts = lookup.searched.iter().filter(|&place| place % PLACES == 0);
        let matchers = firsts.filter_map(|place| self.blocks[place / PLACES].matcher.as_ref());
        matchers.flat_map(|matcher| matcher.at_each_heading(views, true, &mut self.scratch).1).collect()
    }

    /// The blocks with the best approximate scores.
    fn proposed(&mut self, views: &[Points], search: Search) -> Vec<usize> {
        let Some(axes) = &self.axes else { return Vec::new() };
        let coded = self
            .blocks
            .iter()
            .zip(0..)
            .filter_map(|(it, at)| Some((at, it.matcher.as_deref()?, it.codes.as_deref()?)));
        self.scratch.likeliest((views, search), axes, coded, PROPOSED).iter().map(|it| it.1).collect()
    }

    pub fn set_axes(&mut self, axes: Axes) {
        let code = |block: &mut Block| {
            block.codes = block.matcher.as_ref().map(|it| Arc::new(axes.codes(&it.turned())))
        };
        self.blocks.par_iter_mut().for_each(code);
        self.axes = Some(Arc::new(axes));
    }

    fn searched(&self, number: u64, proposed: Vec<usize>) -> Vec<usize> {
        let count = self.blocks.len();
        if count <= SEARCHED {
            return (0..count).collect();
        }
        let in_turn = SEARCHED - 3 * FOCUS;
        let first = (number % count.div_ceil(in_turn) as u64) as usize * in_turn;
        let around = self.focus.iter().flat_map(|&block| block.saturating_sub(1)..=block + 1);
        let mut blocks: Vec<_> =
            around.chain(proposed).chain(first..first + in_turn).map(|block| block % count).collect();
        blocks.sort_unstable();
        blocks.dedup();
        blocks
    }

    /// Counts a newly kept frame against the blocks of the places around it.
    pub fn note(&mut self, map: &Map, location: &Location) {
        self.blocks.resize_with(map.places().div_ceil(PLACES), Block::default);
        let mut near: Vec<_> =
            map.distances(location).filter(|it| it.1 < 1.0).map(|it| it.0 / PLACES).collect();
        if near.is_empty() && !self.blocks.is_empty() {
            // A frame from elsewhere teaches any block what its places are not.
            near.push(self.changes % self.blocks.len());
        }
        near.sort_unstable();
        near.dedup();
        near.into_iter().for_each(|block| self.blocks[block].changes += 1);
        self.changes += 1;
    }

    /// If a block is due, drafts it, and learns one other that is out of date. Once the mean frame is settled that
    /// is done in full, so that a model of a large map has little left to learn.
    pub fn learn_due(&mut self, settings: &Settings, places: &Places) -> Result<(), Error> {
        let Some(due) = self.blocks.iter().position(|block| block.changes >= DUE) else { return Ok(()) };
        let draft = Effort::draft(places.map.layout.basis == Basis::Tracked);
        self.renew_mean(settings, places);
        self.learn(due, draft, settings, places)?;
        let matchers = self.blocks.iter().filter_map(|block| block.matcher.as_ref());
        if self.axes.is_none()
            && Index::suits(settings.learning.search, matchers.clone().map(|it| it.places).sum())
        {
            let learned = matchers.flat_map(|it| it.turned());
            self.set_axes(Axes::of(&Vec::from_iter(learned)));
        }

        let (is_settled, all) =
            (self.centred_at >= SETTLED && !self.keeps_drafts, || self.blocks.iter().enumerate());
        let lacking = all().find(|(at, block)| block.changes > 0 && !self.is_whole(*at, &places.map));
        let is_old =
            |block: &Block| block.matcher.is_some() && (block.is_stale || is_settled && block.is_draft);
        match (lacking, all().find(|(at, block)| *at != due && is_old(block))) {
            (Some((at, _)), _) => self.learn(at, draft, settings, places),
            (_, Some((at, _))) => {
                self.learn(at, if is_settled { Effort::FULL } else { draft }, settings, places)
            }
            (None, None) => Ok(()),
        }
    }

    /// Brings every block up to date, and gives the tables of the places in this order.
    pub fn finish(mut self, settings: &Settings, places: &Places, order: &[usize]) -> Result<Tables, Error> {
        self.blocks.resize_with(places.map.places().div_ceil(PLACES), Block::default);
        if self.centred_at == 0 {
            self.renew_mean(settings, places);
        }
        for at in 0..self.blocks.len() {
            let Block { changes, is_stale, is_draft, .. } = self.blocks[at];
            if changes > 0 || is_stale || is_draft || !self.is_whole(at, &places.map) {
                self.learn(at, Effort::FULL, settings, places)?;
            }
        }
        let table =
            |&place: &usize| Some((&self.blocks[place / PLACES].matcher.as_ref()?.tables, place % PLACES));
        Ok(Tables::gather(self.centring.clone(), &order.iter().filter_map(table).collect::<Vec<_>>()))
    }

    fn is_whole(&self, block: usize, map: &Map) -> bool {
        self.blocks[block].matcher.as_ref().is_some_and(|it| it.places == places_of(block, map).len())
    }

    fn renew_mean(&mut self, Settings { stage, learning, .. }: &Settings, places: &Places) {
        if self.centred_at < SETTLED && 2 * self.changes >= 3 * self.centred_at {
            let frames = part::sample(&places.memory, MEAN_FRAMES, self.seed, |_| true);
            self.centring =
                mean_frame::centring(mean_frame::weights(stage, &frames), learning, stage, &frames);
            self.centred_at = self.changes;
            self.blocks.iter_mut().for_each(|block| block.is_stale = true);
        }
    }

    fn learn(
        &mut self,
        block: usize,
        effort: Effort,
        settings: &Settings,
        Places { map, memory, .. }: &Places,
    ) -> Result<(), Error> {
        // A block that fails is not tried again on every frame.
        self.blocks[block].changes = 0;
        let (places, seed) =
            (Vec::from_iter(places_of(block, map)), self.seed ^ (self.changes + block) as u64);
        let tables = part::tables(settings, &self.centring, (map, memory), &places, effort, seed)?;
        let matcher = Matcher::new(tables.into(), settings.learning.search, &map.part(places));
        self.blocks[block] = Block {
            codes: self.axes.as_ref().map(|axes| Arc::new(axes.codes(&matcher.turned()))),
            matcher: Some(Arc::new(matcher)),
            changes: 0,
            is_stale: false,
            is_draft: effort != Effort::FULL,
        };
        Ok(())
    }
}
