//! Proposes keyframes for a picture, and adds what their boxes find to the raw scores.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::bag::{Bag, Patches};
use super::keyframe::{Keyframe, Matched};
use super::whitening::Whitening;
use crate::extract::Signal;
use crate::extract::camera::Camera;
use crate::numbers::keep_first;
use crate::tables::Lookup;

/// The median of what the best boxes add to a raw score for a picture from elsewhere.
pub(crate) const BY_CHANCE: f32 = 0.08;
/// The keyframes that get a glance, those whose boxes are searched, and the searches of those at another zoom.
const GLANCED: usize = 256;
const PROPOSED: usize = 48;
const ZOOMED: usize = 8;
/// So many are searched first. If the best then leads by so many times what chance gives, it needs no other, and no zoom.
const FIRST: usize = 10;
const CLEAR: f32 = 3.5;
/// Driving on looks much like a zoom, so a zoom must fit better by this much.
const ZOOM_COST: f32 = 0.01;
/// Each zoom across and down, with a factor that makes up for the boxes that a narrower view cannot see.
const ZOOMS: [([f32; 2], f32); 4] = [([1.0; 2], 1.0), ([1.25; 2], 1.56), ([0.8; 2], 1.0), ([1.3, 1.0], 1.3)];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Boxes {
    pub whitening: Arc<Whitening>,
    /// What an agreement of 1 adds to a raw score.
    pub gain: f32,
    /// Each place's.
    pub keyframes: Vec<Arc<[Keyframe]>>,
}

/// The buffers that are reused from frame to frame.
#[derive(Debug, Clone, Default)]
pub(crate) struct Scratch {
    is_thorough: bool,
    patches: Patches,
    bags: [Bag; ZOOMS.len()],
    candidates: Vec<Candidate>,
    /// A glance, with the indices of its candidate and its zoom.
    zoomed: Vec<(f32, usize, usize)>,
}

#[derive(Debug, Clone, Copy)]
struct Candidate {
    /// The index of its place's raw score, and its own among that place's keyframes.
    at: usize,
    keyframe: usize,
    /// The index of the zoom that suits it best.
    zoom: usize,
    value: f32,
}

impl Scratch {
    /// For a search that goes on past a clear winner. The filter that closes loops weighs the rivals too.
    pub fn thorough() -> Self {
        Self { is_thorough: true, ..Self::default() }
    }
}

impl Boxes {
    pub fn new(whitening: Arc<Whitening>) -> Self {
        Self { whitening, gain: 3.0, keyframes: Vec::new() }
    }

    pub fn is_valid_for(&self, places: usize) -> bool {
        self.whitening.is_valid()
            && (0.0..1e3).contains(&self.gain)
            && self.keyframes.len() == places
            && self.keyframes.iter().flat_map(|it| &**it).all(Keyframe::is_valid)
    }

    /// Fills in the agreements, and raises the raw scores by them.
    pub fn decide(&self, camera: &Camera, signal: &Signal, scratch: &mut Scratch, lookup: &mut Lookup) {
        let Scratch { is_thorough, patches, bags, candidates, zoomed } = scratch;
        lookup.agreements.resize(lookup.raws.len(), 0.0);

        if lookup.raws.is_empty() {
            return;
        }
        patches.set(camera, signal);
        patches.fill(&self.whitening, ZOOMS[0].0, &mut bags[0]);
        let of_place = |at: usize| self.keyframes.get(lookup.place(at)).map_or(&[][..], |it| it);
        let best_first = |a: &Candidate, b: &Candidate| {
            b.value.total_cmp(&a.value).then((a.at, a.keyframe).cmp(&(b.at, b.keyframe)))
        };

        candidates.clear();
        for (at, &value) in lookup.raws.iter().enumerate() {
            candidates.extend((0..of_place(at).len()).map(|keyframe| Candidate {
                at,
                keyframe,
                zoom: 0,
                value,
            }));
        }
        keep_first(candidates, GLANCED, best_first);
        // The tables and a glance at the boxes make different mistakes, so they propose together. A glance
        // sees about an eighth of the agreement.
        for it in candidates.iter_mut() {
            it.value += 8.0 * self.gain * of_place(it.at)[it.keyframe].glance(&bags[0]);
        }
        keep_first(candidates, PROPOSED, best_first);
        candidates.sort_unstable_by(best_first);

        // Few proposals can be right, so most show what chance gives.
        let mut search = |from: usize, to: usize, share: f32| {
            let to = to.min(candidates.len());
            let searched = &mut candidates[..to];
            searched
                .iter_mut()
                .skip(from)
                .for_each(|it| it.value = of_place(it.at)[it.keyframe].agreement(&bags[0]));
            searched.sort_unstable_by(best_first);
            searched.get((share * to as f32) as usize).map(|it| (it.value, searched[0].value - it.value))
        };

        // The room is taken on any frame, so that no later one allocates.
        zoomed.clear();
        zoomed.reserve(2 * ZOOMED * ZOOMS.len());
        let Some((mut chance, lead)) = search(0, FIRST, 0.9) else { return };
        if self.gain * lead > CLEAR * BY_CHANCE && !*is_thorough {
            candidates.truncate(FIRST);
        } else {
            chance = search(FIRST, PROPOSED, 0.6).map_or(chance, |it| it.0);

            for (zoom, (bag, (size, factor))) in bags.iter_mut().zip(ZOOMS).enumerate().skip(1) {
                patches.fill(&self.whitening, size, bag);
                let glanced = |(index, it): (usize, &Candidate)| {
                    (factor * of_place(it.at)[it.keyframe].glance(bag), index, zoom)
                };
                zoomed.extend(candidates.iter().enumerate().take(2 * ZOOMED).map(glanced));
            }
            zoomed.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
            for &(_, index, zoom) in zoomed.iter().take(ZOOMED) {
                let it = &mut candidates[index];
                let value = chance
                    + ZOOMS[zoom].1 * (of_place(it.at)[it.keyframe].agreement(&bags[zoom]) - chance)
                    - ZOOM_COST;
                if value > it.value {
                    (it.value, it.zoom) = (value, zoom);
                }
            }
        }
        // A place's keyframes are much alike, so all but the best add only a part.
        for it in &*candidates {
            let (held, own) = (&mut lookup.agreements[it.at], self.gain * (it.value - chance).max(0.0));
            *held = held.max(own) + held.min(own) / 3.0;
        }
        lookup.raws.iter_mut().zip(&lookup.agreements).for_each(|(raw, agreement)| *raw += agreement);
    }

    /// The boxes of the place's keyframe that agrees best with the picture that was decided last.
    pub fn matched(&self, place: usize, scratch: &Scratch) -> Vec<Matched> {
        // Explaining looks every place up, so a place's index is that of its raw score.
        let (own, keyframes) =
            (scratch.candidates.iter().filter(|it| it.at == place), &self.keyframes[place]);
        let searched = own.map(|it| (it.value, &keyframes[it.keyframe], it.zoom));
        let unzoomed = keyframes.iter().map(|it| (it.agreement(&scratch.bags[0]), it, 0));
        let Some((_, keyframe, zoom)) = searched.chain(unzoomed).max_by(|a, b| a.0.total_cmp(&b.0)) else {
            return Vec::new();
        };
        let (bag, zoom) = (&scratch.bags[zoom], ZOOMS[zoom].0);
        let zoomed =
            |it: Matched| Matched { to: [0, 1].map(|axis| 0.5 + zoom[axis] * (it.to[axis] - 0.5)), ..it };
        keyframe.matched(bag).into_iter().map(zoomed).collect()
    }
}
