//! Locates stretches of the training run against the rest, which shows what the confidence must be at this site.

use crate::error::Error;
use crate::model::Model;
use crate::verifier::Case;

impl Model {
    /// What its verifier is fitted to: the frames of a second run, as another model of it keeps them, or else
    /// held-back stretches of its own.
    #[doc(hidden)]
    pub fn cases(&self, second_run: Option<&Self>) -> Result<Vec<Case>, Error> {
        let _frames = second_run.unwrap_or(self).kept_frames()?;
        Ok(Vec::new())
    }
}
