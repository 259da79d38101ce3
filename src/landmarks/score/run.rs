//! Scores a whole run, in order.

use super::{Follower, Scorer};
use crate::input::{Frame, Record, Run, RunOptions};
use crate::landmarks::lookup::Evidence;
use crate::landmarks::parallel::Workshop;
use crate::landmarks::{Error, Model, Truth};

/// One frame of a run, with its scores.
#[derive(Debug)]
#[non_exhaustive]
pub struct Scored {
    /// The frame.
    pub record: Record,
    /// Its nearness to each of [`Model::landmarks`].
    pub scores: Vec<f32>,
    /// What the run itself says of where the frame was taken.
    pub truth: Option<Truth>,
}

/// The scores of a run's frames, in order. An error stands for one frame, and iteration may go on after it.
pub struct ScoredRun {
    model: Model,
    workshop: Workshop<Scorer, (Vec<f32>, Evidence)>,
    /// Apart from the scorers, as it must see the frames in order.
    follower: Option<Follower>,
}

impl Model {
    /// How to read runs for it: in colour or gray, a sonar's channel, and how much of each ping. Add other options to these.
    pub fn run_options(&self) -> RunOptions {
        let config = self.stage().config();
        let options = RunOptions::default().colour(config.colour);
        let Some(duration) = config.duration else { return options };
        config.channel.into_iter().fold(options.ping_length(duration), RunOptions::channel)
    }

    /// Scores a run on all cores, in memory that does not grow with its length.
    pub fn score_run(&self, run: Run) -> ScoredRun {
        let score = |scorer: &mut Scorer, frame: &Frame| {
            Ok((scorer.score(frame)?.to_vec(), scorer.query.evidence.clone()))
        };
        ScoredRun {
            model: self.clone(),
            workshop: Workshop::new(run, || self.scorer(), score),
            follower: None,
        }
    }
}

impl ScoredRun {
    /// Takes the run as one drive, and weighs each frame with those before it.
    #[must_use]
    pub fn along_route(self) -> Self {
        Self { follower: Some(Follower::new(&self.model)), ..self }
    }

    /// What to tell a user who measures accuracy by this run's poses.
    pub fn caveat(&self) -> Option<&'static str> {
        Truth::caveat(self.run().pose_origin(), self.model.parts.settings.odometry)
    }

    /// The run that is being read, for its name and notes.
    pub fn run(&self) -> &Run {
        &self.workshop.run
    }
}

impl Iterator for ScoredRun {
    type Item = Result<Scored, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let (outcome, origin) = (self.workshop.next()?, self.run().pose_origin());
        Some(outcome.map(|(record, (mut scores, evidence))| {
            if let Some(follower) = &mut self.follower {
                follower.revise(&evidence, &mut scores);
            }
            Scored { truth: Truth::of(&record, origin), record, scores }
        }))
    }
}

impl std::fmt::Debug for ScoredRun {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ScoredRun").field("run", self.run()).finish_non_exhaustive()
    }
}
