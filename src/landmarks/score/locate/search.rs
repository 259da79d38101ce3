//! Fits a frame to the walls, at the places and headings that the learner proposes.

use crate::extract::{Extractor, Points, Search, Variation};
use crate::landmarks::estimate::Estimate;
use crate::landmarks::lookup::{Matcher, Scratch};
use crate::landmarks::model::{Parts, Site, Weights};
use crate::landmarks::walls::{Outline, Planar, SECTOR, TURNS, peaks};

/// The proposals taken from each set of tables, and the best of them that are refined and checked.
const PROPOSALS: usize = 64;
const FITS: usize = 14;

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
            proposals = propose(matcher, scored.views(), &mut self.scratch);
        }
        if let Some((all_round, extractor)) = site.all_round.as_ref().zip(self.extractor.as_mut()) {
            let views = extractor.points(&outline.fan(), Variation::default());
            let found = propose(&all_round.matcher, views, &mut self.scratch);
            proposals.extend(found.into_iter().map(|(place, heading)| (all_round.places[place], heading)));
        }
        proposals.sort_unstable();
        proposals.dedup();
        let guess = |(place, heading): (usize, usize)| Planar {
            at: site.sensor_at(&map.poses[place]).at,
            heading: heading as f64 * SECTOR,
        };
        let found = proposals.into_iter().map(|it| site.walls().search(&outline, guess(it), TURNS));
        estimate.fits = site.walls().best_fits(&outline, found.collect(), FITS);
        estimate.outline = outline;
    }
}

/// Places, each with a heading.
fn propose(matcher: &Matcher, views: &[Points], scratch: &mut Scratch) -> Vec<(usize, usize)> {
    let (places, raws) = matcher.at_each_heading(views, scratch);
    peaks(&raws, PROPOSALS).into_iter().map(|(at, heading)| (places[at], heading)).collect()
}
