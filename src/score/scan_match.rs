//! Scan matching: fits a frame to the walls, at the places and headings that the learner proposes.

use super::estimate::Estimate;
use crate::extract::{Extractor, Points, Search, Variation};
use crate::model::{Parts, WallMap, Weights};
use crate::tables::{Matcher, Scratch};
use crate::walls::{Outline, Pose2, SECTOR, TURNS, peaks};

/// The proposals taken from each set of tables, and the best of them that are refined and checked.
const PROPOSALS: usize = 64;
const FITS: usize = 14;

#[derive(Debug)]
pub(crate) struct ScanMatcher {
    /// For the all-round tables.
    extractor: Option<Extractor>,
    scratch: Scratch,
}

impl ScanMatcher {
    pub fn new(wall_map: &WallMap) -> Self {
        let extractor = wall_map.all_round.as_ref().map(|it| Extractor::new(it.stage.clone()));
        Self { extractor, scratch: Scratch::default() }
    }

    /// Fills in the estimate's outline and fits, for the frame that `scored` took last.
    pub fn fit(
        &mut self,
        Parts { settings, map, weights, wall_map }: &Parts,
        scored: &Extractor,
        estimate: &mut Estimate,
    ) {
        let Some(wall_map) = wall_map else { return };
        let outline = Outline::new(&settings.stage.hits(scored.signal()), wall_map.ranging);
        let mut proposals = Vec::new();
        if let (Weights::Tables(matcher), Search::Headings) = (weights, settings.learning.search) {
            proposals = propose(matcher, scored.views(), &mut self.scratch);
        }
        if let Some((all_round, extractor)) = wall_map.all_round.as_ref().zip(self.extractor.as_mut()) {
            let views = extractor.points(&outline.fan(), Variation::default());
            let found = propose(&all_round.matcher, views, &mut self.scratch);
            proposals.extend(found.into_iter().map(|(place, heading)| (all_round.places[place], heading)));
        }
        proposals.sort_unstable();
        proposals.dedup();
        let guess = |(place, heading): (usize, usize)| Pose2 {
            at: wall_map.sensor_at(&map.poses[place]).at,
            heading: heading as f64 * SECTOR,
        };
        let found = proposals.into_iter().map(|it| wall_map.walls().search(&outline, guess(it), TURNS));
        estimate.fits = wall_map.walls().best_fits(&outline, found.collect(), FITS);
        estimate.outline = outline;
    }
}

/// Places, each with a heading.
fn propose(matcher: &Matcher, views: &[Points], scratch: &mut Scratch) -> Vec<(usize, usize)> {
    let (places, raws) = matcher.at_each_heading(views, scratch);
    peaks(&raws, PROPOSALS).into_iter().map(|(at, heading)| (places[at], heading)).collect()
}
