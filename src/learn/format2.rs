//! Format 2 of a saved learner, used only when a view has a sample. These types are frozen: any change to
//! them changes the bytes.

use serde::{Deserialize, Serialize};

use super::settings::Sample;
use super::{Config, format1};

/// Everything between the file's header and its checksum.
#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    pub samples: Samples,
    /// The rest of the learner. Its settings leave out the samples. A sampled view has a block of weights for
    /// each membership, with the boxes sorted by low corner and then by high corner.
    pub rest: format1::Saved,
}

/// The points of each view's sample, in the view's units.
#[derive(Serialize, Deserialize)]
pub(super) struct Samples(Vec<Option<Vec<Vec<f64>>>>);

impl Samples {
    /// Moves the samples out of `config`, which leaves what format 1 can hold. `None` if it has none.
    pub fn take(config: &mut Config) -> Option<Self> {
        let samples: Vec<_> =
            config.views.iter_mut().map(|view| view.sample.take().map(|sample| sample.points)).collect();
        samples.iter().any(Option::is_some).then_some(Self(samples))
    }

    /// Undoes [`take`](Self::take).
    pub fn restore(self, config: &mut Config) -> Result<(), &'static str> {
        if self.0.len() != config.views.len() || self.0.iter().all(Option::is_none) {
            return Err("its samples do not fit its views");
        }
        config.views.iter_mut().zip(self.0).for_each(|(view, points)| view.sample = points.map(Sample::new));
        Ok(())
    }
}
