//! Asks the learner at which places and headings a scan or cloud may fit the walls.

use crate::extract::{Extractor, Points, Search, Variation};
use crate::model::{Parts, WallMap, Weights};
use crate::tables::{Matcher, Scratch};
use crate::walls::{Outline, Pose2, Proposal, SECTOR, peaks};

#[derive(Debug)]
pub(crate) struct Proposer {
    /// For the all-round tables.
    extractor: Option<Extractor>,
    scratch: Scratch,
}

impl Proposer {
    pub fn new(wall_map: &WallMap) -> Self {
        let extractor = wall_map.all_round.as_ref().map(|it| Extractor::new(it.stage.clone()));
        Self { extractor, scratch: Scratch::default() }
    }

    /// Places with the heading that a frame of these points and this outline may have there.
    /// Only places that are `wanted` are proposed.
    pub fn propose(
        &mut self,
        parts: &Parts,
        wall_map: &WallMap,
        (views, outline): (&[Points], &Outline),
        wanted: &dyn Fn(usize) -> bool,
    ) -> Vec<Proposal> {
        let Parts { settings, map, weights, .. } = parts;
        let mut found = Vec::new();
        let mut ask = |matcher: &Matcher, views: &[Points], place_of: &dyn Fn(usize) -> usize| {
            let (places, raws) =
                matcher.at_each_heading(views, wall_map.all_round.is_none(), &mut self.scratch);
            found.extend(peaks(places.into_iter().map(place_of).zip(&raws).filter(|it| wanted(it.0))));
        };
        if let (Weights::Tables(matcher), Search::Headings) = (weights, settings.learning.search) {
            ask(matcher, views, &|place| place);
        }
        if let Some((all_round, extractor)) = wall_map.all_round.as_ref().zip(self.extractor.as_mut()) {
            ask(&all_round.matcher, extractor.points(&outline.fan(), Variation::default()), &|at| {
                all_round.places[at]
            });
        }
        found.sort_unstable();
        found.dedup();
        let proposal = |(place, heading): (usize, usize)| Proposal {
            region: wall_map.floor_of[place],
            pose: Pose2 { at: wall_map.sensor_at(&map.poses[place]).at, heading: heading as f64 * SECTOR },
        };
        found.into_iter().map(proposal).collect()
    }
}
