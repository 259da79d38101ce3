//! From what scoring found out about each frame to where the robot is.
//!
//! `route` is a Bayes filter over the training tracks, which revises the scores. `locate` gives a pose.

mod fix;
mod locate;
mod route;

pub use fix::Fix;
pub(crate) use locate::Locator;
pub(crate) use route::RouteFilter;
