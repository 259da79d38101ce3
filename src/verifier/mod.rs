//! The one check of a fit: from what was measured of each hypothesis to the probability that it is right.
//!
//! A hypothesis has log-odds against "not in the map" that are a weighted sum of its measures, and the hypotheses for
//! one frame compete in a softmax. The weights start from a prior over many sites, which `examples/fit_priors.rs`
//! or `fit_places.rs` writes into the folder `priors`. Training then moves them by the outcomes at the user's own site.

mod case;
mod regression;

pub use case::{Case, Hypothesis, Outcomes};
pub(crate) use case::{chances, log_odds};
pub use regression::Prior;
