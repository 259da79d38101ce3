//! Follows a scanner by geometry. Lengths are in cells.
//!
//! The learner proposes old places and headings, and the tracker of poses weighs the fits there. New places lie where
//! its trail says, in segments that are each charted apart, since the trail holds only from one frame to the next.

use std::collections::VecDeque;

use glam::DMat3;
use serde::{Deserialize, Serialize};

use super::chart;
use super::sighting::{Placement, Sighting};
use super::submaps::{self, Anchors, Cache, Submaps, planar, posed};
use crate::extract::Ranging;
use crate::input::Pose;
use crate::map::{HORIZON, Location, Map, SPACING};
use crate::mapper::blocks::Blocks;
use crate::mapper::closure::Closure;
use crate::mapper::places::Kept;
use crate::model::Model;
use crate::track::{CLOSE, PoseHypothesis, PoseTracker, SCANS, STRIDE, Stride, Tracking};
use crate::walls::{
    Fit, Outline, Pose2, Proposal, SECTOR, Site, TURN, Walls, best_fits, diagonal, map_error, peaks,
};

/// The strides for which a frame waits before it starts a place.
pub(super) const DELAY: usize = 2;
/// The usual radius, as a share of the sensor's reach.
const RADIUS_SHARE: f64 = 0.1;
/// A segment ends after this many radii of old ground.
const LONGEST_SKIP: f64 = 4.0;
/// The latest places, which are the only ones that a frame may join.
const LATEST: usize = 8;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Survey {
    pub ranging: Ranging,
    tracker: PoseTracker,
    segment: u32,
    /// The radii of old ground since the last frame on new ground.
    skipped: f64,
    anchors: Anchors,
    /// The chart that the trail is on, and where it began there, if a closure has shown that.
    anchor: Option<(usize, Pose2)>,
    /// The distance since then.
    driven: f64,
    /// The latest frames at which the robot had moved, with its pose on the trail. Waiting makes no frame older.
    moves: VecDeque<(u64, Pose2)>,
    #[serde(skip)]
    drawn: Cache,
    /// In the sensor's unit.
    #[serde(skip)]
    pub last_step: Option<(Pose2, DMat3)>,
}

impl Survey {
    pub fn new(ranging: Ranging) -> Self {
        let (tracker, anchors, anchor, moves, drawn) = Default::default();
        Self {
            ranging,
            tracker,
            segment: 0,
            skipped: 0.0,
            driven: 0.0,
            anchors,
            anchor,
            moves,
            drawn,
            last_step: None,
        }
    }

    pub fn usual_radius(&self) -> f64 {
        RADIUS_SHARE * self.ranging.reach
    }

    pub fn start_after(&mut self, map: &Map) {
        self.segment = (0..map.poses.len()).map(|place| chart::segment_of(map, place)).max().unwrap_or(0);
        self.lose_track();
    }

    pub fn is_valid_for(&self, model: &Model) -> bool {
        self.tracker.is_valid_for(self.ranging, model.parts.map.places())
    }

    pub fn lose_track(&mut self) {
        (self.tracker, self.skipped, self.anchor) = (PoseTracker::default(), LONGEST_SKIP, None);
    }

    pub fn follow(
        &mut self,
        sighting: &Sighting,
        blocks: &mut Blocks,
        number: u64,
    ) -> (Option<Closure>, Placement) {
        let (map, ranging) = (&sighting.places.map, self.ranging);
        let outline = Outline::new(&sighting.stage.hits(sighting.signal), ranging);
        let radius = (map.layout.scale.radius / ranging.cell()).clamp(10.0, ranging.cells);
        let tracking = Tracking { ranging, radius, places: map.places(), weights: &SCANS.weights };
        let gap = sighting.newest.map_or(usize::MAX, |newest| (number - newest) as usize);
        self.moves.truncate(gap);
        let before_all = self.moves.back().map_or(number, |it| it.0).checked_sub(1);
        let newest = self.moves.get(gap - 1).map(|it| it.0).or(before_all);
        let sighting = &Sighting { newest: newest.min(sighting.newest), ..*sighting };

        let mut fresh = Vec::new();
        let propose = |site: &mut Submaps, has_moved: bool| {
            let raws =
                if has_moved { blocks.at_each_heading(sighting.views, sighting.lookup) } else { Vec::new() };
            let old = sighting
                .lookup
                .searched
                .iter()
                .copied()
                .zip(&raws)
                .filter(|(place, _)| sighting.is_old(*place));
            let old = submaps::affordable(old, map.places());
            let proposal = |(place, heading): (usize, usize)| Proposal {
                region: place,
                pose: Pose2 { heading: heading as f64 * SECTOR, ..planar(&map.poses[place], ranging) },
            };
            fresh = best_fits(site, &outline, &Vec::from_iter(peaks(old).into_iter().map(proposal)));
            fresh.clone()
        };
        let expected =
            self.anchor.map(|(chart, origin)| (chart, origin.then(self.tracker.trail.pose), self.driven));
        let mut site =
            Submaps { sighting, tracking, drawn: &mut self.drawn, anchors: &self.anchors, expected };
        let wheels = sighting.odometry.map(|pose| planar(&pose, ranging)).filter(|pose| pose.is_valid());
        let before = self.tracker.trail.pose;
        let stride = self.tracker.update((&mut site, tracking), &outline, wheels, propose);
        let recent = self.tracker.trail.walls(radius);
        let (best, own) = (self.tracker.hypotheses.first(), self.tracker.trail.pose);
        let (step, units) = (own.seen_from(before), diagonal(ranging.cell(), 1.0));
        // Each stride adds the error of one match.
        let error =
            units * map_error(ranging) * units * (own.apart(before, radius) / STRIDE).clamp(0.01, 1.0);
        self.last_step =
            (stride != Stride::Broken).then_some((Pose2 { at: step.at * ranging.cell(), ..step }, error));
        let closure = best
            .filter(|_| !outline.points.is_empty())
            .and_then(|best| closure(best, &fresh, &site, (&recent, own)));
        let sure = best.filter(|_| self.tracker.is_sure()).map(|best| site.charted(best.region, best.pose));

        if stride == Stride::Broken {
            (self.skipped, self.anchor, self.driven) = (LONGEST_SKIP, None, 0.0);
        }
        if let Some((chart, pose)) = sure {
            self.driven = 0.0;
            self.anchor_at(chart, pose.then(Pose2::default().seen_from(own)));
        }
        if stride == Stride::Broken
            || self.moves.front().is_none_or(|(_, last)| !last.is_within(1.0, TURN / 4.0, own))
        {
            self.moves.push_front((number, own));
        }
        match stride {
            Stride::Moved(radii) if radii < STRIDE => (closure, Placement::Same),
            Stride::Moved(radii) => {
                self.driven += radii * radius;
                (closure, self.placement(map, radii, number))
            }
            Stride::Broken => (closure, self.placement(map, 0.0, number)),
        }
    }

