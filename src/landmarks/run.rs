//! Scores a whole run, in order.

use super::scorer::Scorer;
use crate::error::Error;
use crate::eval::fleet::Glance;
use crate::input::{Frame, Record, Run, RunOptions, Sensor};
use crate::map::Truth;
use crate::model::Model;
use crate::parallel::{ParallelMap, in_frame};
use crate::score::{Estimate, FrameScorer};
use crate::tables::Scope;
use crate::track::{Fix, RouteFilter};

/// A run of at least this many frames gets a warning if less than this share of them fit a place.
const FEW_FRAMES: usize = 10;
const LEAST_PLACED: f64 = 0.12;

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
    /// Where the robot is, if the run is [locating](ScoredRun::locating) and that is sure enough.
    pub fix: Option<Fix>,
    /// The confidence in the likeliest pose, even if it is too low for a fix. 0 if the run is not locating.
    pub confidence: f64,
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) glance: Glance,
}

/// The scores of a run's frames, in order. An error stands for one frame, and iteration may go on after it.
pub struct ScoredRun {
    parallel: ParallelMap<Worker, Ahead>,
    /// Parallel scorers cannot follow a route, so this one takes their results in order.
    scorer: Scorer,
    locates: bool,
    /// The frames scored so far, and those of them that fit some place.
    frames: usize,
    placed: usize,
}

struct Worker {
    scorer: FrameScorer,
    /// How many of the best landmarks are wanted, if not all.
    wanted: Option<usize>,
    locates: bool,
    /// Along a route in a large map, where a frame is looked up depends on those before it.
    only_decodes: bool,
}

/// What is done for a frame before its turn.
enum Ahead {
    Decoded(Frame),
    Scored(Glance, Box<Estimate>),
}

impl Worker {
    fn work(&mut self, frame: &Frame) -> Result<Ahead, Error> {
        if self.only_decodes {
            return Ok(Ahead::Decoded(frame.clone()));
        }
        self.scorer.score(frame, Scope::of(self.wanted))?;
        if self.locates {
            self.scorer.fit_to_walls(true);
        }
        Ok(Ahead::Scored(
            Glance::of(frame, &self.scorer),
            Box::new(std::mem::take(&mut self.scorer.estimate)),
        ))
    }
}

impl Model {
    /// How to read runs for it: in colour or gray, at what contrast and size, a sonar's channels, how much of each
    /// ping, and which ROS topic to prefer. Add other options to these.
    pub fn run_options(&self) -> RunOptions {
        let (config, origin) = (self.stage().config(), &self.parts.settings.origin);
        let options = RunOptions::default().colour(config.colour).own_contrast(origin.own_contrast);
        let options = options.all_channels(self.stage().channels() > 1).reduced(!origin.full_size);
        let options = origin.topic.clone().into_iter().fold(options, RunOptions::preferred_topic);
        let options = self.geo_origin().into_iter().fold(options, RunOptions::geo_origin);
        let Some(duration) = config.duration else { return options };
        config.channel.into_iter().fold(options.ping_length(duration), RunOptions::channel)
    }

    /// Scores a run on all cores, in memory that does not grow with its length.
    pub fn score_run(&self, mut run: Run) -> ScoredRun {
        self.parts.settings.origin.relate(&mut run, Some(self.parts.map.layout.basis));
        let worker =
            || Worker { scorer: FrameScorer::new(self), wanted: None, locates: false, only_decodes: false };
        ScoredRun {
            parallel: ParallelMap::new(run, worker, Worker::work),
            scorer: self.scorer(),
            locates: false,
            frames: 0,
            placed: 0,
        }
    }
}

impl ScoredRun {
    /// Takes the run as one drive, as [`Scorer::along_route`] does. A large model then scores on one core.
    #[must_use]
    pub fn along_route(mut self) -> Self {
        let scorer = self.scorer.along_route();
        let is_local = scorer.route.as_ref().is_some_and(RouteFilter::is_local);
        self.parallel.workers().for_each(|worker| (worker.wanted, worker.only_decodes) = (None, is_local));
        Self { scorer, ..self }
    }

    /// Says that only each frame's `count` best landmarks matter, so that a large model may use its index, as for
    /// [`Scorer::top`](super::Scorer::top). Most other landmarks then score 0. It has no effect [along a route](Self::along_route).
    #[must_use]
    pub fn top(mut self, count: usize) -> Self {
        self.parallel
            .workers()
            .for_each(|worker| worker.wanted = self.scorer.route.is_none().then_some(count));
        self
    }

    /// Also gives each frame a pose, if its confidence is at least `min_confidence`.
    ///
    /// # Errors
    /// If the model [cannot give poses](Model::check_locating).
    pub fn locating(mut self, min_confidence: f64) -> Result<Self, Error> {
        self.model().check_locating()?;
        self.parallel.workers().for_each(|worker| worker.locates = true);
        Ok(Self { scorer: self.scorer.min_confidence(min_confidence), locates: true, ..self })
    }

    fn model(&self) -> &Model {
        &self.scorer.frames.model
    }

    fn in_turn(&mut self, record: Record, ahead: Ahead) -> Result<Scored, Error> {
        let scorer = &mut self.scorer;
        scorer.route.iter_mut().for_each(|route| route.set_odometry(record.odometry()));
        let (best, glance) = match ahead {
            Ahead::Decoded(frame) => {
                let best = scorer
                    .take(&frame, None, self.locates)
                    .map_err(|cause| in_frame(self.parallel.run.name(), &record, cause))?;
                (best, Glance::of(&frame, &scorer.frames))
            }
            Ahead::Scored(glance, estimate) => {
                scorer.frames.estimate = *estimate;
                (scorer.weigh(self.locates), glance)
            }
        };
        self.frames += 1;
        self.placed += usize::from(scorer.frames.estimate.on_map >= 0.5);
        Ok(Scored {
            truth: Truth::of(&record, self.parallel.run.pose_origin()),
            record,
            scores: std::mem::take(&mut scorer.frames.estimate.scores),
            fix: best.filter(|fix| scorer.locator.is_sure(fix)),
            confidence: best.map_or(0.0, |fix| fix.confidence),
            glance,
        })
    }

    /// What to tell a user who measures accuracy by this run's poses.
    pub fn caveat(&self) -> Option<&'static str> {
        Truth::caveat(self.run().pose_origin(), self.model().parts.settings.origin.odometry)
    }

    /// A warning with the likely causes, if hardly any of the frames so far fit a place that the model knows.
    pub fn misfit(&self) -> Option<String> {
        let (frames, placed) = (self.frames, self.placed);
        let causes = match self.model().stage().sensor() {
            Sensor::Camera => "the camera is upside down, mirrored, covered or aimed another way",
            Sensor::Sonar => "the pulse, the channel or the sample rate differs",
            Sensor::Laser | Sensor::Lidar => {
                "the ranges are in another unit, or the scanner is upside down or at another height"
            }
        };
        (frames >= FEW_FRAMES && (placed as f64) < LEAST_PLACED * frames as f64).then(|| {
            format!(
                "{}: warning: {} of {frames} frames fit nowhere; the run may be from another site, or {causes}",
                self.run().name(),
                frames - placed
            )
        })
    }

    /// The run that is being read, for its name and notes.
    pub fn run(&self) -> &Run {
        &self.parallel.run
    }
}

impl Iterator for ScoredRun {
    type Item = Result<Scored, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.parallel.next()?.and_then(|(record, ahead)| self.in_turn(record, ahead)))
    }
}

impl std::fmt::Debug for ScoredRun {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ScoredRun").field("run", self.run()).finish_non_exhaustive()
    }
}
