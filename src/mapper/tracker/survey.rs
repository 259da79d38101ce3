//! Follows a scanner by geometry. Lengths are in cells.
//!
//! The learner proposes old places and headings, and the frame is fitted to the walls there. A fit gains evidence
//! while the fits of the next frames move as the `odometry` does. New places lie where the odometry says, in
//! segments that are each charted apart, since the odometry holds only from one frame to the next.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::chart;
use super::odometry::Odometry;
use super::revisit::Revisit;
use super::sighting::{Placement, Sighting};
use super::submaps::{self, Submaps, planar, posed};
use crate::extract::Ranging;
use crate::input::Pose;
use crate::map::{Location, Map, SPACING};
use crate::mapper::blocks::Blocks;
use crate::mapper::closure::Closure;
use crate::model::Model;
use crate::walls::{Candidate, Fit, Outline, Pose2, SECTOR, TURNS, Walls, peaks};

/// The strides for which a frame waits before it starts a place.
pub(super) const DELAY: usize = 2;
/// The usual radius, as a share of the sensor's reach.
const RADIUS_SHARE: f64 = 0.1;
/// A frame is drawn once the robot has moved this many radii.
const STRIDE: f64 = 0.2;
/// The proposals taken from the learner, the best of them that are refined, and the fits that are followed.
const PROPOSALS: usize = 24;
const FITS: usize = 6;
const GUESSES: usize = 4;
/// A fit agrees with a guess within this many radii and radians.
const AGREES: (f64, f64) = (0.25, 0.12);
/// A frame's evidence counts in full once the robot has moved this many radii.
const FRESH: f64 = 0.4;
/// The log-odds that agreeing adds, and the least and the most that a guess carries to the next frame.
const AGREEMENT: f64 = 0.5;
const EVIDENCE: (f64, f64) = (-3.0, 6.0);
/// A fit is no longer followed once it is this many radii from the old places.
const LEFT: f64 = 2.5;
/// A frame within this many radii of an old place starts no new one.
const KNOWN: f64 = 0.6;
/// A segment ends after this many radii of old ground.
const LONGEST_SKIP: f64 = 4.0;
/// The latest places, which are the only ones that a frame may join.
const LATEST: usize = 8;

/// A pose among the walls around an old place, with its log-odds.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Guess {
    pub place: usize,
    pub pose: Pose2,
    pub evidence: f64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Survey {
    pub ranging: Ranging,
    pub odometry: Odometry,
    /// The robot's own odometry at the last frame.
    pub wheels: Option<Pose2>,
    pub segment: u32,
    /// The radii of old ground since the last frame on new ground.
    pub skipped: f64,
    pub guesses: Vec<Guess>,
    #[serde(skip)]
    submaps: Submaps,
}

impl Survey {
    pub fn new(ranging: Ranging) -> Self {
        let (odometry, guesses, submaps) = Default::default();
        Self { ranging, odometry, wheels: None, segment: 0, skipped: 0.0, guesses, submaps }
    }

    pub fn usual_radius(&self) -> f64 {
        RADIUS_SHARE * self.ranging.reach
    }

    pub fn start_after(&mut self, map: &Map) {
        self.segment = (0..map.poses.len()).map(|place| chart::segment_of(map, place)).max().unwrap_or(0);
        self.lose_track();
    }

    pub fn is_valid_for(&self, model: &Model) -> bool {
        let Odometry { pose, step, recent, .. } = &self.odometry;
        let poses =
            recent.iter().map(|it| it.0).chain(self.guesses.iter().map(|it| it.pose)).chain(self.wheels);
        poses.chain([*pose, *step]).flat_map(<[f64; 3]>::from).all(|number| number.abs() < 1e100)
            && recent.iter().all(|(_, signal)| model.stage().accepts(signal))
            && self.guesses.iter().all(|it| it.place < model.parts.map.places() && it.evidence.is_finite())
    }

    pub fn lose_track(&mut self) {
        (self.odometry, self.wheels, self.guesses) = Default::default();
        self.skipped = LONGEST_SKIP;
    }

