//! Where a frame was taken, and the named places that frames are scored against.

use std::f64::consts::{PI, TAU};

use serde::{Deserialize, Serialize};

/// A position in the user's own unit, with a heading if one is known.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pose {
    /// `x`, `y` and `z`; 0 on an axis that the source does not have.
    pub position: [f64; 3],
    /// Radians, anticlockwise seen from above.
    pub heading: Option<f64>,
}

impl Pose {
    /// A position with no heading.
    pub fn at(x: f64, y: f64, z: f64) -> Self {
        Self { position: [x, y, z], heading: None }
    }

    /// The same position with a heading in radians.
    pub fn facing(self, heading: f64) -> Self {
        Self { heading: Some(heading), ..self }
    }

    /// The straight-line distance between two positions.
    pub fn distance(&self, other: &Self) -> f64 {
        self.position.iter().zip(other.position).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt()
    }

    /// The angle between two headings, from 0 to π, if both poses have one.
    pub fn angle_to(&self, other: &Self) -> Option<f64> {
        Some(wrapped(self.heading? - other.heading?).abs())
    }
}

/// The same angle, from -π to π.
pub(crate) fn wrapped(angle: f64) -> f64 {
    (angle + PI).rem_euclid(TAU) - PI
}

/// A named place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Landmark {
    /// Unique within a model.
    pub name: String,
    /// `None` for a landmark that is known only from labels.
    pub pose: Option<Pose>,
}

impl Landmark {
    /// The most landmarks in a file or a model.
    pub(crate) const MAX_COUNT: usize = 100_000;

    /// Names that a table of scores uses for its own columns.
    pub(crate) const RESERVED_NAMES: [&str; 4] = ["run", "frame", "source", "time"];

    pub(crate) fn check_name(name: &str) -> Result<(), String> {
        if name.is_empty() || Self::RESERVED_NAMES.iter().any(|word| word.eq_ignore_ascii_case(name)) {
            return Err(format!("a landmark cannot be named {name:?}; rename it"));
        }
        Ok(())
    }

    /// A landmark at a pose.
    pub fn new(name: impl Into<String>, pose: Pose) -> Self {
        Self { name: name.into(), pose: Some(pose) }
    }

    /// A landmark that is known only from labels.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), pose: None }
    }
}
