//! Gives a mapper the records of a run.

use super::driving::{Mapped, Mapper};
use crate::error::{Error, require};
use crate::input::{PoseOrigin, Record, Run};
use crate::map::{Basis, Truth};
use crate::parallel::in_frame;

impl Mapper {
    /// A warning, if this run's poses may not be in the same coordinates as those that it has learned.
    pub fn caveat(&self, run: &Run) -> Option<&'static str> {
        Truth::caveat(run.pose_origin(), self.origin.odometry).filter(|_| self.basis == Some(Basis::Poses))
    }

    /// As [`add`](Self::add), for a record that `run` gave. It is placed by its labels, or else by its pose, and
    /// its odometry is used. The model remembers how the run was read.
    ///
    /// # Errors
    /// If the frame cannot be read, or does not go with those before it.
    pub fn add_record(&mut self, run: &Run, record: &Record) -> Result<Mapped, Error> {
        let is_ordered = self.basis == Some(Basis::Order);
        let mut truth =
            Truth::of(record, run.pose_origin()).filter(|it| is_ordered || !matches!(it, Truth::Order(_)));
        if let (Some(Truth::Pose(pose)), Some(from)) = (&mut truth, run.geo_origin()) {
            require(self.origin.geo.is_some() || self.basis != Some(Basis::Poses), || {
                let cause = "the poses are latitudes and longitudes, and those learned were not";
                format!("{}: {cause}; give the poses of every run in the same way", run.name())
            })?;
            *pose = from.carry(*pose, self.origin.geo.unwrap_or(from));
        }
        if self.basis.is_none() && truth.is_none() && run.pose_origin() != PoseOrigin::None {
            // The run's poses start later than its frames.
            self.skip();
            return Ok(Mapped { scores: vec![0.0; self.landmarks().len()], closure: None, is_placed: false });
        }
        let frame = record.decode().inspect_err(|_| self.skip())?;
        self.origin.add(run, frame.sensor());
        self.options.allow_for(&self.origin, frame.sensor());
        self.odometry = None;
        record.odometry().into_iter().for_each(|pose| self.set_odometry(pose));
        self.add(&frame, truth).map_err(|cause| in_frame(run.name(), record, cause))
    }
}