    pub fn follow(&mut self, sighting: &Sighting, blocks: &mut Blocks) -> (Option<Closure>, Placement) {
        let outline = Outline::new(&sighting.stage.hits(sighting.signal), self.ranging);
        if outline.points.is_empty() {
            return (None, Placement::Same);
        }
        let wheels = sighting.odometry.map(|pose| planar(&pose, self.ranging));
        let suggested =
            wheels.zip(std::mem::replace(&mut self.wheels, wheels)).map(|(to, from)| to.seen_from(from));
        let step = self.odometry.follow(sighting.stage, self.sizes(sighting), &outline, suggested);
        if step.is_none() {
            (self.odometry, self.skipped) = (Odometry::default(), LONGEST_SKIP);
        }

        let fits = self.weigh(sighting, blocks, &outline, step.or(suggested));
        self.guesses = fits.iter().map(|(guess, _)| *guess).collect();
        let closure = fits.first().map(|(guess, revisit)| revisit.closure(guess.evidence, &outline));
        (closure, self.placement(sighting))
    }

    /// The sensor's ranging, and the radius.
    fn sizes(&self, sighting: &Sighting) -> (Ranging, f64) {
        let radius = sighting.places.map.layout.scale.radius / self.ranging.cell();
        (self.ranging, radius.clamp(10.0, self.ranging.cells))
    }

    fn own_pose(&self, map: &Map) -> Pose {
        chart::in_segment(map, self.segment, posed(self.ranging, self.odometry.pose))
    }

