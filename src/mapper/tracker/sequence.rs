//! Follows a camera or a sonar by the order of its frames.
//!
//! The robot takes a step whenever the frame has changed. The filter over places then runs on one line of stops, with
//! one at each place and one between each two.

use serde::{Deserialize, Serialize};

use super::chart;
use super::sighting::{Placement, Sighting};
use crate::boxes::BY_CHANCE;
use crate::extract::{Points, Stage};
use crate::input::Pose;
use crate::map::{HORIZON, Map, SPACING};
use crate::mapper::closure::Closure;
use crate::model::{FEW_PLACES, Mode};
use crate::tables::correlation;
use crate::track::{FilterSettings, Leg, PlaceFilter};

/// After a revisit, new ground starts places only if it lasts for more steps than this.
/// Finding old ground again takes about ten.
pub(super) const DELAY: usize = 20;
/// A frame with this correlation to the last step's is no step.
const UNCHANGED: f32 = 0.8;
/// Placement is known once a revisit has gathered these log-odds. A likeness seldom gets so far.
const CERTAIN: f32 = 20.0;
/// Until then, the frames of a likely revisit wait for up to this many more steps before they start places.
const DOUBTED: usize = 60;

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
    filter: PlaceFilter,
    /// The log-odds gathered since old ground became likely.
    gathered: f32,
    /// The robot's own odometry at the last frame.
    pub wheels: Option<Pose>,
}

impl Sequence {
    pub fn start_after(&mut self, map: &Map) {
        self.step = map.poses.iter().map(chart::step_of).max().unwrap_or(0);
        self.lose_track();
    }

    pub fn is_valid_for(&self, stage: &Stage) -> bool {
        let lengths = stage.views().into_iter().map(|it| it.weights().len());
        (self.last.0.is_empty() || self.last.0.iter().map(Vec::len).eq(lengths))
            && self.step.max(self.skipped) < 1 << 50
            && self.filter.is_valid()
    }

    pub fn lose_track(&mut self) {
        (self.last, self.gathered, self.skipped) = (LastView::default(), 0.0, 1);
        self.filter.stops.clear();
    }

    pub fn follow(&mut self, sighting: &Sighting) -> (Option<Closure>, Placement) {
        if sighting.stage.is_noise(sighting.signal) {
            return (None, Placement::Same);
        }
        // A scene can change around a robot that waits, so the wheels are believed when they stand.
        let wheels = std::mem::replace(&mut self.wheels, sighting.odometry);
        if wheels.is_some() && wheels == self.wheels || !self.last.moves_on(sighting.views) {
            return (self.closure(sighting), Placement::Same);
        }
        self.update(sighting);
        if self.gathered >= CERTAIN {
            self.skipped += 1;
            return (self.closure(sighting), Placement::Known);
        }
        if std::mem::take(&mut self.skipped) > 0 {
            // A frame of one stretch must not teach a place of another.
            self.step += (2.0 * HORIZON * sighting.places.map.layout.scale.radius).min(1e6).ceil() as u64;
        }
        self.step += 1;
        (self.closure(sighting), Placement::New(chart::at_step(self.step - 1)))
    }

    pub fn is_likely_old(&self) -> bool {
        self.filter.on_map() > 0.5
    }

    /// The steps for which frames should wait beyond the usual delay.
    pub fn extra_delay(&self) -> usize {
        if self.is_likely_old() { DOUBTED } else { 0 }
    }

    fn update(&mut self, sighting: &Sighting) {
        let (map, lookup) = (&sighting.places.map, sighting.lookup);
        let old = || lookup.searched.iter().copied().enumerate().filter(|(_, place)| sighting.is_old(*place));
        let agreement = |at: usize| lookup.agreements.get(at).copied();
        // In one light, boxes agree with a room that only looks alike for as long as it lasts. So they count for a fifth.
        let weakened = |at: usize, boxes: f32| (lookup.raws[at] - boxes + boxes * 0.2, boxes * 0.2);
        let raws = old().map(|(at, place)| (place, weakened(at, agreement(at).unwrap_or(0.0))));
        let raws = Vec::from_iter(raws.map(|(place, (raw, boxes))| (place, raw, boxes)));
        let best = old().filter_map(|(at, _)| agreement(at)).reduce(f32::max);
        let on_map = best.map_or(1.0, |it| it * it / (it * it + BY_CHANCE * BY_CHANCE));
        // A false closure spoils a map, so a revisit is less expected than along a route, and must keep its pace.
        let settings = FilterSettings {
            gain: 1.45,
            threshold: 0.25,
            persistence: 1.1,
            arriving: 0.001,
            leaving: 0.03,
            speeds: 0.25,
            first_frames: 14.0,
            doubt: 0.55,
            ..FilterSettings::of(Mode::Relative)
        };
        if raws.len() < FEW_PLACES
            || !self.filter.observe((&settings, Mode::Relative), map.places(), raws.iter().copied(), on_map)
        {
            return;
        }
        let pace = 2.0 / (SPACING * map.layout.scale.radius).ceil() as f32;
        let line = Leg { stops: 0..2 * map.places() - 1, pace, spacing: 1.0 };
        self.filter.predict(&settings, &[line], |_| &[], None);
        let gain = self.filter.correct(|stop| [(stop / 2, 0.5), (stop.div_ceil(2), 0.5)]);
        self.gathered = if self.is_likely_old() { self.gathered + gain.max(0.0) } else { 0.0 };
    }

    fn closure(&self, sighting: &Sighting) -> Option<Closure> {
        let (map, stops) = (&sighting.places.map, &self.filter.stops);
        let best = (0..stops.len()).max_by(|&a, &b| stops[a].total_cmp(&stops[b]))?;
        // The stops as far as the next place on each side are the same revisit.
        let score: f32 = stops[best.saturating_sub(2)..].iter().take(best.min(2) + 3).sum();
        let mut here = *map.poses.get(best / 2)?;
        here.position[0] += (best % 2) as f64 * SPACING / 2.0 * map.layout.scale.radius;
        let frames = map.around(&here).flat_map(|place| sighting.old_frames(place));
        let (kept, _) = frames.min_by(|a, b| a.1.distance(&here).total_cmp(&b.1.distance(&here)))?;
        Some(Closure { frame: kept.0 as usize, score: score.min(1.0).into(), pose: None, information: None })
    }
}
