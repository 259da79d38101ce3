//! Which two axes the robot drives on.

use rustfft::num_complex::Complex64;
use serde::{Deserialize, Serialize};

use super::truth::Track;
use crate::input::Pose;

/// The x-z plane is taken if the robot follows its headings this many times better there. A ramp does not reach that.
const CLEARLY_BETTER: f64 = 1.2;

/// The ground is spanned by x and by this axis: y for most robots, but z in a camera's coordinates.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct GroundPlane {
    pub axis: usize,
}

impl GroundPlane {
    pub const XY: Self = Self { axis: 1 };
    pub const XZ: Self = Self { axis: 2 };

    pub fn of(tracks: &[Track]) -> Self {
        // For each plane: how far the robot moved in it, and how far along its headings.
        let [level, upright] = [Self::XY, Self::XZ].map(|ground| {
            let steps =
                tracks.iter().flat_map(|track| track.stops.array_windows()).filter_map(|[from, to]| {
                    let (from, to) = (from.pose()?, to.pose()?);
                    Some((ground.flat(to) - ground.flat(from)) * Complex64::cis(-from.heading?))
                });
            steps.fold((0.0, 0.0), |(moved, ahead), step| (moved + step.norm(), ahead + step.re.abs()))
        });
        // A sensor that faces sideways follows its headings in neither plane, so the distance must agree.
        if upright.0 > level.0 && upright.1 > CLEARLY_BETTER * level.1 { Self::XZ } else { Self::XY }
    }

    /// As seen from above.
    pub fn flat(self, pose: &Pose) -> Complex64 {
        Complex64::new(pose.position[0], pose.position[self.axis])
    }

    /// The pose at the same height and heading, at another point of the ground.
    pub fn moved(self, mut pose: Pose, to: Complex64) -> Pose {
        (pose.position[0], pose.position[self.axis]) = (to.re, to.im);
        pose
    }
}
