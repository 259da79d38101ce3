//! Fits a frame to the walls, at the places and headings that the learner proposes.

use std::f64::consts::TAU;

use crate::extract::laser::DIRECTIONS;
use crate::extract::{Extractor, Search, Variation};
use crate::landmarks::estimate::Estimate;
use crate::landmarks::lookup::Scratch;
use crate::landmarks::model::{Parts, Site, Weights};
use crate::landmarks::walls::{Coarse, Fit, Outline, Planar};

/// The proposals taken from each set of tables, and the best of them that are refined and checked.
const PROPOSALS: usize = 64;
const FITS: usize = 14;

/// The angle between the learner's headings, and the headings that are tried around each.
const SECTOR: f64 = TAU / DIRECTIONS as f64;
const TURNS: usize = 7;
/// The angle between those.
pub(super) const TURN: f64 = SECTOR / 4.0;

#[derive(Debug)]
pub(in crate::landmarks::score) struct WallSearch {
    /// For the all-round tables.
    extractor: Option<Extractor>,
    scratch: Scratch,
}

impl WallSearch {
    pub fn new(site: &Site) -> Self {
        let extractor = site.all_round.as_ref().map(|it| Extractor::new(it.stage.clone()));
        Self { extractor, scratch: Scratch::default() }
    }

    /// Fills in the estimate's outline and fits, for the frame that `scored` took last.
    pub fn fit(
        &mut self,
        Parts { settings, map, weights, site }: &Parts,
        scored: &Extractor,
        estimate: &mut Estimate,
    ) {
        let Some(site) = site else { return };
        let outline = Outline::new(&settings.stage.hits(scored.signal()), site.ranging);
        let mut proposals = Vec::new();
        if let (Weights::Tables(matcher), Search::Headings) = (weights, settings.learning.search) {
            proposals = peaks(&matcher.at_each_heading(scored.views(), &mut self.scratch), PROPOSALS);
        }
        if let Some((all_round, extractor)) = site.all_round.as_ref().zip(self.extractor.as_mut()) {
            let views = extractor.points(&outline.fan(), Variation::default());
            let found = peaks(&all_round.matcher.at_each_heading(views, &mut self.scratch), PROPOSALS);
            proposals.extend(found.into_iter().map(|(place, heading)| (all_round.places[place], heading)));
        }
        proposals.sort_unstable();
        proposals.dedup();
        let guess = |(place, heading): (usize, usize)| Planar {
            at: site.sensor_at(&map.poses[place]).at,
            heading: heading as f64 * SECTOR,
        };
        let coarsest = &site.grids().1[0];
        let found = proposals.into_iter().map(|it| turning(coarsest, &outline, guess(it), TURNS, TURN));
        estimate.fits = best_fits(site, &outline, found.collect(), FITS);
        estimate.outline = outline;
    }
}

/// The places and headings with the highest outputs, leaving out a heading that is beside a better one.
fn peaks(raws: &[[f32; DIRECTIONS]], count: usize) -> Vec<(usize, usize)> {
    let mut peaks = Vec::new();
    for (place, raws) in raws.iter().enumerate() {
        let is_peak =
            |&at: &usize| [1, DIRECTIONS - 1].iter().all(|on| raws[at] >= raws[(at + on) % DIRECTIONS]);
        peaks.extend((0..DIRECTIONS).filter(is_peak).map(|heading| (place, heading)));
    }
    if count < peaks.len() {
        peaks.select_nth_unstable_by(count, |a, b| raws[b.0][b.1].total_cmp(&raws[a.0][a.1]));
        peaks.truncate(count);
    }
    peaks
}

/// The best pose in the window around a guess, at `count` headings that are `step` apart.
pub(super) fn turning(
    coarse: &Coarse,
    outline: &Outline,
    guess: Planar,
    count: usize,
    step: f64,
) -> (f64, Planar) {
    let turns = (0..count).map(|at| step * (at as f64 - (count - 1) as f64 / 2.0));
    let found = turns.map(|turn| coarse.search(outline, guess.plus([0.0, 0.0, turn])));
    found.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((0.0, guess))
}

/// Refines the `count` best of the coarse poses that differ from each other.
pub(super) fn best_fits(
    site: &Site,
    outline: &Outline,
    mut found: Vec<(f64, Planar)>,
    count: usize,
) -> Vec<Fit> {
    let (field, searches) = site.grids();
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut chosen: Vec<Planar> = Vec::new();
    for (_, pose) in found {
        if chosen.len() < count
            && !chosen.iter().any(|other| other.is_within(2.0 * searches[0].size, 2.5 * TURN, pose))
        {
            chosen.push(pose);
        }
    }
    let finer = |pose, coarse: &Coarse| turning(coarse, outline, pose, TURNS, TURN / 2.0).1;
    chosen.into_iter().map(|pose| Fit::new(field, outline, searches[1..].iter().fold(pose, finer))).collect()
}
