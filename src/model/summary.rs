//! A model in words.

use super::parts::{Model, Parts};
use super::wall_map::share_a_unit;
use super::weights::Weights;
use crate::extract::Points;
use crate::map::{Basis, Location};

impl Model {
    /// Facts about the model for a person to read, each with a name. Their wording may change.
    pub fn summary(&self) -> Vec<(&'static str, String)> {
        let Parts { settings, map, .. } = &*self.parts;
        let (landmarks, waypoints) = (self.landmarks().len(), map.layout.waypoints.len());
        let mut facts = vec![
            ("sensor", self.stage().sensor().to_string()),
            ("landmarks", format!("{landmarks}, and {waypoints} unnamed places between them")),
            ("trained on", format!("{} frames with {}", settings.frames, map.layout.basis.name())),
        ];
        facts.extend(settings.origin.topic.clone().map(|topic| ("topic", topic)));
        facts
            .extend(self.geo_origin().map(|origin| ("origin", format!("{origin}, with x east and y north"))));
        if !map.poses.is_empty() {
            facts.push(("radius", format!("{} {}", self.radius(), map.layout.basis.unit())));
        }
        if map.poses.iter().any(|pose| pose.heading.is_some()) {
            facts.push((
                "turn",
                self.turn().map_or("any".into(), |turn| format!("{:.0} degrees", turn.to_degrees())),
            ));
        }
        if let Some(wall_map) = &self.parts.wall_map {
            let (cell, walls) = (
                wall_map.ranging.cell(),
                wall_map
                    .floors
                    .iter()
                    .flat_map(|it| &it.occupancy.tiles)
                    .map(|tile| tile.walls.len())
                    .sum::<usize>(),
            );
            let floors = crate::words::counted(wall_map.floors.len(), "floor");
            let (ahead, left) = (wall_map.mount.re * cell, wall_map.mount.im * cell);
            facts.push(("walls", format!("{walls} cells of {cell:.3} m on {floors}, seen from {ahead:.2} m ahead of the pose and {left:.2} m to its left")));
        }
        facts.extend(settings.expected.map(|it| ("expect", it.to_string())));
        facts.extend(self.grids().into_iter().map(|grid| ("view", grid)));
        if matches!(&self.parts.weights, Weights::Tables(matcher) if matcher.index.is_some()) {
            facts.push(("index", "proposes the likely places, when not every score is wanted".into()));
        }
        let (virtual_weights, stored_weights) = self.weight_counts();
        facts.extend([
            ("virtual weights", virtual_weights),
            ("stored weights", stored_weights),
            ("kept to resume", format!("{} kB of frames", self.resumable.frames.bytes().div_ceil(1000))),
            ("format", self.format.to_string()),
        ]);
        facts
    }

    /// What seems wrong with the poses that it was trained on. Their wording may change.
    pub fn warnings(&self) -> Vec<String> {
        let (map, reach, radius) = (&self.parts.map, self.stage().config().reach, self.radius());
        let mut stops = map.layout.tracks.iter().flat_map(|track| &track.stops).filter_map(Location::pose);
        let is_still =
            stops.next().is_some_and(|first| stops.all(|it| map.layout.scale.apart(first, it) < 1.0));
        let still = "warning: the whole run is within one radius of its start, so few places can be told apart; check \
                     that its poses change, or lower the option `radius`";
        let units = reach.filter(|&reach| map.layout.basis == Basis::Poses && !share_a_unit(reach, radius)).map(|reach| {
            format!(
                "warning: the radius is {radius} but the scans reach {reach:.3}, so the poses and the ranges may be in \
                 different units; give both in one unit"
            )
        });
        is_still.then(|| still.into()).into_iter().chain(units).collect()
    }

    fn grids(&self) -> Vec<String> {
        let in_words = |view: &Points, steps: Option<u64>| {
            let axes = view.sizes().iter().zip(view.axes());
            let axes = axes.map(|(&size, axis)| format!("{} {axis}", steps.unwrap_or(size as u64)));
            axes.collect::<Vec<_>>().join(" x ")
        };
        match self.stage().fine_grid() {
            Some(grid) => grid.views.iter().map(|view| in_words(view, Some(grid.steps))).collect(),
            None => self.stage().views().iter().map(|view| in_words(view, None)).collect(),
        }
    }

    /// The weights that it stands for, and those that it stores.
    fn weight_counts(&self) -> (String, String) {
        let Parts { settings, map, weights, .. } = &*self.parts;
        match weights {
            Weights::Tables(matcher) => {
                let entries = matcher.tables.cells() * map.places();
                (
                    (entries * settings.learning.shapes.len()).to_string(),
                    format!("{entries}, a byte each, in a plain array with an entry for every cell"),
                )
            }
            Weights::Learner(learner) => (
                format!("{:.3e}", learner.virtual_weights()),
                format!(
                    "{}, 8 bytes each, which give every virtual weight exactly",
                    learner.stored_weights()
                ),
            ),
        }
    }
}
