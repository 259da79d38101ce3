//! A model in words.

use super::{Model, Parts};
use crate::extract::Points;

impl Model {
    /// Facts about the model for a person to read, each with a name. Their wording may change.
    pub fn summary(&self) -> Vec<(&'static str, String)> {
        let Parts { settings, map, matcher } = &*self.parts;
        let (landmarks, waypoints, cells) =
            (self.landmarks().len(), map.layout.waypoints.len(), matcher.tables.cells());
        let grid = |view: &Points| {
            let axes = view.sizes().iter().zip(view.axes()).map(|(size, axis)| format!("{size} {axis}"));
            axes.collect::<Vec<_>>().join(" x ")
        };
        let mut facts = vec![
            ("sensor", self.stage().sensor().to_string()),
            ("landmarks", format!("{landmarks}, and {waypoints} unnamed places between them")),
            ("trained on", format!("{} frames with {}", settings.frames, map.layout.basis.name())),
        ];
        if !map.poses.is_empty() {
            facts.push(("radius", self.radius().to_string()));
        }
        if map.poses.iter().any(|pose| pose.heading.is_some()) {
            facts.push((
                "turn",
                self.turn().map_or("any".into(), |turn| format!("{:.0} degrees", turn.to_degrees())),
            ));
        }
        facts.extend(self.stage().views().iter().map(|view| ("view", grid(view))));
        facts.extend([
            ("virtual weights", (cells * settings.learning.shapes.len() * map.places()).to_string()),
            ("stored weights", format!("{}, a byte each", cells * map.places())),
            ("kept to resume", format!("{} kB of frames", self.kept_frames.len().div_ceil(1000))),
        ]);
        facts
    }
}
