//! Where a frame was taken, and the named places that frames are scored against.

use std::f64::consts::{FRAC_1_SQRT_2, PI, TAU};

use glam::DQuat;
use serde::{Deserialize, Serialize};

/// A position in the user's own unit, with a heading if one is known.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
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
#[doc(hidden)]
pub fn wrapped(angle: f64) -> f64 {
    (angle + PI).rem_euclid(TAU) - PI
}

/// A named place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Landmark {
    /// Unique within a model.
    pub name: String,
    /// `None` for a landmark that is known only from labels.
    pub pose: Option<Pose>,
}

impl Landmark {
    /// The most landmarks in a file or a model.
    #[doc(hidden)]
    pub const MAX_COUNT: usize = 100_000;

    /// Accepts the names that come back unchanged from any row of a table of landmarks.
    #[doc(hidden)]
    pub fn check_name(name: &str) -> Result<(), String> {
        let is_among = |words: &[&str], name: &str| words.iter().any(|word| word.eq_ignore_ascii_case(name));
        let summaries = ["total", "totals", "subtotal", "grand total", "sum", "average"];
        let fault = match name {
            "" => "is empty",
            _ if name.contains(char::is_control) => "holds a control character",
            _ if name.trim().trim_start_matches('\u{FEFF}') != name => "starts or ends with a space",
            _ if name.len() > 1 && name.starts_with('"') && name.ends_with('"') => {
                "is in quotes, which a table drops"
            }
            _ if Self::unescaped(name) != name => "starts with an apostrophe that a table drops",
            _ if is_among(&["run", "frame", "source", "time"], name) => "is the name of a column of scores",
            _ if is_among(&summaries, name.trim_end_matches(':')) => "looks like a spreadsheet's summary row",
            _ => return Ok(()),
        };
        Err(format!("a landmark cannot be named {name:?}, which {fault}; rename the landmark"))
    }

    /// Without the apostrophe that keeps a spreadsheet from running the name as a formula.
    pub(crate) fn unescaped(name: &str) -> &str {
        name.strip_prefix('\'').filter(|rest| rest.starts_with(['=', '+', '-', '@'])).unwrap_or(name)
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

/// What a [`Pose`] leaves out of a rotation: which way is up, and how the tracked frame is mounted.
/// The default is a level body, with x ahead and z up.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Attitude {
    /// A unit vector in the poses' coordinates. Headings turn about it.
    pub up: [f64; 3],
    /// The quaternion `[x, y, z, w]` at a heading of 0.
    pub rotation: [f64; 4],
}

impl Attitude {
    /// A level camera in KITTI's coordinates, where y is down and the ground is the x-z plane.
    pub const Y_DOWN: Self =
        Self { up: [0.0, -1.0, 0.0], rotation: [0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2] };

    /// The quaternion `[x, y, z, w]` that the source would give for a heading in radians.
    pub fn quaternion(&self, heading: f64) -> [f64; 4] {
        (DQuat::from_axis_angle(self.up.into(), heading) * DQuat::from_array(self.rotation)).to_array()
    }
}

impl Default for Attitude {
    fn default() -> Self {
        Self { up: [0.0, 0.0, 1.0], rotation: [0.0, 0.0, 0.0, 1.0] }
    }
}

impl Pose {
    /// Interpolates two poses. The heading turns the shorter way and stays between -2π and 2π, so that it can be
    /// written to a table and read back.
    #[doc(hidden)]
    #[must_use]
    pub fn towards(self, to: Self, share: f64) -> Self {
        let position = [0, 1, 2].map(|axis| self.position[axis] * (1.0 - share) + to.position[axis] * share);
        let heading = match (self.heading, to.heading) {
            (Some(from), Some(to)) => Some((from + share * wrapped(to - from)) % std::f64::consts::TAU),
            (nearer, _) if share < 0.5 => nearer,
            (_, nearer) => nearer,
        };
        Pose { position, heading }
    }
}
