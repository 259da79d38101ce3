//! Training, with the mapper's help for runs that have only odometry.

use crate::error::Error;
use crate::mapper::close_loops;
use crate::train::{Progress, Trained, Trainer};

impl Trainer {
    /// Learns the landmarks, on all cores. For a run of scans or clouds whose poses are odometry, it first closes the
    /// loops and optimises the path.
    ///
    /// # Errors
    /// If there is too little to learn from, a setting is wrong, there is too little memory, or training is cancelled.
    pub fn train(self, progress: impl Fn(Progress)) -> Result<Trained, Error> {
        self.learn(close_loops, &progress)
    }
}
