//! The on-line multiple-instance learner: bags in, predictions out.
