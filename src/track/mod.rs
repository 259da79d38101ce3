//! From what scoring found out about each frame to where the robot is.
//!
//! `route` has the Bayes filter over places, which revises the scores. `poses` tracks hypotheses of a
//! scanner's pose among the walls. `locate` makes a pose from whichever suits the model. In a large map,
//! `surroundings` chooses the places to look up.

mod fix;
mod locate;
mod poses;
mod route;
mod surroundings;
mod trail;

pub use fix::Fix;
pub(crate) use locate::{Locator, case, priors};
pub(crate) use poses::{
    CARRIED_OFF, CLOSE, DRIFT, PoseHypothesis, PoseTracker, RIGHT, SCANS, Stride, Tracking, prior,
};
pub use route::FilterSettings;
pub(crate) use route::{Leg, PlaceFilter, RouteFilter};
pub(crate) use surroundings::Surroundings;
pub(crate) use trail::{STRIDE, Trail};
