//! Following a route: the `filter` over places, run on the `graph` of the training runs.

mod filter;
mod graph;

use crate::extract::Search;
use crate::input::Pose;
use crate::map::is_finite;
use crate::model::{Calibration, Mode, Model};
use crate::score::Estimate;
pub use filter::FilterSettings;
pub(crate) use filter::{Leg, PlaceFilter};
use graph::Graph;

#[derive(Debug)]
pub(crate) struct RouteFilter {
    pub settings: FilterSettings,
    graph: Graph,
    filter: PlaceFilter,
    calibration: Calibration,
    /// Whether one frame tells the position better than the tracks can.
    only_confirms: bool,
    /// For each landmark, its expected nearness under the belief.
    expected: Vec<f32>,
    /// The odometry at the filter's last step, at the last frame, and at the next.
    odometry: [Option<Pose>; 3],
}

impl RouteFilter {
    pub fn new(model: &Model) -> Self {
        let (map, calibration) = (&model.parts.map, model.parts.settings.calibration);
        let mut route = Self {
            settings: FilterSettings::of(calibration.mode),
            graph: Graph::new(map),
            filter: PlaceFilter::default(),
            calibration,
            only_confirms: calibration.mode == Mode::Absolute
                && model.parts.settings.learning.search == Search::Headings,
            expected: vec![0.0; map.layout.landmarks.len()],
            odometry: [None; 3],
        };
        route.reset();
        route
    }

    /// The robot is then as likely to be on the map as not.
    pub fn reset(&mut self) {
        let stops = self.graph.stops.len();
        (self.filter, self.odometry) = Default::default();
        self.filter.stops.resize(stops, 0.5 / stops as f32);
    }

    pub fn set_odometry(&mut self, pose: Option<Pose>) {
        self.odometry[2] = pose.filter(is_finite);
    }

    /// At the last frame.
    pub fn odometry(&self) -> Option<Pose> {
        self.odometry[1]
    }

    /// Each stop's pose, with the probability that the robot is there.
    pub fn chances(&self) -> impl Iterator<Item = (&Pose, f32)> {
        let stops = self.graph.stops.iter().zip(&self.filter.stops);
        stops.filter_map(|(stop, &chance)| Some((stop.pose.as_ref()?, chance)))
    }

    /// Takes in the next frame, and revises its scores by the frames before it.
    pub fn update(&mut self, estimate: &mut Estimate) {
        let Self { settings, graph, filter, calibration, odometry: [stepped, last, next], .. } = self;
        *last = next.take();
        let moved =
            stepped.zip(*last).zip(graph.scale).map(|((from, to), scale)| scale.apart(&from, &to) as f32);
        let boxes = |place: usize| estimate.lookup.agreements.get(place).copied().unwrap_or(0.0);
        let raws = estimate
            .lookup
            .raws
            .iter()
            .zip(0..)
            .map(|(&raw, place)| (place, calibration.nearness(raw), boxes(place)));
        let is_new = filter.observe((settings, calibration.mode), graph.places, raws, estimate.on_map);
        // The wheels may show a move that a blank or frozen sensor does not.
        if is_new || graph.legs.iter().any(|leg| moved >= Some(leg.spacing)) {
            filter.predict(settings, &graph.legs, |at| &graph.stops[at].branches, moved);
            filter.correct(|at| graph.stops[at].closest.iter().copied());
            *stepped = *last;
        }
        if !estimate.lookup.raws.is_empty() {
            self.revise(estimate);
        }
    }

    fn revise(&mut self, Estimate { scores, on_map, .. }: &mut Estimate) {
        self.expected.fill(0.0);
        for (stop, chance) in self.graph.stops.iter().zip(&self.filter.stops) {
            for &(landmark, nearness) in stop.near.iter().take_while(|(place, _)| *place < scores.len()) {
                self.expected[landmark] += chance * nearness;
            }
        }
        if self.only_confirms {
            // A robot with a scanner often leaves the tracks. So the landmarks keep their order, and the filter only
            // takes away doubt that the frame is on the map, as far as it agrees with the best.
            let best = scores.iter().zip(&self.expected).max_by(|a, b| a.0.total_cmp(b.0));
            let factor = 1.0 + best.map_or(0.0, |it| *it.1) * (on_map.max(f32::EPSILON).recip() - 1.0);
            return scores.iter_mut().for_each(|score| *score = (*score * factor).min(1.0));
        }
        // Off the tracks, only the frame itself tells how near a landmark is.
        let elsewhere = 1.0 - self.filter.on_map();
        for (score, expected) in scores.iter_mut().zip(&self.expected) {
            *score = (expected + elsewhere * *score).min(1.0);
        }
    }
}
