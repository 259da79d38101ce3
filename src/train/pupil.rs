//! What training needs of the learner.

use std::sync::Arc;

use crate::error::Error;
use crate::extract::Points;

/// The learner, in one of the two forms that keep its weights.
pub(super) trait Pupil: Sync {
    /// A frame's bags, ready to learn from, and the buffers for making them.
    type Input: Send + Sync;
    type Scratch: Default;

    /// Forgets all that it has learned, and takes on so many places.
    fn start(&mut self, places: usize) -> Result<(), Error>;
    fn input(&self, views: &[Points], scratch: &mut Self::Scratch) -> Result<Self::Input, Error>;
    /// Each trial corrects the share `step` of its error.
    fn learn(&mut self, step: f64, lessons: &[Lesson<Self::Input>]) -> Result<(), Error>;
    /// What a unit of weight in each cell adds to a place's output.
    fn table(&self, place: usize, view: usize) -> Result<Vec<f64>, Error>;
}

/// One frame, with its label for some of the places.
pub(super) struct Lesson<I> {
    pub input: Arc<I>,
    pub labels: Vec<(usize, f64)>,
}
