//! A simulated building with a camera, a sonar, a laser and a lidar, for demonstrations and tests.
//!
//! ```
//! use nearmark::simulate::World;
//!
//! let world = World::new(7, 60.0)?;
//! for (seed, pose) in (0..).zip(world.lap(20, 1)) {
//!     let image = world.image(pose, 160, 90, seed)?;
//!     assert_eq!(image.width(), 160);
//! }
//! # Ok::<(), nearmark::simulate::Error>(())
//! ```

mod camera;
mod lidar;
mod plan;
mod ranging;
mod route;
#[cfg(test)]
mod tests;
mod texture;

use fastrand::Rng;

use crate::input::{FrameError, Pose};
use plan::{Cell, Plan};
use route::Route;

/// Why a world or a frame could not be made.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl From<FrameError> for Error {
    fn from(error: FrameError) -> Self {
        Self(error.to_string())
    }
}

/// A closed loop of corridors and rooms, measured in metres.
///
/// The same seeds always give the same world, laps and frames. A pose with no heading faces along `x`.
#[derive(Debug, Clone)]
pub struct World {
    seed: u64,
    plan: Plan,
    route: Route,
    dusk: bool,
    /// The rooms that were rebuilt.
    rebuilt: Vec<[i32; 2]>,
}

impl World {
    /// Builds a loop of about `length` metres, from 20 to 10,000.
    pub fn new(seed: u64, length: f64) -> Result<Self, Error> {
        if !(20.0..=10_000.0).contains(&length) {
            return Err(Error(format!("the loop is {length} m long; it must be from 20 to 10000 m")));
        }
        let (plan, rooms) = Plan::generate(length, &mut Rng::with_seed(seed));
        Ok(Self { seed, plan, route: Route::through(&rooms), dusk: false, rebuilt: Vec::new() })
    }

    /// The same world in dim, uneven light. Only camera images change.
    pub fn at_dusk(self) -> Self {
        Self { dusk: true, ..self }
    }

    /// The same world with new walls, pictures, floor and ceiling in the room around `pose`. Laps stay as they were.
    pub fn rebuilt(mut self, pose: Pose) -> Result<Self, Error> {
        let room = self.plan.room(plan::square_of(self.sensor_pose(pose)?.0));
        self.plan.rebuild(room, |point| self.route.distance(point), &mut Rng::with_seed(self.seed));
        self.rebuilt.push(room);
        Ok(self)
    }

    /// The metres in one lap.
    pub fn length(&self) -> f64 {
        self.route.length()
    }

    /// Evenly spaced poses for one lap of the loop. The seed sets small deviations from the route, sideways
    /// and in heading.
    pub fn lap(&self, frames: usize, seed: u64) -> Vec<Pose> {
        self.route.lap(frames, &mut Rng::with_seed(seed))
    }

    /// The position and heading of `pose`, or an error if it is not on open floor.
    fn sensor_pose(&self, pose: Pose) -> Result<([f64; 2], f64), Error> {
        let ([x, y, _], heading) = (pose.position, pose.heading.unwrap_or(0.0));
        if (x + y + heading).is_finite() && self.plan.cell(plan::square_of([x, y])) == Cell::Open {
            Ok(([x, y], heading))
        } else {
            Err(Error(format!("{pose:?} is not on the open floor; take poses from a lap of this world")))
        }
    }
}

/// Bell-shaped noise with a standard deviation of 1.
fn noise(rng: &mut Rng) -> f32 {
    let [a, b, c, d] = rng.u32(..).to_le_bytes().map(i32::from);
    (a + b + c + d - 510) as f32 / 147.8
}

/// A sensor's gain for one frame.
fn gain(rng: &mut Rng) -> f32 {
    0.93 + 0.14 * rng.f32()
}
