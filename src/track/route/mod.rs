//! Following a route: the `filter` over places, run on a `window` of the `graph` of the training runs.

mod filter;
mod graph;
mod window;

use crate::extract::Search;
use crate::input::Pose;
use crate::map::is_finite;
use crate::model::{Mode, Model, Weights};
use crate::score::Estimate;
use crate::tables::Lookup;
pub use filter::FilterSettings;
pub(crate) use filter::{Leg, PlaceFilter};
use graph::Graph;
use window::Window;

/// In a large map, the next frame is expected around the stops that have at least this chance.
const LEAST_EXPECTED: f32 = 0.01;

#[derive(Debug)]
pub(crate) struct RouteFilter {
    pub settings: FilterSettings,
    model: Model,
    graph: Graph,
    window: Window,
    filter: PlaceFilter,
    /// The chance of a stop that comes into the window.
    unseen: f32,
    /// Whether one frame tells the position better than the tracks can.
    pub only_confirms: bool,
    /// Whether the last frame was new evidence.
    pub has_moved: bool,
    /// For each landmark, its expected nearness under the belief. It is all 0 between frames.
    expected: Vec<f32>,
    /// The odometry at the filter's last step, at the last frame, and at the next.
    odometry: [Option<Pose>; 3],
}

impl RouteFilter {
    pub fn new(model: &Model) -> Self {
        let (map, mode) = (&model.parts.map, model.parts.settings.calibration.mode);
        let mut route = Self {
            settings: FilterSettings::of(mode),
            model: model.clone(),
            graph: Graph::new(map),
            window: Window::default(),
            filter: PlaceFilter::default(),
            unseen: 0.0,
            has_moved: false,
            only_confirms: mode == Mode::Absolute && model.parts.settings.learning.search == Search::Headings,
            expected: vec![0.0; map.layout.landmarks.len()],
            odometry: [None; 3],
        };
        route.reset();
        route
    }

    /// Whether the map is so large that a robot which is tracked looks only around itself.
    pub fn is_local(&self) -> bool {
        let parts = &self.model.parts;
        matches!(&parts.weights, Weights::Tables(it) if it.index.is_some()) && !parts.map.poses.is_empty()
    }

    /// The robot is then as likely to be on the map as not.
    pub fn reset(&mut self) {
        (self.filter, self.window, self.odometry) = Default::default();
        self.unseen = 0.5 / self.graph.stops.len() as f32;
        if !self.is_local() {
            self.move_window(Window::of(&self.graph, 0..self.graph.stops.len()));
        }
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
        let stops = self.window.stops.iter().zip(&self.filter.stops);
        stops.filter_map(|(&stop, &chance)| Some((self.graph.stops[stop].pose.as_ref()?, chance)))
    }

    /// The poses around which the next frame is expected. There are none if the robot is lost.
    pub fn likely(&self) -> impl Iterator<Item = &Pose> {
        let likely = || self.chances().filter(|it| it.1 >= LEAST_EXPECTED);
        let is_tracked = likely().map(|it| it.1).sum::<f32>() > 0.5;
        likely().filter(move |_| is_tracked).map(|it| it.0)
    }

    /// Takes in the next frame, and revises its scores by the frames before it.
    pub fn update(&mut self, estimate: &mut Estimate) {
        let lookup = &estimate.lookup;
        if self.is_local() && !lookup.raws.is_empty() {
            let stops = (0..lookup.raws.len()).flat_map(|at| &self.graph.stops_at[lookup.place(at)]);
            self.move_window(Window::of(&self.graph, stops.copied()));
        }
        self.step(lookup, estimate.on_map);
        if !lookup.raws.is_empty() {
            self.revise(estimate);
        }
    }

    /// The chance of the stops that it leaves goes to "not in the map".
    fn move_window(&mut self, window: Window) {
        let chance =
            |stop| self.window.stops.binary_search(stop).map_or(self.unseen, |at| self.filter.stops[at]);
        self.filter.stops = window.stops.iter().map(chance).collect();
        (self.window, self.unseen) = (window, 0.0);
    }

    fn step(&mut self, lookup: &Lookup, on_map: f32) {
        let Self { graph, window, filter, odometry: [stepped, last, next], .. } = self;
        let calibration = &self.model.parts.settings.calibration;
        let share = window.stops.len() as f32 / graph.stops.len().max(1) as f32;
        let settings = FilterSettings { arriving: share * self.settings.arriving, ..self.settings };
        *last = next.take();
        let moved =
            stepped.zip(*last).zip(graph.scale).map(|((from, to), scale)| scale.apart(&from, &to) as f32);
        let boxes = |at: usize| lookup.agreements.get(at).copied().unwrap_or(0.0);
        let raws = lookup
            .raws
            .iter()
            .zip(0..)
            .map(|(&raw, at)| (lookup.place(at), calibration.nearness(raw), boxes(at)));
        self.has_moved = filter.observe((&settings, calibration.mode), graph.stops_at.len(), raws, on_map);
        // The wheels may show a move that a blank or frozen sensor does not.
        if self.has_moved || window.legs.iter().any(|leg| moved >= Some(leg.spacing)) {
            filter.predict(&settings, &window.legs, |at| &window.branches[at], moved);
            filter.correct(|at| graph.stops[window.stops[at]].closest.iter().copied());
            *stepped = *last;
        }
    }

    fn revise(&mut self, Estimate { lookup, scores, on_map, .. }: &mut Estimate) {
        let (Self { graph, window, filter, expected, only_confirms, .. }, landmarks) = (self, scores.len());
        let near =
            |stop: usize| graph.stops[stop].near.iter().take_while(move |(place, _)| *place < landmarks);
        for (&stop, chance) in window.stops.iter().zip(&filter.stops) {
            near(stop).for_each(|&(landmark, nearness)| expected[landmark] += chance * nearness);
        }
        // Off the tracks, only the frame itself tells how near a landmark is.
        let (mut own, mut believed) = (1.0 - filter.on_map(), 1.0);
        if *only_confirms {
            // A robot with a scanner often leaves the tracks. So the landmarks keep their order, and the filter only
            // takes away doubt that the frame is on the map, as far as it agrees with the best.
            let searched =
                (0..lookup.raws.len()).map(|at| lookup.place(at)).filter(|&place| place < landmarks);
            let best = searched.max_by(|&a, &b| scores[a].total_cmp(&scores[b]));
            (own, believed) =
                (1.0 + best.map_or(0.0, |it| expected[it]) * (on_map.max(f32::EPSILON).recip() - 1.0), 0.0);
        }
        for (score, expected) in scores.iter_mut().zip(expected) {
            *score = (believed * std::mem::take(expected) + own * *score).min(1.0);
        }
    }
}
