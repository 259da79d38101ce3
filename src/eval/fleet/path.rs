//! Where one run went, from the places that its frames fit. Distances are in radii.

use std::ops::Range;

use super::log::RunLog;
use super::places::Places;
use crate::map::HORIZON;
use crate::numbers::median;

/// A frame, and the place that it fits.
type Sighting = (usize, usize);

/// Frames that fit nowhere, and the known way from where they began to where they ended.
pub(super) struct Gap {
    /// Those of a gap that joins a lap's end to its start run past the last frame.
    pub frames: Range<usize>,
    pub way: Vec<usize>,
    pub length: f64,
}

pub(super) struct Path {
    /// Those that agree with each other, in order.
    pub sightings: Vec<Sighting>,
    pub gaps: Vec<Gap>,
    /// The frames that the run usually takes for a radius. At least 1.
    pub pace: f64,
    pub length: f64,
}

impl Path {
    /// Only the frames that are `usable` count.
    pub fn new(log: &RunLog, usable: impl Fn(usize) -> bool, places: &Places) -> Self {
        let fits = log.frames.iter().enumerate().filter(|(frame, _)| usable(*frame));
        let fits = Vec::from_iter(fits.filter_map(|(frame, it)| Some((frame, it.glance.place?))));
        let is_step = |a: &Sighting, b: &Sighting| places.apart(a.1, b.1) <= HORIZON;
        let paces = fits.chunk_by(is_step).flat_map(|stretch| strides(stretch, places));
        let pace = median(paces.map(|(frames, length)| frames / length)).map_or(1.0, |it| it.max(1.0));

        let chain = chain(&Vec::from_iter(fits.chunk_by(is_step)), pace, places);
        let is_parked = |stretch: &[Sighting]| 2 * stretch.len() > log.frames.len();
        // A strange place may look like one known place, but hardly like a row of them.
        let goes_on = |stretch: &&[Sighting]| {
            places.map.poses.is_empty() || is_parked(stretch) || strides(stretch, places).count() > 0
        };
        let sightings = Vec::from_iter(chain.chunk_by(is_step).filter(goes_on).flatten().copied());

        let gap = |(start, from): Sighting, (end, to): Sighting| {
            let (mut way, mut length) = (vec![from], places.apart(from, to));
            if length > 1.0 {
                let ways = places.ways_to(to);
                way = std::iter::successors(Some(from), |&at| (at != to).then(|| ways[at].1)).collect();
                length = ways[from].0;
            }
            Gap { frames: start + 1..end, way, length }
        };
        let breaks =
            sightings.windows(2).filter(|pair| pair[1].0 > pair[0].0 + 1 || !is_step(&pair[0], &pair[1]));
        let mut gaps = Vec::from_iter(breaks.map(|pair| gap(pair[0], pair[1])));
        let mut length = 0.0;
        if let Some((&first, &last)) = sightings.first().zip(sightings.last()) {
            let (count, ends) = (log.frames.len(), gap(last, (first.0 + log.frames.len(), first.1)));
            let unseen = ends.frames.len() as f64 / pace;
            if ends.length <= unseen + HORIZON {
                gaps.push(ends);
            } else {
                gaps.extend([0..first.0, last.0 + 1..count].map(|frames| Gap {
                    frames,
                    way: Vec::new(),
                    length: 0.0,
                }));
            }
            let stretches = Vec::from_iter(sightings.chunk_by(is_step));
            let along = stretches.iter().flat_map(|stretch| strides(stretch, places)).map(|it| it.1);
            let between = stretches.windows(2).map(|pair| gap(pair[0][pair[0].len() - 1], pair[1][0]).length);
            length = unseen + along.chain(between).sum::<f64>();
        }
        Self { sightings, gaps, pace, length }
    }

    /// For each landmark, the frame that came closest on the first pass.
    pub fn arrivals(&self, places: &Places) -> Vec<Option<usize>> {
        let mut near = vec![Vec::new(); places.map.layout.landmarks.len()];
        for (at, &(_, place)) in self.sightings.iter().enumerate() {
            for &(landmark, nearness) in places.map.landmarks_near(place) {
                near[landmark as usize].push((at, nearness));
            }
        }
        let arrival = |(landmark, near): (usize, &Vec<(usize, f32)>)| {
            let peak = |pass: &[(usize, f32)]| pass.iter().map(|it| it.1).fold(0.0, f32::max);
            let mut passes = near.chunk_by(|a, b| (b.0 - a.0) as f64 <= self.pace);
            // A lap starts beside its last landmark, and reaches it only later.
            let is_behind = |pass: &[(usize, f32)]| {
                let is_last = self.sightings[pass[pass.len() - 1].0].1 < landmark;
                pass[0].0 == 0 && is_last && (peak(pass) < 1.0 || pass.len() < near.len())
            };
            let pass = passes.find(|pass| !is_behind(pass))?;
            let peak = peak(pass);
            let closest = Vec::from_iter(pass.iter().filter(|it| it.1 == peak).take(self.pace as usize));
            Some(self.sightings[closest.get(closest.len() / 2)?.0].0)
        };
        near.iter().enumerate().map(arrival).collect()
    }
}

/// The frames and the length of each move of a radius or more. Shorter ones may only flicker between neighbours.
fn strides(stretch: &[Sighting], places: &Places) -> impl Iterator<Item = (f64, f64)> {
    let mut from = stretch[0];
    stretch.iter().filter_map(move |&to| {
        let length = places.apart(from.1, to.1);
        (length >= 1.0).then(|| ((to.0 - std::mem::replace(&mut from, to).0) as f64, length))
    })
}

/// The stretches that together explain the most frames. A jump costs the frames that were lacking to drive it.
fn chain(stretches: &[&[Sighting]], pace: f64, places: &Places) -> Vec<Sighting> {
    let mut best: Vec<(f64, Option<usize>)> = Vec::new();
    for stretch in stretches {
        let (start, ways) = (stretch[0].0, places.ways_to(stretch[0].1));
        let after = best.iter().zip(stretches).enumerate().map(|(at, (best, earlier))| {
            let (end, place) = earlier[earlier.len() - 1];
            (best.0 - ((ways[place].0 - 1.0) * pace - (start - end) as f64).max(0.0), Some(at))
        });
        let (gain, before) = after.fold((0.0, None), |a, b| if b.0 >= a.0 { b } else { a });
        best.push((gain + stretch.len() as f64, before));
    }
    let last = (0..best.len()).max_by(|&a, &b| best[a].0.total_cmp(&best[b].0));
    let kept = Vec::from_iter(std::iter::successors(last, |&at| best[at].1));
    kept.into_iter().rev().flat_map(|at| stretches[at]).copied().collect()
}
