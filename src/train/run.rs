//! Adds a whole run to a trainer.

use super::progress::Progress;
use super::trainer::{Purpose, Trainer};
use crate::error::{Error, require};
use crate::extract::Extractor;
use crate::input::{Frame, PoseOrigin, Run};
use crate::map::{Basis, Truth};
use crate::parallel::{ParallelMap, in_frame};
use crate::words::counted;

impl Trainer {
    /// Adds a whole run. Its frames are placed by their labels, or else their poses, or else their order.
    ///
    /// # Errors
    /// If a frame cannot be read, or does not go with those before it.
    pub fn add_run(&mut self, run: Run, progress: impl Fn(Progress)) -> Result<(), Error> {
        self.read(run, Purpose::Training, &progress)
    }

    /// Adds a second run, which is not learned. Settings are chosen on it, and accuracy is measured.
    ///
    /// # Errors
    /// As for [`add_run`](Self::add_run).
    pub fn add_validation_run(&mut self, run: Run, progress: impl Fn(Progress)) -> Result<(), Error> {
        self.read(run, Purpose::Validation, &progress)
    }

    fn read(&mut self, mut run: Run, purpose: Purpose, progress: &dyn Fn(Progress)) -> Result<(), Error> {
        self.origin.relate(&mut run, self.basis);
        let (name, origin, total) = (run.name().to_owned(), run.pose_origin(), run.frame_count());
        let first = run.next().ok_or_else(|| Error::Request(format!("{name}: the run has no frames")))??;
        if purpose == Purpose::Training {
            self.sources.drifting.extend((origin == PoseOrigin::Odometry).then_some(self.run));
            self.sources.cast.extend(run.map_spacing.map(|_| self.run));
        }
        if let Some(spacing) =
            run.map_spacing.filter(|_| self.options.given_radius().is_none() && self.basis.is_none())
        {
            // The scans of a map have no pace to choose a radius by.
            self.options = self.options.clone().radius((40.0 * spacing).round() / 10.0);
        }
        if let Some(caveat) =
            Truth::caveat(origin, self.origin.odometry).filter(|_| !self.training.frames.is_empty())
        {
            let run = (purpose == Purpose::Training).then_some(self.run);
            self.sources.caveats.push((run, format!("{name}: {caveat}")));
        }
        let (frame, is_live) = (first.decode()?, run.is_live());
        if purpose == Purpose::Training {
            self.origin.add(&run, frame.sensor());
            self.options.allow_for(&self.origin, frame.sensor());
        }
        let extractor = self.extractor_for(&frame)?;
        let signal = extractor.reduce(&frame).map_err(|cause| in_frame(&name, &first, cause.into()))?.clone();
        let stage = extractor.stage().clone();
        if stage.config().colour
            && matches!(&frame, Frame::Image(image) if image.channels() == [image.pixels(); 3])
        {
            self.notes.push(format!("{name}: warning: `extract.colour` is set, but the first frame is gray"));
        }
        let mut rest = ParallelMap::new(
            run,
            || Extractor::new(stage.clone()),
            |it, frame| Ok(it.reduce(frame)?.clone()),
        );

        let (mut unplaced, mut count) = (0, 0);
        for outcome in [Ok((first, signal))].into_iter().chain(&mut rest) {
            let (record, signal) = outcome?;
            let mut truth = Truth::of(&record, origin);
            // A live run cannot say beforehand that its poses or labels start later than its frames.
            match (&truth, self.basis) {
                (Some(Truth::Order(_)), Some(Basis::Poses | Basis::Labels)) if is_live => truth = None,
                (Some(Truth::Pose(_) | Truth::Labels(_)), _) if is_live => unplaced += self.forget_ordered(),
                _ => {}
            }
            count += 1;
            match truth {
                Some(truth) => self
                    .add_signal(signal, truth, purpose)
                    .map_err(|cause| in_frame(&name, &record, cause))?,
                None => unplaced += 1,
            }
            progress(Progress { task: "reading", done: record.index() + 1, total });
        }
        rest.run.check_poses()?;
        require(unplaced < count, || {
            format!("{name}: no frame has a pose or labels, as those that are learned had")
        })?;
        self.end_run();
        self.notes.extend(rest.run.notes().into_iter().map(|note| format!("{name}: {note}")));
        self.notes.extend(
            (unplaced > 0).then(|| format!("{name}: left out {} with no pose", counted(unplaced, "frame"))),
        );
        Ok(())
    }
}
