//! A model in words.

use super::{Model, Parts, Weights};
use crate::extract::Points;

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
        if !map.poses.is_empty() {
            facts.push(("radius", self.radius().to_string()));
        }
        if map.poses.iter().any(|pose| pose.heading.is_some()) {
            facts.push((
                "turn",
                self.turn().map_or("any".into(), |turn| format!("{:.0} degrees", turn.to_degrees())),
            ));
        }
        if let Some(site) = &self.parts.site {
            let (cell, walls) =
                (site.ranging.cell(), site.plan.tiles.iter().map(|tile| tile.walls.len()).sum::<usize>());
            let (ahead, left) = (site.mount.re * cell, site.mount.im * cell);
            facts.push(("walls", format!("{walls} cells of {cell:.3}, seen from {ahead:.2} ahead of the pose and {left:.2} to its left")));
        }
        facts.extend(self.grids().into_iter().map(|grid| ("view", grid)));
        if matches!(&self.parts.weights, Weights::Tables(matcher) if matcher.tables.index.is_some()) {
            facts.push(("index", "proposes the likely places, when not every score is wanted".into()));
        }
        let (virtual_weights, stored_weights) = self.weight_counts();
        facts.extend([
            ("virtual weights", virtual_weights),
            ("stored weights", stored_weights),
            ("kept to resume", format!("{} kB of frames", self.kept_frames.len().div_ceil(1000))),
            ("format", (self.format as u32).to_string()),
        ]);
        facts
    }

    fn grids(&self) -> Vec<String> {
        let in_words = |view: &Points, steps: Option<u64>| {
            let axes = view.sizes().iter().zip(view.axes());
            let axes = axes.map(|(&size, axis)| format!("{} {axis}", steps.unwrap_or(size as u64)));
            axes.collect::<Vec<_>>().join(" x ")
        };
        match self.stage().fine_grid() {
            Some(grid) => grid.views().iter().map(|view| in_words(view, Some(grid.steps))).collect(),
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
