//! Finds the poses near some guesses at which an outline fits the walls.

use std::f64::consts::TAU;
use std::iter::successors;
use std::sync::Arc;

use super::correlative::{Candidate, CorrelativeGrid, POINTS};
use super::field::NearestWalls;
use super::icp::Fit;
use super::occupancy::OccupancyGrid;
use super::outline::{Outline, sample};
use super::pose2::Pose2;
use crate::extract::laser::DIRECTIONS;
use crate::numbers::keep_first;

/// The angle between the learner's headings, and the headings that are tried around each.
pub(crate) const SECTOR: f64 = TAU / DIRECTIONS as f64;
pub(crate) const TURNS: usize = 7;
/// The angle between those.
pub(crate) const TURN: f64 = SECTOR / 4.0;
/// The cells of the first search in a radius. Finer searches follow, until refinement can take over.
const COARSE_CELLS: f64 = 10.0;
const FINEST_SEARCH: f64 = 5.0;

/// The learner's proposals that are searched around, and the best of them that are refined.
const PROPOSALS: usize = 64;
const FITS: usize = 14;

/// Walls in numbered regions: a model's floors, or the surroundings of a mapper's places.
pub(crate) trait Site {
    /// The walls around a pose that was last in this region, after the region that it is in now.
    fn walls(&mut self, region: usize, pose: Pose2) -> (usize, Arc<Walls>);

    /// A number for coordinates that several regions may share, and the pose in those.
    fn charted(&self, region: usize, pose: Pose2) -> (usize, Pose2) {
        (region, pose)
    }

    /// The odds of a charted pose before the frame is seen, against those for a robot that wakes up lost.
    fn prior_odds(&self, _charted: (usize, Pose2)) -> f64 {
        1.0
    }
}

/// A pose to search around.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Proposal {
    pub region: usize,
    pub pose: Pose2,
}

/// An occupancy grid, in the forms that are quick to search.
#[derive(Debug)]
pub(crate) struct Walls {
    pub field: NearestWalls,
    /// From coarse to fine.
    searches: Vec<CorrelativeGrid>,
}

impl Walls {
    /// A guess may be out by most of `radius`.
    pub fn new(occupancy: &OccupancyGrid, radius: f64) -> Self {
        let finer = |&size: &f64| (size > FINEST_SEARCH).then(|| (size / 4.0).max(3.0));
        let searches =
            successors(Some(radius / COARSE_CELLS), finer).map(|size| CorrelativeGrid::new(occupancy, size));
        Self { field: NearestWalls::new(occupancy), searches: searches.collect() }
    }

    /// The best coarse pose in the window around a guess, at `count` headings that are [`TURN`] apart.
    pub fn search(&self, outline: &Outline, guess: Pose2, count: usize) -> Candidate {
        turning(&self.searches[0], outline, guess, count, TURN)
    }

    /// From a coarse pose to an exact one.
    pub fn refine(&self, outline: &Outline, coarse: Pose2) -> Fit {
        let finer = |pose, search: &CorrelativeGrid| turning(search, outline, pose, TURNS, TURN / 2.0).pose;
        Fit::icp(&self.field, outline, self.searches[1..].iter().fold(coarse, finer))
    }
}

fn turning(coarse: &CorrelativeGrid, outline: &Outline, guess: Pose2, count: usize, step: f64) -> Candidate {
    let turns = (0..count).map(|at| step * (at as f64 - (count - 1) as f64 / 2.0));
    let points = Vec::from_iter(sample(&outline.points, POINTS));
    let found = turns.map(|turn| coarse.search(&points, guess.plus([0.0, 0.0, turn])));
    found.max_by(|a, b| a.score.total_cmp(&b.score)).unwrap_or(Candidate { score: 0.0, pose: guess })
}

/// The places and headings with the highest outputs, leaving out a heading that is beside a better one.
pub(crate) fn peaks<'a>(
    outputs: impl Iterator<Item = (usize, &'a [f32; DIRECTIONS])>,
) -> Vec<(usize, usize)> {
    let mut peaks = Vec::new();
    for (place, raws) in outputs {
        let is_peak =
            |&at: &usize| [1, DIRECTIONS - 1].iter().all(|on| raws[at] >= raws[(at + on) % DIRECTIONS]);
        peaks.extend((0..DIRECTIONS).filter(is_peak).map(|heading| (raws[heading], (place, heading))));
    }
    keep_first(&mut peaks, PROPOSALS, |a, b| b.0.total_cmp(&a.0));
    peaks.into_iter().map(|(_, peak)| peak).collect()
}

/// Searches around each proposal, and refines the best poses that differ from each other. Each comes after its region.
pub(crate) fn best_fits(
    site: &mut impl Site,
    outline: &Outline,
    proposals: &[Proposal],
) -> Vec<(usize, Fit)> {
    let search = |&Proposal { region, pose }| {
        let (region, walls) = site.walls(region, pose);
        (walls.search(outline, pose, TURNS), region, walls)
    };
    let (mut found, mut chosen) = (Vec::from_iter(proposals.iter().map(search)), Vec::new());
    found.sort_by(|(a, ..), (b, ..)| b.score.total_cmp(&a.score));
    let mut fits = Vec::new();
    for (Candidate { pose, .. }, region, walls) in found {
        let (chart, charted) = site.charted(region, pose);
        let is_same = |&(its_chart, other): &(usize, Pose2)| {
            its_chart == chart && other.is_within(2.0 * walls.searches[0].size, 2.5 * TURN, charted)
        };
        if chosen.len() < FITS && !chosen.iter().any(is_same) {
            chosen.push((chart, charted));
            fits.push((region, walls.refine(outline, pose)));
        }
    }
    fits
}