    /// If the trail was on another chart until now, the two become one.
    fn anchor_at(&mut self, chart: usize, origin: Pose2) {
        if let Some((former, before)) = self.anchor.replace((chart, origin)).filter(|it| it.0 != chart) {
            let moved = self.anchors.values_mut().filter(|it| it.0 == former);
            moved.for_each(|it| *it = (chart, origin.then(it.1.seen_from(before))));
        }
    }

    fn placement(&mut self, map: &Map, moved: f64, number: u64) -> Placement {
        let on_map = |segment: u32, pose: Pose2| chart::in_segment(map, segment, posed(self.ranging, pose));
        let is_at_place = |pose: Pose| {
            map.nearest(&Location::At(pose))
                .is_some_and(|(place, apart)| apart < 1.2 * SPACING && place + LATEST < map.places())
        };
        let (likely, own) =
            (self.tracker.hypotheses.first().filter(|best| best.confidence > 0.5), self.tracker.trail.pose);
        if likely.is_some_and(|it| is_at_place(on_map(chart::segment_of(map, it.region), it.pose)))
            || self.skipped < LONGEST_SKIP && is_at_place(on_map(self.segment, own))
        {
            self.skipped += moved;
            return Placement::Known;
        }
        if std::mem::take(&mut self.skipped) >= LONGEST_SKIP {
            self.segment = self.segment.saturating_add(1);
        }
        let anchor = *self.anchor.get_or_insert((self.segment as usize, Pose2::default()));
        if self.anchors.last_key_value().is_none_or(|(_, last)| *last != anchor) {
            self.anchors.insert(number, anchor);
        }
        Placement::New(on_map(self.segment, own))
    }
}

/// A hypothesis as a return to the nearest old frame, if one is within sight.
fn closure(
    best: &PoseHypothesis,
    fresh: &[(usize, Fit)],
    site: &Submaps,
    (recent, own): (&Walls, Pose2),
) -> Option<Closure> {
    let (sighting, Tracking { ranging, radius, .. }) = (site.sighting, site.tracking);
    // Another visit to the spot has walls of its own, and may have a frame there if this one has none.
    let (chart, charted) = site.charted(best.region, best.pose);
    let is_same = |&(place, pose): &(usize, Pose2)| {
        let (its_chart, pose) = site.charted(place, pose);
        its_chart == chart && pose.is_within(CLOSE.0 * radius, CLOSE.1, charted)
    };
    let visits = [(best.region, best.pose)]
        .into_iter()
        .chain(fresh.iter().map(|(place, fit)| (*place, fit.pose)).filter(is_same));
    let nearest = |(place, here): (usize, Pose2)| {
        let mut old = Vec::from_iter(
            submaps::frames(place, sighting)
                .map(|(kept, pose)| (kept, planar(pose, ranging).seen_from(here))),
        );
        old.sort_by(|a, b| {
            a.1.apart(Pose2::default(), radius).total_cmp(&b.1.apart(Pose2::default(), radius))
        });
        old.into_iter().take(3).filter(|(_, from)| from.at.norm() < HORIZON * radius)
    };
    // Scan matching may have misplaced an old frame among its neighbours, so it must clearly fit the latest walls too.
    let fits = |(kept, from): &(&Kept, Pose2)| {
        let outline = Outline::new(&sighting.stage.hits(&kept.1.signal), ranging);
        let fit = Fit::icp(&recent.field, &outline, own.then(*from));
        fit.agreement.net() > 3.0 * fit.agreement.against()
    };
    let (&(frame, _), from) = visits.flat_map(nearest).find(fits)?;
    // Both the old frame and this one are placed against the walls.
    let turn = DMat3::from_rotation_z(best.pose.heading);
    let in_cells =
        (turn.transpose() * best.covariance_on_map(ranging, 2.0) * turn).inverse().to_cols_array_2d();
    let units = [ranging.cell(), ranging.cell(), 1.0];
    Some(Closure {
        frame: frame as usize,
        score: best.certainty(radius),
        pose: Some(posed(ranging, Pose2::default().seen_from(from))),
        information: Some(
            [0, 1, 2].map(|row| [0, 1, 2].map(|at| in_cells[row][at] / units[row] / units[at])),
        ),
    })
}
