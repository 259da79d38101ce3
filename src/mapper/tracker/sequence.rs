//! Follows a camera or a sonar by the order of its frames.
//!
//! The robot takes a step whenever the frame has changed. A Bayes
//! filter holds the odds that it is at each old step, against being on new ground.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::chart;
use super::evidence::Evidence;
use super::sighting::{Placement, Sighting};
use crate::extract::{Points, Stage};
use crate::input::Pose;
use crate::map::{Location, Map};
use crate::mapper::closure::Closure;
use crate::tables::correlation;

/// After a revisit, new ground starts places only if it lasts for more steps than this.
/// Finding old ground again takes about ten.
pub(super) const DELAY: usize = 20;
/// A frame with this correlation to the last step's is no step.
const UNCHANGED: f32 = 0.8;
/// The old steps that one step may pass, each with its probability.
const MOVES: [(i64, f64); 5] = [(-1, 0.02), (0, 0.15), (1, 0.6), (2, 0.18), (3, 0.03)];
/// The odds in one step of coming onto old ground, shared among the places.
const ARRIVING: f64 = 1e-4;
/// The odds of old ground go no higher, so that leaving it is soon noticed.
const MOST_ODDS: f64 = 1e4;
/// Placement is known once the log-odds would have passed that limit by this much. A likeness seldom gets so far.
pub(super) const CERTAIN: f64 = 15.0;
/// Until then, the frames of a likely revisit wait for up to this many more steps before they start places.
const DOUBTED: usize = 60;
const GUESSES: usize = 64;
/// Stretches of new ground are this many radii apart on the line.
const BREAK: f64 = 4.0;

/// The points of the frame at which the robot last moved on.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct LastView(pub(super) Vec<Vec<f32>>);

impl LastView {
    pub fn moves_on(&mut self, views: &[Points]) -> bool {
        let has_moved = self.0.is_empty() || correlation(views, &self.0) < UNCHANGED;
        if has_moved {
            self.0 = views.iter().map(|view| view.weights().to_vec()).collect();
        }
        has_moved
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Sequence {
    pub last: LastView,
    /// The next step on new ground, and the steps on old ground since the last.
    pub step: u64,
    pub skipped: u64,
    /// Old steps, with their odds.
    pub guesses: Vec<(u64, f64)>,
    /// The log-odds that the limit has cut off since old ground became likely.
    pub surplus: f64,
    pub evidence: Evidence,
    /// The robot's own odometry at the last frame.
    pub wheels: Option<Pose>,
}

impl Sequence {
    pub fn start_after(&mut self, map: &Map) {
        self.step = map.poses.iter().map(chart::step_of).max().unwrap_or(0);
        self.lose_track();
    }

    pub fn is_valid_for(&self, stage: &Stage) -> bool {
        let (lengths, Evidence { usual, levels, persistence }) =
            (stage.views().into_iter().map(|it| it.weights().len()), &self.evidence);
        (self.last.0.is_empty() || self.last.0.iter().map(Vec::len).eq(lengths))
            && self.step.max(self.skipped) < 1 << 50
            && usual.iter().chain(levels.values()).chain([persistence]).all(|level| level.abs() < 1e6)
            && self
                .guesses
                .iter()
                .map(|guess| guess.1)
                .chain([self.surplus])
                .all(|it| (0.0..1e12).contains(&it))
    }

    pub fn lose_track(&mut self) {
        (self.last, self.guesses, self.surplus, self.skipped) = (LastView::default(), Vec::new(), 0.0, 1);
        self.evidence.levels.clear();
    }

    pub fn follow(&mut self, sighting: &Sighting) -> (Option<Closure>, Placement) {
        // In the dark every frame differs, so the wheels are believed when they stand.
        let wheels = std::mem::replace(&mut self.wheels, sighting.odometry);
        if wheels.is_some() && wheels == self.wheels || !self.last.moves_on(sighting.views) {
            return (self.closure(sighting), Placement::Same);
        }
        let evidence = self.evidence.weigh(sighting);
        self.update(&sighting.places.map, &evidence);
        if self.surplus >= CERTAIN {
            self.skipped += 1;
            return (self.closure(sighting), Placement::Known);
        }
        if std::mem::take(&mut self.skipped) > 0 {
            self.step += (BREAK * sighting.places.map.layout.scale.radius).min(1e6).ceil() as u64;
        }
        self.step += 1;
        (self.closure(sighting), Placement::New(chart::at_step(self.step - 1)))
    }

    pub fn is_likely_old(&self) -> bool {
        self.odds() > 1.0
    }

    /// The steps for which frames should wait beyond the usual delay.
    pub fn extra_delay(&self) -> usize {
        if self.is_likely_old() { DOUBTED } else { 0 }
    }

    /// Of old ground against new.
    fn odds(&self) -> f64 {
        self.guesses.iter().map(|guess| guess.1).sum()
    }

    fn update(&mut self, map: &Map, evidence: &BTreeMap<usize, f32>) {
        let mut odds = BTreeMap::<u64, f64>::new();
        for (&(from, chance), (by, share)) in self.guesses.iter().flat_map(|it| MOVES.map(|by| (it, by))) {
            *odds.entry(from.saturating_add_signed(by)).or_default() += chance * share;
        }
        for (&place, _) in evidence.iter().filter(|(_, gain)| **gain > 0.0) {
            *odds.entry(chart::step_of(&map.poses[place])).or_default() += ARRIVING / evidence.len() as f64;
        }
        let weighed = |(step, odds): (u64, f64)| Some((step, odds * evidence_at(step, map, evidence)?.exp()));
        self.guesses = odds.into_iter().filter_map(weighed).collect();
        self.guesses.sort_by(|a, b| b.1.total_cmp(&a.1));
        self.guesses.truncate(GUESSES);
        let excess = (self.odds() / MOST_ODDS).max(1.0);
        self.guesses.iter_mut().for_each(|guess| guess.1 /= excess);
        self.surplus = if self.is_likely_old() { (self.surplus + excess.ln()).min(CERTAIN) } else { 0.0 };
    }

    fn closure(&self, sighting: &Sighting) -> Option<Closure> {
        let (map, &(best, _)) = (&sighting.places.map, self.guesses.first()?);
        let is_near = |guess: &&(u64, f64)| guess.0.abs_diff(best) as f64 <= map.layout.scale.radius / 2.0;
        let near: f64 = self.guesses.iter().filter(is_near).map(|guess| guess.1).sum();
        let score = near / (1.0 + self.odds());
        let here = chart::at_step(best);
        let frames = map.around(&here).flat_map(|place| sighting.old_frames(place));
        let (kept, _) = frames.min_by(|a, b| a.1.distance(&here).total_cmp(&b.1.distance(&here)))?;
        Some(Closure { frame: kept.0 as usize, score, pose: None, information: None })
    }
}

/// Between that of the places on each side. `None` if neither was searched.
fn evidence_at(step: u64, map: &Map, evidence: &BTreeMap<usize, f32>) -> Option<f64> {
    let (mut sum, mut total) = (0.0, 0.0);
    for (place, apart) in map.distances(&Location::At(chart::at_step(step))) {
        if let Some(&gain) = evidence.get(&place).filter(|_| apart < 0.5) {
            (sum, total) = (sum + (0.5 - apart) * f64::from(gain), total + 0.5 - apart);
        }
    }
    (total > 0.0).then(|| sum / total)
}
