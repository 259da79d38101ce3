//! Scores a whole run, in order.

use crate::error::Error;
use crate::eval::fleet::Glance;
use crate::input::{Frame, Record, Run, RunOptions, Sensor};
use crate::map::Truth;
use crate::model::Model;
use crate::parallel::ParallelMap;
use crate::score::{Estimate, FrameScorer};
use crate::track::{Fix, Locator, RouteFilter};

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
    model: Model,
    parallel: ParallelMap<Worker, (Glance, Estimate)>,
    /// Parallel scorers cannot follow a route, so this filter takes their results in order.
    route: Option<RouteFilter>,
    locator: Option<Locator>,
    /// The frames scored so far, and those of them that fit some place.
    frames: usize,
    placed: usize,
}

struct Worker {
    scorer: FrameScorer,
    /// How many of the best landmarks are wanted, if not all.
    wanted: Option<usize>,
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
        let score = |Worker { scorer, wanted }: &mut Worker, frame: &Frame| {
            scorer.score(frame, *wanted)?;
            Ok((Glance::of(frame, scorer), std::mem::take(&mut scorer.estimate)))
        };
        ScoredRun {
            model: self.clone(),
            parallel: ParallelMap::new(
                run,
                || Worker { scorer: FrameScorer::new(self), wanted: None },
                score,
            ),
            route: None,
            locator: None,
            frames: 0,
            placed: 0,
        }
    }
}

impl ScoredRun {
    /// Takes the run as one drive, and weighs each frame with those before it.
    #[must_use]
    pub fn along_route(mut self) -> Self {
        self.parallel.workers().for_each(|worker| worker.wanted = None);
        Self { route: Some(RouteFilter::new(&self.model)), ..self }
    }

    /// Says that only each frame's `count` best landmarks matter, so that a large model may use its index, as for
    /// [`Scorer::top`](super::Scorer::top). Most other landmarks then score 0. It has no effect [along a route](Self::along_route).
    #[must_use]
    pub fn top(mut self, count: usize) -> Self {
        self.parallel.workers().for_each(|worker| worker.wanted = self.route.is_none().then_some(count));
        self
    }

    /// Also gives each frame a pose, if its confidence is at least `min_confidence`.
    ///
    /// # Errors
    /// If the model [cannot give poses](Model::check_locating).
    pub fn locating(mut self, min_confidence: f64) -> Result<Self, Error> {
        self.model.check_locating()?;
        self.parallel.work = |Worker { scorer, wanted }, frame| {
            scorer.score(frame, *wanted)?;
            scorer.fit_to_walls();
            Ok((Glance::of(frame, scorer), std::mem::take(&mut scorer.estimate)))
        };
        Ok(Self { locator: Some(Locator::new(min_confidence)), ..self })
    }

    /// What to tell a user who measures accuracy by this run's poses.
    pub fn caveat(&self) -> Option<&'static str> {
        Truth::caveat(self.run().pose_origin(), self.model.parts.settings.origin.odometry)
    }

    /// A warning with the likely causes, if hardly any of the frames so far fit a place that the model knows.
    pub fn misfit(&self) -> Option<String> {
        let (frames, placed) = (self.frames, self.placed);
        let causes = match self.model.stage().sensor() {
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
        let (outcome, origin) = (self.parallel.next()?, self.run().pose_origin());
        Some(outcome.map(|(record, (glance, mut estimate))| {
            self.frames += 1;
            self.placed += usize::from(estimate.on_map >= 0.5);
            // A frame that was scored ahead with the index, before the route began, lacks most places.
            let mut route = self.route.as_mut().filter(|_| estimate.lookup.searched.is_empty());
            if let Some(route) = &mut route {
                route.set_odometry(record.odometry());
                route.update(&mut estimate);
            }
            let best = self.locator.as_mut().and_then(|it| it.best(&self.model, &estimate, route.as_deref()));
            let fix = best.filter(|fix| self.locator.as_ref().is_some_and(|it| it.is_sure(fix)));
            let confidence = best.map_or(0.0, |fix| fix.confidence);
            Scored {
                truth: Truth::of(&record, origin),
                record,
                scores: estimate.scores,
                fix,
                confidence,
                glance,
            }
        }))
    }
}

impl std::fmt::Debug for ScoredRun {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ScoredRun").field("run", self.run()).finish_non_exhaustive()
    }
}