    /// The best fits among the old walls, likeliest first.
    fn weigh<'a>(
        &mut self,
        sighting: &'a Sighting,
        blocks: &mut Blocks,
        outline: &Outline,
        step: Option<Pose2>,
    ) -> Vec<(Guess, Revisit<'a>)> {
        let (map, sizes @ (ranging, radius)) = (&sighting.places.map, self.sizes(sighting));
        let moved = |guess: &Guess| Guess { pose: guess.pose.then(step.unwrap_or_default()), ..*guess };
        let expected: Vec<Guess> = self.guesses.iter().map(moved).collect();

        // Where the earlier fits lead, and where the odometry itself has been before.
        let mut fits = Vec::new();
        let own = map.nearest(&Location::At(self.own_pose(map))).filter(|_| self.skipped < LONGEST_SKIP);
        let own = own.map(|(place, _)| (place, self.odometry.pose));
        for (place, pose) in expected.iter().map(|guess| (guess.place, guess.pose)).chain(own) {
            let Some(place) = self.nearest_place(sighting, place, pose) else { continue };
            let walls = self.submaps.around(place, sighting, sizes);
            fits.push((place, Fit::icp(&walls.field, outline, pose)));
            let turns = if step.is_some() { 3 } else { 4 * TURNS };
            fits.push((place, walls.refine(outline, walls.search(outline, pose, turns).pose)));
        }

        // A frame that is much like the last would get the same proposals.
        let has_moved = self.moved(map).is_none_or(|moved| moved >= STRIDE);
        let mut raws =
            if has_moved { blocks.at_each_heading(sighting.views, sighting.lookup) } else { Vec::new() };
        let places = &sighting.lookup.searched;
        raws.iter_mut()
            .zip(places)
            .filter(|(_, place)| !sighting.is_old(**place))
            .for_each(|(raws, _)| raws.fill(f32::MIN));
        struct Proposal {
            score: f64,
            pose: Pose2,
            place: usize,
            walls: Arc<Walls>,
        }
        let mut found = Vec::new();
        for (at, heading) in peaks(&raws, PROPOSALS).into_iter().filter(|it| sighting.is_old(places[it.0])) {
            let walls = self.submaps.around(places[at], sighting, sizes);
            let guess = Pose2 { heading: heading as f64 * SECTOR, ..planar(&map.poses[places[at]], ranging) };
            let Candidate { score, pose } = walls.search(outline, guess, TURNS);
            found.push(Proposal { score, pose, place: places[at], walls });
        }
        found.sort_by(|a, b| b.score.total_cmp(&a.score));
        let is_same = |a: (usize, Pose2), b: (usize, Pose2)| {
            chart::segment_of(map, a.0) == chart::segment_of(map, b.0)
                && a.1.is_within(AGREES.0 * radius, AGREES.1, b.1)
        };
        let followed = fits.len();
        for Proposal { pose, place, walls, .. } in found {
            if fits.len() < followed + FITS
                && !fits.iter().any(|(other, fit)| is_same((*other, fit.pose), (place, pose)))
            {
                fits.push((place, walls.refine(outline, pose)));
            }
        }

        let fresh =
            step.map_or(1.0, |step| (step.at.norm() / radius).hypot(step.heading / 2.0) / FRESH).min(1.0);
        let weighed = |(place, fit): (usize, Fit)| {
            let revisit = Revisit::new(sighting, sizes, place, fit)?;
            let own = revisit.log_odds(sighting, outline, &self.odometry);
            let earlier =
                expected.iter().find(|it| step.is_some() && is_same((it.place, it.pose), (place, fit.pose)));
            let carried =
                earlier.map(|it| it.evidence.clamp(EVIDENCE.0, EVIDENCE.1) + fresh * (own + AGREEMENT));
            Some((
                Guess { place, pose: fit.pose, evidence: carried.map_or(own, |carried| carried.max(own)) },
                revisit,
            ))
        };
        let mut all: Vec<_> = fits.into_iter().filter_map(weighed).collect();
        all.sort_by(|a, b| b.0.evidence.total_cmp(&a.0.evidence));
        let mut distinct: Vec<(Guess, Revisit)> = Vec::new();
        for (guess, revisit) in all {
            if distinct.len() < GUESSES
                && !distinct.iter().any(|(it, _)| is_same((it.place, it.pose), (guess.place, guess.pose)))
            {
                distinct.push((guess, revisit));
            }
        }
        distinct
    }

    /// The old place that is nearest to a pose, in the submap around another. `None` if the pose has left them.
    fn nearest_place(&self, sighting: &Sighting, around: usize, pose: Pose2) -> Option<usize> {
        let map = &sighting.places.map;
        let here = chart::in_segment(map, chart::segment_of(map, around), posed(self.ranging, pose));
        let old = submaps::places(around, sighting).filter(|&place| sighting.is_old(place));
        let nearest = old
            .map(|place| (map.layout.scale.apart(&here, &map.poses[place]), place))
            .min_by(|a, b| a.0.total_cmp(&b.0));
        nearest.filter(|(apart, _)| *apart < LEFT).map(|(_, place)| place)
    }

    /// The radii from the last frame that was drawn.
    fn moved(&self, map: &Map) -> Option<f64> {
        let last = posed(self.ranging, self.odometry.recent.back()?.0);
        Some(map.layout.scale.apart(&last, &posed(self.ranging, self.odometry.pose)))
    }

    fn placement(&mut self, sighting: &Sighting) -> Placement {
        let map = &sighting.places.map;
        let moved = self.moved(map);
        if moved.is_some_and(|moved| moved < STRIDE) {
            return Placement::Same;
        }
        self.odometry.keep(sighting.signal);

        let is_at_place = |guess: &Guess| {
            let here = Location::At(chart::in_segment(
                map,
                chart::segment_of(map, guess.place),
                posed(self.ranging, guess.pose),
            ));
            guess.evidence > 0.0
                && map
                    .nearest(&here)
                    .is_some_and(|(place, apart)| apart < KNOWN && place + LATEST < map.places())
        };
        let own = map.nearest(&Location::At(self.own_pose(map))).filter(|_| self.skipped < LONGEST_SKIP);
        if self.guesses.iter().any(is_at_place)
            || own.is_some_and(|(place, apart)| apart < SPACING && place + LATEST < map.places())
        {
            self.skipped += moved.unwrap_or(0.0);
            return Placement::Known;
        }
        if std::mem::take(&mut self.skipped) >= LONGEST_SKIP {
            self.segment = self.segment.saturating_add(1);
        }
        Placement::New(self.own_pose(map))
    }
}
