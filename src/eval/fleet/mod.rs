//! Many runs of one route, with no true poses: what was wrong with each, and which places have changed.
//!
//! A [`RunLog`] is made from one run alone, so it can be kept. `path` follows a log over the `places`, and
//! [`Fleet::new`] compares the paths.

mod faults;
mod log;
mod path;
mod places;
mod verdict;

pub(crate) use faults::Fault;
pub(crate) use log::{Glance, RunLog};
pub(crate) use verdict::{Fleet, Verdict};
